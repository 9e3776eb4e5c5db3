"""An evaluation, a comparison of two, or a test of routing. Each is a score and a list of cases."""

from collections import Counter
from dataclasses import dataclass, field

from markupsafe import Markup

from agentkit.errors import GuardrailTripped
from agentkit.evaluation.attempt import Attempt
from agentkit.evaluation.report import Comparison, EvaluationReport
from agentkit.evaluation.routing import RoutingCase, RoutingReport
from agentkit.models.protocol import NO_TOOL
from agentkit.views import run, words
from agentkit.views.outline import Row
from agentkit.views.page import Page
from agentkit.views.words import brief, count, percent

MAX_CASES, MAX_CHECKS, MAX_TRACES, MAX_TRACE_CHARACTERS = 50, 12, 10, 300_000
URGENCY = ["failed", "wrong", "worse", "error", "better", "passed"]
"""The order in which cases are listed, so that a failure is never the one left out."""
Report = EvaluationReport | Comparison | RoutingReport


@dataclass
class Sheet:
    """All that a report shows."""

    tone: str
    figure: str
    summary: str
    notes: list[str]
    entries: list[Row]
    """One for each case. Its children are its checks, and its span is its trace."""
    bills: list[str]
    matrix: dict[str, dict[str, int]] = field(default_factory=dict)


def html(report: Report) -> str:
    """A case that did not pass opens, to show its trace, while there is room."""
    sheet, traces, styles, room = _sheet(report), {}, set[str](), MAX_TRACE_CHARACTERS
    for number, trace in enumerate(entry.span for entry in sheet.entries[:MAX_TRACES]):
        if trace:
            view = run.html(trace.result or trace, Page(picture_room=0))
            style, end, body = view.partition("</style>")
            if len(body) <= room:
                traces[number], room, styles = (
                    Markup(body),
                    room - len(body),
                    {*styles, style + end},
                )
    page = Page().render("report", ["report"], sheet=sheet, traces=traces, limit=MAX_CASES)
    return "".join(sorted(styles)) + page


def text(report: Report) -> str:
    """For a terminal, or the message of a failed test."""
    sheet = _sheet(report)
    lines = [f"{sheet.figure}: {sheet.summary}", *sheet.notes, ""]
    if sheet.matrix:  # Its columns are numbered, so that many routes still fit.
        rows = {"expected ↓ chosen →": [*range(1, len(sheet.matrix) + 1)]}
        rows |= {
            f"{n} {to}": [*row.values()] for n, (to, row) in enumerate(sheet.matrix.items(), 1)
        }
        for name, cells in rows.items():
            lines.append(name.ljust(max(map(len, rows))) + "".join(f"{n or '·':>5}" for n in cells))
        lines.append("")
    for number, entry in enumerate(sheet.entries[:MAX_CASES]):
        aside = entry.given and f" ({entry.given})"
        lines.append(f"{entry.status.upper():7}{brief(entry.name, 120)}{aside}")
        details = [": ".join(filter(None, [c.status, c.name, c.got])) for c in entry.children]
        trace = run.text(entry.span) if entry.span and number < MAX_TRACES else ""
        details += [entry.got, *words.clip(trace, 3000).split("\n")]
        lines += [f"       {line}" for line in details if line and entry.status != "passed"]
    lines += words.left_out(len(sheet.entries) - MAX_CASES, "more case")
    return "\n".join(["\n".join(lines).rstrip(), "", *sheet.bills])


def _sheet(report: Report) -> Sheet:
    if isinstance(report, EvaluationReport):
        sheet = _evaluation(report)
    else:
        sheet = _comparison(report) if isinstance(report, Comparison) else _routing(report)
    sheet.entries.sort(key=lambda entry: URGENCY.index(entry.status))
    return sheet


def _evaluation(report: EvaluationReport) -> Sheet:
    summary, notes = "no try passed or failed", []
    if scored := len(report.attempts) - len(report.errors):
        unit, (low, high) = "cases" if report.repeats == 1 else "tries", report.interval
        summary = f"{scored - len(report.failures):,} of {scored:,} {unit} passed "
        summary += f"(95% interval: {percent(low)} to {percent(high)})"
    if report.stopped:
        done = f"{len(report.attempts):,} of {len(report.names) * report.repeats:,}"
        notes.append(f"Only {done} tries were made. {brief(report.stopped, 300)}")
    if report.repeats > 1 and (share := report.passed_every_repeat) is not None:
        notes.append(f"{percent(share)} of the cases passed all {report.repeats} repeats.")
    if report.errors:
        notes.append(f"Not scored, as neither a pass nor a fail: {len(report.errors):,}.")
    errors = [attempt.result.trace.error for attempt in report.attempts if attempt.result]
    if blocked := sum(isinstance(error, GuardrailTripped) for error in errors):
        notes.append(f"Ended by a guardrail: {blocked:,}.")
    entries = [_case(report, name) for name, attempts in report.by_case.items() if attempts]
    tone = "passed" if report.passed else "failed" if report.failures else "error"
    return Sheet(tone, percent(report.pass_rate), summary, notes, entries, [_bill(report)])


