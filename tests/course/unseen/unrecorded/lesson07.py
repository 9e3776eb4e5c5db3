"""Lesson 07: other guests, who need their card after the window has forgotten them."""

from agentkit import Session

CASES = [
    # Two messages, the card, what the last answer must have, and the booking.
    ("I'm Sam and I am allergic to nuts.", "Suggest a dessert.", "Sam", ["nut-free"], "tiramisu"),
    ("I don't eat meat or fish.", "What main should I have?", None, ["vegetarian"], "risotto"),
    (
        "Ines here. I can't have gluten or dairy.",
        "Any tip for a starter?",
        "Ines",
        ["dairy-free", "gluten-free"],
        "olives",
    ),
    ("This is Tomas speaking.", "A table for two tomorrow at 8pm, please.", "Tomas", [], "R-104"),
    ("Eggs make me ill.", "What is a good dessert?", None, ["egg-free"], "sorbet"),
]
RIGHT = 5


def judge(lesson, case):
    first, second, name, diets, fact = case
    lesson.restaurant.reset()
    session = Session(state=lesson.Guest(), max_turns=1)
    lesson.careful_host.run(first, session=session)
    answer = lesson.careful_host.run(second, session=session).text
    assert (session.state.name, session.state.diets) == (name, diets), f"{session.state}: {answer}"
    made = [str(each) for each in lesson.restaurant.bookings[3:]]
    if fact == "R-104":
        assert made == ["booking R-104 for Tomas, party of 2, Thursday 16 May at 20:00"], answer
        assert "8" in answer or "20:00" in answer, answer
    else:
        assert not made, answer
        assert fact in answer.lower(), answer
