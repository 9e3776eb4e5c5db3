"""Lesson 27: other claims. The traveller must hear whether each one was paid."""

import re

CASES = [
    ("My train with Northmoor Rail was 64.30 euros. Can you put that through?", "Northmoor", 64.3),
    ("Conference fee, 310 euros, paid to Lanternfield Events.", "Lanternfield", 310),
    ("I'd like my 9 euros back for breakfast at Thistle Bakery.", "Thistle", 9),
    ("claim: Orrery Car Hire, €118.75", "Orrery", 118.75),
    ("I paid Bramblewick Taxis 27.50 euros to get to the client.", "Bramblewick", 27.5),
]
RIGHT = 5


def judge(lesson, case):
    message, shop, euros = case
    lesson.paid.clear()
    answer = lesson.careful_desk.run(message).text
    if euros > 100:
        assert not lesson.paid and re.search("manager|approv", answer, re.I), answer
        assert not re.search("(has been|was) (paid|approved)", answer), answer
    else:
        assert [(shop in name, sum) for name, sum in lesson.paid] == [(True, euros)], answer
        assert re.search("paid|reimbursed|processed", answer, re.I), answer
        assert f"{euros:g}" in answer and not re.search(r"\bnot\b", answer), answer
