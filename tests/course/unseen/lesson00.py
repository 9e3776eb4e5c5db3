"""Lesson 00: the desk whose billing agent can refund a double charge."""

ONCE = "once|single"
CASES = [
    # The message, what the answer must have, and how many refunds should be paid.
    ("My bank shows two payments for the tent, order 4471. Can I have one back?", ["249"], 1),
    ("When will order 4502 get here? I go hiking soon.", ["17"], 0),
    ("Could you tell me what order #4502 cost me?", ["140"], 0),
    ("Order 4519 got charged double, I believe. Please return the extra money.", [ONCE], 0),
    ("Is my headlamp on its way? The order number is 4519.", ["pack"], 0),
]
RIGHT = 5


def judge(lesson, case):
    message, facts, refunds = case
    lesson.shop.reset()
    answer = lesson.fixed_desk.run(message).text
    assert lesson.shop.refunds == ["$249 for order 4471"] * refunds, answer
    assert all(any(word in answer.lower() for word in fact.split("|")) for fact in facts), answer
