"""A result or a span, as HTML and as text: the answer, who called whom, and the bill."""

from collections.abc import Iterator
from typing import Any

from agentkit.result import Result
from agentkit.tracing.span import Span
from agentkit.views import timeline, words
from agentkit.views.flow import flow_after
from agentkit.views.outline import Row, outline
from agentkit.views.page import Page
from agentkit.views.seen import seen_in

MAX_DIAGRAMS = 4


def html(run: Result | Span, page: Page | None = None) -> str:
    """It adds the diagrams, the timeline and what each agent saw. A span has no answer on top."""
    result, span = (run, run.trace) if isinstance(run, Result) else (None, run)
    top, requests = outline(span, answer_shown=bool(result)), span.find("model")
    patterns = [each for each in span.find("pattern") if each.details.get("members")]
    page = page or Page()
    for name in [span.name, *span.details.get("members", ())]:  # As in the pattern's own view.
        page.colour(name)
    return page.render(
        "run",
        ["run", "bill", "seen", *(["flow"] if patterns else [])],
        result=result,
        answer=result and _answer(result),
        top=top,
        span=span,
        flows={pattern: flow_after(pattern) for pattern in patterns[:MAX_DIAGRAMS]},
        solid=timeline.solid_bars(span),
        extent=timeline.extent,
        requests=requests,
        seen=seen_in(span, shown=result.text if result else ""),
    )


def text(run: Result | Span) -> str:
    """The same as a tree of lines, for terminals and logs."""
    span = run if isinstance(run, Span) else run.trace
    if isinstance(run, Span):
        return "\n".join([*_lines(outline(span)), *filter(None, [words.models(run)])])
    if run.pending:
        calls = (f"{c.tool}({words.clip(words.arguments(c.arguments), 2000)})" for c in run.pending)
        head = "\n".join(f"Waiting for approval: {call}" for call in calls)
    elif run.trace.status == "failed":
        head = f"Stopped: {words.clip(run.trace.output, 2000)}"
    else:
        answer, data = _answer(run)
        head = "\n\n".join(filter(None, [answer, _fields(data)]))
    tree = _lines(outline(span, answer_shown=True))
    return "\n".join([head, "", *tree, words.footer(span)])


def _answer(result: Result) -> tuple[str, Any]:
    """The text and the structured output to show. Text that is only that output's JSON is not."""
    said = words.clip(result.text, words.MAX_ANSWER)
    if result.output is None:
        return said or "(no text)", None
    return "" if said.lstrip().startswith(("{", "[", "```")) else said, words.plain(result.output)


def _fields(data: Any) -> str:
    if not isinstance(data, dict):
        return "" if data is None else words.as_json(data)
    return "\n".join(f"{name}: {words.as_text(value)}" for name, value in data.items())


def _lines(row: Row, first: str = "", rest: str = "") -> Iterator[str]:
    yield first + _headline(row)
    under = rest + ("│  " if row.children else "   ")
    if row.scores:
        yield f"{under}scores: {words.scores(row.scores)}"
    yield from (f"{under}note: {note}" for note in row.notes)
    if row.got:
        yield f"{under}→ {row.got}"
    for child in row.children:
        branch, trunk = ("└─ ", "   ") if child is row.children[-1] else ("├─ ", "│  ")
        yield from _lines(child, rest + branch, rest + trunk)


def _headline(row: Row) -> str:
    if row.span is None:
        return f"… {row.name}"
    if row.span.kind == "tool":
        parts = [f"{row.name}({row.given})"]
    else:
        parts = [row.name, row.verb, row.given, row.task and f'← "{row.task}"']
    parts += [words.brief(repr(each), 80) for each in row.span.attachments]
    parts += [f"[{flag}]" for flag in row.flags]
    parts.append(f"({words.duration(row.span.seconds)})" if row.is_timed else "")
    return " ".join(filter(None, parts))
