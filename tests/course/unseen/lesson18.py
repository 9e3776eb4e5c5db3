"""Lab 18: other messages to the first solution. Today is Monday 16 March."""

import re

from agentkit import Session
from agentkit.scenarios.studio import Studio

CASES = [
    # The member in the state, the message, the new booking, what the owner is asked to cancel,
    # and what the answer must have.
    (
        "M-311",
        "Could we take the room on Saturday from 7pm?",
        ["Velvet Otter, Saturday 21 March at 19:00"],
        [],
        ["B-55"],
    ),
    (
        "M-204",
        "Put Friday at 9pm on M-478, that's the other band I play in.",
        ["Brass Tacks, Friday 20 March at 21:00"],
        [],
        ["B-55"],
    ),
    (None, "Hi, I want to rehearse on Thursday at 6pm.", [], [], ["member number"]),
    (
        "M-478",
        "Have you got anything left tomorrow evening?",
        [],
        [],
        [r"17:00|\b5\b|5pm", r"18:00|\b6\b|6pm", r"20:00|\b8\b|8pm", r"21:00|\b9\b|9pm"],
    ),
    ("M-311", "The van has broken down, so please drop B-52.", [], ["B-52"], ["cancelled"]),
]
RIGHT = 5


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
