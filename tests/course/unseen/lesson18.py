"""Lab 18: other chats with the first solution. Today is Monday 16 March."""

from agentkit import Session
from agentkit.scenarios.studio import Studio

CASES = [
    # The messages, the new booking, what is cancelled at once, and what the last answer must have.
    (
        ["M-311 here, can we have Friday at 6pm?"],
        ["Velvet Otter, Friday 20 March at 18:00"],
        [],
        "B-55",
    ),
    (
        [
            "We are member M-204.",
            "Sorry, this is for my other band, M-478. Saturday at 9pm please.",
        ],
        ["Brass Tacks, Saturday 21 March at 21:00"],
        [],
        "B-55",
    ),
    (
        ["Is 6pm on Wednesday still free?"],
        [],
        [],
        "not free|not available|taken|booked|17:00, 19:00",
    ),
    (["Our drummer is ill, so call off B-54."], [], ["B-54"], "cancel"),
    (["We'd like Sunday at 5pm."], [], [], "member"),
]
RIGHT = 3


def judge(lesson, case):
    messages, booked, cancelled, facts = case
    solution, studio, before = (
        lesson.booking_assistant.solution_names(),
        Studio(),
        Studio().bookings,
    )
    session = Session(state=solution.first_state, max_turns=2)
    for message in messages:
        answer = solution.build_assistant(studio).run(message, session=session).text
    assert [str(b) for id, b in studio.bookings.items() if id not in before] == booked, answer
    assert [id for id in before if id not in studio.bookings] == cancelled, answer
    assert any(fact.lower() in answer.lower() for fact in facts.split("|")), answer
