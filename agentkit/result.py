"""What a run gives back."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, cast

from typing_extensions import TypeVar

from agentkit.models.usage import Usage
from agentkit.system.display import HasView

if TYPE_CHECKING:
    from agentkit.tracing.span import Span, Status

OutputT = TypeVar("OutputT", default=Any)


@dataclass(frozen=True)
class Pending:
    """A tool call that waits for a human."""

    id: str = field(repr=False)
    """The key to use in `decisions=`. It is random, so it can decide no other call."""
    tool: str
    arguments: dict[str, Any]
    path: tuple[str, ...]
    """The names of the agents from the top down to the one that made the call."""


@dataclass(frozen=True)
class Part:
    """The outcome of one member of a pattern."""

    status: Status
    """ "ok", "failed" or "skipped"; in a run that has not ended, "pending" or "interrupted"."""
    result: Result | None = field(default=None, repr=False)
    error: Exception | None = None


@dataclass(frozen=True, repr=False)
class Result(HasView, Generic[OutputT]):
    """The answer, and the record of how it came about."""

    trace: Span
    """Every request, tool call and handoff of the run, as a tree."""
    text: str = ""
    """The answer. It is empty if the run paused or was stopped before it had one."""
    output: OutputT = cast(Any, None)  # noqa: RUF009
    """The answer as an instance of the agent's `output_type`, if it has one and has answered."""
    last_agent: str = ""
    """The name of the agent that was active at the end."""
    pending: list[Pending] = field(default_factory=list)
    """The calls that wait for a human. To continue, run again with `decisions=`."""

    @property
    def usage(self) -> Usage:
        """The requests, tokens and cost of this run and all that it started."""
        return self.trace.usage

    @cached_property
    def parts(self) -> dict[str, Part]:
        """For a pattern: each member's outcome, by name. If one ran twice, the later run counts."""
        members = self.trace.children if self.trace.kind == "pattern" else []
        ran = {span.name for span in members if span.status != "skipped"}
        members = [span for span in members if span.status != "skipped" or span.name not in ran]
        return {span.name: Part(span.status, span.result, span.error) for span in members}

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return self._as_text()
