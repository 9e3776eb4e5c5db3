"""Where blocking code and async code meet. The loop itself knows nothing of threads."""

import asyncio
import contextvars
import inspect
import os
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from agentkit.system import browser
from agentkit.system.browser import IN_BROWSER

T = TypeVar("T")
Tasks = set[asyncio.Future[Any]]

CLEANUP_SECONDS = 5
"""How long an interrupt waits for the cancelled run to let go of its session."""
MAX_IDLE = 4

Event = browser.Event if IN_BROWSER else threading.Event
RLock = browser.RLock if IN_BROWSER else threading.RLock

_caller: contextvars.ContextVar[tuple[asyncio.AbstractEventLoop, Tasks] | None]
_caller = contextvars.ContextVar("agentkit_caller", default=None)
"""In a plain tool's thread: the loop that waits for it, and the runs that it has started there."""
_loops: dict[int, asyncio.AbstractEventLoop] = {}
"""The background loop, by process. A forked process has no threads, and needs its own."""
_idle: dict[int, list[SimpleQueue[Callable[[], None]]]] = {}
"""The queue of each thread that waits for a job, by process too."""


def forget_after_fork(variable: contextvars.ContextVar[Any]) -> None:
    """Clear a variable in a forked process, where the run that it points to is not running."""
    if hasattr(os, "register_at_fork"):  # Windows cannot fork.
        os.register_at_fork(after_in_child=lambda: variable.set(None))


forget_after_fork(_caller)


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
    """Await an async function, or run a plain one in a thread so that it blocks nothing else."""
    if inspect.iscoroutinefunction(function):
        return await function(*args, **kwargs)
    outcome: Future[Any] = Future()
    runs: Tasks = set()
    context = contextvars.copy_context()
    context.run(_caller.set, (asyncio.get_running_loop(), runs))
    job = partial(context.run, function, *args, **kwargs)
    _in_a_thread(partial(fulfil, outcome, job))
    try:
        value = await asyncio.wrap_future(outcome)
    finally:
        if runs:
            await cancel(runs)
    return await value if inspect.isawaitable(value) else value


def _in_a_thread(job: Callable[[], None]) -> None:
    """Give a job to an idle thread, or to a new one.

    In a pool of a fixed size, parents that wait could take every thread from their children. And
    Python's own pool would keep the program from ending while a tool hangs.
    """
    if IN_BROWSER:
        asyncio.get_running_loop().call_soon(job)
        return
    idle = _idle.setdefault(os.getpid(), [])

    def work(jobs: SimpleQueue[Callable[[], None]]) -> None:
        jobs.get()()
        while len(idle) < MAX_IDLE:
            idle.append(jobs)
            jobs.get()()

    try:
        jobs = idle.pop()
    except IndexError:
        jobs = SimpleQueue()
        threading.Thread(target=work, args=[jobs], name="agentkit", daemon=True).start()
    jobs.put(job)


def fulfil(future: Future[T], job: Callable[[], T]) -> None:
    """Do a job, and put its value or its error in the future."""
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(job())
        except StopIteration as error:  # The one exception that asyncio cannot pass on.
            future.set_exception(RuntimeError(repr(error)))
        except BaseException as error:
            future.set_exception(error)


def block(start: Callable[[], Coroutine[Any, Any, T]], *, nested: bool) -> T:
    """Run a coroutine on an event loop in another thread, and wait. An interrupt cancels it."""
    caller = _caller.get() if nested else None
    loop, runs = caller or (background_loop(), set())
    started: list[asyncio.Task[T]] = []
    finished = Event()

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


def running_loop() -> asyncio.AbstractEventLoop | None:
    """The event loop that this thread is running, if there is one."""
    if IN_BROWSER and not asyncio.current_task():  # This callback stands in for a thread.
        return None
    return asyncio._get_running_loop()


def would_block(*, nested: bool) -> bool:
    """Whether `block` would stall the loop of the run that it is in, or wait for itself."""
    loop = running_loop()
    return loop is not None and (nested or loop is _loops.get(os.getpid()))


def background_loop() -> asyncio.AbstractEventLoop:
    """The event loop that serves blocking calls. It starts when it is first needed."""
    if IN_BROWSER:
        return asyncio.get_event_loop()
    process = os.getpid()
    if process not in _loops:
        loop = asyncio.new_event_loop()
        if _loops.setdefault(process, loop) is loop:
            threading.Thread(target=_serve, args=[loop], name="agentkit", daemon=True).start()
        else:  # Another thread got there first.
            loop.close()
    return _loops[process]


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        with suppress(SystemExit, KeyboardInterrupt):  # From a tool. Its caller gets it too.
            loop.run_forever()
