"""The practice model inside real agents: handoffs, specialists and approval."""

import pytest

from agentkit import Agent, Session, tool
from tests.practice.desk import TODAY


@pytest.fixture
def booked():
    return []


@pytest.fixture
def bookings(booked):
    def book_lane(name: str, players: int, date: str, time: str) -> str:
        """Book a bowling lane."""
        booked.append((name, players, date, time))
        return "Booked as B-31."

    @tool(needs_approval=True)
    def cancel_booking(booking_id: str) -> str:
        """Cancel a booking."""
        booked.clear()
        return f"Cancelled {booking_id}."

    return Agent(
        "bookings",
        description="Books and cancels bowling lanes.",
        instructions=TODAY,
        tools=[book_lane, cancel_booking],
    )


def list_snacks() -> list[dict]:
    """List the food and drinks on sale."""
    return [{"name": "Nachos", "price": 6}]


@pytest.mark.parametrize(
    ("exits", "path"),
    [
        (["front"], ["transfer_to_front", "transfer_to_bookings"]),
        (["front", "bookings"], ["transfer_to_bookings"]),
    ],
)
def test_a_change_of_subject_is_handed_on_without_ping_pong(bookings, booked, exits, path):
    cafe = Agent("cafe", description="Food and drinks.", tools=[list_snacks], handoffs=exits)
    front = Agent(
        "front",
        description="Greets visitors and directs them.",
        handoffs=[cafe, bookings.replace(handoffs=["front"])],
    )
    session = Session()
    assert front.run("What snacks do you have?", session=session).text == "- Nachos (price: 6)"
    seen = len(session.history)
    assert front.run("Great, book a lane for 4 at 7pm", session=session).last_agent == "bookings"
    assert [call.name for message in session.history[seen:] for call in message.calls] == path
    front.run("tomorrow", session=session)
    front.run("Dana", session=session)
    assert booked == [("Dana", 4, "2030-03-07", "19:00")]


def test_a_coordinator_relays_a_question_and_its_answer(bookings, booked):
    front, session = Agent("front", tools=[bookings]), Session()
    assert "the name and the date" in front.run("Book a lane for 4 at 7pm", session=session).text
    front.run("tomorrow", session=session)
    assert front.run("Dana", session=session).text == "Booked as B-31."
    assert booked == [("Dana", 4, "2030-03-07", "19:00")]


@pytest.mark.parametrize(("approve", "says"), [(True, "Cancelled B-31."), (False, "not approved")])
def test_it_goes_on_after_a_decision(bookings, booked, approve, says):
    front, session = Agent("front", tools=[bookings]), Session()
    front.run("I'm Dana. Book a lane for 4 tomorrow at 7pm", session=session)
    [pending] = front.run("Please cancel it", session=session).pending
    result = front.run(session=session, decisions={pending.id: approve})
    assert says in result.text
    assert bool(booked) is not approve
