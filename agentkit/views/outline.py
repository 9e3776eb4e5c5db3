"""A trace as rows that a person can read: who called whom, with what, and what came of it.

The text view and the HTML view both draw these rows, so they tell the same story.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from agentkit.models.protocol import NO_TOOL, Reply
from agentkit.models.recording import REPLAYED
from agentkit.result import Result
from agentkit.tracing.span import Span
from agentkit.views import words

MAX_ROWS = 200
MAX_SIBLINGS = 40
MAX_DEPTH = 24
SHOWN_SCORES = 3
PREVIEW = 150
"""How many characters of a result a row quotes."""
SUMMARY_PREVIEW = 600
FLAGS = {"pending": "waits for approval", "running": "still running", "ok": ""}
GUARDRAIL_FLAGS = {"ok": "passed", "denied": "blocked", "failed": "failed, so it blocked"}


@dataclass
class Row:
    """One line of the outline, and the lines under it."""

    kind: str
    """That of its span, or "gap" for a line that stands for spans left out."""
    name: str
    span: Span | None = None
    verb: str = ""
    given: str = ""
    """The task, the arguments, or what a model chose."""
    got: str = ""
    """The result, the answer or the error."""
    status: str = "ok"
    scores: list[tuple[str, float, bool]] = field(default_factory=list)
    """The best options, each with its score and whether it was chosen."""
    notes: Sequence[str] = ()
    fallback: str = ""
    """The model that answered a request, if it was not the first to be asked."""
    children: list[Row] = field(default_factory=list)

    @property
    def flag(self) -> str:
        """The status in words, unless all went well. A guardrail always says what it decided."""
        if self.kind == "guardrail" and self.status in GUARDRAIL_FLAGS:
            return GUARDRAIL_FLAGS[self.status]
        return FLAGS.get(self.status, self.status)

    def walk(self) -> Iterator[Row]:
        yield self
        for child in self.children:
            yield from child.walk()


def answer_of(result: Result) -> tuple[str, Any]:
    """The text and the structured output to show. Text that is only that output's JSON is not."""
    text = words.clip(result.text, words.MAX_ANSWER)
    if result.output is None:
        return text or "(no text)", None
    return "" if text.lstrip().startswith(("{", "[", "```")) else text, words.plain(result.output)


def outline(span: Span, *, answer_shown: bool = False) -> Row:
    """The rows for a span: at most `MAX_ROWS`, and a gap wherever some are left out."""
    top = _grow(span, iter(range(MAX_ROWS)), 0)
    if answer_shown:
        steps = [row for row in top.children if row.kind != "guardrail"]
        for row in (top, *steps[-1:]):
            if row.span and row.span.output == span.output and (row is top or row.kind == "model"):
                row.got = ""
    return top


def _grow(span: Span, room: Iterator[int], depth: int) -> Row:
    inner = _specialist(span) or span
    row = _row(inner)
    if inner is not span:
        row.verb = "" if inner.name == span.name else f"as {words.brief(span.name, 60)}"
        if span.status == "failed":  # What its caller was told.
            row.status, row.got = span.status, words.brief(span.output, 240)
    children = inner.children
    if depth and _just_answered(inner):
        row.got, children = row.got or words.brief(inner.output, PREVIEW), []
    if depth and inner.kind == "summary" and all(map(_just_answered, children)):
        children = []  # The summarizer's run would only repeat this row.
    if inner is not span:
        children = [*children, *(child for child in span.children if child is not inner)]
    if children and depth == MAX_DEPTH:
        below = words.count(sum(1 for child in children for _ in child.walk()), "more step")
        row.children = [Row("gap", f"{below} left out, as a view stops {MAX_DEPTH} levels deep")]
        return row
    wanted, gap = _worth_showing(children), list[Span]()
    for child in children:
        if child in wanted and next(room, None) is not None:
            row.children += [*_gap(gap), _grow(child, room, depth + 1)]
            gap = []
        else:
            gap.append(child)
    row.children += _gap(gap)
    if inner.kind == "pattern":
        _shorten_tasks(inner, row.children)
    if inner.kind == "agent":
        _mark_rejected_answers(inner, row.children)
    return row


def _mark_rejected_answers(run: Span, steps: list[Row]) -> None:
    """An answer ends a run. If the model was asked again, the answer did not fit `output_type`."""
    asked_again = [child for child in run.children if child.kind == "model"][:-1]
    answers = {span for span in asked_again if span.reply and not span.reply.calls}
    for step in steps:
        if step.span in answers:
            step.status = "rejected"
            step.notes = [*step.notes, "It did not fit output_type, so the model was asked again."]


