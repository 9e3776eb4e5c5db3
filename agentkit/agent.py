"""An agent: a name, instructions, a model and some tools."""

from __future__ import annotations

import dataclasses
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, TypeVar, cast, overload

from typing_extensions import TypeForm

from agentkit import checks
from agentkit.conversion.schema import OutputParser
from agentkit.errors import SetupError
from agentkit.loop import run_loop
from agentkit.models.protocol import Model
from agentkit.models.settings import Settings
from agentkit.result import OutputT, Result
from agentkit.run.context import RunContext
from agentkit.run.run import Run
from agentkit.runnable import ContextT, Runnable
from agentkit.safeguards.guardrail import Guardrail, GuardrailFunction
from agentkit.safeguards.hooks import check_hook
from agentkit.tools import Tool, to_tool

T = TypeVar("T")


@dataclass(frozen=True, eq=False, repr=False)
class Agent(Runnable[ContextT, OutputT]):
    """An agent never changes and holds no conversation, so one can serve many users at once.

    For a type checker, `Agent[Tenant, Ticket]` is an agent that is run with a `Tenant` as its
    context and answers with a `Ticket`. Both types are optional.
    """

    name: str
    _: KW_ONLY
    instructions: str = ""
    """The agent's job, in words. Its own model reads this as the system prompt."""
    description: str = ""
    """What the agent is good for. Other agents' models read this when they choose whom to ask."""
    model: Model | str | None = None
    """A model, a string such as "cheap", or `None` for the one in AGENTKIT_MODEL."""
    tools: Iterable[Any] = ()
    """Functions that it may call. An agent in this list is a specialist, which reports back."""
    handoffs: Iterable[Agent | str] = ()
    """Agents, or their names, that it may give the conversation to. They do not report back."""
    output_type: TypeForm[OutputT] = cast(Any, None)  # noqa: RUF009
    """A type, such as a pydantic model, that the answer must fit."""
    max_steps: int = 10
    """The most requests to a model in one run. It also counts for the agents that take over."""
    settings: Settings | None = None
    """How the model should write, such as its temperature."""
    prepare: Callable[[Agent, RunContext[ContextT]], Agent | Awaitable[Agent]] | None = None
    """Called each time the agent becomes active. Return a changed copy to use for this run, such
    as `agent.replace(model="smart")`. The copy keeps the agent's name."""
    input_guardrails: Iterable[GuardrailFunction] = ()
    """Functions that check each task first. Each returns `None` to pass, or the reason to block."""
    output_guardrails: Iterable[GuardrailFunction] = ()
    """The same for everything that the agent writes. No text is streamed until they pass it."""
    hooks: Iterable[Any] = ()
    """Objects whose `around_model` or `around_tool` wraps each request or call of this agent."""

    span_kind = "agent"
    tools_by_name: dict[str, Tool] = field(init=False)
    handoffs_by_name: dict[str, Agent | str] = field(init=False)
    """A model sees each handoff as one more tool, named like "transfer_to_billing"."""
    _output_parser: OutputParser | None = field(init=False)
    _input_checks: tuple[Guardrail, ...] = field(init=False)
    _output_checks: tuple[Guardrail, ...] = field(init=False)

    def __post_init__(self) -> None:
        def set_field(name: str, value: object) -> None:
            object.__setattr__(self, name, value)  # The only way to write to a frozen dataclass.

        checks.check_fields(self)
        for name in ("tools", "handoffs", "input_guardrails", "output_guardrails", "hooks"):
            set_field(name, checks.as_tuple(name, getattr(self, name)))
        checks.check_handoffs(self, Agent)
        for hook in self.hooks:
            check_hook(hook)
        tools, handoffs = checks.name_tools(self, [to_tool(each) for each in self.tools])
        set_field("tools_by_name", tools)
        set_field("handoffs_by_name", handoffs)
        is_text = self.output_type in (None, str)
        set_field("_output_parser", None if is_text else OutputParser(self.output_type, self.name))
        set_field("_input_checks", tuple(Guardrail(f, "input") for f in self.input_guardrails))
        set_field("_output_checks", tuple(Guardrail(f, "output") for f in self.output_guardrails))

    async def _take_turn(self, run: Run) -> Result[OutputT]:
        return await run_loop(self, run)  # `run`, `run_async` and `stream` all end up here.

    @overload
    def replace(self, *, output_type: TypeForm[T], **changes: Any) -> Agent[ContextT, T]: ...
    @overload
    def replace(self, **changes: Any) -> Agent[ContextT, OutputT]: ...
    def replace(self, **changes: Any) -> Agent:
        """Return a copy of this agent with some fields changed."""
        names = [each.name for each in dataclasses.fields(self) if each.init]
        if unknown := changes.keys() - names:
            raise SetupError(
                f"An agent has no {min(unknown)} field. Its fields are: {', '.join(names)}."
            )
        return dataclasses.replace(self, **changes)
