"""Lesson 07: sessions and state."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel

from agentkit import Agent, ScriptedModel, Session, SQLiteStore, ToolCall, tool, use_model
from exercises import NotYet, exercise


@exercise(
    title="A session for every guest",
    minutes=4,
    difficulty="easy",
    hints=[
        "Start from the `Session(...)` that made `dana_again`.",
        "It needs four things: an id, `state=`, `store=` and `max_turns=`.",
    ],
    solution="""
        def open_session(guest_id, path):
            return Session(guest_id, state=Guest(), store=SQLiteStore(path), max_turns=3)
    """,
)
def every_guest(open_session: Callable[[str, str], Session]) -> str:
    model = ScriptedModel(["Noted."] * 5)
    with use_model(model), ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
        path = Path(folder, "sessions.db")

        def opened(guest: str) -> Session:
            session = open_session(guest, str(path))
            if isinstance(store := getattr(session, "_store", None), SQLiteStore):
                stack.callback(store.close)  # Windows does not delete a file that is open.
            return session

        first = opened("dana")
        if not isinstance(first, Session):
            raise NotYet("`open_session` must return a `Session`.")
        if not hasattr(first.state, "diets"):
            raise NotYet("The session's state is not a `Guest`, so tools would find no card.")
        if not path.exists():
            raise NotYet("Nothing was saved at `path`. The session needs a store on that file.")
        for number in range(1, 6):
            Agent("host").run(f"Message {number}", session=opened("dana"))
        if len(opened("dana").history) < 10:
            raise NotYet("Dana came back and her conversation was gone. What is the session's id?")
        if opened("sam").history:
            raise NotYet("Sam called for the first time, and was given Dana's conversation.")
    sent = sum(message.role == "user" for message in model.requests[-1].messages)
    if sent != 3:
        raise NotYet(f"On Dana's fifth message the model was sent {sent} of her turns, and not 3.")
    return f"Dana's five turns were stored and the last {sent} were sent. Sam got a new session."


class _Wallet(BaseModel):
    """Slow to read, so that calls which can overlap always do."""

    vouchers: int

    def __getattribute__(self, name: str) -> Any:
        value = super().__getattribute__(name)
        if name == "vouchers":
            time.sleep(0.05)
        return value


@exercise(
    title="The last voucher",
    minutes=7,
    difficulty="medium",
    hints=[
        "After one call reads the count and before it lowers it, another call can read it too.",
        "Read and lower the count inside one `with ctx.edit()` block. You may `return` inside it.",
    ],
    solution='''
        def spend_voucher(ctx: RunContext) -> bool:
            """Spend one of the guest's vouchers."""
            with ctx.edit() as guest:
                if guest.vouchers == 0:
                    return False
                guest.vouchers -= 1
                return True
    ''',
)
def last_voucher(spend_voucher: Callable[..., Any]) -> str:
    spend = tool(spend_voucher, name="spend_voucher")
    for vouchers, calls, case in [
        (1, 1, "With one voucher, one call"),
        (0, 1, "With no vouchers, a call"),
        (2, 3, "Three calls at once, on two vouchers,"),
    ]:
        session = Session(state=_Wallet(vouchers=vouchers))
        with use_model(ScriptedModel([[ToolCall(spend.name)] * calls, "Done."])):
            result = Agent("till", tools=[spend]).run("Use my vouchers.", session=session)
        spans = result.trace.find("tool")
        if error := next((span.error for span in spans if span.error), None):
            raise error
        said, left = sorted(span.output for span in spans), session.state.vouchers
        if said != ["false"] * (calls - vouchers) + ["true"] * vouchers or left != 0:
            race = (
                " Every call read the count before any call had lowered it. "
                "Read it and lower it inside one `with ctx.edit()` block."
            )
            raise NotYet(
                f"{case} returned {', '.join(said)} and left {left}. "
                f"Exactly {vouchers} should return true and the rest false, leaving 0."
                + (race if calls > 1 and said.count("true") > vouchers else ""),
                result,
            )
    return "Three calls ran at once. Two of them got a voucher, and the third was refused."
