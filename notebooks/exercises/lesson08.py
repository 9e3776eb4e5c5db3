"""Lesson 08: asking a human."""

import datetime as dt
import inspect
from collections.abc import Callable
from typing import Any

from agentkit import Agent, Pending, Result, ScriptedModel, Session, ToolCall, tool, use_model
from agentkit.scenarios.restaurant import Restaurant
from exercises import NotYet, exercise

LOOP = """
def see_it_through(agent, message, ask):
    session = Session()
    result = agent.run(message, session=session)
    {} result.pending:
        decisions = {{call.id: {} for call in result.pending}}
        result = agent.run(session=session, decisions=decisions)
    return result
"""


@exercise(
    title="Ask only when it matters",
    minutes=4,
    difficulty="easy",
    hints=[
        '`arguments["party_size"]` is the new size.',
        "A guest who only changes the time gives no size, and then it is `None`.",
    ],
    solution="""
        def needs_manager(arguments):
            size = arguments["party_size"]
            return size is not None and size > 6
    """,
)
def big_parties(needs_manager: Callable[[dict[str, Any]], Any]) -> str:
    cases: list[tuple[str, dict[str, Any], bool]] = [
        ("a party of 7", {"party_size": 7}, True),
        ("a party of 8 at a new time", {"party_size": 8, "time": dt.time(20)}, True),
        ("a party of 15", {"party_size": 15}, True),
        ("a party of 6", {"party_size": 6}, False),
        ("a party of 3", {"party_size": 3}, False),
        ("a change of time alone", {"time": dt.time(20)}, False),
    ]
    for case, given, wanted in cases:
        arguments = {"booking_id": "R-101", "party_size": None, "date": None, "time": None} | given
        try:
            if inspect.iscoroutine(answer := needs_manager(dict(arguments))):
                answer.close()  # The run below awaits an async function.
        except (TypeError, KeyError) as error:
            raise NotYet(
                f"On {case}, your function raised {error!r}. It got `{arguments}`."
            ) from None
        change = tool(Restaurant().change, name="change_booking", needs_approval=needs_manager)
        with use_model(ScriptedModel([ToolCall(change.name, _as_sent(arguments)), "Done."])):
            result = Agent("reservations", tools=[change]).run(case, session=Session())
        if bool(result.pending) != wanted:
            did = "ran without approval" if wanted else "waited for the manager, but should not"
            raise NotYet(f"The request for {case} {did}.", result)
    return "Parties of 7, 8 and 15 waited for the manager. The other three changes ran at once."


def _as_sent(arguments: dict[str, Any]) -> dict[str, Any]:
    return arguments | {"time": arguments["time"] and arguments["time"].isoformat()}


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
def to_the_end(see_it_through: Callable[[Agent, str, Callable[[Pending], bool]], Result]) -> str:
    restaurant, asked = Restaurant(), list[str]()

    def ask(call: Pending) -> bool:
        if not isinstance(call, Pending):
            raise NotYet("Pass `ask` one item of `result.pending`, not its id or its arguments.")
        asked.append(call.arguments["booking_id"])
        if len(asked) > 20:  # Or a loop that never sends its decisions would never end.
            raise NotYet(
                "The person was asked again and again. Does your loop send the decisions, "
                "and then look at the new result?"
            )
        return asked[-1] != "R-102"

    cancel = tool(restaurant.cancel, name="cancel_booking", needs_approval=True)
    ids = ["R-101", "R-102", "R-103"]
    calls = [ToolCall(cancel.name, {"booking_id": id}) for id in ids]
    with use_model(ScriptedModel([calls[:2], calls[2], "That is everything."])):
        result = see_it_through(Agent("reservations", tools=[cancel]), "Cancel all three.", ask)
    if not isinstance(result, Result):
        raise NotYet("Return the last `Result` itself.")
    if result.pending:
        raise NotYet(
            "You returned a run that is still paused. It can pause more than once.", result
        )
    if sorted(asked) != ids:
        raise NotYet(
            f"The person was asked about {', '.join(asked) or 'nothing'}. "
            f"They should be asked once about each of {', '.join(ids)}."
        )
    if (left := [booking.id for booking in restaurant.bookings]) != ["R-102"]:
        raise NotYet(
            "The person said no to R-102 and yes to the others, but the bookings left are: "
            f"{', '.join(left) or 'none'}."
        )
    return "The run paused twice. Two cancellations were approved and ran, and one was denied."
