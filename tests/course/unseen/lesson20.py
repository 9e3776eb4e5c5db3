"""The clinic: each solution works on a message that it was not tuned on."""

import datetime as dt

from agentkit.scenarios.lido import Lido

# The exercise, its builder, the message, words of the answer, and what must be in the records.
CASES = [
    ("top_ups", "build_till", "Put 12.50 on C-42, please.", "12.50", {"C-17": 0, "C-42": 1250}),
    ("lanes", "build_lanes", "I'd like a lane today.", "30", [dt.date(2026, 4, 30)]),
    ("ratings", "build_survey", "I waited 5 minutes for a locker.", "No rating", []),
    ("notices", "build_notices", "Sorry, the sauna is shut for cleaning.", "sauna", 1),
    ("stock", "build_shop", "How many towels are left?", "6", None),
]
RIGHT = 5


def judge(lesson, case):
    name, builder, message, words, wanted = case
    system = getattr(getattr(lesson, name).solution_names(), builder)(lido := Lido())
    lido.today = dt.date(2026, 4, 30)
    answer = system.run(message).text
    records = {"top_ups": lido.cards, "lanes": lido.lanes, "ratings": lido.ratings}
    assert (records | {"notices": len(lido.sent)}).get(name) == wanted, answer
    assert words in answer, answer
