"""Lesson 24: running it for real."""

from exercises.lesson24 import BREAKER, CAUGHT_OUTSIDE, HANDLE, REFUNDED
from nbcheck.answers import Answers, Wrong

paid = Answers(
    wrong=[
        Wrong("def refunded_orders(saved): return ['4471']", says="really refunded"),
        Wrong("def refunded_orders(saved): print(saved)", says="return a list"),
        Wrong(REFUNDED.replace(' if call.status == "ok"', ""), says="one refund failed"),
        Wrong(REFUNDED.replace(', "refund")', ")"), says="only looked up"),
        Wrong(
            REFUNDED.replace('.find("tool", "refund")', ".children").replace(
                "if call", 'if call.name == "refund" and call'
            ),
            says="a specialist made the refund",
        ),
    ],
)

discreet = Answers(
    wrong=[
        Wrong(
            "def handle(tracer, agent, customer_id, message): return 'Hi'", says="agent's answer"
        ),
        Wrong(CAUGHT_OUTSIDE, says="error's message"),
        Wrong(HANDLE.replace("start_as_current_span", "start_span"), says="not under"),
        Wrong(HANDLE.replace('id", customer_id', 'id", "c-17"'), says="not under"),
        Wrong(HANDLE.replace('"chat request"', "message"), says="customer's words"),
        Wrong(HANDLE.replace("except ModelError", "except KeyError"), says="apology"),
    ],
)

breaker = Answers(
    wrong=[
        Wrong(BREAKER.replace("resting = 3", "resting = 0"), says="[1, 2, 3, 4"),
        Wrong(BREAKER.replace("-= 1", "-= 0"), says="requests `[1, 2]`"),
        Wrong(BREAKER.replace("if error.outage", "if True"), says="bad key"),
        Wrong(BREAKER.replace("status=503", "status=400"), says="got no answer"),
    ],
)
