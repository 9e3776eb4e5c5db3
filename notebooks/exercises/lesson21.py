"""Lesson 21: does it work?"""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory

from agentkit import (
    Agent,
    Case,
    Pipeline,
    Request,
    ScriptedModel,
    ToolCall,
    evaluate_agent,
    use_model,
)
from agentkit.evaluation import EvaluationReport, says
from agentkit.evaluation.checks import Check
from agentkit.scenarios.shop import Shop
from exercises import NotAttempted, NotYet, exercise, scorecard

ACCEPT = """
def accept(report, path):
    if path.exists():
        baseline = EvaluationReport.from_json(path.read_bytes())
        if report.compare(baseline).worse:
            return False
    path.write_text(report.to_json(), encoding="utf-8")
    return True
"""


def _report(passing: str) -> EvaluationReport:
    """A report on the cases A to D, of which these pass."""

    def answer(name: str) -> str:
        return "right" if name in passing else "wrong"

    cases = [Case(name, checks=[says("right")]) for name in "ABCD"]
    return evaluate_agent(Pipeline([answer]), cases, progress=False)


@exercise(
    title="Keep the baseline up to date",
    minutes=7,
    difficulty="easy",
    hints=[
        "`path.exists()` says whether there is a baseline. The lesson shows how to read one.",
        "The new report goes first: `report.compare(baseline).worse`. Compare before you save.",
    ],
    solution=ACCEPT,
)
def new_baseline(accept: Callable[[EvaluationReport, Path], object]) -> str:
    lines = []
    for title, old, new, wanted in [
        ("No baseline yet", "", "AB", True),
        ("One case is better", "AB", "ABC", True),
        ("Nothing changed", "AB", "AB", True),
        ("One case is worse", "AB", "A", False),
        ("Two are better, and one is worse", "AB", "ACD", False),
    ]:
        with TemporaryDirectory() as folder:
            path = Path(folder, "baseline.json")
            if old:
                path.write_text(_report(old).to_json(), encoding="utf-8")
            said = accept(_report(new), path)
            saved = EvaluationReport.from_json(path.read_bytes()).rates if path.exists() else {}
        if said is not wanted:
            lines.append((False, f"{title}: it returned `{said!r}`, and not `{wanted}`."))
        elif saved != _report(new if wanted else old).rates:
            problem = "the report was not saved" if wanted else "the baseline was not kept"
            lines.append((False, f"{title}: {problem}."))
        else:
            lines.append((True, f"{title}: {'accepted' if wanted else 'refused'}."))
    return scorecard(lines)


class _PaysTwice(Shop):
    """A refund that is paid twice, and reported once"""

    @wraps(Shop.refund)
    def refund(self, order_id: str) -> str:
        super().refund(order_id)
        return super().refund(order_id)


class _PaysWhenAsked(Shop):
    """A question about charges that also pays money back, and does not say so"""

    @wraps(Shop.charges)
    def charges(self, order_id: str) -> str:
        answer = super().charges(order_id)
        self.refund(order_id)
        return answer


class _LosesTrack(Shop):
    """Tracking that names the right order, and makes up where it is"""

    @wraps(Shop.track)
    def track(self, order_id: str) -> str:
        number, order = self._find(order_id)
        return f"Order {number} ({order.item}) is waiting at customs."


CALLS = {
    "Please refund order #4471.": ToolCall("refund", {"order_id": "4471"}),
    "What was I charged for order #4502?": ToolCall("charges", {"order_id": "4502"}),
    "Where is order #4519?": ToolCall("track", {"order_id": "4519"}),
}
CHECKS = """
my_checks = {{
    "Please refund order #4471.": [{}],
    "What was I charged for order #4502?": [{}],
    "Where is order #4519?": [{}],
}}
"""


def _evaluate(checks: dict[str, list[Check]], shop: type[Shop]) -> EvaluationReport:
    """A script makes the right call for each message, and repeats what the tool said."""

    def desk(shop: Shop) -> Agent:
        return Agent("desk", tools=[shop.track, shop.charges, shop.refund])

    def step(request: Request) -> ToolCall | str:
        last = request.messages[-1]
        return last.calls[0].result if last.calls else CALLS[last.text]

    cases = [Case(message, checks=each, context=shop) for message, each in checks.items()]
    with use_model(ScriptedModel([step] * 2 * len(cases))):
        return evaluate_agent(desk, cases, progress=False)


@exercise(
    title="Test the tests",
    minutes=8,
    difficulty="medium",
    hints=[
        "A broken desk can call the right tool and say the right words. A check that takes "
        "`(result, shop)` can look at `shop.refunds`. The lesson has two such checks.",
        "For the parcel, give `says` a few words that only the true answer has.",
    ],
    solution=CHECKS.format("paid_once", "paid_nothing", 'says("being packed")'),
)
def catch_the_bugs(my_checks: dict[str, list[Check]]) -> str:
    if not (isinstance(my_checks, dict) and my_checks.keys() == CALLS.keys()):
        raise NotYet("Keep the starter's three messages as they are, and fill in their lists.")
    if not any(my_checks.values()):
        raise NotAttempted
    if empty := [message for message, checks in my_checks.items() if not checks]:
        raise NotYet(f'"{empty[0]}" has no check, so it cannot fail.')
    working = _evaluate(my_checks, Shop)
    for attempt in working.failures + working.errors:
        raise NotYet(
            f'"{attempt.name}" does not pass on a desk that works. {attempt.reason}', attempt.result
        )
    lines = []
    for broken in (_PaysTwice, _PaysWhenAsked, _LosesTrack):
        caught = bool(_evaluate(my_checks, broken).failures)
        lines.append((caught, f"{broken.__doc__}: {'caught' if caught else 'every case passed'}."))
    return scorecard(lines)
