"""A run as plain text, for terminals and logs."""

from collections.abc import Iterator
from typing import Any

from agentkit.result import Result
from agentkit.tracing.span import Span
from agentkit.views import words
from agentkit.views.outline import Row, answer_of, outline


def result_text(result: Result) -> str:
    """The answer, then who called whom, then the bill."""
    span = result.trace
    if result.pending:
        calls = (
            f"{c.tool}({words.clip(words.arguments(c.arguments), 2000)})" for c in result.pending
        )
        head = "\n".join(f"Waiting for approval: {call}" for call in calls)
    elif span.status == "failed":
        head = f"Stopped: {words.clip(span.output, 2000)}"
    else:
        text, data = answer_of(result)
        head = "\n\n".join(filter(None, [text, _fields(data)]))
    return "\n".join([head, "", *_lines(outline(span, answer_shown=True)), words.footer(span)])


def trace_text(span: Span) -> str:
    """Who called whom, as a tree."""
    return "\n".join([*_lines(outline(span)), *filter(None, [words.models(span)])])


def _fields(data: Any) -> str:
    if not isinstance(data, dict):
        return "" if data is None else words.as_json(data)
    return "\n".join(
        f"{k}: {v if isinstance(v, str) else words.as_json(v)}" for k, v in data.items()
    )


def _lines(row: Row, first: str = "", rest: str = "") -> Iterator[str]:
    yield first + _headline(row)
    under = rest + ("│  " if row.children else "   ")
    if row.scores:
        yield f"{under}scores: {words.scores(each[:2] for each in row.scores)}"
    yield from (f"{under}note: {note}" for note in row.notes)
    if row.got:
        yield f"{under}→ {row.got}"
    for child in row.children:
        last = child is row.children[-1]
        yield from _lines(
            child, rest + ("└─ " if last else "├─ "), rest + ("   " if last else "│  ")
        )


def _headline(row: Row) -> str:
    if row.span is None:
        return f"… {row.name}"
    if row.kind == "tool":
        parts = [f"{row.name}({row.given})"]
    elif row.kind in ("model", "handoff"):
        parts = [row.name, row.verb, row.given]
    else:
        parts = [row.name, row.verb, row.given and f'← "{row.given}"']
    parts.append(row.fallback and f"[fallback: {row.fallback}]")
    parts.append(row.flag and f"[{row.flag}]")
    if row.kind != "handoff" and row.status != "skipped":
        parts.append(f"({words.duration(row.span.seconds)})")
    return " ".join(filter(None, parts))
