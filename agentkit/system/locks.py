"""A lock that is named by a path, so that other processes can take it too."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agentkit.system import browser


@contextmanager
def _file_lock(path: Path, *, wait: bool = True) -> Iterator[None]:
    """A lock that the operating system holds, and lets go of when the process dies.

    If it is taken and `wait` is false, this raises `TimeoutError`.
    """
    from filelock import FileLock

    lock = FileLock(path, thread_local=False)
    lock.acquire(blocking=wait)
    try:
        yield
    finally:
        # Delete the file before letting go, or it might be the next holder's. filelock never takes
        # a lock on a deleted file. On Windows it deletes the file itself.
        if os.name != "nt":
            with suppress(OSError):
                path.unlink()
        lock.release()


file_lock = browser.file_lock if browser.IN_BROWSER else _file_lock
