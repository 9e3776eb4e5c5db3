"""Lesson 25: planning and reflection."""

from exercises.lesson25 import IS_SAFE, WHAT_IS_LEFT
from nbcheck.answers import Answers, Wrong

safe_plan = Answers(
    wrong=[
        Wrong("is_safe = lambda plan: True", says="✗ It accepts a plan with a refund with no"),
        Wrong("is_safe = lambda plan: False", says="✗ It refuses a plan with no refund"),
        Wrong(
            "is_safe = lambda plan: all(s.after for s in plan.steps if s.tool == 'refund')",
            says="✗ It accepts a plan with a refund that waits only",
        ),
        Wrong(
            IS_SAFE.replace(" if other.id in step.after", ""),
            says="✗ It accepts a plan with a refund that does not wait",
        ),
        Wrong(
            IS_SAFE.replace("other.order_id", "step.order_id"),
            says="✗ It accepts a plan with a second refund",
        ),
    ],
)

never_twice = Answers(
    wrong=[
        Wrong("what_is_left = lambda plan, log: plan", says="✗ A refund that succeeded"),
        Wrong("what_is_left = lambda plan, log: Plan(steps=[])", says="0 of 4"),
        Wrong(WHAT_IS_LEFT.replace(' if each.status == "ok"', ""), says="✗ Steps that failed"),
        Wrong(WHAT_IS_LEFT.replace(" if id not in dropped]", "]"), says="✗ No step is left"),
        Wrong(WHAT_IS_LEFT.replace("if id not in dropped]", "if False]"), says="✗ The same tool"),
    ],
)
