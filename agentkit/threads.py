"""Where blocking code and async code meet. The loop itself knows nothing of threads."""

import asyncio
import contextvars
import inspect
import os
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")
Tasks = set[asyncio.Future[Any]]

CLEANUP_SECONDS = 5
"""How long an interrupt waits for the cancelled run to let go of its session."""

_home: contextvars.ContextVar[tuple[asyncio.AbstractEventLoop, Tasks]]
_home = contextvars.ContextVar("agentkit_home")
"""In a plain tool's thread: the loop that waits for it, and the runs that it has started there."""
_starting = threading.Lock()


async def together(jobs: Iterable[Awaitable[T]]) -> list[T]:
    """Run the jobs at once and return their results in order. If one raises, cancel the rest."""
    tasks = [asyncio.ensure_future(job) for job in jobs]
    try:
        if tasks:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
        return [task.result() for task in tasks if task.done()]
    finally:
        await cancel(tasks)


async def cancel(tasks: Iterable[asyncio.Future[Any]]) -> None:
    """Cancel the tasks, and wait until they have cleaned up."""
    tasks = list(tasks)
    if running := [task for task in tasks if task.cancel()]:
        await asyncio.wait(running)
    for task in tasks:
        if not task.cancelled():
            task.exception()  # Or asyncio would log it as forgotten.


async def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Await an async function, or run a plain one in a thread so that it holds nobody up."""
    if inspect.iscoroutinefunction(function):
        return await function(*args, **kwargs)
    outcome: Future[Any] = Future()
    runs: Tasks = set()
    context = contextvars.copy_context()
    context.run(_home.set, (asyncio.get_running_loop(), runs))

    def work() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(context.run(function, *args, **kwargs))
            except StopIteration as error:  # The one exception that asyncio cannot pass on.
                outcome.set_exception(RuntimeError(repr(error)))
            except BaseException as error:
                outcome.set_exception(error)

    # A thread of its own: in a pool, parents that wait could take every thread from their children.
    threading.Thread(target=work, daemon=True).start()
    try:
        value = await asyncio.wrap_future(outcome)
    finally:
        await cancel(runs)
    return await value if inspect.isawaitable(value) else value


def block(start: Callable[[], Coroutine[Any, Any, T]], *, nested: bool) -> T:
    """Run a coroutine on an event loop in another thread, and wait. An interrupt cancels it."""
    home = _home.get(None) if nested else None
    loop, runs = home or (_background(), set())
    started: list[asyncio.Task[T]] = []
    finished = threading.Event()

    def begin() -> None:
        started.append(task := loop.create_task(start()))
        runs.add(task)
        task.add_done_callback(runs.discard)
        task.add_done_callback(lambda _: finished.set())

    try:
        loop.call_soon_threadsafe(begin)  # This carries our context variables along.
        while not finished.wait(0.2):  # On Windows, Ctrl-C gets through only between waits.
            pass
    except KeyboardInterrupt:
        loop.call_soon_threadsafe(lambda: [task.cancel() for task in started])
        finished.wait(CLEANUP_SECONDS)
        raise
    return started[0].result()


def on_a_loop() -> bool:
    """Whether this thread is running an event loop, which blocking would stall."""
    return asyncio._get_running_loop() is not None


def on_our_loop() -> bool:
    """Whether this is the thread that serves `block`, which would then wait for itself."""
    return threading.current_thread().name == "agentkit"


def _background() -> asyncio.AbstractEventLoop:
    with _starting:
        return _loop_of(os.getpid())  # A forked worker has no threads, and needs its own.


@cache
def _loop_of(process: int) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()

    def serve() -> None:
        while True:
            with suppress(SystemExit, KeyboardInterrupt):  # From a tool. Its caller gets it too.
                loop.run_forever()

    threading.Thread(target=serve, name="agentkit", daemon=True).start()
    return loop