def _shorten_tasks(pattern: Span, members: list[Row]) -> None:
    """Where a member was given what stands above it, name that and don't quote it again."""
    before = None
    for member in members:
        if member.span and isinstance(task := member.span.input, str):
            if task in (pattern.input, before):
                member.given = ""
            elif isinstance(pattern.input, str) and task.startswith(f"{pattern.input}\n\n## "):
                rest = task.removeprefix(pattern.input)
                for other in pattern.children:  # An answer may have headings of its own.
                    rest = rest.replace(other.output, "") if "\n\n## " in other.output else rest
                labels = re.findall(r"\n\n## (.*)", rest)
                member.verb = words.brief(" + ".join(["reads the task", *labels]), 120)
                member.given = ""
            before = member.span.output


def _specialist(span: Span) -> Span | None:
    """The run behind a tool call, if the tool did nothing but pass its task on."""
    if (
        span.kind == "tool"
        and len(runs := [s for s in span.children if s.kind != "guardrail"]) == 1
    ):
        run = runs[0]
        passed_on = run.input is None or span.input == {"task": run.input}
        if passed_on and (span.status != "ok" or span.output == run.output):
            return run
    return None


def _just_answered(span: Span) -> bool:
    """Whether an agent made one request, with nothing to tell about it but the answer."""
    if span.kind != "agent" or span.status != "ok" or len(span.children) != 1:
        return False
    reply = span.children[0].reply
    return reply is not None and not (reply.scores or _notes(reply))


def _row(span: Span) -> Row:
    row = Row(span.kind, words.brief(span.name, 60), span, status=span.status)
    if span.kind == "model":
        _describe_request(row, span)
    elif span.kind == "handoff":
        row.name, row.verb, row.given = words.brief(span.agent, 60), "hands off to", row.name
    elif span.kind == "guardrail":
        row.verb = f"checks the {span.details.get('side', 'text')} of {words.brief(span.agent, 60)}"
        row.got = "" if span.status == "ok" else words.brief(span.output, 240)
    elif span.kind == "summary":
        _describe_summary(row, span)
    elif span.kind == "tool":
        row.given = words.brief(words.arguments(span.input or {}), 160)
        row.got = "" if span.status == "pending" else words.brief(span.output, PREVIEW)
    else:
        task = span.input
        if isinstance(task, list | tuple):
            row.verb = f"on {words.count(len(task), 'task')}"
        elif task is not None:
            row.given = words.brief(str(task), 160)
        elif span.status != "skipped":
            row.verb = "resumes"
        if not any(child.output == span.output for child in span.children):  # Say it once.
            row.got = words.brief(span.output, PREVIEW) if span.error or not span.children else ""
    return row


def _describe_summary(row: Row, span: Span) -> None:
    row.verb = f"summarizes {words.count(span.details.get('turns', 0), 'turn')}"
    row.got = words.brief(span.output, SUMMARY_PREVIEW)
    if span.status == "failed":
        row.notes = ["No summary was made, so these turns are sent in full."]
    elif cut := span.details.get("cut"):  # Only in a saved trace of format 1.
        row.notes = [f"It was too long, and lost {words.count(cut, 'character')} from its middle."]


def _describe_request(row: Row, span: Span) -> None:
    row.name, row.got = words.brief(span.agent, 60), words.brief(span.output, PREVIEW)
    reply = span.reply
    if reply is None:
        row.verb = "asks its model"
        return
    chosen = Counter(call.name for call in reply.calls)
    row.verb = "chooses" if chosen else "answers"
    named = (name if times == 1 else f"{name} ×{times}" for name, times in chosen.items())
    row.given = words.brief(", ".join(named), 120)
    row.notes = _notes(reply)
    if any(note.startswith("Fell back from ") for note in reply.notes):
        row.fallback = words.model(span)
    if reply.stop != "done":
        row.status = "cut off" if reply.stop == "length" else "declined"
    # If the best tool was not called, say for want of a value, no score is the reason.
    by_score = not chosen and next(iter(reply.scores), None) == NO_TOOL
    won = {NO_TOOL} if by_score else set(chosen)
    row.scores = [
        (words.brief(name, 40), score, name in won)
        for rank, (name, score) in enumerate(reply.scores.items())
        if rank < SHOWN_SCORES or name in chosen
    ][: SHOWN_SCORES * 2]


def _notes(reply: Reply) -> list[str]:
    """That a reply was replayed is said once, beside the model's name, and not on every row."""
    return [words.brief(note, 200) for note in reply.notes if note != REPLAYED][:3]


def _worth_showing(spans: list[Span]) -> set[Span]:
    """All of a few. Of many: the first, the last, and the first that did not go well."""
    if len(spans) <= MAX_SIBLINGS:
        return set(spans)
    troubled = [span for span in spans if span.status != "ok"]
    return {*spans[:10], *troubled[:5], *spans[-3:]}


def _gap(spans: list[Span]) -> list[Row]:
    if not spans:
        return []
    troubles = Counter(span.status for span in spans if span.status != "ok")
    among = "".join(f", {number:,} {status}" for status, number in sorted(troubles.items()))
    return [Row("gap", f"{words.count(len(spans), 'more step')} left out{among}")]
