"""What a run passes down to everything it starts.

The scope lives in a context variable. That is how a run started inside a tool finds its parent's
context, budget, listeners and trace without being told.
"""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from agentkit.attachments import Attachment
from agentkit.errors import SetupError, describe, is_store_failure
from agentkit.run.budget import Meter
from agentkit.run.events import Event, Listener
from agentkit.sessions.conversation import Conversation
from agentkit.system import threads
from agentkit.tracing.logs import log, log_span
from agentkit.tracing.span import Kind, Span

if TYPE_CHECKING:
    from agentkit.sessions.state_editor import StateEditor

T = TypeVar("T")

_current: ContextVar[Scope | None] = ContextVar("agentkit_scope", default=None)
threads.forget_after_fork(_current)

Observer = Callable[[tuple[Span, ...]], Callable[[], None] | None]
"""Gets the open spans each time that one more starts. It may return a function for its end."""


@dataclass
class Loan:
    """A conversation that a caller keeps for the run that it starts, so that the run can pause."""

    borrower: str
    """The name of the agent or pattern that it is for."""
    conversation: Conversation | None
    """`None` once it has been taken."""
    label: str | None = None
    """The name for that run in the trace, if it is not its own."""
    on_start: Callable[[], Coroutine[Any, Any, None]] | None = None
    """Awaited once the borrower's guardrails have passed its task."""
    span: Span | None = None
    """The borrower's run, once it has begun."""


@dataclass
class Scope:
    """A place in the tree of a run, and all that applies there. Use `but` to change it."""

    spans: tuple[Span, ...] = ()
    """The open spans, from the top down to here."""
    path: tuple[str, ...] = ()
    context: Any = None
    state: StateEditor | None = None
    attachments: tuple[Attachment, ...] = ()
    meters: tuple[Meter, ...] = ()
    listeners: tuple[Listener, ...] = ()
    # The last three hold in this one place, and no span under it inherits them.
    loan: Loan | None = None
    work: Any = None
    """In a pattern that can pause: its `Work`."""
    may_call: object = False
    """Which tool that needs approval may be called directly here: in a tool that wraps one, that
    one's function, and in a call that was approved, `True` for any."""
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

    def but(self, **changes: Any) -> Scope:
        """A copy with some fields changed."""
        return Scope(**vars(self) | changes)

    @contextmanager
    def open(self, kind: Kind, name: str, input: Any = None) -> Iterator[Scope]:
        """Record the `with` block as a new span under this one, and make its scope current."""
        span = Span(kind, name, self.path, input)
        if self.spans:
            self.span.children.append(span)
        inner = self.but(spans=(*self.spans, span), loan=None, work=None, may_call=False)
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
            if span.status == "failed" or log.isEnabledFor(logging.INFO):
                log_span(inner.spans)
            if on_end:
                on_end()

    @contextmanager
    def entered(self) -> Iterator[Scope]:
        """Make this the scope that the code in the `with` block finds."""
        token = _current.set(self)
        try:
            yield self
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
        for span in self.spans:
            if span.status in ("interrupted", "failed"):
                raise asyncio.CancelledError


def wait_for(start: Callable[[], Coroutine[Any, Any, T]], what: str, *, fix: str) -> T:
    """Start async work from blocking code, and return its value."""
    parent = Scope.current()
    nested = bool(parent.spans)
    if threads.would_block(nested=nested):
        raise SetupError(f"{what} would block the event loop that this code runs on. {fix}")
    parent.raise_if_stopped()
    return threads.block(start, nested=nested)
