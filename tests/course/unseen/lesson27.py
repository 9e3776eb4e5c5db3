"""Lesson 27: other claims. The traveller must hear whether each one was paid."""

import re

CASES = [
    ("I paid Blue Heron Taxi 29.30 euros. Can you claim that for me?", "Blue Heron", 29.30),
    ("Claim my Tarnwick Rail ticket, 173.80 EUR.", "Tarnwick", 173.80),
    ("Dinner at Plum Lantern Diner came to 64 euros. Put in a claim, please.", "Plum Lantern", 64),
    ("I need 420 euros back for a flight with Gullwick Air.", "Gullwick", 420),
    ("Expense: Inkwhistle Books, 100 euros.", "Inkwhistle", 100),
]
RIGHT = 3  # Twice, an agent did not take the message as a request, and made no claim.


def judge(lesson, case):
    message, shop, euros = case
    lesson.paid.clear()
    with lesson.server:
        answer = lesson.careful_desk.run(message).text
    if euros > 100:
        assert not lesson.paid and re.search("manager|approv", answer, re.I), answer
        assert not re.search("(has been|was) (paid|approved)", answer), answer
    else:
        assert [(shop in name, sum) for name, sum in lesson.paid] == [(True, euros)], answer
        assert re.search("paid|reimbursed|processed", answer, re.I), answer
        assert f"{euros:g}" in answer and not re.search(r"\bnot\b", answer), answer
