"""How a run starts and ends. Every run comes through `start_run`, at any depth.

A run that starts inside a tool or a pattern finds its parent's scope, and inherits the context,
state, budget, listeners and trace. It does not inherit the conversation.
"""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

from agentkit.errors import AgentKitError, SetupError
from agentkit.result import Result
from agentkit.run.budget import Budget, Meter
from agentkit.run.events import Event, Listener, OnEvent
from agentkit.run.scope import Scope
from agentkit.safeguards.approval import Decisions, check_decisions
from agentkit.sessions.conversation import Conversation, is_unfinished
from agentkit.sessions.records import is_store_failure
from agentkit.sessions.session import Session
from agentkit.system import threads

if TYPE_CHECKING:
    from agentkit.runnable import Runnable

T = TypeVar("T")


@dataclass
class Run:
    """What one run works with."""

    task: Any
    """The user's message, or `None` if the run continues from where the conversation stopped."""
    conversation: Conversation
    decisions: Decisions
    scope: Scope

    def finish(self, result: Result) -> Result:
        """Put the result in the trace, and return it."""
        self.scope.raise_if_stopped()
        span = self.scope.span
        span.result, span.output = result, result.text
        span.status = "pending" if result.pending else "ok"
        return result


@asynccontextmanager
async def start_run(
    runnable: Runnable,
    task: Any,
    session: Session | None,
    context: Any,
    budget: Budget | None,
    on_event: OnEvent | None,
    decisions: Decisions | None,
    all_text: bool,
) -> AsyncIterator[Run]:
    """Set up a run for the `with` block, which must end by calling `run.finish`."""
    _check_type("session", session, Session)
    _check_type("budget", budget, Budget)
    _check_type("decisions", decisions, Mapping)
    parent = Scope.current()
    parent.raise_if_stopped()
    path = (*parent.path, runnable.name)
    meter = Meter(budget or Budget(), parent.depth) if budget or not parent.meters else None
    listener = None if on_event is None else Listener(on_event, None if all_text else len(path))
    context = parent.context if context is None else context

    unsaved = nullcontext((Conversation(), parent.state))
    async with session._hold() if session else unsaved as (conversation, state):
        if parent.delegation:  # The caller keeps this conversation, in case the run pauses.
            conversation, decisions = parent.delegation
            task = None if conversation.messages else task
        else:
            conversation.can_pause = bool(session) and not parent.spans
            _check_task(runnable, task, conversation, decisions or {}, parent)
            _check_context(context, task, conversation, decisions or {})
        inherited = replace(
            parent,
            path=path,
            context=context,
            state=state,
            meters=(*parent.meters, meter) if meter else parent.meters,
            listeners=(*parent.listeners, listener) if listener else parent.listeners,
        )
        with inherited.open(runnable.span_kind, runnable.name, task) as scope:
            span = scope.span
            try:
                for each in scope.meters:
                    each.check_depth(scope.depth, path)
                async with meter.time_limit() if meter else nullcontext():
                    yield Run(task, conversation, decisions or {}, scope)
                if session and state:
                    await state.save()
            except Exception as error:
                if isinstance(error, AgentKitError) or is_store_failure(error):
                    span.result = Result(span, last_agent=conversation.active or runnable.name)
                    vars(error)["result"] = span.result  # A store's own class has no such field.
                raise
            finally:
                span.name = parent.label or span.name
    if listener and span.result:
        listener.notify(Event("result", (*parent.path, span.result.last_agent), result=span.result))


def wait_for(start: Callable[[], Coroutine[Any, Any, T]], what: str, *, fix: str) -> T:
    """Start async work from blocking code, and return its value."""
    parent = Scope.current()
    nested = bool(parent.spans)
    if threads.would_block(nested=nested):
        raise SetupError(f"{what} would block the event loop that this code runs on. {fix}")
    parent.raise_if_stopped()
    return threads.block(start, nested=nested)


def _check_task(
    runnable: Runnable, task: Any, conversation: Conversation, decisions: Decisions, parent: Scope
) -> None:
    check_decisions(decisions, conversation.pending)
    is_agent = runnable.span_kind == "agent"
    if task is None and is_agent and is_unfinished(conversation.messages):
        return
    if decisions:
        raise SetupError(
            "To continue a paused run, pass decisions= with no task, and run the agent that paused."
        )
    if runnable.takes_list and isinstance(task, list | tuple):
        return
    # Inside a pattern, the member before may have said nothing. Only an agent must refuse that.
    may_be_blank = not is_agent and parent.spans and parent.span.kind == "pattern"
    if not (isinstance(task, str) and (task.strip() or may_be_blank)):
        raise SetupError(f'{runnable.name} needs some text to work on, as in run("Hello").')


def _check_context(context: Any, task: Any, conversation: Conversation, decided: Decisions) -> None:
    """If the approved tool were the one to find the context missing, the approval would be lost."""
    if decided and conversation.had_context and context is None:
        raise SetupError(
            "The run that paused had a context, and a context is not stored. Pass context= again."
        )
    if task is not None:
        conversation.had_context = context is not None


def _check_type(name: str, value: Any, wanted: type) -> None:
    if value is not None and not isinstance(value, wanted):
        raise SetupError(f"{name}= takes a {wanted.__name__}, not a {type(value).__name__}.")
