"""How a run starts and ends, for agents and patterns alike, at any depth.

A run that starts inside a tool or a pattern finds its parent's scope, and inherits the context,
state, budget, listeners and trace. It does not inherit the conversation.
"""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Iterable, Mapping
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Unpack

from typing_extensions import TypedDict, TypeVar

from agentkit.attachments import Attachment
from agentkit.errors import AgentKitError, SetupError, is_store_failure
from agentkit.messages import REMOVED
from agentkit.result import OutputT, Result
from agentkit.run.budget import Budget, Meter
from agentkit.run.events import Event, Listener, OnEvent, stream_events
from agentkit.run.run import Paused, Run
from agentkit.run.scope import Scope, wait_for
from agentkit.safeguards.approval import accept_decisions
from agentkit.sessions.conversation import Conversation, is_unfinished
from agentkit.sessions.decisions import Decisions
from agentkit.system.display import HasView
from agentkit.tools import Tool, specialist_tool
from agentkit.tracing.span import Kind

if TYPE_CHECKING:
    from agentkit.sessions.session import Session

ContextT = TypeVar("ContextT", default=Any)
DEFAULT_BUDGET = Budget()


class Options(TypedDict, Generic[ContextT], total=False):
    """What `run`, `run_async` and `stream` take besides the task."""

    session: "Session | None"
    """The conversation that this turn belongs to. Without one, there is no history."""
    context: ContextT | None
    """Any object, such as the signed-in user. Tools can read it, and no model can."""
    attachments: Iterable[Attachment] | None
    """Pictures and PDFs that are part of the task."""
    budget: Budget | None
    """Limits on this run and on every run that it starts."""
    on_event: OnEvent | None
    """A function that is called with each `Event`, as it happens."""
    decisions: Decisions | None
    """`True`, `False`, an `Approve` or a `Deny`, by the id of each pending call."""
    all_text: bool
    """Whether to stream the specialists' text too, and not only the top agent's."""


