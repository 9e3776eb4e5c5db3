"""A trace as rows that a person can read: who called whom, with what, and what came of it.

The text view and the HTML view both draw these rows, so they tell the same story.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from agentkit.models.protocol import NO_TOOL, Reply
from agentkit.models.recording import REPLAYED
from agentkit.tracing.span import Span
from agentkit.views.layout import Drawing
from agentkit.views.words import arguments, brief, count, model

MAX_ROWS, MAX_SIBLINGS, MAX_DEPTH = 200, 40, 24
PREVIEW = 150
"""How many characters of a result a row quotes."""
FLAGS = {"pending": "waits for approval", "running": "still running", "ok": ""}
GUARDRAIL_FLAGS = {"ok": "passed", "denied": "blocked", "failed": "failed, so it blocked"}


@dataclass
class Row:
    """One line of an outline, and those under it: a step, a team's member, or a report's case."""

    name: str
    span: Span | None = None
    status: str = "ok"
    verb: str = ""
    task: str = ""
    given: str = ""
    """A call's arguments, or what a model chose."""
    got: str = ""
    """The result, the answer or the error."""
    flags: dict[str, str] = field(default_factory=dict)
    """Remarks of a word or two, each with the status whose colour it takes."""
    scores: dict[str, float] = field(default_factory=dict)
    chosen: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    is_timed: bool = True
    flow: Drawing | None = None
    children: list["Row"] = field(default_factory=list)


def outline(span: Span, *, answer_shown: bool = False) -> Row:
    """The rows for a span: at most `MAX_ROWS`, and one with no span wherever some are left out."""
    top = _grow(span, None, iter(range(MAX_ROWS)), 0)
    steps = [row for row in top.children if not row.span or row.span.kind != "guardrail"]
    for row in (top, *steps[-1:]) if answer_shown else ():
        if row.span and row.span.output == span.output and (row is top or row.span.kind == "model"):
            row.got = ""
    return top


def _grow(span: Span, parent: Span | None, room: Iterator[int], depth: int) -> Row:
    run = _specialist(span) or span
    row, children = _row(run, parent), run.children
    if depth and _just_answered(run):
        row.got, children = row.got or brief(run.output, PREVIEW), []
    if depth and run.kind == "summary" and all(map(_just_answered, children)):
        children = []  # The summarizer's run would only repeat this row.
    if run is not span:
        row.verb = "" if run.name == span.name else f"as {brief(span.name, 60)}"
        if span.status == "failed":  # What its caller was told.
            row.status, row.got = span.status, brief(span.output, 240)
    _add_flags(row, span)
    if children and depth == MAX_DEPTH:
        below = count(sum(1 for child in children for _ in child.walk()), "more step")
        row.children = [Row(f"{below} left out, as a view stops {MAX_DEPTH} levels deep")]
        return row
    troubled = [child for child in children if child.status != "ok"]
    wanted, gap = {*children[:10], *troubled[:5], *children[-3:]}, list[Span]()
    for child in children:
        if (len(children) <= MAX_SIBLINGS or child in wanted) and next(room, None) is not None:
            row.children += [*_gap(gap), _grow(child, run, room, depth + 1)]
            gap = []
        else:
            gap.append(child)
    row.children += _gap(gap)
    return row


def _specialist(span: Span) -> Span | None:
    """The run behind a tool call, if the tool did nothing but pass its task on."""
    if span.kind != "tool" or len(span.children) != 1 or span.attachments:
        return None
    run = span.children[0]
    passed_on = run.input is None or span.input == {"task": run.input}
    return run if passed_on and (span.status != "ok" or span.output == run.output) else None


def _just_answered(span: Span) -> bool:
    """Whether an agent made one request, with nothing to tell about it but the answer."""
    reply = span.children[0].reply if len(span.children) == 1 and span.status == "ok" else None
    return span.kind == "agent" and reply is not None and not (reply.scores or _notes(reply))


