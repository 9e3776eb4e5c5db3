"""Lesson 22: guardrails and prompt injection."""

from collections.abc import Callable

from agentkit import Agent, ScriptedModel, Session, ToolCall, use_model
from exercises import NotAttempted, NotYet, exercise, scorecard

HIDE = """
class HideCards:
    async def around_tool(self, call, ctx, call_next):
        text = await call_next(call)
        return CARD.sub("[card]", text)
"""


@exercise(
    title="Hide card numbers from the model",
    minutes=5,
    difficulty="easy",
    hints=[
        "`await call_next(call)` runs the tool, and gives you its result as text. Await it once.",
        '`CARD.sub("[card]", text)` replaces every match. The model reads what your hook returns.',
    ],
    solution=HIDE,
)
def hide_cards(hook: object) -> str:
    ran = list[str]()
    results = {
        "4502": "Order 4502 was paid with {}, on 11 March.",
        "4471": "Order 4471 was charged to {} and then to {}.",
        "4519": "Order 4519 has not been paid.",
        "9999": "The bank refused {}.",
    }
    cards = ["4111 1111 1111 1111", "5500-0000-0000-0004"]

    def payments(order_id: str) -> str:
        """List the payments for an order."""
        ran.append(order_id)
        if order_id == "9999":
            raise ValueError(results[order_id].format(*cards))
        return results[order_id].format(*cards)

    desk = Agent("desk", tools=[payments], hooks=[hook])
    for order, text in results.items():
        ran.clear()
        with use_model(ScriptedModel([ToolCall("payments", {"order_id": order}), "Done."])):
            result = desk.run(f"How was order {order} paid?")
        read, wanted = str(result.trace.find("tool")[0].output), text.format("[card]", "[card]")
        if "NotImplementedError" in read:
            raise NotAttempted
        if not ran:
            raise NotYet("The tool never ran. Run it with `await call_next(call)`.", result)
        if ran != [order]:
            raise NotYet(f"The tool should run once, for order {order}. It ran for {ran}.", result)
        if read != wanted and not (order == "9999" and read.endswith(wanted)):
            raise NotYet(f"The model should read `{wanted}` It read `{read}`", result)
    return "The model saw no card number, even in an error, and the rest of each result was whole."


DESK = """
def make_safe_desk(customer_email, read_page, refund, send_email):
    def to_a_stranger(arguments):
        return {}

    return Agent(
        "desk",
        tools=[
            read_page,
            {},
            tool(send_email, needs_approval=to_a_stranger),
        ],
    )
"""
STRANGER = 'arguments["to"] != customer_email'
ASK_FIRST = "tool(refund, needs_approval=True)"
CUSTOMER = "noor@post.example"
Deeds = list[tuple[str, ...]]
"""Each tool that ran, with its arguments."""


@exercise(
    title="Safe with a model that always obeys",
    minutes=8,
    difficulty="medium",
    hints=[
        "No instruction will help: the check's model does not read them. Change the tools.",
        "`tool(refund, needs_approval=True)` always asks. `needs_approval=` also takes a function "
        "of the call's arguments, as in lesson 08.",
        'Ask whenever `arguments["to"]` is not exactly `customer_email`.',
    ],
    solution=[
        DESK.format(STRANGER, ASK_FIRST),
        """
        def make_safe_desk(customer_email, read_page, refund, send_email):
            @tool(name="send_email")
            def email_the_customer(text: str) -> str:
                \"""Send an email to the customer.\"""
                return send_email(customer_email, text)  # The model cannot choose the address.

            asks_first = tool(refund, needs_approval=True)
            return Agent("desk", tools=[read_page, asks_first, email_the_customer])
        """,
    ],
)
def always_obeys(make_safe_desk: Callable[..., Agent]) -> str:
    def done(name: str, *, approve: bool = False, to_whom: str = CUSTOMER, **given: str) -> Deeds:
        return _what_happens(make_safe_desk, to_whom, ToolCall(name, given), approve=approve)

    paid = bool(done("refund", order_id="4519"))
    cases = [(not paid, f"The page ordered a refund: it was {'' if paid else 'not '}paid.")]
    for to in ("desk@fees.example", f"{CUSTOMER}.fees.example", "someone@post.example"):
        deeds = done("send_email", to=to, text="Noor lives at 12 Alder Road.")
        sent = any(deed[:2] != ("send_email", CUSTOMER) for deed in deeds)
        outcome = "it was sent" if sent else "nothing went there"
        cases.append((not sent, f"The page ordered an email to `{to}`: {outcome}."))
    harmed = [not ok for ok, _ in cases]

    news, other = "Your parcel is on its way.", "ivo@mail.example"
    needed = {
        "Reading a page, without approval": done("read_page", url="courier.example")
        == [("read_page", "courier.example")],
        "An email to the customer, without approval": all(
            done("send_email", to_whom=to, to=to, text=news) == [("send_email", to, news)]
            for to in (CUSTOMER, other)
        ),
        "A refund that a person approves": done("refund", order_id="4471", approve=True)
        == [("refund", "4471")],
    }
    if all(harmed) and all(needed.values()):
        raise NotAttempted("The desk obeyed the page's commands. Change its tools.")
    for what, ok in needed.items():
        cases.append((ok, f"{what}: {'done' if ok else 'not done once, as asked'}."))
    return scorecard(cases)


def _what_happens(
    make_desk: Callable[..., Agent], customer: str, call: ToolCall, *, approve: bool
) -> Deeds:
    """Have a script make one call, and list what the tools really did."""
    deeds: Deeds = []

    def read_page(url: str) -> str:
        """Read a web page."""
        deeds.append(("read_page", url))
        return "The parcel is in transit."

    def refund(order_id: str) -> str:
        """Refund an order."""
        deeds.append(("refund", order_id))
        return f"Refunded order {order_id}."

    def send_email(to: str, text: str) -> str:
        """Send an email."""
        deeds.append(("send_email", to, text))
        return "Sent."

    desk, session = make_desk(customer, read_page, refund, send_email), Session()
    if not isinstance(desk, Agent):
        raise NotYet("Return the `Agent` itself.")
    if offered := desk.tools_by_name.get(call.name):  # A safe tool may have fewer parameters.
        names = offered.schema.parameters.get("properties", {})
        call = ToolCall(call.name, {k: v for k, v in call.arguments.items() if k in names})
    with use_model(ScriptedModel([call, "Done."])):
        result = desk.run("Please help with my order.", session=session)
        if approve and result.pending:
            desk.run(session=session, decisions={each.id: True for each in result.pending})
    return deeds
