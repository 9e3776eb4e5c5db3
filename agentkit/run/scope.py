"""What a run passes down to everything it starts.

The scope lives in a context variable. That is how a run started inside a tool finds its parent's
context, budget, listeners and trace without being told.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

from agentkit.errors import SetupError, describe
from agentkit.run.budget import Meter
from agentkit.run.events import Event, Listener
from agentkit.safeguards.approval import Decisions
from agentkit.sessions.conversation import Conversation
from agentkit.sessions.records import is_store_failure
from agentkit.sessions.state_editor import StateEditor
from agentkit.system.threads import forget_after_fork
from agentkit.tracing.logs import log_span
from agentkit.tracing.span import Kind, Span

_current: ContextVar[Scope | None] = ContextVar("agentkit_scope", default=None)
forget_after_fork(_current)

Observer = Callable[[tuple[Span, ...]], Callable[[], None] | None]
"""Gets the open spans each time that one more starts. It may return a function for its end."""


class Delegation(NamedTuple):
    """What a specialist needs from its caller in order to pause for approval, and to continue."""

    conversation: Conversation
    decisions: Decisions


@dataclass(frozen=True)
class Scope:
    """A place in the tree of a run, and all that applies there."""

    spans: tuple[Span, ...] = ()
    """The open spans, from the top down to here."""
    path: tuple[str, ...] = ()
    context: Any = None
    state: StateEditor | None = None
    meters: tuple[Meter, ...] = ()
    listeners: tuple[Listener, ...] = ()
    delegation: Delegation | None = None
    """Set for the run that starts right here, if it is a specialist's."""
    label: str | None = None
    """Set for the run that starts right here, if the trace should show it under another name."""
    observer: ClassVar[Observer | None] = None
    """One for the whole process. `otel.instrument` sets it."""

    @staticmethod
    def current() -> Scope:
        """The scope of the tool or pattern that is calling, or an empty one at the top."""
        scope = _current.get()
        # A task that a finished tool left behind is on its own.
        return scope if scope and scope.span.status != "ok" else Scope()

    @property
    def span(self) -> Span:
        return self.spans[-1]

    @property
    def depth(self) -> int:
        return sum(span.kind == "agent" for span in self.spans)

    @contextmanager
    def open(self, kind: Kind, name: str, input: Any = None) -> Iterator[Scope]:
        """Record the `with` block as a new span under this one, and make its scope current."""
        span = Span(kind, name, self.path, input)
        if self.spans:
            self.span.children.append(span)
        inner = replace(self, spans=(*self.spans, span), delegation=None, label=None)
        on_end = observer(inner.spans) if (observer := Scope.observer) else None
        token = _current.set(inner)
        try:
            yield inner
        except Exception as error:
            span.status, span.error, span.output = "failed", error, describe(error)
            raise
        except BaseException:
            span.status = "interrupted"
            raise
        finally:
            _current.reset(token)
            span.end = time.perf_counter()
            if span.status == "running":
                span.status = "ok"
            log_span(inner.spans)
            if on_end:
                on_end()

    @contextmanager
    def passing(self, **fields: Any) -> Iterator[None]:
        """Pass a `delegation` or a `label` to the run that starts in the `with` block."""
        token = _current.set(replace(self, **fields))
        try:
            yield
        finally:
            _current.reset(token)

    def emit(self, kind: Any, **fields: Any) -> None:
        for listener in self.listeners:
            listener.notify(Event(kind, self.path, **fields))

    def raise_if_stopped(self, error: Exception | None = None) -> None:
        """Raise if no model could fix `error`, the budget is used up, or the run was cancelled."""
        if error is not None and (isinstance(error, SetupError) or is_store_failure(error)):
            raise error
        for meter in self.meters:
            if meter.error:
                raise meter.error
        # A thread cannot be stopped from outside, but it may start nothing once we have given up.
        if any(span.status in ("interrupted", "failed") for span in self.spans):
            raise asyncio.CancelledError
