"""The agents that can be active in one run, and how the active one asks its model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from agentkit.conversion.callbacks import context_parameters
from agentkit.conversion.schema import OutputParser
from agentkit.errors import AgentKitError, ModelError, SetupError, describe
from agentkit.messages import Message
from agentkit.models.choose import get_model
from agentkit.models.protocol import Model, Reply, Request, ToolSchema, name_of
from agentkit.models.settings import Settings
from agentkit.models.sight import as_seen_by
from agentkit.run.context import RunContext
from agentkit.run.run import Run
from agentkit.run.scope import Scope
from agentkit.safeguards import hooks
from agentkit.system import threads

if TYPE_CHECKING:
    from agentkit.agent import Agent
    from agentkit.tools import Tool

DEFAULTS = Settings()
NO_PARAMETERS = {"type": "object", "properties": {}, "additionalProperties": False}


@dataclass(frozen=True, kw_only=True)
class Caller:
    """Whoever makes tool calls: an agent, or a pattern that has a tool as a member."""

    agent: Agent
    tools: dict[str, Tool]
    handoffs: dict[str, Agent] = field(default_factory=dict)
    """By the name of the tool that transfers to them."""
    output_type: Any = None
    output_parser: OutputParser | None = None

    @property
    def name(self) -> str:
        return self.agent.name


@dataclass(frozen=True, kw_only=True)
class ActiveAgent(Caller):
    """An agent that is ready to work: `prepare` has run, and its model and handoffs are found."""

    model: Model

    async def ask(self, messages: Sequence[Message], scope: Scope) -> Reply:
        """Send the messages to the model, and return its reply. Listeners get the text.

        An agent's output guardrails must pass the text first, so the loop sends that itself.
        """
        request = self._request(messages)
        is_streamed = not self.agent.output_guardrails
        if not any(hasattr(hook, "around_model") for hook in self.agent.hooks):
            return await self._send(request, scope, is_streamed)
        # A hook may yet change the text, so none goes out before the hooks have returned.
        reply = await hooks.around_model(
            self.agent.hooks, request, scope, lambda each: self._send(each, scope, False)
        )
        if is_streamed and reply.text:
            scope.emit("text", text=reply.text)
        return reply

    def _request(self, messages: Sequence[Message]) -> Request:
        """Everything that the model will see. The context and the state are not in it."""
        transfers = (
            ToolSchema(name, target.description or f"Hand over to {target.name}.", NO_PARAMETERS)
            for name, target in self.handoffs.items()
        )
        return Request(
            instructions=self.agent.instructions,
            messages=messages,
            tools=(*(tool.schema for tool in self.tools.values()), *transfers),
            settings=self.agent.settings or DEFAULTS,
            output_schema=self.output_parser.schema if self.output_parser else None,
        )

    async def _send(self, request: Request, scope: Scope, is_streamed: bool) -> Reply:
        """One request: counted, traced, and streamed if someone is listening."""
        model = self.model
        if model_for := getattr(type(model), "_model_for", None):  # A lesson's recording has this.
            model = model_for(model, request)
        name, request = name_of(model), as_seen_by(model, request)
        scope.raise_if_stopped()
        for meter in reversed(scope.meters):
            meter.reserve(name, getattr(model, "priced", True))
        has_streamed = False

        def on_text(piece: str) -> None:
            nonlocal has_streamed
            if piece:
                has_streamed = True
                scope.emit("text", text=piece)

        with scope.open("model", name) as inner:
            inner.span.request = request
            if is_streamed and any(each.wants_text(scope.path) for each in scope.listeners):
                request = replace(request, on_text=on_text)
            try:
                reply = await model.respond(request)
            except AgentKitError:
                raise
            except Exception as error:
                raise ModelError(f"The model {name} raised {describe(error)}") from error
            if not isinstance(reply, Reply):
                raise SetupError(
                    f"{name}.respond must return a Reply, not a {type(reply).__name__}."
                )
            name = inner.span.name = reply.model or name
            inner.span.reply, inner.span.output = reply, reply.text
        for meter in scope.meters:
            meter.charge(name, reply.usage)
        if request.on_text and not has_streamed:  # A model that cannot stream says it all at once.
            request.on_text(reply.text)
        return reply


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
        run.scope = run.scope.but(path=(*run.scope.path[:-1], agent.name))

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
                    "run the agent at the top of the team. An agent used as a tool is its own team."
                )
            handoffs[name] = found
        # The caller expects the entry's output_type, so an agent with none of its own takes that.
        typed = self.entry if ready.output_type is None else ready
        return ActiveAgent(
            agent=ready,
            model=get_model(ready.model),
            tools=ready.tools_by_name,
            handoffs=handoffs,
            output_type=typed.output_type,
            output_parser=typed._output_parser,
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
