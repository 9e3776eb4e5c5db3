"""Lesson 01: the loop with one tool, which may fail."""

import re

CASES = [
    ("How much did order 4519 cost me?", ["4519"], r"\$35"),
    ("Did you bill me more than once for #4502?", ["4502"], r"once|single"),
    ("On which day was my card charged for order 4471?", ["4471"], r"9(th)? (of )?March|March 9"),
    ("Please check the charges on order 1234.", ["1234"], r"no order|n't|not "),
    ("What did you charge me?", [], r"order (number|ID)"),
]
RIGHT = 5


def judge(lesson, case):
    message, orders, fact = case
    result = lesson.billing.run(message)
    asked = [call.arguments["order_id"].lstrip("#") for call in result.trace.find("tool")]
    assert asked == orders, result.text
    assert re.search(fact, result.text, re.IGNORECASE), result.text
