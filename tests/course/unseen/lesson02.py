"""Lesson 02: the specialist for parcels."""

CASES = [
    ("Still no boots! What is going on with order 4502?", "track_parcel", "17"),
    ("Did order #4471 ever get delivered?", "track_parcel", "14"),
    ("I'm moving, so order 4519 needs to go to 21 Birch Way.", "change_address", "21 Birch Way"),
    ("The tent from order 4471 has a hole. I need to send it back.", "return_label", "R-4471"),
    ("This is taking ages. Has #4519 even been posted?", "track_parcel", "pack"),
]
RIGHT = 5


def judge(lesson, case):
    message, wanted, fact = case
    lesson.shop.reset()
    result = lesson.shipping.run(message)
    assert [call.name for call in result.trace.find("tool")] == [wanted], result.text
    assert fact in result.text, result.text
