"""Lesson 01: the loop by hand."""

from collections.abc import Callable
from unittest.mock import Mock, patch

from agentkit import Agent, ToolCall
from exercises import NotYet, exercise
from exercises._support import COMPLAINT, FACTS, need_agent


@exercise(
    title="An invented tool",
    minutes=6,
    difficulty="medium",
    hints=[
        "Before you run anything, test `call.name not in functions`.",
        '`", ".join(functions)` lists the real names. Put them in `call.settle("error", ...)`.',
    ],
    solution="""
        def my_run_call(call):
            if call.name not in functions:
                names = ", ".join(functions)
                call.settle("error", f"There is no tool {call.name}. Your tools are: {names}.")
                return
            try:
                call.settle("ok", functions[call.name](**call.arguments))
            except Exception as error:
                call.settle("error", f"Error: {error}")
    """,
)
def invented_tool(
    run_call: Callable[[ToolCall], object], functions: dict[str, Callable[..., str]]
) -> str:
    def tried(name: str, order_id: str) -> ToolCall:
        call = ToolCall(name, {"order_id": order_id})
        try:
            run_call(call)
        except NotImplementedError:
            raise
        except Exception as error:
            raise NotYet(f"`{name}({order_id})` raised {error!r}, which ends the loop.") from None
        if call.status == "unknown":
            raise NotYet(f"`{name}({order_id})` got no result. Record one with `call.settle`.")
        return call

    good = tried("lookup_charges", "4471")
    if good.status != "ok" or FACTS[COMPLAINT] not in good.result:
        raise NotYet(
            f'A good call must still work, but its status is {good.status}: "{good.result}"'
        )
    failed = tried("lookup_charges", "9999")
    if failed.status != "error" or "no order 9999" not in failed.result:
        raise NotYet(
            'For order 9999, settle the call as an "error" that contains the shop\'s message. '
            f'Its status is {failed.status}: "{failed.result}"'
        )
    invented = tried("send_receipt", "4471")
    if "lookup_charges" not in invented.result:
        raise NotYet(f'The model is told "{invented.result}", which does not name the real tool.')
    if invented.status != "error":
        raise NotYet('The message is right. Settle the call as an "error", because no tool ran.')
    count_stock = Mock(return_value="7 in stock")
    with patch.dict(functions, count_stock=count_stock):
        later, counted = tried("send_receipt", "4471"), tried("count_stock", "4471")
    if "count_stock" not in later.result:
        raise NotYet(
            f"The check added `count_stock` to `functions`, and the model is still told "
            f'"{later.result}" Read the names from `functions` on each call.'
        )
    if count_stock.call_count != 1 or "7 in stock" not in counted.result:
        raise NotYet(
            f"The check added `count_stock` to `functions`, and called it once. It ran "
            f'{count_stock.call_count} times, and the result was "{counted.result}"'
        )
    return f'The model is told: "{invented.result}" With that, it can correct its call.'


CLERK = """
class MyTicket(Ticket):
    email: {}


my_clerk = clerk.replace(output_type=MyTicket)
"""


@exercise(
    title="A richer ticket",
    minutes=4,
    difficulty="easy",
    hints=[
        "Write a class like `Ticket` with one more field, and pass it as `output_type`.",
        "The type of a field that may be empty is `str | None`.",
    ],
    solution=[CLERK.format("str | None"), CLERK.format("str | None = None")],
)
def richer_ticket(clerk: Agent) -> str:
    need_agent(clerk)
    for address in ("kim@example.com", "j.okafor@example.org"):
        result = clerk.run(f"{COMPLAINT} Write to me at {address}")
        ticket = result.output
        if not hasattr(ticket, "email"):
            raise NotYet(f"The output is `{ticket!r}`, which has no `email` field.", result)
        if not (hasattr(ticket, "order_id") and hasattr(ticket, "topic")):
            raise NotYet(f"`{ticket!r}` has lost a field. Keep `order_id` and `topic`.", result)
        if ticket.email != address:
            raise NotYet(f"The address is {address}, but the ticket is `{ticket!r}`.", result)
    without = clerk.run(COMPLAINT)
    if without.output.email is not None:
        raise NotYet(
            f"This customer gave no address, but `email` is `{without.output.email!r}`. "
            "Let the field be `None`.",
            without,
        )
    return f"With an address: `{result.output!r}`. Without one, `email` is `None`."
