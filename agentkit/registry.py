"""Agents by name."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from agentkit.errors import SetupError
from agentkit.system.display import HasView

if TYPE_CHECKING:
    from agentkit.agent import Agent


class UnknownAgent(SetupError, KeyError):
    """Also a `KeyError`, so that `in` and `.get` work as on any mapping."""

    __str__ = Exception.__str__


class Registry(HasView, Mapping[str, "Agent"]):
    """A mapping from names to agents. There is no global one: tenants must not share agents."""

    def __init__(self, *agents: Agent) -> None:
        self._agents: dict[str, Agent] = {}
        for agent in agents:
            if not hasattr(agent, "run_async"):
                raise SetupError(
                    "Registry takes agents one by one, as separate arguments: Registry(a, b), or "
                    "Registry(*agents) for a list."
                )
            if self._agents.setdefault(agent.name, agent) is not agent:
                raise SetupError(f"Two agents are named {agent.name!r}. Rename one.")

    def __getitem__(self, name: str) -> Agent:
        if name not in self._agents:
            raise UnknownAgent(f"No agent is named {name!r}. Choose from: {', '.join(self)}.")
        return self._agents[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._agents)

    def __len__(self) -> int:
        return len(self._agents)

    def __repr__(self) -> str:
        return f"Registry({', '.join(self)})"
