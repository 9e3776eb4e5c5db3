"""The ways to run an agent or a pattern: blocking, awaited, streamed, or as another's tool."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Mapping
from functools import partial
from typing import Any, ClassVar, Generic

from typing_extensions import TypeVar

from agentkit.result import OutputT, Result
from agentkit.run.budget import Budget
from agentkit.run.events import Event, OnEvent, stream_events
from agentkit.run.start import wait_for
from agentkit.sessions.session import Session
from agentkit.system.display import HasView
from agentkit.tools import Tool, specialist_tool
from agentkit.tracing.span import Kind

ContextT = TypeVar("ContextT", default=Any)


class Runnable(ABC, HasView, Generic[ContextT, OutputT]):
    """What agents and patterns have in common. Each of them writes only `run_async`."""

    name: str
    description: str
    span_kind: ClassVar[Kind]
    """What a run of this is called in a trace: "agent", "pattern" or "function"."""
    takes_list = False
    """Whether the task may be a list of texts."""

    @abstractmethod
    async def run_async(
        self,
        task: Any = None,
        *,
        session: Session | None = None,
        context: ContextT | None = None,
        budget: Budget | None = None,
        on_event: OnEvent | None = None,
        decisions: Mapping[str, bool] | None = None,
        all_text: bool = False,
    ) -> Result[OutputT]:
        """Like `run`, for async code."""

    def run(
        self,
        task: Any = None,
        *,
        session: Session | None = None,
        context: ContextT | None = None,
        budget: Budget | None = None,
        on_event: OnEvent | None = None,
        decisions: Mapping[str, bool] | None = None,
        all_text: bool = False,
    ) -> Result[OutputT]:
        """Run until there is an answer, or until a call needs approval, and return the result.

        Args:
            task: The user's message. Leave it out to continue from where the session stopped.
            session: The conversation that this turn belongs to. Without one, there is no history.
            context: Any object, such as the signed-in user. Tools can read it, and no model can.
            budget: Limits on this run and on every run that it starts.
            on_event: A function that is called with each `Event`, as it happens.
            decisions: `True` to approve or `False` to deny, by the id of each pending call.
            all_text: By default only the top agent's text is streamed. Pass `True` to stream the
                specialists' text too.
        """
        return wait_for(
            lambda: self.run_async(
                task,
                session=session,
                context=context,
                budget=budget,
                on_event=on_event,
                decisions=decisions,
                all_text=all_text,
            ),
            f"{self.name}.run()",
            fix=f"In async code, write: await {self.name}.run_async(...)",
        )

    def stream(
        self,
        task: Any = None,
        *,
        session: Session | None = None,
        context: ContextT | None = None,
        budget: Budget | None = None,
        on_event: OnEvent | None = None,
        decisions: Mapping[str, bool] | None = None,
        all_text: bool = False,
    ) -> AsyncGenerator[Event, None]:
        """Yield each event as it happens. The last one holds the result.

        Closing the generator cancels the run.
        """
        start = partial(
            self.run_async,
            task,
            session=session,
            context=context,
            budget=budget,
            decisions=decisions,
            all_text=all_text,
        )
        return stream_events(start, on_event)

    def as_tool(self, name: str | None = None, description: str | None = None) -> Tool:
        """Make a tool that gives this agent or pattern one task. `tools=[agent]` calls this."""
        description = description or self.description or f"Ask {self.name} to do a task."
        return specialist_tool(self, name or self.name, description)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {repr(self.name)[1:-1]}>"
