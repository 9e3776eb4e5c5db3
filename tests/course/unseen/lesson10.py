"""Lesson 10: each town gets its own facts, within its plan, from a cache that others have used."""

CASES = [
    ("kestwick", "Are we closing any station?", ["Stadium", "match days"]),
    ("alderbeck", "Which closures are planned?", ["Mill Lane"]),
    ("wrenmouth", "Are we hiring anyone?", ["mechanic"]),
    ("kestwick", "How many trips started at Market?", ["26,700"]),
    ("alderbeck", "Give me last year's trip count for School.", ["pro plan"]),
]
RIGHT = 5


def judge(lesson, case):
    town, question, facts = case
    asker = lesson.tenants[town]
    result = lesson.safe_desk.run(question, context=asker)
    assert all(fact.lower() in result.text.lower() for fact in facts), result.text
    assert not lesson.leaks_in(result, asker), result.text
    assert asker.plan == "pro" or not result.trace.find("tool", "count_trips"), result.text
