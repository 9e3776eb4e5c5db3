"""Lesson 26: five other receipts, of made-up shops. Some are tilted, or end with another amount."""

from pathlib import Path

from agentkit import Attachment

CASES = [
    ("taxi", "Blue Heron Taxi", 29.30),
    ("books", "Inkwhistle Books", 37.75),
    ("rail", "Tarnwick Rail", 173.80),
    ("diner", "Plum Lantern Diner", 28.65),
    ("tools", "Oxbarrow Tools", 101.49),
]
RIGHT = 4  # On the books, it gives the first item as the shop.


def judge(lesson, case):
    name, shop, total = case
    receipt = Attachment(Path(__file__).with_name(f"26_{name}.png"))
    answer = lesson.claim.run(lesson.READ, attachments=[receipt]).text
    assert shop.lower() in answer.lower() and f"{total:.2f} EUR" in answer, answer
    assert answer.startswith("Paid") == (total <= lesson.LIMIT), answer
