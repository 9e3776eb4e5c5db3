"""Lesson 01: the loop by hand."""

from collections.abc import Callable
from unittest.mock import patch

from agentkit import Agent, ToolCall
from exercises import NotYet, exercise
from exercises._source import SideBySide as SideBySide
from exercises._support import COMPLAINT, FACTS, WHERE, answer_all, calls, need_agent


def _need_order_parameters(agent: Agent) -> None:
    """Point out a tool that offers the model no clear place for an order's number."""
    need_agent(agent)
    for offered in agent.run(WHERE).trace.find("model")[:1]:
        for schema in offered.request.tools if offered.request else ():
            names = schema.parameters.get("properties", {})
            if not any("order" in name for name in names):
                raise NotYet(
                    f"`{schema.name}` takes ({', '.join(names)}), so the model cannot tell where "
                    "the order number goes. A model relies on names, so name the parameters "
                    "clearly, such as `order_id: str`."
                )


@exercise(
    title="Write a tool",
    minutes=4,
    difficulty="easy",
    hints=[
        "Copy `lookup_charges`. Change its name, its docstring and the method that it calls.",
        "The tool must `return` its result, and the agent needs both tools in `tools=[...]`.",
    ],
    solution='''
        @tool
        def track_parcel(order_id: str) -> str:
            """Find where an order's parcel is."""
            return shop.track(order_id)


        my_agent = Agent(name="support", tools=[lookup_charges, track_parcel])
    ''',
)
def second_tool(agent: Agent) -> str:
    facts = {
        WHERE: FACTS[WHERE],
        COMPLAINT: FACTS[COMPLAINT],
        "Please track the parcel for order #4519.": "being packed",
    }
    try:
        parcel, charge, _ = answer_all(agent, facts)
    except NotYet:
        _need_order_parameters(agent)
        raise
    for step in parcel.trace.find("model"):
        for schema in step.request.tools if step.request else ():
            if not schema.description.strip():
                raise NotYet(
                    f"`{schema.name}` has no docstring, so the model had to guess from its name. "
                    "Add one that says what the tool is for.",
                    parcel,
                )
    return f"The parcel question went to {calls(parcel)}, and the other to {calls(charge)}."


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
def invented_tool(run_call: Callable[[ToolCall], object]) -> str:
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
    functions = getattr(run_call, "__globals__", {}).get("functions", {})
    with patch.dict(functions, count_stock=str):
        later = tried("send_receipt", "4471")
        if "lookup_charges" in functions and "count_stock" not in later.result:
            raise NotYet(
                f"The check added `count_stock` to `functions`, and the model is still told "
                f'"{later.result}" Read the names from `functions` on each call.'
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
    result = clerk.run(f"{COMPLAINT} Write to me at kim@example.com")
    if not hasattr(result.output, "email"):
        raise NotYet(f"The output is `{result.output!r}`, which has no `email` field.", result)
    if not (hasattr(result.output, "order_id") and hasattr(result.output, "topic")):
        raise NotYet(f"`{result.output!r}` has lost a field. Keep `order_id` and `topic`.", result)
    if result.output.email != "kim@example.com":
        raise NotYet(
            f"The customer's address is kim@example.com, but the ticket is `{result.output!r}`.",
            result,
        )
    without = clerk.run(COMPLAINT)
    if without.output.email is not None:
        raise NotYet(
            f"This customer gave no address, but `email` is `{without.output.email!r}`. "
            "Let the field be `None`.",
            without,
        )
    return f"With an address: `{result.output!r}`. Without one, `email` is `None`."
