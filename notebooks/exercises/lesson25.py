"""Lesson 25: planning and reflection."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from exercises import NotYet, exercise, scorecard

Row = tuple[int, str, str, list[int]]
"""A step: its id, its tool, its order, and the ids that it waits for."""

_PLANS: list[tuple[str, bool, list[Row]]] = [
    ("no refund at all", True, [(1, "track", "7001", []), (2, "cancel", "7002", [])]),
    ("a refund after its cancel", True, [(1, "cancel", "7001", []), (2, "refund", "7001", [1])]),
    (
        "a refund after its cancel, listed first",
        True,
        [(8, "refund", "7003", [2, 5]), (2, "track", "7001", []), (5, "cancel", "7003", [])],
    ),
    ("a refund with no cancel", False, [(1, "refund", "7001", [])]),
    (
        "a refund that does not wait for its cancel",
        False,
        [(1, "cancel", "7001", []), (2, "refund", "7001", [])],
    ),
    (
        "a refund that waits only for `track`",
        False,
        [(1, "cancel", "7002", []), (2, "track", "7002", []), (3, "refund", "7002", [2])],
    ),
    (
        "a second refund that waits for the cancel of another order",
        False,
        [(1, "cancel", "7001", []), (2, "refund", "7001", [1]), (3, "refund", "7002", [1])],
    ),
    ("a refund that waits for a step that does not exist", False, [(1, "refund", "7001", [9])]),
]

IS_SAFE = """
def is_safe(plan: Plan) -> bool:
    for step in plan.steps:
        before = [(other.tool, other.order_id) for other in plan.steps if other.id in step.after]
        if step.tool == "refund" and ("cancel", step.order_id) not in before:
            return False
    return True
"""


@exercise(
    title="Refuse an unsafe plan",
    minutes=7,
    difficulty="easy",
    hints=[
        'Look at each step whose `tool` is `"refund"`. One bad refund makes the plan unsafe.',
        "`step.after` holds ids, not positions. Find the steps that have those ids.",
        'One of them must have the tool `"cancel"`, and the same `order_id` as the refund.',
    ],
    solution=[
        IS_SAFE,
        """
        def is_safe(plan: Plan) -> bool:
            cancels = {step.id: step.order_id for step in plan.steps if step.tool == "cancel"}
            refunds = [step for step in plan.steps if step.tool == "refund"]
            return all(step.order_id in map(cancels.get, step.after) for step in refunds)
        """,
    ],
)
def safe_plan(is_safe: Callable[[Any], object], plan_type: Any) -> str:
    cases = []
    for what, safe, rows in _PLANS:
        said = is_safe(_plan(plan_type, rows))
        if not isinstance(said, bool):
            raise NotYet(f"For a plan with {what}, it returned {said!r}. Return True or False.")
        cases.append((said == safe, f"It {'accepts' if said else 'refuses'} a plan with {what}."))
    return scorecard(cases)


@dataclass
class _Outcome:
    step: Any
    status: str
    text: str = ""


_REPLANS: list[tuple[str, dict[str, list[Row]], list[Row], list[Row]]] = [
    # What is tested; the log, by status; the new plan; and what must remain of it.
    (
        "A refund that succeeded is dropped, although its id has changed",
        {"ok": [(1, "cancel", "7001", []), (2, "refund", "7001", [1])]},
        [(1, "track", "7002", []), (3, "refund", "7001", [])],
        [(1, "track", "7002", [])],
    ),
    (
        "The same tool on another order is kept",
        {"ok": [(1, "cancel", "7001", [])]},
        [(1, "cancel", "7002", []), (2, "refund", "7002", [1])],
        [(1, "cancel", "7002", []), (2, "refund", "7002", [1])],
    ),
    (
        "Steps that failed or were skipped may be tried again",
        {"failed": [(1, "cancel", "7003", [])], "skipped": [(2, "refund", "7003", [1])]},
        [(1, "cancel", "7003", []), (2, "refund", "7003", [1])],
        [(1, "cancel", "7003", []), (2, "refund", "7003", [1])],
    ),
    (
        "No step is left waiting for one that was dropped",
        {"ok": [(1, "cancel", "7004", [])]},
        [(4, "cancel", "7004", []), (5, "track", "7004", []), (6, "refund", "7004", [4, 5])],
        [(5, "track", "7004", []), (6, "refund", "7004", [5])],
    ),
]

WHAT_IS_LEFT = """
def what_is_left(plan: Plan, log: list[Outcome]) -> Plan:
    done = {(each.step.tool, each.step.order_id) for each in log if each.status == "ok"}
    dropped = {step.id for step in plan.steps if (step.tool, step.order_id) in done}
    steps = [
        step.model_copy(update={"after": [id for id in step.after if id not in dropped]})
        for step in plan.steps
        if step.id not in dropped
    ]
    return Plan(steps=steps)
"""


@exercise(
    title="Never do a step twice",
    minutes=10,
    difficulty="medium",
    hints=[
        "Ids start again in each plan. Compare steps by their `tool` and `order_id`.",
        'Only an outcome whose `status` is `"ok"` has been done.',
        "Collect the ids of the steps that you drop, and take them out of every other `after`.",
    ],
    solution=[
        WHAT_IS_LEFT,
        """
        def what_is_left(plan: Plan, log: list[Outcome]) -> Plan:
            done = [(each.step.tool, each.step.order_id) for each in log if each.status == "ok"]
            for step in list(plan.steps):
                if (step.tool, step.order_id) in done:
                    plan.steps.remove(step)
                    for other in plan.steps:
                        other.after = [id for id in other.after if id != step.id]
            return plan
        """,
    ],
)
def never_twice(what_is_left: Callable[[Any, list[Any]], Any], plan_type: Any) -> str:
    cases = []
    for what, earlier, rows, wanted in _REPLANS:
        log = [
            _Outcome(step, status)
            for status, steps in earlier.items()
            for step in _plan(plan_type, steps).steps
        ]
        left = what_is_left(_plan(plan_type, rows), log)
        if not hasattr(left, "steps"):
            raise NotYet(f"It returned a {type(left).__name__}. Return `Plan(steps=[...])`.")
        got, expected = _in_words(left), _in_words(_plan(plan_type, wanted))
        detail = "" if got == expected else f" Expected: {expected}. Yours: {got}."
        cases.append((got == expected, f"{what}.{detail}"))
    return scorecard(cases)


def _plan(plan_type: Any, rows: list[Row]) -> Any:
    fields = ("id", "tool", "order_id", "after")
    return plan_type(steps=[dict(zip(fields, row, strict=True)) for row in rows])


def _in_words(plan: Any) -> str:
    """What a plan does, whatever its ids are and in whatever order it lists its steps."""
    names = {step.id: f"{step.tool}({step.order_id})" for step in plan.steps}
    lines = []
    for step in plan.steps:
        before = sorted({names.get(id, f"step {id}, which is gone") for id in step.after})
        lines.append(names[step.id] + (f" after {' and '.join(before)}" if before else ""))
    return "; ".join(sorted(lines)) or "no steps"
