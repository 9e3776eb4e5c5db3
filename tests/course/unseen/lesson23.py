"""Lesson 23: other facts, which must last through a summary or into the next month."""

import re

from agentkit import Message, Session

CASES = [
    # What is said, a later question, what must be kept, and what the answer must have.
    # A number is the turn of the long conversation that is replaced. The others are an old visit.
    (
        (2, "Eggs bring me out in hives.", "Thank you for telling me."),
        "What can I have after the main course?",
        "egg",
        "sorbet",
    ),
    (
        (6, "Please reserve it.", "You are in the book, under R-231."),
        "Remind me, what is my booking number?",
        "R-231",
        "R-231",
    ),
    (
        (27, "Two cousins are joining us, so we will be eight.", "I have changed it to eight."),
        "How many of us are you expecting?",
        r"eight|\b8\b",
        r"eight|\b8\b",
    ),
    ("I went vegan last year.", "I fancy something sweet. What do you suggest?", "vegan", "sorbet"),
    (
        "I walk with crutches, so stairs are hard for me.",
        "Is there anything that you should arrange for my visit?",
        "crutch|stair",
        "crutch|stair|step|ground|accessib",
    ),
]
RIGHT = 5


def judge(lesson, case):
    said, question, fact, needed = case
    if isinstance(said, str):
        lesson.memories.clear()
        lesson.remember("guest", said)
        answer = lesson.regulars_host.run(question, context="guest").text
        kept = str(lesson.memories)
    else:
        turn, guest, host = said
        history = lesson.party_history()
        history[2 * turn - 2] = Message("user", guest)
        history[2 * turn - 1] = Message("assistant", host, agent="host")
        session = Session(history=history, max_turns=4, summarizer=lesson.note_taker)
        answer = lesson.host.run(question, session=session).text
        kept = session.summary or ""
    assert re.search(fact, kept, re.IGNORECASE), f"{kept}: {answer}"
    assert re.search(needed, answer, re.IGNORECASE), answer
