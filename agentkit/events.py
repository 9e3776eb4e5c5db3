"""News from a run, while it runs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from agentkit.errors import SetupError
from agentkit.messages import ToolCall
from agentkit.result import Result


@dataclass(frozen=True)
class Event:
    """One thing that just happened. Later releases may add kinds: ignore any you don't know."""

    kind: Literal["start", "text", "tool_call", "tool_result", "handoff", "result"]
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
        """Whom it happened to."""
        return self.path[-1]


@dataclass(frozen=True)
class Listener:
    """An `on_event` function, and whose text it wants."""

    on_event: Callable[[Event], object]
    level: int | None
    """The length of the path of the agent that it listens to, or `None` for everyone's text."""

    def wants_text(self, path: tuple[str, ...]) -> bool:
        return self.level in (None, len(path))

    def tell(self, event: Event) -> None:
        if event.kind == "text" and not self.wants_text(event.path):
            return
        try:
            self.on_event(event)
        except Exception as error:  # Left as it is, it would pass for a failing tool or model.
            raise SetupError(f"on_event raised {error!r}. Fix that function.") from error
