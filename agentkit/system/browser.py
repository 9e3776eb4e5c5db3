"""What stands in for threads in a browser tab, where Python is Pyodide and has none.

The browser can suspend a call, and let the event loop go on until it is resumed. Each callback of
that loop is such a call, so a callback can do the work of a thread: it just gives way only when it
waits.
"""

import asyncio
import gc
import sys
import time
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from agentkit.errors import SetupError

T = TypeVar("T")

IN_BROWSER = sys.platform == "emscripten"
CANNOT_WAIT = (
    "A browser cannot wait here. In a widget's callback, write "
    "asyncio.create_task(agent.run_async(...)). Anywhere else, use a recent Chrome or Edge."
)

_locked: set[Path] = set()


def wait(work: Awaitable[T]) -> T:
    """Suspend this call until the work is done, and return its value."""
    from pyodide.ffi import can_run_sync, run_sync

    if not can_run_sync():
        raise SetupError(CANNOT_WAIT)
    value: T = run_sync(work)
    return value


class Event(asyncio.Event):
    """Like `threading.Event`."""

    def wait(self, timeout: float) -> bool:  # type: ignore[override]
        waiting = asyncio.ensure_future(super().wait())
        wait(asyncio.wait([waiting], timeout=timeout))
        waiting.cancel()
        return self.is_set()


class RLock:
    """Like `threading.RLock`, which would take every suspended call for the same thread."""

    def __init__(self) -> None:
        self._holders: list[object] = []

    def acquire(self, blocking: bool = True) -> bool:
        caller = sys._getframe()  # A call is known by its outermost frame.
        while caller.f_back:
            caller = caller.f_back
        holder = "the event loop" if asyncio.current_task() else caller
        while self._holders and self._holders[0] != holder:
            if not blocking:
                return False
            time.sleep(0.005)  # Pyodide suspends the call for this.
        self._holders.append(holder)
        return True

    def release(self, *_: object) -> None:
        self._holders.pop()

    __enter__, __exit__ = acquire, release


@contextmanager
def file_lock(path: Path, *, wait: bool = True) -> Iterator[None]:
    """A lock in memory. A file would outlast a reload, and nothing would ever release it."""
    while path in _locked:
        if not wait:
            raise TimeoutError
        time.sleep(0.005)
    _locked.add(path)
    try:
        yield
    finally:
        _locked.remove(path)


def _collect_garbage() -> None:
    """Python 3.14's automatic collector reads the frames of suspended calls, and then crashes.

    The browser has lent their memory to the call that is running. A full collection reads none.
    """
    gc.disable()
    if gc.get_count()[0] > 200_000:
        gc.collect()
    asyncio.get_event_loop().call_later(1, _collect_garbage)


if IN_BROWSER:
    _collect_garbage()
