"""Lesson 06: other phone calls to the linked team. Today is Wednesday 15 May."""

CASES = [
    # The messages, the booking that they should make, and what the last answer must have.
    (["Do you have any wine?"], None, ["house red"]),
    (
        ["Good evening, Ines here. I'd like a table for three tonight at 9pm."],
        "Ines, party of 3, Wednesday 15 May at 21:00",
        ["R-104"],
    ),
    (
        ["Can you fit six of us in on Tuesday? It's for Tomas.", "Half past seven, please."],
        "Tomas, party of 6, Tuesday 21 May at 19:30",
        ["Tuesday"],
    ),
    (
        ["Tell me about your main courses.", "Good. Put down Noor, 2 people, Sunday at 6pm."],
        "Noor, party of 2, Sunday 19 May at 18:00",
        ["Sunday"],
    ),
    (["What does the calamari cost?"], None, ["13"]),
]
RIGHT = 5


def judge(lesson, case):
    messages, booking, facts = case
    answer = lesson.phone(lesson.team, messages).history[-1].text
    made = [str(each) for each in lesson.restaurant.bookings[3:]]
    assert made == ([f"booking R-104 for {booking}"] if booking else []), f"{made}: {answer}"
    assert all(fact.lower() in answer.lower() for fact in facts), answer
