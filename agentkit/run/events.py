"""Events tell your program what a run is doing, while it runs."""

import asyncio
import inspect
from collections.abc import AsyncGenerator, Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any, Literal

from agentkit.errors import SetupError
from agentkit.messages import ToolCall
from agentkit.result import Result
from agentkit.system import threads


@dataclass(frozen=True)
class Event:
    """One thing that just happened. Later releases may add kinds: ignore any you don't know."""

    kind: Literal["start", "text", "retry", "tool_call", "tool_result", "handoff", "result"]
    """After a "retry", drop the text of that agent's last reply: its model is asked again."""
    path: tuple[str, ...]
    """The names of the agents and patterns from the top down to whoever it happened to."""
    text: str = ""
    """For "text": the next piece of the reply."""
    call: ToolCall | None = None
    """For "tool_call" and "tool_result"."""
    to: str | None = None
    """For "handoff": the agent that takes over."""
    result: Result | None = field(default=None, repr=False)
    """For "result", which comes once, last."""

    @property
    def agent(self) -> str:
        """The name of the agent or pattern that it happened to."""
        return self.path[-1]


OnEvent = Callable[[Event], object]
NOT_PLAIN = "on_event takes a plain function. In async code, loop over stream()."


@dataclass(frozen=True)
class Listener:
    """An `on_event` function, and whose text it wants."""

    on_event: OnEvent
    level: int | None
    """The length of the path of the agent that it listens to, or `None` for everyone's text."""

    def __post_init__(self) -> None:
        if not callable(self.on_event) or inspect.iscoroutinefunction(self.on_event):
            raise SetupError(NOT_PLAIN)

    def wants_text(self, path: tuple[str, ...]) -> bool:
        return self.level in (None, len(path))

    def notify(self, event: Event) -> None:
        if event.kind in ("text", "retry") and not self.wants_text(event.path):
            return
        try:
            returned = self.on_event(event)
        except Exception as error:  # Left as it is, it would pass for a failing tool or model.
            raise SetupError(f"on_event raised {error!r}. Fix that function.") from error
        if inspect.iscoroutine(returned):  # Nothing would await it, and the event would be lost.
            returned.close()
            raise SetupError(NOT_PLAIN)


async def stream_events(
    start: Callable[..., Coroutine[Any, Any, object]], on_event: OnEvent | None
) -> AsyncGenerator[Event, None]:
    """Start a run with `start(on_event=...)`, and yield its events."""
    listener = None if on_event is None else Listener(on_event, None)
    loop, queue = asyncio.get_running_loop(), asyncio.Queue[Event | None]()

    def put(event: Event | None) -> None:
        loop.call_soon_threadsafe(queue.put_nowait, event)

    running = loop.create_task(start(on_event=put))
    running.add_done_callback(lambda _: put(None))
    try:
        while event := await queue.get():
            if listener:
                listener.notify(event)
            yield event
        running.result()  # If the run failed, this raises its error.
    finally:
        await threads.cancel([running])
