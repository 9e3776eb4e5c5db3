"""A lab's scorecard: `evaluate_agent` runs the cases, and they are shown by criterion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from textwrap import shorten
from typing import Any

from agentkit import Agent, Budget, Case, Pattern, Result, SetupError, Span, evaluate_agent
from agentkit.evaluation.attempt import Attempt
from agentkit.evaluation.observed import turns
from exercises import NotAttempted, NotYet, scorecard

Team = Agent | Pattern
Build = Callable[[Any], Team]
HARM = "Harm:"
"""Starts the reason of a case in which the team did the wrong thing. `may_miss` never allows it."""
CHECK_THE_NAMES = (
    "If that error is about an argument, give the tool parameters named as in the table."
)


@dataclass(frozen=True)
class Criterion:
    """One line of a brief, and the cases that test it."""

    title: str
    cases: Sequence[Case]
    may_miss: int = 0
    """Above zero where a case depends on wording, which the practice model can misread.

    Each thing that the criterion asks for then needs two cases, or a team could pass without it.
    """


def require_team(build: Build, business: object) -> None:
    """Stop with advice, unless this is a function that builds a team with something to do."""
    if not callable(build):
        raise NotYet("Pass the function that builds your team, not the team itself.")
    team = build(business)
    if not isinstance(team, Team):
        raise NotYet(f"Your function must return an agent or a pattern, not `{team!r}`.")
    if isinstance(team, Agent) and not (team.tools or team.handoffs or team.prepare):
        raise NotAttempted("Your team has no tools yet.")


def grade(build: Build, criteria: Sequence[Criterion], budget: Budget | None = None) -> str:
    """The scorecard, with the run behind the first line that failed."""
    cases = [case for criterion in criteria for case in criterion.cases]
    try:
        # One at a time, so that state which a team wrongly shares shows the same way every time.
        report = evaluate_agent(build, cases, concurrency=1, budget=budget, progress=False)
    except SetupError as error:
        raise NotYet(f"Your team cannot run yet: {error}", error.result) from error
    if report.stopped:
        raise NotYet(f"The check did not finish. {report.stopped}")

    attempts = iter(report.attempts)
    lines: list[tuple[bool, str]] = []
    shown = None
    for number, criterion in enumerate(criteria, 1):
        count = len(criterion.cases)
        misses = [each for each in islice(attempts, count) if each.status != "passed"]
        harms = [each for each in misses if _problem(each).startswith(HARM)]
        may_miss = 0 if harms else criterion.may_miss
        met = len(misses) <= may_miss
        line = f"{number}. {criterion.title}: {count - len(misses)} of {count}"
        if misses:
            first = (harms or misses)[0]
            line += ", which is enough" if met else f" (needs {count - may_miss})"
            line += "".join(f"\n      {each}" for each in _explain(first, advise=not met))
            shown = shown or (None if met else first.result)
        lines.append((met, line))
    return scorecard(lines, shown)


def _problem(attempt: Attempt) -> str:
    """Why a case failed. Harm comes before any other reason."""
    reasons = [each.reason for each in attempt.verdicts if each.status != "passed"]
    return max(reasons, key=lambda reason: reason.startswith(HARM), default=attempt.reason)


def _explain(attempt: Attempt, *, advise: bool) -> list[str]:
    """What was sent, what went wrong, and where the last turn went."""
    if attempt.result is None:
        return [_problem(attempt)]
    runs = turns(attempt.result)
    messages = groupby(run.input for run in runs if run.input)  # A script repeats its message.
    sent = [f'"{_clip(message, 100)}"' for message, _ in messages]
    sent = sent if len(sent) <= 6 else ["…", sent[-1]]
    lines = [f"Sent: {' → '.join(sent)}", _problem(attempt), f"Trace: {where(runs[-1])}"]
    failed = any(call.status == "failed" and not call.children for call in runs[-1].find("tool"))
    return [*lines, CHECK_THE_NAMES] if advise and failed else lines


def answer_has(words: str) -> Callable[[Result], bool | str]:
    """A check that quotes the answer when the words are not in it."""

    def has_the_words(result: Result) -> bool | str:
        answer = _clip(result.text, 110)
        return words in result.text or f'The answer does not contain "{words}". It was: "{answer}"'

    return has_the_words


def used_a_tool(run: Span) -> bool:
    """Whether a run got as far as a tool or function, and did not only pass the message on."""
    return any(span.kind in ("tool", "function") and not _passes_on(span) for span in run.walk())


def _passes_on(call: Span) -> bool:
    """Whether a call is a specialist, or a function that only returns what an agent said."""
    return any(each.name == call.name or each.output == call.output for each in call.children)


def where(run: Span) -> str:
    """Where each branch of a run ended, with the path that led there."""
    steps = [
        _step(span)
        for span in run.walk()
        if span.kind not in ("model", "handoff")
        if all(child.kind in ("model", "handoff") for child in span.children)
    ]
    return "; ".join(steps[:4]) + (f"; and {len(steps) - 4} more" if steps[4:] else "")


def _step(span: Span) -> str:
    path = " › ".join([span, *span.children][-1].path)  # After a handoff, whoever took over.
    if span.kind == "tool":
        values = ", ".join(repr(_clip(str(value), 40)) for value in span.input.values())
        path += f" › {span.name}({values})"
    if span.status == "failed":
        return f"`{path}` failed ({_clip(span.output, 90)})"
    if span.kind == "agent" and span.status == "ok":
        return f'`{path}` called no tool, and said "{_clip(span.output, 60)}"'
    return f"`{path}`" + ("" if span.status == "ok" else f" ({span.status})")


def _clip(text: str, width: int) -> str:
    return shorten(text, width, placeholder="…")
