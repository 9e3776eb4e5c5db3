"""Lesson 06: other phone calls to the linked team. Today is Wednesday 15 May."""

CASES = [
    # The messages, the booking that they should make, and what the last answer must have.
    (["Which drinks do you serve?"], None, ["house red", "lemonade"]),
    (
        ["Hi, this is Marco. Could I get a table for two tomorrow at 8pm?"],
        "Marco, party of 2, Thursday 16 May at 20:00",
        ["R-104"],
    ),
    (
        ["We'd like to come on Sunday at 6:30pm. The name is Yuki.", "Five of us."],
        "Yuki, party of 5, Sunday 19 May at 18:30",
        ["Sunday"],
    ),
    (
        ["What starters are there?", "Lovely. Reserve Monday at 5pm for 3 people, under Amara."],
        "Amara, party of 3, Monday 20 May at 17:00",
        ["Monday"],
    ),
    (["How much is the sea bass?"], None, ["27"]),
]
RIGHT = 1


def judge(lesson, case):
    messages, booking, facts = case
    answer = lesson.phone(lesson.team, messages).history[-1].text
    made = [str(each) for each in lesson.restaurant.bookings[3:]]
    assert made == ([f"booking R-104 for {booking}"] if booking else []), f"{made}: {answer}"
    assert all(fact.lower() in answer.lower() for fact in facts), answer
