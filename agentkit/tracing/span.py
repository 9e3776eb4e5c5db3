"""The record of a run: a tree of who did what, and what each of them saw."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from agentkit.attachments import Attachment
from agentkit.models.protocol import Reply, Request
from agentkit.models.usage import Usage, total
from agentkit.result import Result
from agentkit.system.display import HasView
from agentkit.tracing.kinds import Kind as Kind
from agentkit.tracing.kinds import Status as Status


@dataclass(eq=False, repr=False)
class Span(HasView):
    """One piece of work. An agent's span holds its requests, tool calls and handoffs in order.

    A run that a tool or a pattern starts is a child of that tool's or that pattern's span.
    """

    kind: Kind
    name: str
    """The agent, pattern, function, model or tool. For a handoff, the agent that takes over."""
    path: tuple[str, ...]
    """The names of the agents and patterns from the top down to whoever did this."""
    input: Any = None
    """A run's task, or a call's arguments."""
    output: str = ""
    """The answer, the tool's result, or what went wrong."""
    status: Status = "running"
    children: list[Span] = field(default_factory=list)
    request: Request | None = None
    """On a model span: exactly what the model saw."""
    reply: Reply | None = None
    """On a model span: what it said."""
    result: Result | None = None
    """On the span of a run: what it returned."""
    error: Exception | None = None
    details: dict[str, Any] = field(default_factory=dict)
    """Plain data about a pattern's run, such as which of its edges were taken."""
    arguments: dict[str, Any] | None = None
    """On a tool span: the arguments as the tool gets them. `None` if the call was not valid."""
    ran: bool = False
    """On a tool span: whether the tool was started."""
    start: float = field(default_factory=time.perf_counter)
    end: float | None = None
    attachments: tuple[Attachment, ...] = ()
    """The files that came with a run's task, or that a tool returned."""
    _final_usage: Usage | None = field(default=None, init=False)

    @property
    def agent(self) -> str:
        """Who did this."""
        return self.path[-1]

    @property
    def seconds(self) -> float:
        """How long it took, or has taken so far."""
        return (time.perf_counter() if self.end is None else self.end) - self.start

    @property
    def usage(self) -> Usage:
        """The usage and cost of this span and everything under it."""
        if self._final_usage:
            return self._final_usage
        usages: dict[str, list[Usage]] = {}
        has_ended = True
        for span in self.walk():
            has_ended &= span.end is not None
            if span.reply:
                usages.setdefault(span.agent, []).append(span.reply.usage)
        by_agent = {name: total(each) for name, each in usages.items()}
        usage = replace(total(list(by_agent.values())), by_agent=by_agent)
        self._final_usage = usage if has_ended else None
        return usage

    def walk(self) -> Iterator[Span]:
        """This span and all under it, parents first."""
        stack = [self]  # Not recursion: a run can be deeper than Python's own stack.
        while stack:
            yield (span := stack.pop())
            stack += reversed(span.children)

    def find(
        self, kind: Kind | None = None, name: str | None = None, *, agent: str | None = None
    ) -> list[Span]:
        """Every span that matches, as in `trace.find("model", agent="billing")`."""
        return [
            span
            for span in self.walk()
            if kind in (None, span.kind) and name in (None, span.name)
            if agent in (None, span.agent)
        ]

    def to_json(self) -> str:
        """This span and all under it, as text to save. It holds every prompt and result."""
        from agentkit.tracing import saved

        return saved.write(self)

    @classmethod
    def from_json(cls, text: str | bytes) -> Span:
        """Open what `to_json` returned. Any other text is a `SetupError`."""
        from agentkit.tracing import saved

        return saved.read(text, cls)

    def __str__(self) -> str:
        return self._as_text()

    def __repr__(self) -> str:
        return f"<Span {self.kind} {self.name}: {self.status}>"
