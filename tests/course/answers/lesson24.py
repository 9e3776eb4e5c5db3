"""Lesson 24: running it for real."""

from exercises.lesson24 import CAUGHT_OUTSIDE, HANDLE, REFUNDED
from nbcheck.answers import Answers, Wrong

paid = Answers(
    wrong=[
        Wrong("def refunded_orders(saved): return ['4471']", says="really refunded"),
        Wrong("def refunded_orders(saved): print(saved)", says="return a list"),
        Wrong(REFUNDED.replace("return [", "return {").replace('"ok"]', '"ok"}'), says="twice"),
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

SORRY = 'ModelError:\n            return "Sorry, please try again later."'
ID = 'span.set_attribute("user.id", customer_id)'


def also(attribute):
    return HANDLE.replace(ID, f'{ID}; span.set_attribute("extra", {attribute})')


def on_error(reply):
    return HANDLE.replace(SORRY, f"ModelError as error:\n            return {reply}")


APOLOGIES = [
    "Our assistant is unavailable. Apologies, please try later.",
    "Oops! We hit an error, please forgive us.",
    "I'm afraid the model is overloaded right now.",
    "We regret that we cannot answer your message at the moment.",
]

discreet = Answers(
    also_right=[
        *(on_error(repr(each)) for each in APOLOGIES),
        also("len(message)"),
        on_error('"Our apologies: something went wrong on our side. Could you try again?"'),
        on_error('span.set_attribute("error.type", type(error).__name__) or "We are sorry."'),
    ],
    wrong=[
        Wrong(
            "def handle(tracer, agent, customer_id, message): return 'Hi'", says="agent's answer"
        ),
        Wrong(CAUGHT_OUTSIDE, says="error's message"),
        Wrong(HANDLE.replace("start_as_current_span", "start_span"), says="not under"),
        Wrong(HANDLE.replace('id", customer_id', 'id", "c-17"'), says="not under"),
        Wrong(HANDLE.replace('"chat request"', "message"), says="customer's words"),
        Wrong(HANDLE.replace("except ModelError", "except KeyError"), says="apology"),
        Wrong(on_error("str(error)"), says="provider's error: `gpu"),
        Wrong(on_error('f"Sorry: {error}"[:20]'), says="provider's error: `Sorry"),
        Wrong(also("message[:30]"), says='holds "wrenna okoro, 8 quince lane, t"'),
        Wrong(also("message[-12:].upper()"), says="vanished"),
        Wrong(HANDLE.replace("agent.run(", "agent.run(message) and agent.run("), says="once"),
        Wrong(on_error('"We apologise: " + repr(error)'), says="`We apologise"),
    ],
)
