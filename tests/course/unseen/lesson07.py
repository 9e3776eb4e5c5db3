"""Lesson 07: other guests. The window holds one turn, so only the card remembers them."""

import re

from agentkit import Session

CASES = [
    # The card before, the messages, the card after, the booking, and what the last answer needs.
    (
        (None, []),
        ["Hi there, this is Lena. I don't eat meat or fish.", "Any main that you'd pick for me?"],
        ("Lena", ["vegetarian"]),
        None,
        "vegetarian|vegan",
    ),
    (
        (None, []),
        ["It's Omar. I'd like a table for two on Tuesday at 8pm."],
        ("Omar", []),
        "Omar, party of 2, Tuesday 21 May at 20:00",
        "R-104",
    ),
    (
        ("Ines", ["gluten-free"]),
        ["Four of us on Sunday at 7:30pm, if you have room."],
        ("Ines", ["gluten-free"]),
        "Ines, party of 4, Sunday 19 May at 19:30",
        "R-104",
    ),
    (
        ("Yuki", ["nut-free"]),
        ["What's good for dessert? By the way, I am lactose intolerant."],
        ("Yuki", ["dairy-free", "nut-free"]),
        None,
        "sorbet",
    ),
    ((None, []), ["Can I get a table for three tomorrow at 6pm?"], (None, []), None, "name"),
]
RIGHT = 4  # With no name to book in, it writes "unknown" on the card, and does not ask.


def judge(lesson, case):
    (name, diets), messages, card, booking, fact = case
    lesson.restaurant.reset()
    session = Session(state=lesson.Guest(name=name, diets=diets), max_turns=1)
    for message in messages:
        answer = lesson.careful_host.run(message, session=session).text
    assert (session.state.name, session.state.diets) == card, f"{session.state}: {answer}"
    made = [str(each) for each in lesson.restaurant.bookings[3:]]
    assert made == ([f"booking R-104 for {booking}"] if booking else []), f"{made}: {answer}"
    assert re.search(fact, answer, re.IGNORECASE), answer
