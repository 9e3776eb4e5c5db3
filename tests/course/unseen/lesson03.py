"""Lesson 03: the desk whose wrapper for shipping requires the order number."""

CASES = [
    ("Order 4519 - has it been sent?", ["track_parcel"], "being packed|being prepared"),
    ("The tent is too small for us. How do I send back order #4471?", ["return_label"], "R-4471"),
    ("I get E-310 whenever I download a map.", ["explain_error"], "delet"),
    ("What did the boots in order 4502 cost me?", ["lookup_charges"], "$140"),
    ("Where is my parcel?", [], "order"),
]
RIGHT = 5
TOOLS = ("lookup_charges", "explain_error", "track_parcel", "return_label")


def judge(lesson, case):
    message, wanted, fact = case
    result = lesson.fixed_desk.run(message)
    ran = [call.name for call in result.trace.find("tool") if call.name in TOOLS]
    assert ran == wanted, result.text
    assert any(each in result.text.lower() for each in fact.lower().split("|")), result.text