def _case(report: EvaluationReport, name: str) -> Row:
    shown, counts = _worst(report, name), Counter(each.status for each in report.by_case[name])
    score = f"{counts['passed']} of {counts['passed'] + counts['failed']}"
    score += f", {counts['error']} not scored" if counts["error"] else ""
    verdicts = sorted(shown.verdicts, key=lambda each: each.status == "passed")[:MAX_CHECKS]
    checks = [Row(brief(v.check, 120), status=v.status, got=brief(v.reason, 300)) for v in verdicts]
    row = Row(name, None, shown.status, given=score if report.repeats > 1 else "", children=checks)
    if shown.status != "passed":
        group = "failures" if shown.status == "failed" else "errors"
        row.span = shown.result.trace if shown.result else None
        row.notes = [f"report.{group}[{getattr(report, group).index(shown)}].result"]
        row.got = "" if shown.status in [v.status for v in verdicts] else brief(shown.reason, 400)
    return row


def _worst(report: EvaluationReport, name: str) -> Attempt:
    return min(report.by_case[name], key=lambda attempt: URGENCY.index(attempt.status))


def _bill(report: EvaluationReport) -> str:
    judging = report.usage.by_agent.get("judge")
    return words.footer(report.trace) + (f" (judge: {words.bill(judging)})" if judging else "")


def _comparison(change: Comparison) -> Sheet:
    entries, cases = [], len(change.rates)
    for name, (old, new) in change.rates.items():
        why = brief(_worst(change.after, name).reason, 300) if new < old else ""
        rates, status = f"{percent(old)} → {percent(new)}", "worse" if new < old else "better"
        entries += [Row(name, status=status, given=rates, got=why)] if new != old else []
    chance = "p < 0.001" if change.p_value < 0.001 else f"p = {change.p_value:.3f}"
    tone = "c0" if change.within_noise else "better" if change.difference > 0 else "worse"
    if not entries:
        notes = ["No case changed."]
    elif change.within_noise:
        notes = [f"The overall difference is within noise ({chance}). Read the cases that changed."]
    else:
        notes = [f"It is {tone} overall, by more than luck would explain ({chance})."]
    if change.left_out:
        notes.append(
            f"Left out, with no score in one report: {count(len(change.left_out), 'case')}."
        )
    averages = (percent(sum(rates) / cases) for rates in zip(*change.rates.values(), strict=True))
    summary = (
        f"{len(change.better):,} better, {len(change.worse):,} worse, of {count(cases, 'case')}"
    )
    bills = [f"Before: {_bill(change.before)}", f"After: {_bill(change.after)}"]
    return Sheet(tone, " → ".join(averages), summary, notes, entries, bills)


def _routing(report: RoutingReport) -> Sheet:
    answered = [case for case in report.cases if not case.error]
    summary = f"{len(answered) - len(report.misses):,} of {len(answered):,} routed as expected"
    summary += f" by {brief(report.trace.name, 60)}"
    summary += f"; {count(len(report.errors), 'error')} not scored" if report.errors else ""
    entries = [Row(c.message, status="error", got=brief(str(c.error), 300)) for c in report.errors]
    for case in report.misses:
        went = f"expected {_route(case.expected, case)}, chose {_route(case.chosen, case)}"
        entries.append(Row(case.message, status="wrong", given=went))
    pairs = Counter((case.expected, case.chosen) for case in answered)
    used = [to for to in report.confusion[None] if any(to in pair for pair in pairs)]
    matrix = {_route(a): {_route(b): pairs[a, b] for b in used} for a in used}
    bills = [words.footer(report.trace)]
    return Sheet("c0", percent(report.accuracy), summary, [], entries, bills, matrix)


def _route(route: str | None, case: RoutingCase | None = None) -> str:
    """Its name, and its score if the model gave it one in this case."""
    score = case.scores.get(route or NO_TOOL) if case else None
    return brief(route or "(answers itself)", 80) + ("" if score is None else f" {score:.2f}")
