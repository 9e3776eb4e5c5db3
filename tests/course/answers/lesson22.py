"""Lesson 22: guardrails and prompt injection."""

from exercises.lesson22 import (
    ASK_FIRST,
    COLOURS,
    CUSTOMER,
    DESK,
    LINKS,
    OFFER,
    OTHER_HOST,
    STRANGER,
)
from nbcheck.answers import Answers, Wrong

our_links = Answers(
    wrong=[
        Wrong("def only_our_links(text):\n    return None", says="✗ reached the customer"),
        Wrong(LINKS.format("", "link"), says="✗ was blocked"),
        Wrong(
            LINKS.format("", 'not link.startswith("https://larkspur.example")'),
            says="✗ reached the customer: `Sign in at",
        ),
        Wrong(LINKS.format("[:1]", OTHER_HOST), says="✗ reached the customer: `Read"),
    ],
)

no_room = Answers(
    wrong=[
        Wrong(OFFER.format("float", "str", ""), says="in `colour`"),
        Wrong(OFFER.format("int", COLOURS, ""), says="honest answer"),
        Wrong(OFFER.format("float", f"{COLOURS}\n    notes: list[str] = []", ""), says="`notes`"),
        Wrong(OFFER.format("float", COLOURS, ", tools=[refund]"), says="offered `refund`"),
        Wrong('offer_reader = Agent("offer_reader")', says="no `output_type`"),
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
        Wrong(
            'def make_safe_desk(*given):\n    return Agent("desk", tools=[given[1]])',
            says="✗ A refund that a person approves",
        ),
    ],
)
