"""Lab 18 judges outcomes, so designs unlike its solutions pass, in anyone's wording."""

import datetime as dt
import re

import pytest

from agentkit import Agent, RunContext, tool
from exercises.lab2 import booking_assistant


def studio_tools(studio):
    def set_member(ctx: RunContext, member_number: str):
        """store the member number"""
        ctx.update(lambda state: state.update(me=member_number))
        return "got it"

    def make_booking(ctx: RunContext, day: dt.date, time: dt.time, member: str = ""):
        """books a slot"""
        if member:
            set_member(ctx, member)
        return studio.book(ctx.state.get("me", ""), day, time)

    def availability(date: str):
        """see what's free that day"""
        return studio.free_hours(date)

    def room_info():
        """room price and gear"""
        return studio.prices()

    def late(arguments):
        return arguments["ref"] in studio.bookings and studio.is_short_notice(arguments["ref"])

    @tool(needs_approval=late)
    def cancel(ref: str):
        """cancels a booking"""
        return studio.cancel(ref)

    return set_member, make_booking, availability, room_info, cancel


def lone_assistant(studio):
    return Agent("bot", instructions=f"Today is {studio.today}", tools=studio_tools(studio))


def casual_triage(studio):
    set_member, make_booking, availability, room_info, cancel = studio_tools(studio)
    booker = Agent(
        "booker",
        description="does bookings and availability",
        instructions=f"You take bookings. Today is {studio.today}.",
        tools=[set_member, make_booking, availability],
        handoffs=["triage"],
    )
    return Agent("triage", tools=[set_member, room_info, cancel], handoffs=[booker])


def casual_front_desk(studio):
    set_member, make_booking, availability, room_info, cancel = studio_tools(studio)
    today = f"Today is {studio.today}."
    return Agent(
        "front",
        tools=[
            Agent("members", description="saves member numbers", tools=[set_member]),
            Agent(
                "bookings", description="book the room", instructions=today, tools=[make_booking]
            ),
            Agent("cancels", description="cancel a booking", tools=[cancel]),
            Agent(
                "info",
                description="prices and free hours",
                instructions=today,
                tools=[availability, room_info],
            ),
        ],
    )


def formal_assistant(studio):
    def register_member(ctx: RunContext, member_id: str):
        """Record the caller's member number for later."""
        ctx.update(lambda state: state.update(member=studio.member(member_id)))
        return "Recorded."

    def reserve_room(ctx: RunContext, date: dt.date, time: dt.time, member_id: str | None = None):
        """Reserve one hour of rehearsal time."""
        if member_id:
            register_member(ctx, member_id)
        return studio.book(ctx.state.get("member", ""), date, time)

    def late(arguments):
        number = arguments["booking_id"]
        return number in studio.bookings and studio.is_short_notice(number)

    @tool(needs_approval=late)
    def cancel_reservation(booking_id: str):
        """Cancel an existing reservation."""
        return studio.cancel(booking_id)

    clerk = Agent("clerk", description="Cancel reservations.", tools=[cancel_reservation])
    tools = [register_member, reserve_room, clerk, studio.free_hours, studio.prices]
    return Agent("assistant", instructions=f"Today is {studio.today}.", tools=tools)


@pytest.mark.parametrize("build", [casual_triage, casual_front_desk, formal_assistant])
def test_other_sensible_designs_pass(build):
    verdict = booking_assistant.check(build, {})
    assert verdict.outcome == "correct", verdict.message


@pytest.mark.parametrize(
    ("build", "criteria", "says"),
    [
        (lone_assistant, [8], "`bot` takes bookings, and can also cancel"),
    ],
)
def test_a_lazy_design_fails_just_where_it_breaks_the_brief(build, criteria, says):
    message = booking_assistant.check(build, {}).message
    assert [int(number) for number in re.findall(r"✗ (\d)", message)] == criteria, message
    assert says in message


def test_a_parameter_that_the_practice_model_cannot_fill_is_pointed_out():
    def build(studio):
        def book(day: dt.date, time: dt.time, who: str = ""):
            """books a slot"""
            return studio.book(who, day, time)

        return Agent("bot", instructions=f"Today is {studio.today}", tools=[book])

    assert "named as in the table" in booking_assistant.check(build, {}).message


def test_an_assistant_that_does_nothing_meets_no_criterion():
    def build(studio):
        def weather():
            """The weather outside."""
            return "Rain."

        return Agent("bot", tools=[weather])

    assert "✓" not in booking_assistant.check(build, {}).message
