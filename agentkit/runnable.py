"""The three ways to run an agent or a pattern: blocking, awaited and streamed."""

from __future__ import annotations

import asyncio
import inspect
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, ClassVar

from agentkit import threads
from agentkit.approval import Decisions, check_decisions
from agentkit.budget import Budget, Meter
from agentkit.conversation import Conversation
from agentkit.errors import AgentKitError, SetupError
from agentkit.events import Event, Listener
from agentkit.result import Result
from agentkit.scope import Scope
from agentkit.session import Session
from agentkit.tools import Tool, specialist_tool
from agentkit.trace import Kind


class Runnable(ABC):
    """What agents and patterns have in common."""

    name: str
    description: str
    _kind: ClassVar[Kind]

    def run(
        self,
        task: Any = None,
        *,
        session: Session | None = None,
        context: Any = None,
        budget: Budget | None = None,
        on_event: Callable[[Event], object] | None = None,
        decisions: Decisions | None = None,
        all_text: bool = False,
    ) -> Result:
        """Run to the end, or to a pause, and return the result.

        Args:
            task: The user's message. With none, go on from where the session stopped.
            session: The conversation that this turn belongs to.
            context: Any object, for tools and `prepare`. No model sees it.
            budget: Limits on this run and all that it starts.
            on_event: Called with each `Event`.
            decisions: `True` or `False`, by the id of each pending call.
            all_text: Whether listeners get the specialists' text too.
        """
        nested = bool(Scope.current().spans)
        if threads.on_our_loop() or (nested and threads.on_a_loop()):
            raise SetupError(
                f"{self.name}.run() would block the event loop that this code runs on. "
                f"In async code, write: await {self.name}.run_async(...)"
            )
        Scope.current().check()
        return threads.block(
            lambda: self.run_async(
                task,
                session=session,
                context=context,
                budget=budget,
                on_event=on_event,
                decisions=decisions,
                all_text=all_text,
            ),
            nested=nested,
        )

    async def run_async(
        self,
        task: Any = None,
        *,
        session: Session | None = None,
        context: Any = None,
        budget: Budget | None = None,
        on_event: Callable[[Event], object] | None = None,
        decisions: Decisions | None = None,
        all_text: bool = False,
    ) -> Result:
        """Like `run`, on the caller's event loop."""
        _check_type("session", session, Session)
        _check_type("budget", budget, Budget)
        _check_type("decisions", decisions, Mapping)
        scope, chat, meter = Scope.current(), Conversation(), None
        if context is not None:
            scope = replace(scope, context=context)
        if budget or not scope.meters:
            meter = Meter(budget or Budget(), scope.depth)
            scope = replace(scope, meters=(*scope.meters, meter))
        listener = _listener(on_event, None if all_text else len(scope.path) + 1)
        if listener:
            scope = replace(scope, listeners=(*scope.listeners, listener))
        with ExitStack() as stack:
            if session:
                chat, state = stack.enter_context(session._use())
                chat.can_pause = not scope.spans
                scope = replace(scope, state=state)
            self._check_task(task, chat, decisions or {})
            if decisions and chat.had_context and scope.context is None:
                # Found out by the tool, this would use the approval up.
                raise SetupError("The run that paused had a context. Pass context= again.")
            if task is not None:
                chat.had_context = scope.context is not None
            result = await self._run(task, scope, chat, decisions or {}, meter=meter)
        if listener:
            listener.tell(Event("result", (*scope.path, result.last_agent), result=result))
        return result

    async def stream(
        self,
        task: Any = None,
        *,
        session: Session | None = None,
        context: Any = None,
        budget: Budget | None = None,
        on_event: Callable[[Event], object] | None = None,
        decisions: Decisions | None = None,
        all_text: bool = False,
    ) -> AsyncGenerator[Event, None]:
        """Yield each event as it happens; the last holds the result. Closing it cancels the run."""
        loop, also = asyncio.get_running_loop(), _listener(on_event, None)
        queue: asyncio.Queue[Event | None] = asyncio.Queue()

        def put(event: Event | None) -> None:
            loop.call_soon_threadsafe(queue.put_nowait, event)

        running = loop.create_task(
            self.run_async(
                task,
                session=session,
                context=context,
                budget=budget,
                on_event=put,
                decisions=decisions,
                all_text=all_text,
            )
        )
        running.add_done_callback(lambda _: put(None))
        try:
            while event := await queue.get():
                if also:
                    also.tell(event)
                yield event
            running.result()  # If it failed, raise that here.
        finally:
            await threads.cancel([running])

    def as_tool(self, name: str | None = None, description: str | None = None) -> Tool:
        """This as a tool that takes one `task`. `tools=[agent]` calls it for you."""
        description = description or self.description or f"Ask {self.name} to do a task."
        return specialist_tool(self, name or self.name, description)

    @abstractmethod
    async def _work(
        self, task: Any, scope: Scope, chat: Conversation, decisions: Decisions
    ) -> Result:
        """The loop, for an agent; `solve`, for a pattern."""

    async def _run(
        self,
        task: Any,
        parent: Scope,
        chat: Conversation,
        decisions: Decisions,
        *,
        meter: Meter | None = None,
        label: str | None = None,
    ) -> Result:
        """Do the work as a span under `parent`. Every run, at any depth, comes through here."""
        parent.check()
        path = (*parent.path, self.name)
        with replace(parent, path=path).open(self._kind, self.name, task) as scope:
            span = scope.span
            try:
                for each in scope.meters:
                    each.enter(scope.depth, path)
                work = self._work(task, scope, chat, decisions)
                span.result = result = await (meter.timed(work) if meter else work)
                scope.check()
            except AgentKitError as error:
                error.result = span.result = Result(span, last_agent=chat.active or self.name)
                raise
            finally:
                span.name = label or span.name
            span.output, span.status = result.text, "pending" if result.pending else "ok"
            return result

    def _check_task(self, task: Any, chat: Conversation, decisions: Decisions) -> None:
        check_decisions(decisions, chat)
        if task is None and chat.unfinished and self._kind == "agent":
            return
        if decisions:
            raise SetupError("Pass decisions= with no task, to the agent that paused.")
        if not (isinstance(task, str) and task.strip()):
            raise SetupError(f'{self.name} needs some text to work on, as in run("Hello").')

    def _repr_html_(self) -> str:
        from agentkit.views.team import team_html

        return team_html(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {repr(self.name)[1:-1]}>"


def _listener(on_event: Callable[[Event], object] | None, level: int | None) -> Listener | None:
    if on_event is None:
        return None
    if not callable(on_event) or inspect.iscoroutinefunction(on_event):
        raise SetupError("on_event takes a plain function. In async code, loop over stream().")
    return Listener(on_event, level)


def _check_type(name: str, value: Any, wanted: type) -> None:
    if value is not None and not isinstance(value, wanted):
        raise SetupError(f"{name}= takes a {wanted.__name__}, not a {type(value).__name__}.")
