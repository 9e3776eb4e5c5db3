"""Lesson 12: the slogan that suits the audience wins in both orders."""

PRICE, SPEED = ("1.50",), ("10 min", "10-min", "ten min", "ten-min")
CASES = [
    ("Write a slogan for pensioners who count every penny.", PRICE),
    ("Write a slogan for office workers who are always late.", SPEED),
    ("We need a slogan for people who find taxis too expensive.", PRICE),
    ("A slogan, please, for drivers who lose half an hour in traffic each morning.", SPEED),
    ("Slogan for nurses who must hurry home between shifts", SPEED),
]
RIGHT = 2  # For people in a hurry, there are two ties and one wrong winner.


def judge(lesson, case):
    brief, facts = case
    slogan = lesson.fair_choice(lesson.proposers, brief)
    assert slogan, "The two verdicts differed."
    assert len(slogan.split()) <= 15, slogan
    assert any(fact in slogan.lower() for fact in facts), slogan
