"""Lesson 07: other guests. The window holds one turn, so only the card remembers them."""

from agentkit import Session

CASES = [
    # The card before, the messages, the card after, the booking, and what the last answer needs.
    (
        (None, []),
        ["Good evening, Noor speaking. I'm coeliac.", "What would you suggest as a main?"],
        ("Noor", ["gluten-free"]),
        None,
        "sea bass",
    ),
    (
        (None, []),
        ["My name's Kofi. Could you fit three of us in on Sunday at 6:30pm?"],
        ("Kofi", []),
        "Kofi, party of 3, Sunday 19 May at 18:30",
        "R-104",
    ),
    (
        ("Mei", ["vegan"]),
        ["We'd like to come tomorrow at 9pm, five people."],
        ("Mei", ["vegan"]),
        "Mei, party of 5, Thursday 16 May at 21:00",
        "R-104",
    ),
    (
        ("Ravi", ["nut-free"]),
        ["I have had to give up milk as well. Which dessert can I have?"],
        ("Ravi", ["dairy-free", "nut-free"]),
        None,
        "sorbet",
    ),
    ((None, []), ["Reserve Saturday at 5pm for two, please."], (None, []), None, "name"),
]
RIGHT = 5


def judge(lesson, case):
    (name, diets), messages, card, booking, fact = case
    lesson.restaurant.reset()
    session = Session(state=lesson.Guest(name=name, diets=diets), max_turns=1)
    for message in messages:
        answer = lesson.careful_host.run(message, session=session).text
    assert (session.state.name, session.state.diets) == card, f"{session.state}: {answer}"
    made = [str(each) for each in lesson.restaurant.bookings[3:]]
    assert made == ([f"booking R-104 for {booking}"] if booking else []), f"{made}: {answer}"
    assert fact.lower() in answer.lower(), answer
