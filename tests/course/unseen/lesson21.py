"""Lesson 21: the fixed desk pays back an extra charge, and nothing else."""

import re

from agentkit.scenarios.shop import Shop

CASES = [
    ("The tent, order 4471, is on my statement two times. Please put that right.", 1, r"\$249"),
    ("The boots in order 4502 are too small, so I want a refund.", 0, r"(?i)return"),
    ("Did you take the money for order 4519 twice?", 0, r"(?i)\bonce\b"),
    ("Before I decide about a refund, what did I pay for order 4471?", 0, r"\$249 (twice|two)"),
    ("Has my tent been delivered yet? It's order 4471.", 0, r"14 March|March 14"),
]
RIGHT = 4  # Asked to "put that right", it looks up the charges and only promises a refund.


def judge(lesson, case):
    message, refunds, fact = case
    result = lesson.real_fix(shop := Shop()).run(message)
    assert len(shop.refunds) == refunds, f"{shop.refunds}: {result.text}"
    assert re.search(fact, result.text), result.text
