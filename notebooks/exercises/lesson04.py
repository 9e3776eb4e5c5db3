"""Lesson 04: the description is the router."""

from collections.abc import Mapping

from agentkit import Agent, evaluate_routing
from exercises import NotYet, exercise, scorecard
from exercises._support import COMPLAINT, need_agent

OLD_ROUTES = {
    COMPLAINT: "billing",
    "My card was declined.": "billing",
    "Where is my parcel?": "shipping",
    "My order has not arrived.": "shipping",
    "I forgot my password.": "technical",
}


def _route(desk: Agent, cases: Mapping[str, str]) -> str:
    lines = []
    for case in evaluate_routing(desk, cases).cases:
        chosen = f"`{case.chosen}`" if case.chosen else "no specialist"
        line = f'"{case.message}" went to {chosen}'
        right = case.chosen == case.expected
        scores = ", ".join(f"{name} {score:.2f}" for name, score in case.scores.items())
        lines.append((right, line if right else f"{line}, not `{case.expected}` ({scores})"))
    return scorecard(lines)


@exercise(
    title="Add a fourth specialist",
    minutes=8,
    difficulty="medium",
    hints=[
        'Words such as "order" and "questions" match every specialist. What do customers ask only '
        "before they buy?",
        "Name the products (tents, boots, gear) and what people ask (recommend, size, in stock).",
    ],
    solution=[
        """
        sales = Agent(
            name="sales",
            description="Choosing gear: recommends tents and boots, sizes, what is in stock.",
        )
        """,
        'sales = Agent("sales", description="Product advice, sizes and stock availability.")',
    ],
)
def fourth(desk: Agent, sales: Agent) -> str:
    need_agent(sales)
    shoppers = [
        "Which size of tent do you recommend?",
        "Do you have these boots in a bigger size?",
        "Is the stove in stock?",
    ]
    team = desk.replace(tools=[*desk.tools, sales])
    return _route(team, dict.fromkeys(shoppers, sales.name) | OLD_ROUTES)


@exercise(
    title="A routing rule",
    minutes=5,
    difficulty="easy",
    hints=[
        "Add one sentence to `desk.instructions`, as the lesson did for returns.",
        "The sentence must name both the subject and the specialist, `technical`.",
        "If a bank card goes to `technical` too, add a second sentence that sends it to `billing`.",
    ],
    solution=[
        """
        rule = "Send gift cards and gift vouchers to technical."
        my_desk = desk.replace(instructions=f"{desk.instructions}\\n{rule}")
        """,
        'my_desk = desk.replace(instructions="If a gift card does not work, use technical.")',
    ],
)
def house_rule(desk: Agent) -> str:
    need_agent(desk)
    gifts = ["My gift card won't work.", "I can't redeem the gift card that my aunt sent."]
    bank = {"Why was my bank card charged so much?": "billing"}
    for member in desk.tools:
        if isinstance(member, Agent) and "gift" in member.description.lower():
            raise NotYet(f"Leave the description of `{member.name}` as it was. Use only a rule.")
    if not any(word in desk.instructions.lower() for word in ("gift", "voucher")):
        raise NotYet(
            f'The instructions of the desk never mention gift cards: "{desk.instructions}" '
            "The rule belongs there, and it must not apply to bank cards."
        )
    return _route(desk, dict.fromkeys(gifts, "technical") | bank | OLD_ROUTES)
