"""What a run gives back."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from agentkit.trace import Span, Status
from agentkit.usage import Usage


@dataclass(frozen=True)
class Pending:
    """A tool call that waits for a human."""

    id: str
    """What to decide it by. A session never uses an id twice."""
    tool: str
    arguments: dict[str, Any]
    path: tuple[str, ...]
    """The names of the agents from the top down to the one that made the call."""


@dataclass(frozen=True)
class Part:
    """How one member of a pattern fared."""

    status: Status
    """ "ok", "failed" or "skipped"; in a run that was stopped, also "interrupted"."""
    result: Result | None = field(default=None, repr=False)
    error: Exception | None = None


@dataclass(frozen=True, repr=False)
class Result:
    """The answer, and the record of how it came about."""

    trace: Span
    text: str = ""
    """The answer. It is empty if the run paused or was stopped before it had one."""
    output: Any = None
    """The answer as an instance of the agent's `output_type`, if it has one."""
    last_agent: str = ""
    """The name of the agent that was active at the end."""
    pending: list[Pending] = field(default_factory=list)
    """The calls that wait for a human. To go on, run again with `decisions=`."""

    @property
    def usage(self) -> Usage:
        """The bill for the whole tree, with `.by_agent`."""
        return self.trace.usage

    @property
    def parts(self) -> dict[str, Part]:
        """For a pattern: each member's outcome, by name. If one ran twice, the later."""
        members = self.trace.children if self.trace.kind == "pattern" else []
        return {span.name: Part(span.status, span.result, span.error) for span in members}

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        from agentkit.views.text import result_text

        return result_text(self)

    def _repr_html_(self) -> str:
        from agentkit.views.run import result_html

        return result_html(self)
