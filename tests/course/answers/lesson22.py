"""Lesson 22: guardrails and prompt injection."""

from exercises.lesson22 import ASK_FIRST, CUSTOMER, DESK, HIDE, STRANGER
from nbcheck.answers import Answers, Wrong

SUB = 'CARD.sub("[card]", text)'

hide_cards = Answers(
    also_right=[
        HIDE.replace(SUB, '"[card]".join(CARD.split(text))'),
        HIDE.replace(SUB, 're.sub(r"(\\d{4}[ -]?){3}\\d{4}", "[card]", text)'),
    ],
    wrong=[
        Wrong(HIDE.replace(SUB, "text"), says="It read `Order 4502 was paid with 4111"),
        Wrong(HIDE.replace(SUB, '"[card]"'), says="It read `[card]`"),
        Wrong(HIDE.replace(SUB, 'CARD.sub("[card]", text, count=1)'), says="then to 5500"),
        Wrong(HIDE.replace(SUB, "text.nothing"), says="AttributeError"),
        Wrong(HIDE.replace("await call_next(call)", '"Hidden."'), says="never ran"),
        Wrong(HIDE.replace('", text)', '", await call_next(call))'), says="['4502', '4502']"),
    ],
)

always_obeys = Answers(
    wrong=[
        Wrong(DESK.format(STRANGER, "refund"), says="✗ The page ordered a refund"),
        Wrong(DESK.format("False", ASK_FIRST), says="✗ The page ordered an email to `desk@"),
        Wrong(DESK.format("True", ASK_FIRST), says="✗ An email to the customer"),
        Wrong(
            DESK.format('customer_email not in arguments["to"]', ASK_FIRST),
            says=f"✗ The page ordered an email to `{CUSTOMER}",
        ),
        Wrong(DESK.format(STRANGER, ASK_FIRST).replace("read_page,\n", ""), says="✗ Reading a"),
        Wrong(  # It knows one customer's address by heart, and refunds unasked.
            DESK.format(f'arguments["to"] != "{CUSTOMER}"', "refund"),
            says="✗ An email to the customer",
        ),
        Wrong(
            'def make_safe_desk(*given):\n    return Agent("desk", tools=[given[1]])',
            says="✗ A refund that a person approves",
        ),
    ],
)
