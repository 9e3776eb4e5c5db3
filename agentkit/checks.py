"""The checks that run when an agent is made, so that a mistake shows before anything is spent."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from agentkit.conversion.schema import legal_name, legal_names
from agentkit.errors import SetupError
from agentkit.models.settings import Settings

if TYPE_CHECKING:
    from agentkit.agent import Agent
    from agentkit.tools import Tool


def check_fields(agent: Agent) -> None:
    """Refuse a field of the wrong type."""
    if not (isinstance(agent.name, str) and agent.name.strip()):
        raise SetupError('An agent needs a name, as in Agent("billing").')
    for name, fits, fix in (
        (
            "instructions",
            isinstance(agent.instructions, str),
            "a string. To change them for each run, use prepare=",
        ),
        ("description", isinstance(agent.description, str), "text"),
        ("max_steps", isinstance(agent.max_steps, int) and agent.max_steps > 0, "1 or more"),
        ("settings", isinstance(agent.settings, Settings | None), "a Settings(...) object"),
        ("prepare", agent.prepare is None or callable(agent.prepare), "a function"),
    ):
        if not fits:
            raise SetupError(f"{name}= of {agent.name} must be {fix}.")


def as_tuple(name: str, given: Any) -> tuple[Any, ...]:
    """Copy a list or a mapping's values, so that changing the original later changes nothing."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise SetupError(f"{name}= takes a list, even for a single item: {name}=[...].")
    return tuple(given.values() if isinstance(given, Mapping) else given)


def check_handoffs(top: Agent, agent_class: type[Agent]) -> None:
    """Sessions know agents by name, so no two agents that handoffs lead to may share one."""
    team, queue = {top.name: top}, [top]
    for agent in queue:
        for target in agent.handoffs:
            if isinstance(target, str):
                continue
            if not isinstance(target, agent_class):
                raise SetupError(
                    f"handoffs= takes only agents and agents' names. Put {target!r} in tools=."
                )
            if target.name not in team:
                team[target.name] = target
                queue.append(target)
            elif team[target.name] is not target:
                raise SetupError(
                    f"Two different agents in the team of {top.name} are named {target.name!r}. "
                    "Rename one. If you meant the same agent, refer to it by name: "
                    f"handoffs=[{target.name!r}]."
                )


def name_tools(agent: Agent, tools: list[Tool]) -> tuple[dict[str, Tool], dict[str, Agent | str]]:
    """Give each tool and each handoff a legal name of its own, and return both by that name."""
    wanted = [(tool.given_name or tool.name, repr(tool.specialist or tool)) for tool in tools]
    for target in agent.handoffs:
        name = target if isinstance(target, str) else target.name
        wanted.append((f"transfer_to_{name}", f"the handoff to {target!r}"))
    owners: dict[str, str] = {}
    for given, owner in wanted:
        name = legal_name(given) if given.isascii() else given  # Other alphabets get a number.
        if name in owners:
            raise SetupError(
                f"In {agent.name}, both {owners[name]} and {owner} would have the tool name "
                f"{name!r}. Rename one, with tool(name=...) or as_tool(name=...)."
            )
        owners[name] = owner
    names = list(legal_names(owners))
    by_name = {
        name: tool if name == tool.name else replace(tool, schema=replace(tool.schema, name=name))
        for name, tool in zip(names, tools, strict=False)
    }
    return by_name, dict(zip(names[len(tools) :], agent.handoffs, strict=True))
