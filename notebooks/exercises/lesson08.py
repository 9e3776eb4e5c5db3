"""Lesson 08: asking a human."""

import re
from collections.abc import Callable
from typing import Any

from agentkit import (
    Agent,
    Approve,
    Deny,
    Pending,
    Result,
    ScriptedModel,
    Session,
    SetupError,
    ToolCall,
    tool,
    use_model,
)
from agentkit.scenarios.restaurant import Restaurant
from exercises import NotYet, exercise

Decision = bool | Approve | Deny
PHONE = "555-0142"

RULES = """
def decide(call):
    if call.tool != "refund":
        return Deny("The manager is away. Please phone her on 555-0142.")
    if call.arguments["amount"] > 50:
        return Approve({**call.arguments, "amount": 50})
    return Approve()
"""
LOOP = """
def see_it_through(agent, message, ask):
    session = Session()
    result = agent.run(message, session=session)
    {} result.pending:
        decisions = {{call.id: {} for call in result.pending}}
        result = agent.run(session=session, decisions=decisions)
    return result
"""


def _put_to(decide: Callable[[Pending], Decision], call: ToolCall) -> tuple[list[Any], Result]:
    """Pause on one call, and go on as `decide` says. Returns the arguments of what ran."""
    ran: list[Any] = []

    def refund(bill_id: str, amount: int) -> str:
        ran.append((bill_id, amount))
        return "Paid."

    def other(booking_id: str) -> str:
        ran.append(booking_id)
        return "Done."

    gated = tool(refund if call.name == "refund" else other, name=call.name, needs_approval=True)
    host, session = Agent("host", tools=[gated]), Session()
    with use_model(ScriptedModel([call, "That is everything."])):
        (pending,) = host.run("Please do it.", session=session).pending
        decision = decide(pending)
        if not isinstance(decision, Decision):
            raise NotYet(f"For `{call.name}` you returned `{decision!r}`, which is no decision.")
        try:
            return ran, host.run(session=session, decisions={pending.id: decision})
        except SetupError as error:
            raise NotYet(f"An edit must give all the arguments of the call. {error}") from None


@exercise(
    title="The manager's rules",
    minutes=7,
    difficulty="easy",
    hints=[
        '`call.tool` is a name, such as "refund". `call.arguments` is a dict.',
        "Return `Approve()`, `Approve(arguments)` or `Deny(reason)`.",
        'An edit replaces every argument, so keep the bill: `{**call.arguments, "amount": 50}`.',
    ],
    solution=RULES,
)
def holiday_rules(decide: Callable[[Pending], Decision]) -> str:
    for bill, asked in [("7001", 35), ("7002", 50), ("7003", 51), ("7004", 240)]:
        paid, result = _put_to(decide, ToolCall("refund", {"bill_id": bill, "amount": asked}))
        if paid != [(bill, min(asked, 50))]:
            did = f"${paid[0][1]} was paid on bill {paid[0][0]}" if paid else "nothing was paid"
            raise NotYet(
                f"A guest asked for ${asked} on bill {bill}, and {did}. "
                f"The rules say ${min(asked, 50)}, on that bill.",
                result,
            )
    for name in ["cancel_booking", "give_free_dinner"]:
        ran, result = _put_to(decide, ToolCall(name, {"booking_id": "R-103"}))
        if ran:
            raise NotYet(f"`{name}` ran. Every tool but `refund` must be denied.", result)
        if not re.search(PHONE.replace("-", r"\W?"), result.trace.find("tool")[0].output):
            raise NotYet(f"`{name}` was denied, but the model was not given {PHONE}.", result)
    return "Two refunds were paid in full, two were cut to $50, and each denial gave the number."


@exercise(
    title="Run to the end",
    minutes=8,
    difficulty="medium",
    hints=[
        "Make a `Session()`, and run the message on it. Then look at `result.pending`.",
        "`decisions=` is a dict from each `call.id` to what `ask(call)` said.",
        "After the decisions, the run may pause again, so use `while`, not `if`.",
    ],
    solution=LOOP.format("while", "ask(call)"),
)
def to_the_end(
    see_it_through: Callable[[Agent, str, Callable[[Pending], Decision]], Result],
) -> str:
    restaurant, asked, reason = Restaurant(), list[str](), "They have paid a deposit."
    answers: dict[str, Decision] = {
        "R-101": True,
        "R-102": Deny(reason),
        "R-130": Approve({"booking_id": "R-103"}),
    }

    def ask(call: Pending) -> Decision:
        if not isinstance(call, Pending):
            raise NotYet("Pass `ask` one item of `result.pending`, not its id or its arguments.")
        asked.append(call.arguments["booking_id"])
        if len(asked) > 20:  # Or a loop that never sends its decisions would never end.
            raise NotYet(
                "The person was asked again and again. Does your loop send the decisions, "
                "and then look at the new result?"
            )
        return answers[asked[-1]]

    cancel = tool(restaurant.cancel, name="cancel_booking", needs_approval=True)
    calls = [ToolCall(cancel.name, {"booking_id": id}) for id in answers]
    script = ScriptedModel([calls[:2], calls[2], "That is everything."])
    with use_model(script):
        result = see_it_through(Agent("host", tools=[cancel]), "Cancel all three.", ask)
    if not isinstance(result, Result):
        raise NotYet("Return the last `Result` itself.")
    if result.pending:
        raise NotYet(
            "You returned a run that is still paused. It can pause more than once.", result
        )
    if sorted(asked) != list(answers):
        raise NotYet(
            f"The person was asked about {', '.join(asked) or 'nothing'}. "
            f"They should be asked once about each of {', '.join(answers)}."
        )
    if (left := [booking.id for booking in restaurant.bookings]) != ["R-102"]:
        raise NotYet(
            "The person approved R-101, said no to R-102, and corrected R-130 to R-103. "
            f"But the bookings left are: {', '.join(left) or 'none'}."
        )
    messages = script.requests[-1].messages
    if not any(reason in call.result for message in messages for call in message.calls):
        raise NotYet("The reason for the denial was lost. Pass on each decision as it is.")
    if messages[0].text != "Cancel all three.":
        raise NotYet("The agent was not sent `message`.")
    return "The run paused twice. One call was approved, one denied with a reason, and one edited."
