"""Peers with no manager: whoever has the work decides who gets it next."""

import functools
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from agentkit.agent import Agent
from agentkit.errors import LimitExceeded
from agentkit.patterns.base import Member, Pattern
from agentkit.patterns.common import at_least_one, labelled
from agentkit.result import Result
from agentkit.run.context import RunContext
from agentkit.tools import Tool, tool

HANDING_ON = "Asked to hand the work to {}, with this note:\n"
"""A handoff ends its agent's run with this text, and then the note."""


class Swarm(Pattern):
    """The first member starts. Each one either hands the work on with a note, or gives the answer.

    A member sees the task and all the notes, never another's tool calls. `max_bounces` is how
    many handoffs in a row may pass between the same two members; `None` turns that check off.
    """

    def __init__(
        self,
        agents: Iterable[Member],
        *,
        max_handoffs: int = 10,
        max_bounces: int | None = 4,
        name: str | None = None,
        description: str = "",
    ) -> None:
        super().__init__(agents or (), name=name, description=description)
        self.max_handoffs = at_least_one("max_handoffs", max_handoffs)
        self.max_bounces = None if max_bounces is None else at_least_one("max_bounces", max_bounces)

    async def solve(self, task: str) -> Result:
        member = self.members[0]
        path: list[dict[str, str]] = []
        self.trace.details["path"] = path
        notes: dict[str, str] = {}
        while True:
            message = f"{task}\n\n{labelled(notes)}" if notes else task
            # A function or a pattern has no way to hand on: what it returns is the answer.
            peers = [to for to in self.members if to is not member and isinstance(member, Agent)]
            tools = [_handoff_tool(to.name, to.description) for to in peers]
            ready = _with_tools(member, tools) if isinstance(member, Agent) else member
            part = await self.ask(ready, message)
            if part.error or not part.result:
                raise self.failure({member.name: part})
            text = part.result.text
            target = next((to for to in peers if text.startswith(HANDING_ON.format(to.name))), None)
            if target is None:
                return part.result
            note = text.removeprefix(HANDING_ON.format(target.name))
            path.append({"source": member.name, "target": target.name, "note": note})
            notes[f"Note {len(path)}, from {member.name} to {target.name}"] = note
            self._check([self.members[0].name, *(each["target"] for each in path)])
            member = target

    def _check(self, names: list[str]) -> None:
        route, handoffs, bounces = " → ".join(names), len(names) - 1, self.max_bounces
        if bounces and handoffs > bounces and len(set(names[-bounces - 2 :])) == 2:
            raise LimitExceeded(
                f"{self.name} stopped a ping-pong: {route}. Tell one of them when to give the "
                f"answer. If they are making progress, raise max_bounces={bounces}.",
                limit="max_bounces",
            )
        if handoffs > self.max_handoffs:
            raise LimitExceeded(
                f"{self.name} went past max_handoffs={self.max_handoffs} with no answer: {route}. "
                "Tell one member when to give the answer, or raise max_handoffs.",
                limit="max_handoffs",
            )


def _handoff_tool(name: str, about: str) -> Tool:
    @tool(name=f"hand_to_{name}", description=about or f"Hand the work to {name}.", ends_run=True)
    async def hand_on(note: str) -> str:
        """Hand the work on.

        Args:
            note: What you found and what is left to do. They see nothing else of your work.
        """
        return HANDING_ON.format(name) + note

    return replace(hand_on.as_tool(), gives_output=False)  # A note need not fit `output_type`.


def _with_tools(agent: Agent, tools: list[Tool]) -> Agent:
    if not (own := agent.prepare):
        return agent.replace(tools=[*agent.tools, *tools])

    @functools.wraps(own)
    async def prepare(_: Agent, ctx: RunContext[Any]) -> Any:
        ready = await Pattern.call(own, agent, ctx)  # First, since it may replace the tools.
        return ready.replace(tools=[*ready.tools, *tools]) if isinstance(ready, Agent) else ready

    return agent.replace(prepare=prepare)
