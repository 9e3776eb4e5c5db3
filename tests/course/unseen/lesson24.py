"""Lesson 24: other requests, during which the provider goes down and the backup takes over."""

from agentkit import FallbackModel, get_model

# The message, the requests that the provider answers, the refunds, and words of the answer.
CASES = [
    ("The headlamp is the wrong colour. Refund order 4519.", 1, ["$35 for order 4519"], "35"),
    ("Could you refund order #4502? I changed my mind.", 0, ["$140 for order 4502"], "140"),
    ("Order 4471 was paid twice. Send one payment back.", 1, ["$249 for order 4471"], "249"),
    ("Are my boots on the way? Order 4502.", 1, [], "17"),
    ("Has order 4519 left the warehouse?", 0, [], "packed"),
]
RIGHT = 5


def judge(lesson, case):
    message, works_for, refunds, fact = case
    lesson.shop.reset()
    model = FallbackModel(lesson.Provider(works_for), get_model())
    answer = lesson.desk.replace(model=model).run(message).text
    assert lesson.shop.refunds == refunds, (lesson.shop.refunds, answer)
    assert fact in answer, answer
