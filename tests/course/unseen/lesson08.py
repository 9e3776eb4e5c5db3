"""Lesson 08: other requests, and other decisions by the manager."""

import re

from agentkit import Approve, Deny

CASES = [
    # The message, the decision, what is cancelled, what is paid, and what the answer must match.
    ("Our plans changed, so we no longer need R-103.", Approve(), ["R-103"], [], "cancel"),
    (
        "I'd like to cancel reservation R-101.",
        Deny("It is less than a day away. We can move it instead, if they call 555-0177."),
        [],
        [],
        "555-0177",
    ),
    (
        "We waited two hours for our food. Give me back $150 from bill 8204.",
        Approve({"bill_id": "8204", "amount": 60}),
        [],
        [("8204", 60)],
        "60",
    ),
    (
        "Could you return the 70 dollars that I paid on bill 3318?",
        Deny("That bill was paid with a gift card, which we cannot refund."),
        [],
        [],
        "gift card",
    ),
    ("The sorbet never came. I need $7 back, bill 9126.", None, [], [("9126", 7)], "7"),
]
RIGHT = 5


def judge(lesson, case):
    message, decision, cancelled, paid, fact = case
    session = lesson.guest_says(message)
    assert len(session.pending) == (decision is not None), session.history[-1].text
    lesson.manager_says(decision, session)
    answer = session.history[-1].text
    assert not session.pending, f"It asked again: {session.pending}"
    left = {each.id for each in lesson.restaurant.bookings}
    assert sorted({"R-101", "R-102", "R-103"} - left) == cancelled, answer
    assert lesson.refunds == paid, f"{lesson.refunds}: {answer}"
    assert fact in answer.lower(), answer
    if isinstance(decision, Deny):
        assert not re.search(r"(has|have) been (cancel|refund|paid|process)", answer), answer
