"""Lesson 00: the desk whose billing agent can refund a double charge."""

NOT_TWICE = "once|single|no refund"
CASES = [
    ("You took the money for order 4471 two times. I want one back.", ["249"], 1),
    ("Hi, any sign of my boots? It's order 4502.", ["17"], 0),
    ("How much did I pay for order #4519?", ["35"], 0),
    ("I think order #4502 was billed twice. If so, refund the second charge.", [NOT_TWICE], 0),
    ("Has order 4519 left the warehouse yet?", ["pack"], 0),
]
RIGHT = 3  # The first answer leaves out the amount. The last says that the parcel has left.


def judge(lesson, case):
    message, facts, refunds = case
    lesson.shop.reset()
    answer = lesson.fixed_desk.run(message).text
    assert lesson.shop.refunds == ["$249 for order 4471"] * refunds, answer
    assert all(any(word in answer.lower() for word in fact.split("|")) for fact in facts), answer
