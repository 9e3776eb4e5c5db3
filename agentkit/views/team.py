"""An agent and its team as a tree: specialists, tools, handoffs and patterns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from agentkit.agent import Agent
from agentkit.runnable import Runnable
from agentkit.tools import Tool
from agentkit.views import words
from agentkit.views.flow import flow_before, members_of
from agentkit.views.layout import Drawing
from agentkit.views.page import render

MAX_RUNNABLES = 40
MAX_BRANCHES = 30


@dataclass
class Node:
    """One box of the diagram, and those that it leads to."""

    kind: str
    """ "agent", "pattern", "tool", "gap", or "again" for an agent that is drawn elsewhere."""
    name: str
    description: str = ""
    tags: list[str] = field(default_factory=list)
    approval: str = ""
    handoff: bool = False
    flow: Drawing | None = None
    children: list[Node] = field(default_factory=list)


def team_html(team: Runnable | Mapping[str, Runnable]) -> str:
    """The diagram of one agent or pattern, or of several."""
    tops = [team] if isinstance(team, Runnable) else team.values()
    drawn: list[Runnable] = []
    trees = _few([_node(top, drawn) for top in tops])
    flows = any(not isinstance(each, Agent) for each in drawn)
    names = [node.name for tree in trees for node in (tree, *tree.children) if node.kind == "agent"]
    return render(
        "team", ["team", *(["flow"] if flows else [])], [] if flows else names, trees=trees
    )


def _node(member: Runnable | str, drawn: list[Runnable]) -> Node:
    if isinstance(member, str):
        return Node("again", member, tags=["by name"])
    if member in drawn or len(drawn) >= MAX_RUNNABLES:
        return Node("again", member.name, tags=["see above" if member in drawn else "not drawn"])
    drawn.append(member)
    if isinstance(member, Agent):
        children = [_tool(tool, drawn) for tool in member.tools_by_name.values()]
        for target in member.handoffs:
            children.append(_node(target, drawn))
            children[-1].handoff = True
        return Node(
            "agent", member.name, member.description, _tags(member), children=_few(children)
        )
    more = [each for each in members_of(member) if _has_more(each) and each not in drawn]
    return Node(
        "pattern",
        member.name,
        member.description,
        [type(member).__name__],
        flow=flow_before(member),
        children=_few([_node(each, drawn) for each in more]),
    )


def _tool(tool: Tool, drawn: list[Runnable]) -> Node:
    node = _node(tool.specialist, drawn) if tool.specialist else Node("tool", tool.name)
    if node.name != tool.name:
        node.tags.append(f"as {tool.name}")
    node.description = tool.schema.description  # What the caller's model reads.
    if tool.needs_approval:
        node.approval = "may need approval" if callable(tool.needs_approval) else "needs approval"
    return node


def _tags(agent: Agent) -> list[str]:
    tags = []
    if (model := agent.model) is not None:
        name = model if isinstance(model, str) else getattr(model, "name", type(model).__name__)
        tags.append(words.model(name))
    if agent.output_type not in (None, str):
        tags.append(f"returns {getattr(agent.output_type, '__name__', 'structured output')}")
    for side, guardrails in ("input", agent.input_guardrails), ("output", agent.output_guardrails):
        if number := len(list(guardrails)):
            tags.append(words.count(number, f"{side} guardrail"))
    if agent.prepare:
        tags.append("varies by context")
    return tags


def _has_more(member: Runnable) -> bool:
    """Whether there is more to a member than its box in the pattern's diagram."""
    if isinstance(member, Agent):
        return bool(member.tools or member.handoffs)
    return bool(members_of(member))


def _few(nodes: list[Node]) -> list[Node]:
    more = len(nodes) - MAX_BRANCHES
    return nodes if more <= 0 else [*nodes[:MAX_BRANCHES], Node("gap", f"{more:,} more left out")]
