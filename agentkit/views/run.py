"""A run in a notebook: the answer, who called whom and when, the bill, and what each agent saw."""

from collections.abc import Sequence

from agentkit.attachments import Attachment
from agentkit.models.usage import Usage, total
from agentkit.result import Result
from agentkit.tracing.span import Span
from agentkit.views import timeline, words
from agentkit.views.flow import flow_after
from agentkit.views.outline import answer_of, outline
from agentkit.views.page import COLOURS, render
from agentkit.views.seen import seen_in

MAX_BILL_LINES = 12
MAX_DIAGRAMS = 4


def result_html(result: Result, pictures: dict[str, Attachment] | None = None) -> str:
    """The whole view of a run, however it ended."""
    return span_html(result.trace, result, pictures)


def span_html(
    span: Span, result: Result | None = None, pictures: dict[str, Attachment] | None = None
) -> str:
    """A part of a run. With a result, the answer stands above it."""
    top = outline(span, answer_shown=result is not None)
    patterns = [row.span for row in top.walk() if row.span and row.span.details.get("members")]
    flows = {pattern: flow_after(pattern) for pattern in patterns[:MAX_DIAGRAMS]}
    requests = span.find("model")
    return render(
        "run",
        ["run", "bill", "seen", *(["flow"] if flows else [])],
        team=_team(span),
        pictures=pictures,
        result=result,
        answer=answer_of(result) if result else None,
        span=span,
        top=top,
        flows=flows,
        solid=timeline.solid_bars(span),
        extent=timeline.extent,
        requests=len(requests),
        bill=_bill(span.usage.by_agent, requests),
        models=list(dict.fromkeys(map(words.model, requests))),
        seen=seen_in(span, shown=result.text if result else ""),
    )


def usage_html(usage: Usage) -> str:
    """A bill for each agent, the biggest first."""
    by_size = sorted(usage.by_agent.items(), key=lambda each: (-each[1].tokens, each[0]))
    return render("usage", ["bill"], usage=usage, bill=_bill(dict(by_size)))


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


def _bill(used: dict[str, Usage], requests: Sequence[Span] = ()) -> list[tuple[str, Usage, str]]:
    """Each agent's name, usage and models. If there are many, the last line adds up the rest."""
    groups = {name: [name] for name in used}
    if len(used) > MAX_BILL_LINES:
        rest = list(used)[MAX_BILL_LINES - 1 :]
        groups = dict(list(groups.items())[: MAX_BILL_LINES - 1])
        groups[words.count(len(rest), "other agent")] = rest
    lines = []
    for label, names in groups.items():
        models = words.models(each for each in requests if each.reply and each.agent in names)
        lines.append((label, total([used[name] for name in names]), models))
    return lines
