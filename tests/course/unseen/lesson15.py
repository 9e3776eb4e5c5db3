"""Lesson 15: the design that wins the race, one agent, also answers other questions."""

CASES = [
    ("How busy was Market, and what kind of people ride from there?", ["shopper", "11,700"]),
    ("Who rides from College?", ["student"]),
    ("Give me the number of trips from Hilltop.", ["7,500"]),
    ("Tell me about Hilltop's riders and its trips.", ["resident", "7,500"]),
    ("How many trips did Railway have, and who uses College?", ["21,000", "student"]),
]
RIGHT = 5


def judge(lesson, case):
    question, facts = case
    result = lesson.solo.run(question)
    assert result.trace.find("tool"), result.text
    assert all(fact in result.text.lower() for fact in facts), result.text
