"""The agents that can be active in one run, and what each of them is offered."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from agentkit.conversion.callbacks import context_parameters
from agentkit.conversion.schema import OutputParser
from agentkit.errors import AgentKitError, SetupError, describe
from agentkit.models.choose import get_model
from agentkit.models.protocol import Model
from agentkit.run.context import RunContext
from agentkit.run.scope import Scope
from agentkit.run.start import Run
from agentkit.system import threads

if TYPE_CHECKING:
    from agentkit.agent import Agent
    from agentkit.tools import Tool


@dataclass(frozen=True)
class ActiveAgent:
    """An agent that is ready to work: `prepare` has run, and its model and handoffs are found."""

    agent: Agent
    name: str
    model: Model
    tools: dict[str, Tool]
    handoffs: dict[str, Agent]
    """By the name of the tool that transfers to them."""
    output_type: Any
    output_parser: OutputParser | None


class Team:
    """The agent that was run, which is called the entry, and all that its handoffs lead to."""

    active: ActiveAgent

    def __init__(self, entry: Agent, scope: Scope) -> None:
        self._entry = entry
        self._scope = scope
        self._prepared: dict[str, Agent] = {}

    @classmethod
    async def restore(cls, entry: Agent, run: Run) -> Team:
        """Make a team whose active agent is the one that the conversation was left with."""
        team, conversation = cls(entry, run.scope), run.conversation
        agent = await team._find(conversation.active or entry.name)
        if agent is None and conversation.active != conversation.entry:  # There was a handoff.
            raise SetupError(
                f"This session is with {conversation.active!r}, which {entry.name} cannot reach by "
                "handoffs. Add it to handoffs=, or set session.active_agent = None to go on with "
                f"{entry.name} and keep the history."
            )
        team.activate(await team.prepare(agent or entry), run)
        conversation.entry, conversation.active = entry.name, team.active.name
        run.scope.span.name, run.scope.span.path = team.active.name, run.scope.path
        return team

    @property
    def entry(self) -> Agent:
        """The agent that was run, as `prepare` left it."""
        return self._prepared[self._entry.name]

    @property
    def max_steps(self) -> int:
        return self.entry.max_steps

    def activate(self, agent: ActiveAgent, run: Run) -> None:
        """Make this the active agent. From now on, the trace and the events carry its name."""
        self.active = agent
        run.scope = replace(run.scope, path=(*run.scope.path[:-1], agent.name))

    async def prepare(self, agent: Agent) -> ActiveAgent:
        """Get an agent ready to work."""
        ready = await self._call_prepare(agent)
        handoffs = {}
        for name, target in ready.handoffs_by_name.items():
            found = await self._find(target) if isinstance(target, str) else target
            if found is None:
                raise SetupError(
                    f"{agent.name} hands off to {target!r}, but no such agent can be reached from "
                    f"{self._entry.name}, only {', '.join(self._prepared)}. Check the name, and "
                    "run the agent at the top of the team."
                )
            handoffs[name] = found
        # The caller expects the entry's output_type, so an agent with none of its own takes that.
        typed = self.entry if ready.output_type is None else ready
        return ActiveAgent(
            ready,
            ready.name,
            get_model(ready.model),
            ready.tools_by_name,
            handoffs,
            typed.output_type,
            typed._output_parser,
        )

    async def _find(self, name: str) -> Agent | None:
        """Search through prepared agents, so that a name never leads to one that a tenant lacks."""
        if name == self._entry.name:
            return self._entry
        queue, seen = [self._entry], {self._entry.name}
        for agent in queue:
            ready = self._prepared.get(agent.name) or await self._call_prepare(agent)
            for target in ready.handoffs:
                if not isinstance(target, str) and target.name not in seen:
                    if target.name == name:
                        return target
                    seen.add(target.name)
                    queue.append(target)
        return None

    async def _call_prepare(self, agent: Agent) -> Agent:
        ready = agent
        if agent.prepare:
            owner = f"prepare of {agent.name}"
            try:
                expected = next(iter(context_parameters(agent.prepare).values()), Any)
                ctx = RunContext[Any](self._scope, expected)
                ready = await threads.call(agent.prepare, agent, ctx)
            except AgentKitError:
                raise
            except Exception as error:
                raise SetupError(f"{owner} raised {describe(error)}. Fix it.") from error
            if not hasattr(ready, "tools_by_name"):
                raise SetupError(f"{owner} must return an agent, such as agent.replace(...).")
            if ready.name != agent.name:  # Sessions and handoffs know it by the name it had.
                ready = ready.replace(name=agent.name)
        self._prepared[agent.name] = ready
        return ready