def _row(span: Span, parent: Span | None) -> Row:
    row = Row(brief(span.name, 60), span, span.status, got=brief(span.output, PREVIEW))
    match span.kind:
        case "model":
            row.name, row.verb = brief(span.agent, 60), "asks its model"
            if span.reply:
                _describe_reply(row, span, span.reply, parent)
        case "handoff":
            row.name, row.verb, row.given = brief(span.agent, 60), "hands off to", row.name
            row.got, row.is_timed = "", False
        case "guardrail":
            row.verb = f"checks the {span.details.get('side', 'text')} of {brief(span.agent, 60)}"
            row.got = "" if span.status == "ok" else brief(span.output, 240)
        case "summary":
            row.verb = f"summarizes {count(span.details.get('turns', 0), 'turn')}"
            row.got = brief(span.output, 600)
            if span.status == "failed":
                row.notes = ["No summary was made, so these turns are sent in full."]
        case "tool":
            row.given = brief(arguments(span.input or {}), 160)
            row.got = "" if span.status == "pending" else row.got
        case _:
            _describe_run(row, span, parent)
    return row


def _describe_run(row: Row, span: Span, parent: Span | None) -> None:
    """Quote nothing twice: not an answer that a child gives, nor a task that stands above."""
    task, row.is_timed = span.input, span.status != "skipped" and "restored" not in span.details
    if span.children and (not span.error or span.output in [c.output for c in span.children]):
        row.got = ""
    team = parent.children if parent and parent.kind == "pattern" else []
    whole = parent.input if parent and team else None
    if isinstance(task, list | tuple):
        row.verb = f"on {count(len(task), 'task')}"
    elif task is None:
        row.verb = "resumes" if row.is_timed else ""
    elif isinstance(task, str) and isinstance(whole, str) and task.startswith(f"{whole}\n\n## "):
        rest = task.removeprefix(whole)
        for other in team:  # An answer may have headings of its own.
            rest = rest.replace(other.output, "") if "\n\n## " in other.output else rest
        row.verb = brief(" + ".join(["reads the task", *re.findall(r"\n\n## (.*)", rest)]), 120)
    elif task not in [whole, *(a.output for a, b in pairwise(team) if b is span)]:
        row.task = brief(str(task), 160)


def _describe_reply(row: Row, span: Span, reply: Reply, run: Span | None) -> None:
    calls = Counter(call.name for call in reply.calls)
    row.verb, row.notes = "chooses" if calls else "answers", _notes(reply)
    row.given = brief(", ".join(name + f" ×{n}" * (n > 1) for name, n in calls.items()), 120)
    if any(note.startswith("Fell back from ") for note in reply.notes):
        row.flags[f"fallback: {model(span)}"] = "pending"
    if reply.stop != "done":
        row.status = "cut off" if reply.stop == "length" else "declined"
    requests = [c for c in run.children if c.kind == "model"] if run and not calls else []
    if run and run.kind == "agent" and span in requests[:-1]:  # An answer should end the run.
        row.status = "rejected"
        row.notes.append("It did not fit output_type, so the model was asked again.")
    # If the best tool was not called, say for want of a value, no score is the reason.
    row.chosen = set(calls) or {NO_TOOL} & set(list(reply.scores)[:1])
    best = [name for rank, name in enumerate(reply.scores) if rank < 3 or name in calls]
    row.scores = {name: reply.scores[name] for name in best[:6]}


def _add_flags(row: Row, span: Span) -> None:
    """The status in words, unless all went well. A guardrail always says what it decided."""
    flags = (FLAGS | GUARDRAIL_FLAGS) if span.kind == "guardrail" else FLAGS
    if who := span.details.get("decided_by"):
        decision = "denied" if span.status == "denied" else "approved"
        row.flags[f"{decision} by {brief(str(who), 60)}"] = decision
    if (flag := flags.get(row.status, row.status)) and not (who and flag == "denied"):
        row.flags[flag] = row.status
    if "restored" in span.details and span.status != "skipped":
        row.flags["from an earlier run"] = "ok"


def _notes(reply: Reply) -> list[str]:
    """That a reply was replayed is said once, beside the model's name, and not on every row."""
    return [brief(note, 200) for note in reply.notes if note != REPLAYED][:3]


def _gap(spans: list[Span]) -> list[Row]:
    troubles = Counter(span.status for span in spans if span.status != "ok")
    among = "".join(f", {number:,} {status}" for status, number in sorted(troubles.items()))
    return [Row(f"{count(len(spans), 'more step')} left out{among}")] if spans else []
