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

Handoff = dict[str, str]
"""Its "source", "target" and "note"."""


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
        members = {member.name: member for member in self.members}
        member = self.members[0]
        path: list[Handoff] = []
        self.trace.details["path"] = path
        while True:
            notes = {
                f"Note {number}, from {each['source']} to {each['target']}": each["note"]
                for number, each in enumerate(path, 1)
            }
            chosen: list[Handoff] = []
            # A function or a pattern has no way to hand on: what it returns is the answer.
            peer = self._as_peer(member, chosen) if isinstance(member, Agent) else member
            part = await self.ask(peer, f"{task}\n\n{labelled(notes)}" if notes else task)
            if part.error or not part.result:
                raise self.failure({member.name: part})
            if not chosen:
                return part.result
            path += chosen
            self._check(path)
            member = members[chosen[0]["target"]]

    def _as_peer(self, agent: Agent, chosen: list[Handoff]) -> Agent:
        """The agent, with a tool for each of the others. Calling one adds to `chosen`."""

        def handoff_tool(name: str, description: str) -> Tool:
            description = description or f"Hand the work to {name}."

            @tool(name=f"hand_to_{name}", description=description, ends_run=True)
            async def hand_on(note: str) -> str:
                """Hand the work on.

                Args:
                    note: What you found and what is left to do. They see nothing else of your work.
                """
                if chosen:
                    raise ValueError(f"the work has already gone to {chosen[0]['target']}")
                chosen.append({"source": agent.name, "target": name, "note": note})
                return f"Handed to {name}."

            return replace(hand_on.as_tool(), gives_output=False)  # A note is not the answer.

        tools = [handoff_tool(to.name, to.description) for to in self.members if to is not agent]
        if not (own := agent.prepare):
            return agent.replace(tools=[*agent.tools, *tools])

        @functools.wraps(own)
        async def prepare(_: Agent, ctx: RunContext[Any]) -> Any:
            ready = await self.call(own, agent, ctx)  # First, since it may replace the tools.
            return (
                ready.replace(tools=[*ready.tools, *tools]) if isinstance(ready, Agent) else ready
            )

        return agent.replace(prepare=prepare)

    def _check(self, path: list[Handoff]) -> None:
        names = [path[0]["source"], *(each["target"] for each in path)]
        route, bounces = " → ".join(names), self.max_bounces
        if bounces and len(path) > bounces and len(set(names[-bounces - 2 :])) == 2:
            raise LimitExceeded(
                f"{self.name} stopped a ping-pong: {route}. Tell one of them when to give the "
                f"answer. If they are making progress, raise max_bounces={bounces}.",
                limit="max_bounces",
            )
        if len(path) > self.max_handoffs:
            raise LimitExceeded(
                f"{self.name} went past max_handoffs={self.max_handoffs} with no answer: {route}. "
                "Tell one member when to give the answer, or raise max_handoffs.",
                limit="max_handoffs",
            )
