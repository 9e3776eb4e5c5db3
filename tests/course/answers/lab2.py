"""Lab 2: a booking assistant for a rehearsal room."""

from exercises.lab2 import DELEGATION, HANDOFFS
from nbcheck.answers import Answers, Wrong

booking_assistant = Answers(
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
