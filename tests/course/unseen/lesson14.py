"""Lesson 14: the lock's code decides who answers, and the answer says what to do."""

CASES = [
    ("I can't get bike 15 out of its dock.", "mechanic", "brake"),
    ("Why does bike 34 stay locked when I scan it?", "cashier", "£3"),
    ("bike 58 just beeps at me", "staff", "staff"),
    ("Hello, I am late for work and number 12 is stuck. Help!", "mechanic", "battery"),
    ("The app refuses to release bike 27. What should I do?", "cashier", "expired"),
]
RIGHT = 5


def judge(lesson, case):
    question, member, fact = case
    lesson.tickets.clear()
    answer = lesson.help_rider(question)
    assert fact in answer.lower(), answer
    assert len(lesson.tickets) == (member == "staff"), answer
