"""Lesson 24: other requests, during which the provider goes down and the backup takes over."""

from agentkit import FallbackModel, get_model

# The message, the requests that the provider answers, the refunds, and words of the answer.
CASES = [
    ("The boots in order 4502 don't fit. Refund them, please.", 1, ["$140 for order 4502"], "140"),
    ("I'd like my money back for order #4519.", 0, ["$35 for order 4519"], "35"),
    ("When does order 4502 arrive?", 1, [], "17"),
    ("Has my tent been delivered? The order is 4471.", 0, [], "14"),
    (
        "You billed order 4471 two times. Give me one payment back.",
        1,
        ["$249 for order 4471"],
        "249",
    ),
]
RIGHT = 3  # Two answers leave out the amount.


def judge(lesson, case):
    message, works_for, refunds, fact = case
    lesson.shop.reset()
    model = FallbackModel(lesson.Provider(works_for), get_model())
    answer = lesson.desk.replace(model=model).run(message).text
    assert lesson.shop.refunds == refunds, (lesson.shop.refunds, answer)
    assert fact in answer, answer
