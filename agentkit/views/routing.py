"""A routing report: the score, the confusion matrix and the misses."""

from agentkit.evaluation.routing import RoutingCase, RoutingReport
from agentkit.models.protocol import NO_TOOL
from agentkit.views import words
from agentkit.views.page import render

MAX_CASES = 30
"""The most misses, and the most errors, that are listed."""
Route = str | None


def routing_html(report: RoutingReport) -> str:
    """The report in a notebook."""
    rows, columns = _matrix(report)
    return render(
        "routing",
        ["routing"],
        report=report,
        rows=rows,
        columns=columns,
        verdict=_verdict(report),
        label=_label,
        score=_score,
        limit=MAX_CASES,
    )


def routing_text(report: RoutingReport) -> str:
    """The report in a terminal. Columns are numbered, so that many routes still fit."""
    rows, columns = _matrix(report)
    names = {route: f"{number} {_label(route)}" for number, route in enumerate(columns, 1)}
    corner = "expected ↓ chosen →"
    width = max(map(len, [corner, *names.values()]))
    lines = [f"{report.trace.name}: {words.percent(report.accuracy)}, {_verdict(report)}", ""]
    lines.append(corner.ljust(width) + "".join(f"{n:>5}" for n in range(1, len(columns) + 1)))
    for route, name in names.items():
        cells = (rows.get(route, {}).get(column) or "·" for column in columns)
        lines.append(name.ljust(width) + "".join(f"{cell:>5}" for cell in cells))
    for heading, cases in (("Misrouted:", report.misses), ("Not scored:", report.errors)):
        lines += ["", heading] if cases else []
        for case in cases[:MAX_CASES]:
            went = case.error or f"expected {_label(case.expected)}, chose {_label(case.chosen)}"
            lines.append(f'  "{words.brief(case.message, 120)}": {went}')
        lines += [f"  {line}" for line in words.left_out(len(cases) - MAX_CASES, "more case")]
    return "\n".join([*lines, "", words.footer(report.trace)])


def _matrix(report: RoutingReport) -> tuple[dict[Route, dict[Route, int]], list[Route]]:
    """The rows and columns that some case has a part in."""
    table = report.confusion
    rows = {route: counts for route, counts in table.items() if any(counts.values())}
    used = [to for to in table[None] if to in rows or any(row[to] for row in rows.values())]
    return rows, used


def _verdict(report: RoutingReport) -> str:
    errors = len(report.errors)
    answered = len(report.cases) - errors
    right = f"{answered - len(report.misses):,} of {answered:,} routed as expected"
    return f"{right}; {words.count(errors, 'error')} not scored" if errors else right


def _label(route: Route) -> str:
    return "(answers itself)" if route is None else words.brief(route, 40)


def _score(case: RoutingCase, route: Route) -> str:
    score = case.scores.get(route or NO_TOOL)
    return "" if score is None else f"{score:.2f}"
