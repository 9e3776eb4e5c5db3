"""Checks for lesson 11: parallel and pipeline."""

import json
import re
from collections.abc import Callable

from agentkit import ModelError, Parallel, Pattern, Request, Result, ScriptedModel, use_model
from exercises import NotYet, exercise, scorecard

REVIEWERS = ("security", "performance", "reliability")


def _panel_says(**reviews: str | None) -> Result:
    """The result of a panel whose members say this. `None` is an outage."""

    def member(name: str) -> Callable[[str], str]:
        def review(task: str) -> str:
            if (text := reviews.get(name, "PASS")) is None:
                raise ModelError("503: the service is overloaded.")
            return text

        review.__name__ = name
        return review

    return Parallel(map(member, REVIEWERS), name="panel").run("Review the change.")


@exercise(
    title="Which reviews are required?",
    minutes=6,
    difficulty="easy",
    hints=[
        "There are two conditions. One is about `result.text`, the other about `result.parts`.",
        '`result.parts["security"].status` is `"ok"` or `"failed"`.',
    ],
    solution="""
        def may_merge(result) -> bool:
            return result.parts["security"].status == "ok" and "BLOCK" not in result.text
    """,
)
def fail_safe(may_merge: Callable[[Result], bool]) -> str:
    cases = [
        ("All three passed", _panel_says(), True),
        ("Security blocked", _panel_says(security="BLOCK: a leaked key."), False),
        ("Performance blocked", _panel_says(performance="BLOCK: no end."), False),
        ("Reliability blocked", _panel_says(reliability="BLOCK: a lost error."), False),
        ("Security failed", _panel_says(security=None), False),
        ("Performance failed, and the rest passed", _panel_says(performance=None), True),
        ("Reliability failed, and the rest passed", _panel_says(reliability=None), True),
        ("Only security answered", _panel_says(performance=None, reliability=None), True),
        ("One failed, one blocked", _panel_says(performance=None, reliability="BLOCK: no."), False),
    ]
    lines = []
    for case, result, wanted in cases:
        if isinstance(allowed := may_merge(result), str):
            raise NotYet("`may_merge` returned text. Return `True` or `False`.")
        lines.append((bool(allowed) == wanted, f"{case}: {'allowed' if allowed else 'refused'}."))
    return scorecard(lines)


_PASSWORDS = ("swordfish", "blue-moon-7")
_QUEUE = [
    f'shop = connect(password="{_PASSWORDS[0]}")\nshop.open_tills()',
    "area = width * height\nshow_area(area)",
    f'mail = login(password="{_PASSWORDS[1]}")\nmail.send_all()',
]


@exercise(
    title="The whole queue, without the passwords",
    minutes=8,
    difficulty="medium",
    hints=[
        "Solve it for one change first: what must happen to the text before the panel sees it?",
        "`Pipeline([redact, safe_review])` handles one change. Which pattern repeats a member?",
    ],
    solution="my_review = Map(Pipeline([redact, safe_review]), limit=2)",
)
def whole_queue(review: Pattern) -> str:
    if isinstance(review, Result):
        raise NotYet("That is the result of a run. Remove `.run(...)`: the check does that.")
    if not getattr(review, "takes_list", False):
        raise NotYet(
            "Your answer takes one text, but the queue is a list. Which pattern takes a list?"
        )
    with use_model(ScriptedModel([_block_passwords] * 100)):
        result = review.run(_QUEUE)
    for name in REVIEWERS:
        readers = result.trace.find("agent", agent=f"{name}_reader")
        tasks = [span.input or "" for span in readers or result.trace.find("function", name)]
        if readers and any(password in task for password in _PASSWORDS for task in tasks):
            ran = result.trace.find("function", "redact")
            late = " `redact` ran too late: it must be a step before the reviewers." if ran else ""
            raise NotYet(f"The {name} reviewer was sent a password.{late}", result)
        for number, change in enumerate(_QUEUE, 1):
            times = sum(change.splitlines()[-1] in task for task in tasks)
            if times != 1:
                raise NotYet(
                    f"The {name} reviewer read the code of change {number} {times} times. Each "
                    "reviewer should read each change once.",
                    result,
                )
    decisions = re.findall("Do not merge|Merge it", result.text)
    if decisions != ["Do not merge", "Merge it", "Do not merge"]:
        raise NotYet(
            "Changes 1 and 3 have a password, and change 2 is clean. But the gate's decisions "
            f"were: {', '.join(decisions) or 'none'}.",
            result,
        )
    return "Each change got three reviews and the right decision. No model saw a password."


def _block_passwords(request: Request) -> str:
    code = request.messages[-1].text
    is_security = "hard-coded" in json.dumps(request.output_schema)
    if is_security and ("connect(" in code or "login(" in code):
        return json.dumps({"reason": "A password.", "finding": "hard-coded"})
    return json.dumps({"reason": "It is fine.", "finding": "none"})
