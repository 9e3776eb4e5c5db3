"""An agent: a name, instructions, a model and some tools."""

from __future__ import annotations

import dataclasses
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from agentkit.approval import Decisions
from agentkit.context import RunContext
from agentkit.conversation import Conversation
from agentkit.errors import SetupError
from agentkit.loop import run_loop
from agentkit.models.protocol import Model
from agentkit.result import Result
from agentkit.runnable import Runnable
from agentkit.schema import Output
from agentkit.scope import Scope
from agentkit.settings import Settings
from agentkit.team import transfer_name
from agentkit.tools import Tool, to_tool


@dataclass(frozen=True, eq=False, repr=False)
class Agent(Runnable):
    """It never changes and holds no conversation, so one agent can serve many users at once."""

    name: str
    _: KW_ONLY
    instructions: str = ""
    """What its own model reads."""
    description: str = ""
    """What other agents' models read, to decide whether to call on it."""
    model: Model | str | None = None
    """A model, a string such as "cheap", or `None` for the one in AGENTKIT_MODEL."""
    tools: Iterable[Any] = ()
    """Functions, agents and patterns that it may call. Each reports back to it."""
    handoffs: Iterable[Agent | str] = ()
    """Agents, or their names, that it may give the conversation to."""
    output_type: Any = None
    """A type, such as a pydantic model, that its answer must fit."""
    max_steps: int = 10
    """The most requests in one run of it, across handoffs."""
    settings: Settings | None = None
    prepare: Callable[[Agent, RunContext[Any]], Agent | Awaitable[Agent]] | None = None
    """Called each time it becomes active. Returns the agent to use for this context."""

    _kind = "agent"
    _toolbox: dict[str, Tool] = field(init=False)
    _output: Output | None = field(init=False)

    def __post_init__(self) -> None:
        self._check_fields()
        for name in ("tools", "handoffs"):  # A copy, so that changing the list changes nothing.
            given = getattr(self, name)
            if isinstance(given, str) or not isinstance(given, Iterable):
                raise SetupError(f"{name}= takes a list, even of one: {name}=[...].")
            entries = given.values() if isinstance(given, Mapping) else given
            object.__setattr__(self, name, tuple(entries))
        tools = [to_tool(entry) for entry in self.tools]
        self._check_names(tools)
        owner = f"The output_type of {self.name}"
        output = None if self.output_type in (None, str) else Output(self.output_type, owner)
        object.__setattr__(self, "_toolbox", {tool.name: tool for tool in tools})
        object.__setattr__(self, "_output", output)

    def replace(self, **changes: Any) -> Agent:
        """A copy with some fields changed."""
        names = [each.name for each in dataclasses.fields(self) if each.init]
        if unknown := changes.keys() - names:
            raise SetupError(f"An agent has no {min(unknown)}. It has: {', '.join(names)}.")
        return dataclasses.replace(self, **changes)

    async def _work(
        self, task: str | None, scope: Scope, chat: Conversation, decisions: Decisions
    ) -> Result:
        return await run_loop(self, task, scope, chat, decisions)

    def _check_fields(self) -> None:
        if not (isinstance(self.name, str) and self.name.strip()):
            raise SetupError('An agent needs a name, as in Agent("billing").')
        for name, fits, fix in (
            ("instructions", isinstance(self.instructions, str), "text; prepare= can vary it"),
            ("description", isinstance(self.description, str), "text"),
            ("max_steps", isinstance(self.max_steps, int) and self.max_steps > 0, "1 or more"),
            ("settings", isinstance(self.settings, Settings | None), "a Settings(...)"),
            ("prepare", self.prepare is None or callable(self.prepare), "a function"),
        ):
            if not fits:
                raise SetupError(f"{name}= of {self.name} must be {fix}.")

    def _check_names(self, tools: list[Tool]) -> None:
        """Models pick tools by name and sessions find agents by name, so none may be shared."""
        offered = [(tool.name, repr(tool.specialist or tool)) for tool in tools]
        for target in self.handoffs:
            if not isinstance(target, Agent | str):
                raise SetupError(f"handoffs= takes agents and names. Put {target!r} in tools=.")
            offered.append((transfer_name(target), f"the handoff to {target!r}"))
        owners: dict[str, str] = {}
        for name, owner in offered:
            if name in owners:
                raise SetupError(
                    f"{self.name} would offer both {owners[name]} and {owner} as {name!r}. "
                    "Rename one, with tool(name=...) or as_tool(name=...)."
                )
            owners[name] = owner
        team, queue = {self.name: self}, [self]
        for agent in queue:
            for target in agent.handoffs:
                if isinstance(target, Agent) and team.get(target.name) is not target:
                    if target.name in team:
                        raise SetupError(
                            f"Two different agents in the team of {self.name} are named "
                            f"{target.name!r}. Rename one, or hand back by name: "
                            f"handoffs=[{target.name!r}]."
                        )
                    team[target.name] = target
                    queue.append(target)
