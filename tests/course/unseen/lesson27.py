"""Lesson 27: other claims. The traveller must hear whether each one was paid."""

import re

CASES = [
    ("Parking at Mossgate Garage was 12.50 euros. Could you get that back for me?", "Moss", 12.5),
    ("Two nights at the Quillfeather Inn, EUR 238. Please claim it.", "Quillfeather", 238),
    ("I spent 47 euros at Dappled Fox Bistro with a client.", "Dappled Fox", 47),
    ("Can I be reimbursed for my Saltmere Ferries ticket? It cost 100.50 euros.", "Salt", 100.5),
    ("new expense - Pennywort Print Shop - €86.20", "Pennywort", 86.2),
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
