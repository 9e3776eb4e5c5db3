"""Lesson 00: start here."""

from agentkit import Agent
from agentkit.scenarios.shop import Shop
from exercises import NotAttempted, NotYet, exercise
from exercises._chooser import ModelChooser
from exercises._support import ERROR, FACTS, WHERE, borrowed, calls, finder, need_agent, tell_all

__all__ = ["ModelChooser", "cancel", "hire"]

NOTHING = ("", "null")
CANCEL = '''
@tool
def cancel_order(order_id: str) -> str:
    """Cancel an order."""
    return shop.cancel(order_id)


my_shipping = shipping.replace(tools=[track_parcel, cancel_order])
'''


@exercise(
    title="Cancel an order",
    minutes=4,
    difficulty="easy",
    hints=[
        "The tool's body is one line, like that of `track_parcel`. Remember `return`.",
        "`shipping.replace(tools=[...])` makes a copy with other tools. List both of them.",
    ],
    solution=CANCEL,
)
def cancel(agent: Agent, shop: Shop) -> str:
    need_agent(agent)
    for number in ("4519", "4630"):
        with borrowed(shop):
            message = f"Please cancel order #{number}."
            result = agent.run(message)
            cancelled = [each for each, order in shop.orders.items() if order.cancelled]
        if any(isinstance(call.error, NotImplementedError) for call in result.trace.find("tool")):
            raise NotAttempted("The tool still has its `raise` line.")
        if cancelled != [number]:
            raise NotYet(
                f'For "{message}", the agent called {calls(result)}, and the shop cancelled '
                f"{', '.join(cancelled) or 'nothing'}. Does the agent have your tool, and does the "
                "tool pass `order_id` to `shop.cancel`?",
                result,
            )
        if any(call.error or call.output in NOTHING for call in result.trace.find("tool")):
            raise NotYet(
                f'The order was cancelled, but the customer was told: "{result.text}" '
                "The tool should `return` what `shop.cancel` returns.",
                result,
            )
    with borrowed(shop):
        tell_all(agent, {WHERE: FACTS[WHERE]})
    return "It cancelled the right order each time, and it can still track a parcel."


HIRE = """
technical = Agent(
    name="technical",
    description="App errors, crashes and sign-in trouble.",
    tools=[explain_error],
)
my_desk = desk.replace(tools=[fixed_billing, shipping, technical])
"""


@exercise(
    title="Hire a third specialist",
    minutes=4,
    difficulty="easy",
    hints=[
        "Put `explain_error` between the square brackets.",
        "`desk.replace(tools=[...])` makes a desk with another team. List all three specialists, "
        "with the billing agent that can refund.",
    ],
    solution=HIRE,
)
def hire(desk: Agent, shop: Shop) -> str:
    with borrowed(shop):
        *_, result = tell_all(desk, FACTS)
        tell_all(desk, {"The app shows error E-310.": "no room for offline maps"})
        refund = desk.run("Please refund the extra charge on order #4471.")
        if shop.refunds != ["$249 for order 4471"]:
            raise NotYet("This desk cannot refund a double charge. Use `fixed_billing`.", refund)
    path = finder(result, FACTS[ERROR])
    if len(path) < 2:
        raise NotYet("The desk ran the tool itself. Give it to a specialist instead.", result)
    if len(list(desk.tools)) < 3:
        raise NotYet(f"`{path[-1]}` is doing two jobs. Put a third specialist on the desk.", result)
    return f"The error went to `{path[-1]}`, and the other two specialists still do their jobs."
