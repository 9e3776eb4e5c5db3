"""A Store on Redis, so that workers on different machines share sessions.

Redis cannot see a worker die, so the lock is a lease: a key that expires unless it is renewed. A
worker that only stalled loses its lease too, so every write checks it, in the same atomic step.
"""

import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from agentkit import SessionBusy

RECORDS, LEASE = "agentkit:records:", "agentkit:lease:"
IF_HOLDER = """
    if (redis.call("GET", KEYS[1]) or "") ~= ARGV[1] then return 0 end
    return redis.call(ARGV[2], KEYS[2], unpack(ARGV, 3))
"""
"""Run a command only if the lease holds this token. The token "" stands for nobody."""


class RedisStore:
    """`lease` is how many seconds a dead worker's sessions stay locked."""

    def __init__(self, url: str, lease: float = 15) -> None:
        never = Retry(NoBackoff(), 0)  # A write whose reply got lost would be made twice.
        self.redis = Redis.from_url(url, decode_responses=True, socket_timeout=10, retry=never)
        self.lease = lease
        self._if_holder = self.redis.register_script(IF_HOLDER)
        self._tokens: dict[str, str] = {}

    def load(self, key: str) -> Iterator[str]:
        # Counted from the oldest record, so that a writer cannot shift the pages under us.
        for end in range(self.redis.llen(RECORDS + key), 0, -16):
            yield from map(str, self.redis.lrange(RECORDS + key, max(end - 16, 0), end - 1)[::-1])

    def append(self, key: str, record: str) -> None:
        session_id = key.partition(":")[2]  # A session's keys are "history:ID" and "state:ID".
        token = self._tokens.get(session_id, "")
        if not self._if_holder([LEASE + session_id, RECORDS + key], [token, "RPUSH", record]):
            raise SessionBusy("The lease ran out, so nothing was saved. Choose a longer lease.")

    @contextmanager
    def lock(self, session_id: str) -> Iterator[None]:
        token, key, milliseconds = uuid.uuid4().hex, LEASE + session_id, round(self.lease * 1000)
        busy = SessionBusy("Another run is using this session. Wait until it ends.")
        released = threading.Event()

        def renew() -> None:
            while not released.wait(self.lease / 3):
                with suppress(RedisError):  # There is time to try again.
                    self._if_holder([key, key], [token, "PEXPIRE", milliseconds])

        # First here, then in Redis: a thread that lost its lease must not borrow another's token.
        if self._tokens.setdefault(session_id, token) != token:
            raise busy
        try:
            if not self.redis.set(key, token, nx=True, px=milliseconds):
                raise busy
            threading.Thread(target=renew, daemon=True).start()
            yield
        finally:
            released.set()
            with suppress(RedisError):  # Then it runs out by itself.
                self._if_holder([key, key], [token, "DEL"])
            del self._tokens[session_id]
