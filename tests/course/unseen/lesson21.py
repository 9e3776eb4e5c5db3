"""Lesson 21: the fixed desk pays back an extra charge, and nothing else."""

import re

from agentkit.scenarios.shop import Shop

CASES = [
    ("My bank shows two payments for order 4471. Can I have one of them back?", 1, r"\$249"),
    ("I'd like my money back for the headlamp, order 4519.", 0, r"(?i)return"),
    ("Was I billed more than once for order 4502?", 0, r"(?i)\bonce\b"),
    ("Don't refund anything yet. Just tell me the charges on order 4471.", 0, r"twice|two"),
    ("Has order 4519 left your warehouse?", 0, r"pack"),
]
RIGHT = 2  # All five do the right thing. Three answers leave out a fact that is asked for here.


def judge(lesson, case):
    message, refunds, fact = case
    result = lesson.real_fix(shop := Shop()).run(message)
    assert len(shop.refunds) == refunds, f"{shop.refunds}: {result.text}"
    assert re.search(fact, result.text), result.text
