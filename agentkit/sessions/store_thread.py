"""A thread for one run's reads and writes, so that a slow or locked store delays only that run."""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from agentkit.sessions.store import MemoryStore, Store
from agentkit.system.browser import IN_BROWSER
from agentkit.system.threads import fulfil

T = TypeVar("T")


class StoreThread:
    """Does jobs one at a time, in order. A store in memory never waits, so it gets no thread."""

    def __init__(self, store: Store) -> None:
        self._jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._at_once = IN_BROWSER or type(store) is MemoryStore
        if not self._at_once:
            variables = contextvars.copy_context()
            threading.Thread(target=variables.run, args=[self._work], daemon=True).start()

    def submit(self, job: Callable[[], T]) -> Future[T]:
        """Queue a job. Any thread may call this."""
        future: Future[T] = Future()
        if self._at_once:
            fulfil(future, job)
        else:
            self._jobs.put(partial(fulfil, future, job))
        return future

    async def run(self, job: Callable[[], T]) -> T:
        """Do a job and return its value. If the run is cancelled, the job is finished first."""
        return await self.finish(self.submit(job))

    @staticmethod
    async def finish(future: Future[T]) -> T:
        """Wait for a job that was queued, and pass on a cancellation only once it is done."""
        cancelled: Any = None
        while not future.done():
            waiting = asyncio.wrap_future(future)
            waiting.add_done_callback(lambda done: done.exception())  # Or asyncio would log it.
            try:
                await asyncio.wait([waiting])
            except asyncio.CancelledError as error:
                cancelled = error
        if cancelled:
            raise cancelled
        return future.result()

    def stop(self) -> None:
        """End the thread once the jobs that are queued have been done."""
        self._jobs.put(None)

    def _work(self) -> None:
        while job := self._jobs.get():
            job()
