"""Who can be on the line in one run, and what each of them is offered."""

from __future__ import annotations

import inspect
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from agentkit import threads
from agentkit.context import RunContext, context_type
from agentkit.conversation import Conversation
from agentkit.errors import AgentKitError, SetupError
from agentkit.models.choose import get_model
from agentkit.models.protocol import Model, ToolSchema
from agentkit.schema import legal_name, type_hints
from agentkit.scope import Scope, describe

if TYPE_CHECKING:
    from agentkit.agent import Agent

NO_PARAMETERS = {"type": "object", "properties": {}, "additionalProperties": False}


def transfer_name(agent: Agent | str) -> str:
    """The name of the tool that hands the conversation to this agent."""
    return legal_name(f"transfer_to_{agent if isinstance(agent, str) else agent.name}")


@dataclass(frozen=True)
class Active:
    """The agent on the line, as `prepare` made it, with its model and its handoffs looked up."""

    agent: Agent
    model: Model
    handoffs: dict[str, Agent]
    """By the name of the transfer tool."""

    @property
    def schemas(self) -> tuple[ToolSchema, ...]:
        transfers = (
            ToolSchema(name, to.description or f"Hand over to {to.name}.", NO_PARAMETERS)
            for name, to in self.handoffs.items()
        )
        return (*(tool.schema for tool in self.agent._toolbox.values()), *transfers)


class Team:
    """The agent that was run, and all that its handoffs lead to."""

    def __init__(self, entry: Agent, scope: Scope) -> None:
        self._entry = entry
        self._scope = scope
        self._prepared: dict[str, Agent] = {}

    @property
    def max_steps(self) -> int:
        return self._prepared[self._entry.name].max_steps

    async def activate(self, agent: Agent) -> Active:
        ready = await self._prepare(agent)
        handoffs = {}
        for target in ready.handoffs:
            found = await self._find(target) if isinstance(target, str) else target
            if found is None:
                raise SetupError(
                    f"{agent.name} hands off to {target!r}, but no such agent can be reached from "
                    f"{self._entry.name}, only {', '.join(self._prepared)}. Check the name, and "
                    "run the agent at the top of the team."
                )
            handoffs[transfer_name(target)] = found
        return Active(ready, get_model(ready.model), handoffs)

    async def pick_up(self, chat: Conversation) -> Active:
        """Activate whoever the conversation was left with."""
        agent = await self._find(chat.active or self._entry.name)
        if agent is None and chat.active != chat.entry:  # Equal: there was no handoff to honour.
            raise SetupError(
                f"This session is with {chat.active!r}, which {self._entry.name} cannot reach by "
                "handoffs. Add it to handoffs=, or set session.active_agent = None to go on with "
                f"{self._entry.name} and keep the history."
            )
        active = await self.activate(agent or self._entry)
        chat.entry, chat.active = self._entry.name, active.agent.name
        return active

    async def _find(self, name: str) -> Agent | None:
        # Through prepared agents, so that a name never leads to one that this tenant lacks.
        if name == self._entry.name:
            return self._entry
        queue, seen = [self._entry], {self._entry.name}
        for agent in queue:
            ready = self._prepared.get(agent.name) or await self._prepare(agent)
            for target in ready.handoffs:
                if not isinstance(target, str) and target.name not in seen:
                    if target.name == name:
                        return target
                    seen.add(target.name)
                    queue.append(target)
        return None

    async def _prepare(self, agent: Agent) -> Agent:
        ready = agent
        if agent.prepare:
            owner = f"prepare of {agent.name}"
            try:
                ctx = RunContext[Any](self._scope, _expected_context(agent.prepare, owner))
                ready = await threads.call(agent.prepare, agent, ctx)
            except AgentKitError:
                raise
            except Exception as error:
                raise SetupError(f"{owner} raised {describe(error)}. Fix it.") from error
            if not hasattr(ready, "_toolbox"):
                raise SetupError(f"{owner} must return an agent, such as agent.replace(...).")
            if ready.name != agent.name:  # Sessions and handoffs know it by the name it had.
                ready = ready.replace(name=agent.name)
        self._prepared[agent.name] = ready
        return ready


def _expected_context(prepare: Any, owner: str) -> Any:
    hints = type_hints(prepare, owner) if inspect.isroutine(prepare) else {}
    return next(filter(None, map(context_type, hints.values())), Any)
