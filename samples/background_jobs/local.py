"""Redis and workers as child processes, for your own computer and for the tests."""

import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from redis import Redis, RedisError


@contextmanager
def running(*command: str) -> Iterator[subprocess.Popen[bytes]]:
    """A process that Ctrl-C does not reach, so that we can stop the workers before their Redis."""
    process = subprocess.Popen(command, start_new_session=True)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


@contextmanager
def redis_server(folder: Path, port: int = 0) -> Iterator[str]:
    """Run Redis on loopback, with its data in `folder`, and yield its URL. Port 0 is any port."""
    with socket.create_server(("127.0.0.1", port)) as probe:  # It raises if the port is taken.
        port = probe.getsockname()[1]
    folder.mkdir(parents=True, exist_ok=True)
    url = f"redis://127.0.0.1:{port}"
    options = ["--bind", "127.0.0.1", "--port", str(port), "--dir", str(folder)]
    # A step that Redis forgot would be done again, so each write goes to disk before it counts.
    options += ["--appendonly", "yes", "--appendfsync", "always", "--logfile", "redis.log"]
    with running("redis-server", *options) as process, Redis.from_url(url) as client:
        while process.poll() is None:
            time.sleep(0.05)
            with suppress(RedisError):
                client.ping()
                break
        else:
            raise OSError(f"Redis did not start. See {folder / 'redis.log'}.")
        yield url
