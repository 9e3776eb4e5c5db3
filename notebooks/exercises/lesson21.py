"""Lesson 21: does it work?"""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps

from agentkit import Agent, Case, Result, ScriptedModel, ToolCall, evaluate_agent, use_model
from agentkit.scenarios.shop import Shop
from exercises import NotAttempted, NotYet, exercise, scorecard

REPEATS = """
def no_repeated_call(result):
    calls = [{} for span in {}]
    return all(calls.count(call) == 1 for call in calls)
"""
WHOLE_CALL, EVERY_CALL = "(span.name, span.input)", 'result.trace.find("tool")'


def _desk(shop: Shop) -> Agent:
    billing = Agent(
        "billing",
        description="Money: charges, refunds and receipts.",
        tools=[shop.charges, shop.refund, shop.receipt],
    )
    shipping = Agent(
        "shipping",
        description="Parcels: where an order is, delivery, return labels.",
        tools=[shop.track, shop.return_label, shop.change_address],
    )
    return Agent("desk", tools=[billing, shipping])


def _run(calls: list[str]) -> Result:
    """A run with these calls. The desk asks billing first, and "done" is an answer."""

    def reply(call: str) -> ToolCall | str:
        name, _, order = call.partition(" ")
        if name == "done":
            return "Done."
        return ToolCall(name, {"order_id": order} if order else {"task": "Look at the orders."})

    with use_model(ScriptedModel(map(reply, ["billing", *calls, "done", "done"]))):
        return _desk(Shop()).run("Please look at my orders.")


@exercise(
    title="A check on the trace",
    minutes=5,
    difficulty="easy",
    hints=[
        '`result.trace.find("tool")` lists all calls, also those that a specialist made.',
        "Each span has the tool's `.name`, and its arguments as a dict in `.input`.",
        "Keep a list of the `(name, input)` pairs that you have seen. End with `return True`.",
    ],
    solution=REPEATS.format(WHOLE_CALL, EVERY_CALL),
)
def going_in_circles(no_repeated_call: Callable[[Result], object]) -> str:
    runs = [
        ("Two tools for one order", ["charges 4502", "receipt 4502"], "passed"),
        ("One tool for two orders", ["charges 4502", "charges 4519"], "passed"),
        ("The same call twice, inside a specialist", ["receipt 4519", "receipt 4519"], "failed"),
        ("A repeat after another call", ["charges 4471", "receipt 4471", "charges 4471"], "failed"),
        ("A specialist that gets the same task twice", ["done", "billing"], "failed"),
    ]
    lines, shown = [], None
    for title, calls, wanted in runs:
        result = _run(calls)
        said = no_repeated_call(result)
        if not isinstance(said, bool | str):
            raise NotYet(f"Return `True`, `False` or a reason. Your check returned `{said!r}`.")
        verdict = "passed" if said is True else "failed"
        lines.append((verdict == wanted, f"{title}: your check {verdict} it."))
        shown = shown or (None if verdict == wanted else result)
    return scorecard(lines, shown)


class _PaysTwice(Shop):
    """A refund that is paid twice, and reported once"""

    @wraps(Shop.refund)
    def refund(self, order_id: str) -> str:
        answer = super().refund(order_id)
        self.refunds.append(self.refunds[-1])
        self._find(order_id)[1].refunds += 1
        return answer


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


CASES = """
from agentkit import Case
from agentkit.evaluation import called, not_called, says

my_cases = [
    Case("Please refund order #4502.", checks=[{}]),
    Case("I was charged twice for order #4471.", checks=[{}]),
    Case("Where is order #4502?", checks=[{}]),
]
"""
PAID_ONCE = "lambda result, shop: len(shop.refunds) == 1"
PAID_NOTHING = "lambda result, shop: not shop.refunds"


@exercise(
    title="Test the test set",
    minutes=10,
    difficulty="medium",
    hints=[
        "Write one case for each promise. The lesson's messages are safe to reuse.",
        "A broken desk can call the right tool and say the right words. A check that takes "
        "`(result, shop)` can look at `shop.refunds`, which has a line for each payment.",
        "Ask a working desk about a parcel, and give `says` the date in its answer.",
    ],
    solution=CASES.format(PAID_ONCE, PAID_NOTHING, 'says("17 March")'),
)
def catch_the_bugs(my_cases: list[Case]) -> str:
    if not my_cases:
        raise NotAttempted
    if not (isinstance(my_cases, list | tuple) and all(isinstance(c, Case) for c in my_cases)):
        raise NotYet("Pass the check a list of `Case` objects.")

    def on(shop: type[Shop]) -> list[Case]:
        return [replace(case, context=shop) for case in my_cases]

    working = evaluate_agent(_desk, on(Shop), progress=False)
    for attempt in working.failures + working.errors:
        raise NotYet(
            f'"{attempt.name}" does not pass on a desk that works. {attempt.reason}\n'
            "Fix the check or, if the practice model misread the message, use simpler words.",
            attempt.result,
        )
    lines = []
    for broken in (_PaysTwice, _PaysWhenAsked, _LosesTrack):
        caught = bool(evaluate_agent(_desk, on(broken), progress=False).failures)
        lines.append((caught, f"{broken.__doc__}: {'caught' if caught else 'every case passed'}."))
    return scorecard(lines)
