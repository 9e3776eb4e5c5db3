"""A run in a notebook: the answer, who called whom and when, the bill, and what each agent saw."""

from dataclasses import dataclass, field

from agentkit.models.usage import Usage, total
from agentkit.result import Result
from agentkit.tracing.span import Span
from agentkit.views import words
from agentkit.views.flow import flow_after
from agentkit.views.outline import answer_of, outline
from agentkit.views.page import COLOURS, render
from agentkit.views.seen import seen_in
from agentkit.views.timeline import Timeline

MAX_BILL_LINES = 12
MAX_DIAGRAMS = 4


@dataclass
class BillLine:
    """What one agent used, and on which models."""

    name: str
    usage: Usage
    models: list[str] = field(default_factory=list)


def result_html(result: Result) -> str:
    """The whole view of a run, however it ended."""
    return span_html(result.trace, result)


def span_html(span: Span, result: Result | None = None) -> str:
    """A part of a run. With a result, the answer stands above it."""
    top = outline(span, answer_shown=result is not None)
    patterns = [row.span for row in top.walk() if row.span and row.span.details.get("members")]
    flows = {pattern: flow_after(pattern) for pattern in patterns[:MAX_DIAGRAMS]}
    requests = span.find("model")
    return render(
        "run",
        ["run", "bill", "seen", *(["flow"] if flows else [])],
        team=_team(span),
        result=result,
        answer=answer_of(result) if result else None,
        span=span,
        top=top,
        flows=flows,
        timeline=Timeline(span),
        usage=span.usage,
        bill=_bill(requests),
        models=list(dict.fromkeys(map(words.model, requests))),
        seen=seen_in(span, shown=result.text if result else ""),
    )


def usage_html(usage: Usage) -> str:
    """A bill for each agent, the biggest first."""
    lines = [BillLine(name, each) for name, each in usage.by_agent.items()]
    lines.sort(key=lambda line: (-line.usage.tokens, line.name))
    return render("usage", ["bill"], usage=usage, bill=_shortened(lines))


def _team(span: Span) -> list[str]:
    """The names that the diagram of this agent or pattern begins with, in its order."""
    own = (child.request for child in span.children if child.request)  # Not a summarizer's.
    first = next(own, None) if span.kind == "agent" else None
    agents = [
        tool.name.removeprefix("transfer_to_")
        for tool in (first.tools if first else ())
        if tool.name.startswith("transfer_to_") or tool.parameters.get("required") == ["task"]
    ]
    return [span.name, *span.details.get("members", agents)][:COLOURS]


def _bill(requests: list[Span]) -> list[BillLine]:
    lines: dict[str, BillLine] = {}
    for request in requests:
        if request.reply:
            used = request.reply.usage
            line = lines.setdefault(request.agent, BillLine(request.agent, used))
            line.usage = total([line.usage, used]) if line.models else used
            line.models.append(words.model(request))
    return _shortened(list(lines.values()))


def _shortened(lines: list[BillLine]) -> list[BillLine]:
    if len(lines) <= MAX_BILL_LINES:
        return lines
    rest = lines[MAX_BILL_LINES - 1 :]
    others = BillLine(
        words.count(len(rest), "other agent"),
        total([line.usage for line in rest]),
        [model for line in rest for model in line.models],
    )
    return [*lines[: MAX_BILL_LINES - 1], others]
