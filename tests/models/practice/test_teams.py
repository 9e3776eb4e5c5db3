"""The practice model inside real agents: handoffs, specialists and approval."""

import pytest

from agentkit import Agent, Debate, Session, Swarm, tool
from tests.models.practice.desk import TODAY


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


def peers(first, second):
    def search_archive(query: str) -> str:
        """Search the archive."""
        return "[1953.md#1] The flood of 1953 closed the bridge."

    return [
        Agent("archivist", instructions=first, tools=[search_archive]),
        Agent("editor", instructions=second, description="Writes up reports."),
    ]


def test_a_peer_does_its_part_and_passes_on_what_it_found():
    result = Swarm(peers("", "")).run("Write a report on the flood")
    assert result.last_agent == "editor"
    assert "closed the bridge. [1953.md#1]" in result.text


@pytest.mark.parametrize("order", [list, reversed])
def test_a_judge_picks_by_its_instructions(order):
    def painter(question: str) -> str:
        return "A mural in the hall."

    def guard(question: str) -> str:
        return "Locks and an alarm."

    judge = Agent("judge", instructions="Prefer whatever stops burglars.")
    result = Debate([painter, guard], judge, order=order).run("What should the club buy?")
    assert result.output.winner == "guard"


def test_work_is_not_handed_back_to_a_peer_that_has_had_it():
    result = Swarm(peers("Hand to the editor.", "Hand to the archivist.")).run(
        "Report on the flood"
    )
    assert [each["target"] for each in result.trace.details["path"]] == ["editor"]


def test_a_correction_through_a_coordinator_books_nothing_more(bookings, booked):
    front, session = Agent("front", tools=[bookings]), Session()
    front.run("Book a lane for 4 tomorrow at 7pm under Dana", session=session)
    front.run("Actually, book a lane for 4 tomorrow at 8pm under Dana", session=session)
    assert booked == [("Dana", 4, "2030-03-07", "19:00")]


def test_an_agent_with_nothing_to_offer_hands_back():
    cafe = Agent("cafe", description="Food and drinks.", tools=[list_snacks], handoffs=["front"])
    front = Agent("front", description="Greets.", instructions="Parking is free.", handoffs=[cafe])
    session = Session()
    front.run("What snacks do you have?", session=session)
    assert front.run("Is there parking?", session=session).text == "Parking is free."


def test_what_an_agent_did_before_a_handoff_is_not_called_undone():
    def book_court(name: str, players: int) -> str:
        """Book a tennis court."""
        return f"Booked for {name}."

    def list_drinks() -> str:
        """List the drinks."""
        return "Tea and juice."

    cafe = Agent("cafe", description="Food and drinks.", tools=[list_drinks], model="practice")
    courts = Agent("courts", tools=[book_court], handoffs=[cafe], model="practice")
    answer = courts.run("Book a court for 4 players under Dana. List the drinks.").text
    assert answer == "Booked for Dana.\n\nTea and juice."
