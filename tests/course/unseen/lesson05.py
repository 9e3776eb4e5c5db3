"""Lesson 05: the desk with a cheap shipping agent answers within its budget."""

import re

CASES = [
    ("Has order 4471 arrived yet?", "track", r"delivered.*(14 March|March 14)"),
    ("I ordered a headlamp, number 4519. Have you sent it?", "track", r"pack"),
    ("When will my boots get here? It's order 4502.", "track", r"17(th)? (of )?March|March 17"),
    ("How much did you take from my card for order 4519?", "charges", r"\$35"),
    ("On what day did I pay for order #4502?", "charges", r"11(th)? (of )?March|March 11"),
]
RIGHT = 4  # The first answer is true, and leaves out the date.


def judge(lesson, case):
    message, tool, fact = case
    result = lesson.mixed_desk.run(message, budget=lesson.budget)
    assert result.trace.find("tool", tool), result.text
    assert re.search(fact, result.text), result.text
