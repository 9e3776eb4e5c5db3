"""An agentkit store in PostgreSQL, which any number of processes can share."""

import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

import psycopg
from psycopg_pool import ConnectionPool

from agentkit import SessionBusy, SetupError

TABLES = """
    SELECT pg_advisory_xact_lock(0, 0);  -- Two processes may start at the same moment.
    CREATE TABLE IF NOT EXISTS agentkit_records (
        key TEXT, number BIGINT GENERATED ALWAYS AS IDENTITY, record TEXT NOT NULL,
        PRIMARY KEY (key, number));
    CREATE TABLE IF NOT EXISTS agentkit_waiting (key TEXT PRIMARY KEY);
"""
# A lock ends with its connection. A run that has lost its lock in that way must not write.
APPEND = """
    INSERT INTO agentkit_records (key, record) SELECT %(key)s, %(record)s
    WHERE %(holder)s::int IS NULL OR EXISTS (SELECT FROM pg_stat_get_activity(%(holder)s::int))
"""


class PostgresStore:
    """It uses up to `connections` connections for records, and one more for all of its locks."""

    def __init__(self, url: str, connections: int = 10) -> None:
        self._connect = partial(psycopg.connect, url, autocommit=True, connect_timeout=10)
        try:
            self._locker = self._connect()
        except psycopg.Error as error:  # The error of a malformed address may quote the password.
            why = error if isinstance(error, psycopg.OperationalError) else "It is malformed."
            raise SetupError(f"Cannot use PostgreSQL. Check its address. {why}") from None
        self._locker.execute(TABLES)
        self._turn = threading.Lock()
        self._held: dict[str, int] = {}  # By session, the connection that holds its lock.
        check = ConnectionPool.check_connection
        self.pool = ConnectionPool(url, min_size=1, max_size=connections, check=check, open=True)

    def load(self, key: str) -> Iterator[str]:
        query = "SELECT record FROM agentkit_records WHERE key = %s ORDER BY number DESC"
        # A cursor with a name stays on the server, and sees the table as it was at one moment.
        with self.pool.connection() as db, db.cursor("records") as rows:
            yield from (record for (record,) in rows.execute(query, [key]))

    def append(self, key: str, record: str) -> None:
        kind, _, session_id = key.partition(":")
        values = {"key": key, "record": record, "holder": self._held.get(session_id)}
        with self.pool.connection() as db:  # One transaction.
            if not db.execute(APPEND, values).rowcount:
                raise SessionBusy("The connection that held this session was lost. Try again.")
            if kind == "history":
                db.execute("DELETE FROM agentkit_waiting WHERE key = %s", [key])
                if json.loads(record).get("waiting"):
                    db.execute("INSERT INTO agentkit_waiting VALUES (%s)", [key])

    def keep_newest(self, key: str) -> None:
        older = "number < (SELECT max(number) FROM agentkit_records WHERE key = %s)"
        with self.pool.connection() as db:
            db.execute(f"DELETE FROM agentkit_records WHERE key = %s AND {older}", [key, key])

    def erase(self, keys: Sequence[str]) -> None:
        """Delete the rows. Their bytes stay on the server's disk until it reuses the space."""
        with self.pool.connection() as db:
            db.execute("DELETE FROM agentkit_records WHERE key = ANY(%s)", [list(keys)])
            db.execute("DELETE FROM agentkit_waiting WHERE key = ANY(%s)", [list(keys)])

    def waiting(self) -> list[str]:
        with self.pool.connection() as db:
            rows = db.execute("SELECT key FROM agentkit_waiting").fetchall()
        return sorted(key.removeprefix("history:") for (key,) in rows)

    @contextmanager
    def lock(self, session_id: str) -> Iterator[None]:
        """An advisory lock. PostgreSQL lets go of it when this process dies."""
        with self._turn:
            # PostgreSQL keeps out only other processes: a connection may take its own lock twice.
            if session_id in self._held or not self._try_lock(session_id):
                raise SessionBusy("Another run is using this session. Wait until it ends.")
            locker = self._locker
            self._held[session_id] = locker.info.backend_pid
        try:
            yield
        finally:
            with self._turn, suppress(psycopg.OperationalError):  # Then the lock is gone already.
                del self._held[session_id]
                locker.execute("SELECT pg_advisory_unlock(hashtextextended(%s, 0))", [session_id])

    def close(self) -> None:
        self.pool.close()
        self._locker.close()

    def _try_lock(self, session_id: str) -> bool:
        query = "SELECT 1 WHERE pg_try_advisory_lock(hashtextextended(%s, 0))"
        try:
            return bool(self._locker.execute(query, [session_id]).rowcount)
        except psycopg.OperationalError:  # The server may have restarted.
            self._locker = self._connect()
            return bool(self._locker.execute(query, [session_id]).rowcount)
