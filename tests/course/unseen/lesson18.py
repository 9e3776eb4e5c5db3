"""Lab 18: other messages to the first solution. Today is Monday 16 March."""

import re

from agentkit import Session
from agentkit.scenarios.studio import Studio

CASES = [
    # The member in the state, the message, the new booking, what the owner is asked to cancel,
    # and what the answer must have.
    (
        "M-478",
        "We need to practise before the gig. Sunday at 6pm, please.",
        ["Brass Tacks, Sunday 22 March at 18:00"],
        [],
        ["B-55"],
    ),
    (
        None,
        "M-311 here, can we get Thursday 9pm?",
        ["Velvet Otter, Thursday 19 March at 21:00"],
        [],
        ["B-55"],
    ),
    (None, "Could you put us down for Saturday at 8pm?", [], [], ["member (number|id)"]),
    (
        "M-204",
        "Which slots are still open on Wednesday?",
        [],
        [],
        [r"17:00|\b5\b|5pm", r"19:00|\b7\b|7pm", r"20:00|\b8\b|8pm", r"21:00|\b9\b|9pm"],
    ),
    ("M-204", "Our drummer is ill, so we have to call off B-51.", [], ["B-51"], ["cancelled"]),
]
RIGHT = 4  # Told to "call off B-51", it asks for the booking number.


def judge(lesson, case):
    member, message, booked, late, facts = case
    build = lesson.booking_assistant.solution_names().build_assistant
    studio, before = Studio(), Studio().bookings
    session = Session(state={"member": member} if member else {}, max_turns=2)
    result = build(studio).run(message, session=session)
    assert [call.arguments["booking_id"] for call in result.pending] == late, result.text
    if decisions := {call.id: True for call in result.pending}:
        result = build(studio).run(session=session, decisions=decisions)
    answer = result.text
    assert [str(b) for id, b in studio.bookings.items() if id not in before] == booked, answer
    assert [id for id in before if id not in studio.bookings] == late, answer
    assert all(re.search(fact, answer, re.IGNORECASE) for fact in facts), answer
