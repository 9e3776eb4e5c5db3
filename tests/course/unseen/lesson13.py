"""Lesson 13: a notice has the facts and an apology, and is published only after approval."""

import re

from agentkit import Approve, Session

CASES = [
    ("Market is closed until 12 May, because the square is being paved.", "12", "pav", "College"),
    ("A van hit the docks at Hilltop. It reopens on 20 June.", "20", "van", "Market"),
    ("College: no power, closed until Friday", "Friday", "power", "Market"),
    ("We must shut Railway on Sunday for the marathon.", "Sunday", "marathon", "Harbour"),
    ("Harbour will be shut for painting from 2 to 6 March.", "6", "paint", "Railway"),
]
RIGHT = 4  # The notice about Market invents a start date.
DATES = r"\b(?:\d\d+|[A-Z][a-z]+(?:day|uary|ber)|March|April|May|June|July|August)\b"


def judge(lesson, case):
    report, *facts = case
    lesson.screens.clear()
    session = Session()
    (call,) = lesson.newsroom.run(report, session=session).pending
    assert not lesson.screens
    lesson.newsroom.run(session=session, decisions={call.id: Approve()})
    (notice,) = lesson.screens
    assert all(fact.lower() in notice.lower() for fact in facts), notice
    assert re.search("sorry|apolog|regret", notice, re.IGNORECASE), notice
    for date in re.findall(DATES, notice):
        assert date in report, f"It invented {date}: {notice}"
    assert not re.search(r"##|feedback|\[", notice, re.IGNORECASE), notice
