"""An evaluation's report, and a comparison of two: in a notebook, and as plain text."""

from collections import Counter
from dataclasses import dataclass

from markupsafe import Markup

from agentkit.errors import GuardrailTripped
from agentkit.evaluation.attempt import Attempt
from agentkit.evaluation.report import Comparison, EvaluationReport
from agentkit.views import words
from agentkit.views.page import render
from agentkit.views.run import result_html
from agentkit.views.text import trace_text
from agentkit.views.words import percent

MAX_CASES = 50
MAX_CHECKS = 12
"""The most cases, and the most checks of one case, that are listed."""
MAX_TRACES = 10
MAX_TRACE_CHARACTERS = 300_000
"""What all the traces of one report may take, so that a notebook stays small."""


@dataclass
class CaseRow:
    """One case, as it is listed."""

    name: str
    attempts: list[Attempt]
    trace: Markup | None = None

    @property
    def shown(self) -> Attempt:
        """The first try that failed, or else the first with an error, or else the first."""
        return min(self.attempts, key=_urgency)

    @property
    def score(self) -> str:
        counts = Counter(attempt.status for attempt in self.attempts)
        scored = f"{counts['passed']} of {counts['passed'] + counts['failed']}"
        return f"{scored}, {counts['error']} not scored" if counts["error"] else scored


def report_html(report: EvaluationReport) -> str:
    """The report in a notebook. A case that did not pass opens, to show its trace."""
    rows = _rows(report)
    styles: list[str] = []
    room = MAX_TRACE_CHARACTERS
    for row in [row for row in rows if row.shown.status != "passed"][:MAX_TRACES]:
        if row.shown.result:
            style, end, body = result_html(row.shown.result).partition("</style>")
            if len(body) <= room:
                room -= len(body)
                row.trace = Markup(body)
                styles.append(style + end)
    return "".join(dict.fromkeys(styles)) + render(
        "evaluation",
        ["evaluation"],
        report=report,
        rows=rows,
        score=_score(report),
        notes=_notes(report),
        bill=_bill(report),
        max_checks=MAX_CHECKS,
    )


def report_text(report: EvaluationReport) -> str:
    """The report in a terminal, or in the message of a failed test."""
    rows = _rows(report)
    lines = [f"{percent(report.pass_rate)}: {_score(report)}", *_notes(report), ""]
    for number, row in enumerate(rows):
        attempt = row.shown
        score = f" ({row.score})" if report.repeats > 1 else ""
        lines.append(f"{attempt.status.upper():7}{words.brief(row.name, 120)}{score}")
        if attempt.status == "passed":
            continue
        details = [
            f"{each.status}: {words.brief(each.check, 120)}"
            + (f": {words.brief(each.reason, 300)}" if each.reason else "")
            for each in attempt.verdicts[:MAX_CHECKS]
        ]
        if all(each.status != attempt.status for each in attempt.verdicts[:MAX_CHECKS]):
            details.append(words.brief(attempt.reason, 400))
        if attempt.result and number < MAX_TRACES:
            details += words.clip(trace_text(attempt.result.trace), 3000).split("\n")
        lines += [f"       {line}" for line in details]
    lines += words.left_out(sum(map(bool, report.by_case.values())) - len(rows), "more case")
    lines += ["", " · ".join(filter(None, [_bill(report), words.models(report.trace)]))]
    return "\n".join(lines)


def comparison_html(comparison: Comparison) -> str:
    """What got worse and what got better, in a notebook."""
    return render(
        "comparison",
        ["evaluation"],
        comparison=comparison,
        change=_change(comparison),
        conclusion=_conclusion(comparison),
        bills=_bills(comparison),
        why=lambda name: min(comparison.after.by_case[name], key=_urgency).reason,
        limit=MAX_CASES,
    )


def comparison_text(comparison: Comparison) -> str:
    """What got worse and what got better, in a terminal."""
    lines = [_change(comparison), *_conclusion(comparison)]
    for heading, names in (("Worse:", comparison.worse), ("Better:", comparison.better)):
        lines += ["", heading] if names else []
        for name in names[:MAX_CASES]:
            before, after = map(percent, comparison.rates[name])
            lines.append(f"  {words.brief(name, 120)}: {before} → {after}")
        lines += [f"  {line}" for line in words.left_out(len(names) - MAX_CASES, "more case")]
    return "\n".join([*lines, "", *_bills(comparison)])


def _rows(report: EvaluationReport) -> list[CaseRow]:
    """Failures first, so that they are never the ones left out."""
    rows = [CaseRow(name, attempts) for name, attempts in report.by_case.items() if attempts]
    return sorted(rows, key=lambda row: _urgency(row.shown))[:MAX_CASES]


def _urgency(attempt: Attempt) -> int:
    return ["failed", "error", "passed"].index(attempt.status)


def _score(report: EvaluationReport) -> str:
    scored = len(report.attempts) - len(report.errors)
    if not scored:
        return "no try passed or failed"
    low, high = report.interval
    unit = "cases" if report.repeats == 1 else "tries"
    passed = f"{scored - len(report.failures):,} of {scored:,} {unit} passed"
    return f"{passed} (95% interval: {percent(low)} to {percent(high)})"


def _notes(report: EvaluationReport) -> list[str]:
    notes = []
    if report.stopped:
        done = f"{len(report.attempts):,} of {len(report.names) * report.repeats:,}"
        notes.append(f"Only {done} tries were made. {words.brief(report.stopped, 300)}")
    if report.repeats > 1 and (share := report.passed_every_repeat) is not None:
        notes.append(f"{percent(share)} of the cases passed all {report.repeats} repeats.")
    if report.errors:
        notes.append(f"Not scored, as neither a pass nor a fail: {len(report.errors):,}.")
    results = [attempt.result for attempt in report.attempts if attempt.result]
    if blocked := sum(isinstance(result.trace.error, GuardrailTripped) for result in results):
        notes.append(f"Ended by a guardrail: {blocked:,}.")
    return notes


def _bill(report: EvaluationReport) -> str:
    judging = report.usage.by_agent.get("judge")
    return words.bill(report.usage) + (f" (judge: {words.bill(judging)})" if judging else "")


def _change(comparison: Comparison) -> str:
    count = len(comparison.rates)
    before, after = (sum(rates) / count for rates in zip(*comparison.rates.values(), strict=True))
    moved = f"{len(comparison.better):,} better, {len(comparison.worse):,} worse"
    return f"{percent(before)} → {percent(after)} on {words.count(count, 'case')}: {moved}"


def _conclusion(comparison: Comparison) -> list[str]:
    chance = "p < 0.001" if comparison.p_value < 0.001 else f"p = {comparison.p_value:.3f}"
    if not (comparison.better or comparison.worse):
        lines = ["No case changed."]
    elif comparison.within_noise:
        lines = [f"The overall difference is within noise ({chance}). Read the cases that changed."]
    else:
        direction = "better" if comparison.difference > 0 else "worse"
        lines = [f"It is {direction} overall, by more than luck would explain ({chance})."]
    if left_out := comparison.left_out:
        lines.append(
            f"Left out, with no score in one report: {words.count(len(left_out), 'case')}."
        )
    return lines


def _bills(comparison: Comparison) -> list[str]:
    reports = {"Before": comparison.before, "After": comparison.after}
    return [
        f"{when}: {_bill(report)} · {words.models(report.trace)}"
        for when, report in reports.items()
    ]
