"""Lesson 04: the desk of four specialists. The lesson is about its first choice."""

from agentkit import evaluate_routing

CASES = [
    ("Why does my bank show two payments to you?", "billing"),
    ("The tracking page has said 'with the courier' for a week.", "shipping"),
    ("The map screen goes black on my phone.", "technical"),
    ("My partner hates the colour of the rucksack. Can we get a different one?", "care"),
    ("I changed my mind about the headlamp. Will you take it back?", "care"),
]
RIGHT = 5


def judge(lesson, case):
    (routed,) = evaluate_routing(lesson.fixed_desk, [case]).cases
    assert routed.chosen == routed.expected, f"It went to {routed.chosen}."