class Runnable(ABC, HasView, Generic[ContextT, OutputT]):
    """What agents and patterns have in common. Each of them writes only `_take_turn`."""

    name: str
    description: str
    span_kind: ClassVar[Kind]
    """What a run of this is called in a trace: "agent", "pattern" or "function"."""
    takes_list = False
    """Whether the task may be a list of texts."""

    def run(self, task: Any = None, **options: Unpack[Options[ContextT]]) -> Result[OutputT]:
        """Run until there is an answer, or until a call needs approval, and return the result.

        `task` is the user's message. Leave it out to continue from where the session stopped.
        The options are session, context, attachments, budget, on_event, decisions and all_text.
        """
        fix = f"In async code, write: await {self.name}.run_async(...)"
        return wait_for(lambda: self.run_async(task, **options), f"{self.name}.run()", fix=fix)

    def stream(
        self, task: Any = None, **options: Unpack[Options[ContextT]]
    ) -> AsyncGenerator[Event, None]:
        """Yield each event as it happens. The last one holds the result.

        Closing the generator cancels the run.
        """
        return stream_events(partial(self.run_async, task, **options), options.get("on_event"))

    async def run_async(
        self, task: Any = None, **options: Unpack[Options[ContextT]]
    ) -> Result[OutputT]:
        """Like `run`, for async code. It finds the conversation that the run works on."""
        _check_options(options)
        parent = Scope.current()
        parent.raise_if_stopped()
        scope = self._inherit(parent, options)
        if scope.attachments and task is None:
            task = ""
        loan, session = parent.loan, options.get("session")

        if session is None and loan and loan.conversation and loan.borrower == self.name:
            conversation, loan.conversation = loan.conversation, None
            if conversation.messages:
                task = None  # It goes on from where it stopped.
            elif self.span_kind == "agent":
                self._check_task(task, conversation, scope)
            result = await self._start(task, conversation, scope, options)
            if result.pending:
                raise Paused
        else:
            scope.loan = None
            unsaved = nullcontext((Conversation(), parent.state))
            async with session._hold() if session else unsaved as (conversation, scope.state):
                conversation.can_pause = session is not None and not parent.spans
                if decisions := options.get("decisions"):
                    accept_decisions(decisions, task, conversation, scope.context)
                self._check_task(task, conversation, scope)
                if task is not None:
                    conversation.had_context = scope.context is not None
                result = await self._start(task, conversation, scope, options)
        if options.get("on_event"):
            last = Event("result", (*parent.path, result.last_agent), result=result)
            scope.listeners[-1].notify(last)
        return result

    def as_tool(self, name: str | None = None, description: str | None = None) -> Tool:
        """Make a tool that gives this agent or pattern one task. `tools=[agent]` calls this."""
        description = description or self.description or f"Ask {self.name} to do a task."
        return specialist_tool(self, name or self.name, description)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {repr(self.name)[1:-1]}>"

    @abstractmethod
    async def _take_turn(self, run: Run) -> Result:
        """Do the work: for an agent the loop, and for a pattern `solve`."""

    def _inherit(self, parent: Scope, options: Options) -> Scope:
        """The parent's scope, with what this run was given on top."""
        path = (*parent.path, self.name)
        scope = parent.but(path=path, attachments=tuple(options.get("attachments") or ()))
        if not all(isinstance(each, Attachment) for each in scope.attachments):
            raise SetupError('attachments= takes a list, as in [Attachment("receipt.png")].')
        if options.get("context") is not None:
            scope.context = options["context"]
        if options.get("budget") or not parent.meters:
            scope.meters += (Meter(options.get("budget") or DEFAULT_BUDGET, parent.depth),)
        if (on_event := options.get("on_event")) is not None:
            scope.listeners += (Listener(on_event, None if options.get("all_text") else len(path)),)
        return scope

    async def _start(
        self, task: Any, conversation: Conversation, outer: Scope, options: Options
    ) -> Result:
        """Take the turn, inside a span of the trace and within the budget."""
        if task is None:
            outer.attachments = conversation.turn[0].attachments
        budget, loan = options.get("budget"), outer.loan
        has_time_limit = budget is not None and budget.seconds is not None
        with outer.open(self.span_kind, self.name, task) as scope:
            span = scope.span
            if loan:
                loan.span = span
            try:
                for meter in scope.meters:
                    meter.check_depth(scope.depth, scope.path)
                async with scope.meters[-1].time_limit() if has_time_limit else nullcontext():
                    result = await self._take_turn(Run(task, conversation, scope, loan))
                scope.raise_if_stopped()
                if options.get("session") and scope.state:
                    await scope.state.save()
                if conversation.verdicts.refusal and not conversation.path:
                    raise conversation.verdicts.refusal
            except Exception as error:
                if isinstance(error, AgentKitError) or is_store_failure(error):
                    span.result = Result(span, last_agent=conversation.active or self.name)
                    vars(error)["result"] = span.result  # A store's own class has no such field.
                raise
            finally:
                span.name = (loan and loan.label) or span.name
                if task is not None and span.input != REMOVED:
                    span.attachments = scope.attachments
            span.result, span.output = result, result.text
            span.status = "pending" if result.pending else "ok"
        return result

    def _check_task(self, task: Any, conversation: Conversation, scope: Scope) -> None:
        if task is None and is_unfinished(conversation.messages):
            return
        if self.takes_list and isinstance(task, list | tuple):
            return
        if not (isinstance(task, str) and (task.strip() or scope.attachments)):
            raise SetupError(f'{self.name} needs some text to work on, as in run("Hello").')


def _check_options(options: Mapping[str, Any]) -> None:
    for name, value in options.items():
        if name not in Options.__annotations__:
            raise TypeError(f"run() takes {', '.join(Options.__annotations__)}, but not {name}.")
        wanted, fits = {
            "session": ("Session", hasattr(value, "_hold")),
            "budget": ("Budget", isinstance(value, Budget)),
            "decisions": ("Mapping", isinstance(value, Mapping)),
            "attachments": ("list", isinstance(value, Iterable)),
        }.get(name, ("", True))
        if value is not None and (not fits or (wanted and isinstance(value, type))):
            raise SetupError(f"{name}= takes a {wanted}, not a {type(value).__name__}.")
