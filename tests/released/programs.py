"""Programs written against a release. The release ran them to make the fixtures beside this file.

Never change a program or rewrite a fixture. For a new release, with that release installed:

    python -m tests.released.programs tests/released/COMMIT
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel

from agentkit import (
    Agent,
    Debate,
    Graph,
    ModelError,
    RecordedModel,
    RunContext,
    ScriptedModel,
    Session,
    SQLiteStore,
    Swarm,
    ToolCall,
    tool,
    use_model,
)


class Guest(BaseModel):
    name: str = ""
    bookings: list[int] = []


class Ticket(BaseModel):
    topic: str
    urgent: bool


def call(name, /, **arguments):
    return ToolCall(name, arguments)


def book(ctx: RunContext, name: str, seats: Annotated[int, "Children count too"] = 2) -> dict:
    """Book a table.

    Args:
        name: Who it is for.

    Returns:
        The number of the booking.
    """
    ctx.update(lambda guest: (setattr(guest, "name", name), guest.bookings.append(7)))
    return {"booking": 7, "seats": seats}


@tool(needs_approval=True)
def cancel(ctx: RunContext, booking: int) -> str:
    """Cancel a booking."""
    ctx.update(lambda guest: guest.bookings.remove(booking))
    return f"Cancelled {booking}."


@tool(ends_run=True)
def opening_hours() -> str:
    """When we are open."""
    return "17:00 to 23:00."


def out_of_order() -> str:
    """Print the menu."""
    raise RuntimeError("No paper.")


def restaurant():
    clerk = Agent("clerk", description="Cancels.", tools=[cancel, opening_hours])
    bookings = Agent("bookings", tools=[book, clerk, opening_hours], handoffs=["triage"])
    return Agent("triage", instructions="Hand over.", tools=[clerk], handoffs=[bookings])


BOOK = [call("transfer_to_bookings"), call("book", name="Ana Müller"), "Booked 🙂"]
SESSIONS = {
    "after a handoff": {"A table for Ana": BOOK},
    "paused in a specialist": {
        "A table for Ana": BOOK,
        "Cancel it": [call("clerk", task="Cancel 7"), call("cancel", booking=7)],
    },
    "a handoff waits for the approval": {
        "Cancel 7, then book": [
            [call("clerk", task="Cancel 7"), call("transfer_to_bookings")],
            call("cancel", booking=7),
        ]
    },
}


def conversation():
    """A handoff, state, an approval inside a specialist, and a tool that ends the run."""
    session, triage = Session(state=Guest()), restaurant()
    triage.run("A table for Ana", session=session)
    (waiting,) = triage.run("Cancel it", session=session).pending
    triage.run(session=session, decisions={waiting.id: True})
    triage.run("When are you open?", session=session)
    triage.run("Thanks", session=session)
    return [message.text for message in session.history]


def mistakes():
    """All that the loop itself tells a model. A recording matches only if the words are kept."""
    silent, broken = Agent("账单"), Agent("café", tools=[opening_hours, book])
    desk = Agent("desk", tools=[out_of_order, book, silent, broken], output_type=Ticket)
    return desk.run("Help", session=Session(state=Guest())).output.model_dump()


def patterns():
    writer, editor = Agent("writer"), Agent("editor")
    revise = (editor, writer, lambda result: result.text != "Good.")
    return [
        Graph([(writer, editor), revise]).run("Announce it.").text,
        Swarm([writer, editor]).run("Announce it.").text,
        Debate([writer, editor], Agent("judge")).run("Name it.").output.winner,
    ]


RECORDINGS = {
    conversation: [
        *BOOK,
        *[call("clerk", task="Cancel 7"), call("cancel", booking=7), "Done.", "Cancelled."],
        *[call("opening_hours"), "Goodbye."],
    ],
    mistakes: [
        [call("out_of_order"), call("invented"), call("book", seats="many")],
        *[call("__", task="Say nothing"), ""],
        *[call("caf_", task="Book"), call("book", name="Ana"), ModelError("503")],
        *["Urgent!", '{"topic": "menu", "urgent": true}'],
    ],
    patterns: [
        *["Closed.", "Say when.", "Closed until Monday.", "Good."],
        *[call("hand_to_editor", note="Closed."), "Closed today."],
        *["Wheels", "Pedals", '{"reason": "It is short.", "winner": "B"}'],
    ],
}


def open_session(name, store):
    return Session(name, state=Guest(bookings=[] if "waits" not in name else [7]), store=store)


def contents(session):
    """All that a program can read of a session, as plain data."""

    def message(each):
        calls = [[c.name, c.arguments, c.id, c.result, c.status] for c in each.calls]
        return [each.role, each.text, each.agent, calls]

    return {
        "history": [message(each) for each in session.history],
        "state": session.state.model_dump(),
        "active_agent": session.active_agent,
        "pending": [[p.id, p.tool, p.arguments, list(p.path)] for p in session.pending],
    }


def write_sessions(path):
    store, found = SQLiteStore(path), {}
    for name, turns in SESSIONS.items():
        session = open_session(name, store)
        for text, script in turns.items():
            with use_model(ScriptedModel(script)):
                restaurant().run(text, session=session)
        found[name] = contents(session)
    store.close()
    shutil.rmtree(f"{store.path}.locks")
    return found


def write_fixtures(folder):
    expected = {"sessions": write_sessions(folder / "sessions.db"), "recordings": {}}
    for program, script in RECORDINGS.items():
        with use_model(RecordedModel(folder / f"{program.__name__}.json", ScriptedModel(script))):
            expected["recordings"][program.__name__] = program()
    text = json.dumps(expected, indent=1, ensure_ascii=False)
    (folder / "expected.json").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    write_fixtures(Path(sys.argv[1]))
