"""Lab 2: a booking assistant for a rehearsal room."""

from exercises.lab2 import DELEGATION, HANDOFFS
from nbcheck.answers import Answers, Wrong

IN_OTHER_WORDS = """
import datetime as dt

from agentkit import RunContext, tool
from agentkit.scenarios.week import Day, date_of

first_state = {{}}


def build_assistant(studio):
    @tool(name={0[0]!r}, description={0[1]!r})
    def remember(ctx: RunContext, member_id: str):
        with ctx.edit() as state:
            state["member"] = studio.member(member_id)
        return "Got it."

    @tool(name={1[0]!r}, description={1[1]!r})
    def book(ctx: RunContext, day: Day, time: dt.time, member_id: str | None = None):
        if member_id:
            remember(ctx, member_id)
        if "member" not in ctx.state:
            return "I need your membership ID first."
        return studio.book(ctx.state["member"], date_of(day, studio.today), time)

    def late(arguments):
        booking = arguments["booking_id"]
        return booking in studio.bookings and studio.is_short_notice(booking)

    cancel = tool(studio.cancel, name={2[0]!r}, description={2[1]!r}, needs_approval=late)
    canceller = Agent({3[0]!r}, description={3[1]!r}, tools=[cancel])
    tools = [remember, book, studio.free_hours, studio.prices, canceller]
    return Agent("front", instructions=f"Today is {{studio.today}}.", tools=tools)
"""
WORDINGS = [
    [
        ("save_member_id", "Store the member ID for later."),
        ("make_booking", "Create a new booking."),
        ("cancel", "Cancel an existing booking by its ID."),
        ("canceller", "Handles cancellation requests"),
    ],
    [
        ("identify", "record who the member is"),
        ("book", "book an hour"),
        ("cancel_it", "cancel"),
        ("cancels", "cancelling"),
    ],
]

booking_assistant = Answers(
    also_right=[
        *(IN_OTHER_WORDS.format(*each) for each in WORDINGS),
    ],
    wrong=[
        Wrong(HANDOFFS.replace("=needs_owner", "=False"), says="was cancelled without approval"),
        Wrong(HANDOFFS.replace("=needs_owner", "=True"), says="cancellation that was not late"),
        Wrong(HANDOFFS.replace("except LookupError", "except KeyError"), says="✗ 7. Mistakes"),
        Wrong(HANDOFFS.replace("if member_id:", "if False:"), says="✗ 2. Booking"),
        Wrong(DELEGATION.replace("save_member(ctx, member_id)", "pass"), says="✗ 3. Ask once"),
        Wrong(
            HANDOFFS.replace("time: dt.time | None = None", "time: dt.time = dt.time(19)"),
            says="before the member had given the hour",
        ),
        Wrong(DELEGATION.replace(" {known}", ""), says="✗ 3. Ask once"),
        Wrong(
            "shared = {}\n"
            + HANDOFFS.replace('state["member"] =', 'shared["member"] =').replace(
                "ctx.state", "shared"
            ),
            says="booked on a member's account",
        ),
        Wrong(
            HANDOFFS.replace('state["member"] = number', 'state.setdefault("member", number)'),
            says="but booked The Late Trains",
        ),
        Wrong(
            HANDOFFS.replace("if member_id:", 'if member_id and "member" not in ctx.state:'),
            says="✗ 4. Members stay apart",
        ),
        Wrong(
            HANDOFFS.replace("if member_id:", 'if member_id in ("M-204", "M-311", "M-478"):'),
            says="✗ 7. Mistakes",
        ),
        Wrong(HANDOFFS.replace("book_room],", "book_room, cancel],"), says="can also cancel"),
    ],
)
