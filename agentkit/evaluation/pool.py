"""The workers of an evaluation. They take one job after another, a few at a time."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from agentkit.errors import SetupError
from agentkit.system import threads

T = TypeVar("T")

HOPELESS = 8
"""If this many jobs end in a model's error before any has a score, the rest are not sent."""


class Pool(Generic[T]):
    """It keeps what has finished, so that an interrupt or an error loses nothing."""

    def __init__(self, concurrency: int, why_stop: Callable[[list[T]], str]) -> None:
        """After each job, `why_stop` gets the outcomes so far. It may give a reason, or raise."""
        if not (isinstance(concurrency, int) and concurrency > 0):
            raise SetupError("concurrency= must be a whole number, 1 or more.")
        self.concurrency, self.why_stop = concurrency, why_stop
        self.finished: list[T] = []
        self.stopped = ""

    async def work(
        self, jobs: Sequence[Callable[[], Awaitable[T]]], advance: Callable[[], object]
    ) -> None:
        """Do the jobs, and call `advance` after each."""
        waiting = iter(jobs)  # The workers share it, so no job is taken twice.

        async def worker() -> None:
            while not self.stopped and (job := next(waiting, None)):
                self.finished.append(await job())
                advance()
                self.stopped = self.stopped or self.why_stop(self.finished)

        await threads.together(worker() for _ in range(min(self.concurrency, len(jobs))))
