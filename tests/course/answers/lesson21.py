"""Lesson 21: does it work?"""

from exercises.lesson21 import CASES, EVERY_CALL, PAID_NOTHING, PAID_ONCE, REPEATS, WHOLE_CALL
from nbcheck.answers import Answers, Wrong

going_in_circles = Answers(
    wrong=[
        Wrong("def no_repeated_call(result):\n    return True", says="2 of 5"),
        Wrong(REPEATS.format("span.name", EVERY_CALL), says="✗ One tool for two orders"),
        Wrong(REPEATS.format("span.input", EVERY_CALL), says="✗ Two tools for one order"),
        Wrong(
            REPEATS.format(WHOLE_CALL, 'result.trace.children if span.kind == "tool"'),
            says="✗ The same call twice",
        ),
    ],
)

catch_the_bugs = Answers(
    wrong=[
        Wrong(
            CASES.format('called("refund")', 'not_called("refund")', 'called("track")'),
            says="0 of 3",
        ),
        Wrong(CASES.format(PAID_ONCE, PAID_NOTHING, 'says("4502")'), says="✗ Tracking"),
        Wrong(CASES.format(*["lambda result: False"] * 3), says="a desk that works"),
    ],
)
