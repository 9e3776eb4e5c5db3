"""An agent and its team as an outline: specialists, tools, handoffs and patterns.

A row's status is "agent", "pattern" or "tool"; or "again" for one that is drawn elsewhere.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from agentkit.agent import Agent
from agentkit.runnable import Runnable
from agentkit.tools import Tool
from agentkit.views import words
from agentkit.views.flow import flow_before, members_of
from agentkit.views.outline import Row
from agentkit.views.page import Page

MAX_RUNNABLES = 40


def html(team: Runnable | Mapping[str, Runnable]) -> str:
    """The diagram of one agent or pattern, or of several."""
    drawn: list[Runnable] = []
    trees = [_row(top, drawn) for top in ([team] if isinstance(team, Runnable) else team.values())]
    return Page().render("team", ["team", "flow"], trees=trees)


def _row(member: Runnable | str, drawn: list[Runnable]) -> Row:
    if isinstance(member, str):
        return Row(member, status="again", notes=["by name"])
    if member in drawn or len(drawn) >= MAX_RUNNABLES:
        why = "see above" if member in drawn else "not drawn"
        return Row(member.name, status="again", notes=[why])
    drawn.append(member)
    row = Row(member.name, status=member.span_kind, task=member.description)
    if isinstance(member, Agent):
        row.children = [_tool(tool, drawn) for tool in member.tools_by_name.values()]
        row.children += [replace(_row(to, drawn), verb="hands off to") for to in member.handoffs]
        return replace(row, notes=[*_tags(member)])
    for each in members_of(member):  # Only if there is more to it than its box in the diagram.
        has_more = (each.tools or each.handoffs) if isinstance(each, Agent) else members_of(each)
        row.children += [_row(each, drawn)] if has_more and each not in drawn else []
    return replace(row, notes=[type(member).__name__], flow=flow_before(member))


def _tool(tool: Tool, drawn: list[Runnable]) -> Row:
    row = _row(tool.specialist, drawn) if tool.specialist else Row(tool.name, status="tool")
    row.notes += [f"as {tool.name}"] if row.name != tool.name else []
    row.task = tool.schema.description  # What the caller's model reads.
    if rule := tool.needs_approval:
        row.flags["may need approval" if callable(rule) else "needs approval"] = "pending"
    return row


def _tags(agent: Agent) -> Iterator[str]:
    if (model := agent.model) is not None:
        name = model if isinstance(model, str) else getattr(model, "name", type(model).__name__)
        yield words.model(name)
    if agent.output_type not in (None, str):
        yield f"returns {getattr(agent.output_type, '__name__', 'structured output')}"
    for side, guardrails in ("input", agent.input_guardrails), ("output", agent.output_guardrails):
        if number := len(list(guardrails)):
            yield words.count(number, f"{side} guardrail")
    if agent.prepare:
        yield "varies by context"
