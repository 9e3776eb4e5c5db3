"""Lesson 02: one agent, too many jobs."""

from collections.abc import Callable
from copy import deepcopy

from agentkit import Agent, Reply, Request, ToolCall, use_model
from agentkit.scenarios.shop import Shop
from exercises import NotYet, exercise
from exercises._support import borrowed, need_agent, tell_all

NEEDS = {
    "What was I charged for order #4630?": "was charged $59",
    "Please get me the receipt for order #4630.": "Receipt for order 4630",
    "Where is my parcel for order #4630?": "being packed",
}


class _TriesEverything:
    """A model that calls every tool on offer once, with an order's number for each argument."""

    name = "script"

    async def respond(self, request: Request) -> Reply:
        tried = {call.name for message in request.messages for call in message.calls}
        for schema in request.tools:
            if schema.name not in tried:
                arguments = dict.fromkeys(schema.parameters.get("required", ()), "4630")
                return Reply(calls=[ToolCall(schema.name, arguments)])
        return Reply("Done.")


@exercise(
    title="Least privilege",
    minutes=4,
    difficulty="easy",
    hints=[
        "It needs three tools. `money_tools` and `parcel_tools` each hold more than that.",
        "`money_rules` tells an agent to refund, which this one cannot do.",
    ],
    solution="""
        my_orders = Agent(
            name="my_orders",
            instructions=parcel_rules + style,
            tools=[lookup_charges, get_receipt, track_parcel],
        )
    """,
)
def read_only(agent: Agent, shop: Shop) -> str:
    need_agent(agent)
    with borrowed(shop), use_model(_TriesEverything()):
        orders = deepcopy(shop.orders)
        result = agent.replace(max_steps=50).run("Try every tool.")
        changed = shop.orders != orders
    if extra := [
        f"`{call.name}`"
        for call in result.trace.find("tool")
        if not call.children and not any(fact in call.output for fact in NEEDS.values())
    ]:
        raise NotYet(f"The check tried every tool. The job needs no {', '.join(extra)}.", result)
    if changed:
        raise NotYet("The check tried every tool, and one of them changed an order.", result)
    with borrowed(shop):
        tell_all(agent, NEEDS)
    if "refund it at once" in agent.instructions:
        raise NotYet("Its rules tell it to refund, and it cannot. It might promise a refund.")
    if "Look up an error code" in agent.instructions:
        raise NotYet("Its rules tell it to look up error codes, and it has no tool for that.")
    return "It answered all three kinds of question, and it can do nothing else."


REFUND = '''
@tool
def refund_cancelled(order_id: str) -> str:
    """Refund an order that was cancelled."""
    if not shop.orders[order_id].cancelled:
        raise ValueError(f"Order {order_id} is not cancelled, so it cannot be refunded.")
    return shop.refund(order_id)
'''


@exercise(
    title="Put the rule in the tool",
    minutes=6,
    difficulty="medium",
    hints=[
        "Test the order first, and call `shop.refund` only after that.",
        'Start with `if not shop.orders[order_id].cancelled:`, and `raise ValueError("...")`.',
    ],
    solution=REFUND,
)
def safe_refund(refund: Callable[[str], object], shop: Shop) -> str:
    for number in ("4519", "4630"):
        with borrowed(shop):
            shop.cancel(number)
            price = f"${shop.orders[number].price}"
            try:
                answer = refund(number)
            except ValueError as error:
                raise NotYet(f'Order {number} was cancelled, but the tool said "{error}"') from None
            if shop.refunds != [f"{price} for order {number}"]:
                raise NotYet(f"Order {number} was cancelled, and the shop paid {shop.refunds}.")
            if price not in str(answer):
                raise NotYet(f"The model is told `{answer!r}`. Return what `shop.refund` returns.")
    for number in ("4502", "4630"):
        with borrowed(shop):
            shop.cancel("4519")
            reason = ""
            try:
                refund(number)
            except ValueError as error:
                reason = str(error)
            if shop.refunds:
                raise NotYet(f"Order {number} was not cancelled, but the shop paid {shop.refunds}.")
            if not reason.strip():
                raise NotYet(
                    f"Order {number} was rightly not refunded. Also raise a `ValueError` with the "
                    "reason, so that the model knows that the call failed."
                )
            if "cancel" not in reason.lower():
                raise NotYet(f'Say that the order is not cancelled. The model got: "{reason}"')
    return f'Only cancelled orders were refunded. For the others, the model is told: "{reason}"'
