"""Lesson 04: the description is the router."""

from exercises.lesson04 import CHOOSE
from nbcheck.answers import Answers, Wrong

RETURNS = "regressions = lambda before, after: "

regressed = Answers(
    also_right=[
        RETURNS + "{c.message for c in after.misses} - {c.message for c in before.misses}",
        """
        def regressions(before, after):
            for old, new in zip(before.cases, after.cases):
                if old.chosen == old.expected and new.chosen != new.expected:
                    yield new.message
        """,
    ],
    wrong=[
        Wrong(RETURNS + "[]", says="You returned []"),
        Wrong(RETURNS + "None", says="Return a list"),
        Wrong(RETURNS + "after.misses", says="`.message`"),
        Wrong(RETURNS + "[c.message for c in after.misses]", says="stove"),
        Wrong(RETURNS + '["Is my parcel lost?"]', says="broke two"),
        Wrong(
            RETURNS + "[a.message for b, a in zip(before.cases, after.cases) if a != b]",
            says="tent",
        ),
        Wrong(
            RETURNS + "[c.message for c in after.misses if c not in before.misses]",
            says="broke nothing",
        ),
    ],
)

choose = Answers(
    also_right=[
        CHOOSE.replace("desk.replace(", 'Agent("desk", '),
        """
        def best_description(specialist, descriptions, others, cases):
            scores = []
            for text in descriptions:
                others.append(specialist.replace(description=text))
                scores.append(evaluate_routing(desk.replace(tools=others), cases).accuracy)
                others.pop()
            return descriptions[scores.index(max(scores))]
        """,
    ],
    wrong=[
        Wrong(CHOOSE.replace("max(", "min("), says="you chose"),
        Wrong(CHOOSE.replace("key=accuracy", "key=len"), says="parcel lost"),
        Wrong(
            CHOOSE.replace("descriptions, key=accuracy", "map(accuracy, descriptions)"),
            says="gave `0.83",
        ),
        Wrong(CHOOSE.replace("*others, ", ""), says="SetupError"),
        Wrong('best_description = lambda *given: "tent boots stove"', says="Return one of"),
    ],
)
