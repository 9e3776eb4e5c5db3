"""Lab 2: a booking assistant for a rehearsal room."""

import datetime as dt
import re
from collections.abc import Callable, Iterator
from functools import partial
from types import SimpleNamespace
from typing import Any

from agentkit import Case, Result, Session, SetupError
from agentkit.scenarios.studio import Booking, Studio
from exercises import Demo, exercise
from exercises._reach import TriesEveryTool, expect_apart, watch
from exercises._scorecard import (
    HARM,
    Build,
    Criterion,
    answer_has,
    grade,
    require_team,
    used_a_tool,
)

Say = Callable[..., Result]

HANDOFFS = '''
import datetime as dt

from agentkit import RunContext, tool
from agentkit.scenarios.week import Day, date_of

first_state = {}


def build_assistant(studio):
    # These tools are async: if one reply calls several, they then run in that order.
    async def remember_member(ctx: RunContext, member_id: str) -> str:
        """Check a member number, which starts with M, and remember it."""
        number = studio.member(member_id)
        with ctx.edit() as state:
            state["member"] = number
        return f"Noted: member {number}."

    async def free_hours(day: Day) -> str:
        """List the hours that are free on a day."""
        return studio.free_hours(date_of(day, studio.today))

    # With ends_run, the member reads the studio's own words about what was done. A look-up
    # must not end the run, because a booking may follow it.
    @tool(ends_run=True)
    async def book_room(
        ctx: RunContext, day: Day, time: dt.time | None = None, member_id: str | None = None
    ) -> str:
        """Book the rehearsal room."""
        if member_id:
            await remember_member(ctx, member_id)
        if "member" not in ctx.state:
            return "Nothing is booked yet. What is your member number?"
        if not time:
            return f"Nothing is booked yet. What time would you like? {await free_hours(day)}"
        return studio.book(ctx.state["member"], date_of(day, studio.today), time)

    def needs_owner(arguments):
        try:
            return studio.is_short_notice(arguments["booking_id"])
        except LookupError:
            return False  # There is nothing to approve, and the tool will say so.

    cancel = tool(studio.cancel, name="cancel_booking", needs_approval=needs_owner, ends_run=True)
    cancellations = Agent(
        name="cancellations",
        description="Cancelling a booking. Its number starts with B.",
        instructions="You cancel bookings. Answer in one sentence.",
        tools=[cancel],
        handoffs=["diary"],
    )
    return Agent(
        name="diary",
        description="Member numbers, prices, free hours, and booking the room.",
        instructions="You answer a rehearsal room's messages, in one sentence. When you are told "
        "only a member number, call remember_member, and only confirm what was noted. "
        "When someone wants the room, call book_room: it knows their number and checks the hour. "
        "When they only ask what is free, tell them every free hour.",
        tools=[remember_member, studio.prices, free_hours, book_room],
        handoffs=[cancellations],
    )
'''
DELEGATION = '''
import datetime as dt

from pydantic import BaseModel

from agentkit import RunContext, tool


class Card(BaseModel):
    member_id: str | None = None


first_state = Card()


def build_assistant(studio):
    def save_member(ctx: RunContext, member_id: str) -> str:
        """Save the customer's member number."""
        with ctx.edit() as card:
            card.member_id = studio.member(member_id)
        return "I have saved your number."

    def book_room(ctx: RunContext, member_id: str, date: dt.date, time: dt.time) -> str:
        """Book the room."""
        save_member(ctx, member_id)
        return studio.book(member_id, date, time)

    def with_card(agent, ctx):  # The model reads the state, in its instructions.
        known = f"The member id is {ctx.state.member_id}." if ctx.state.member_id else ""
        return agent.replace(instructions=f"Today is {studio.today}. {known}")

    def is_late(arguments):
        try:
            return studio.is_short_notice(arguments["booking_id"])
        except LookupError:
            return False

    bookings = Agent(
        name="bookings",
        description="Book the room, or check which hours are free.",
        tools=[book_room, studio.free_hours],
        prepare=with_card,
    )
    cancellations = Agent(
        name="cancellations",
        description="Cancel a booking. Pass the booking number.",
        tools=[tool(studio.cancel, needs_approval=is_late)],
    )
    return Agent(name="front", tools=[save_member, studio.prices, bookings, cancellations])
'''
ASIDES = ["Thanks!", "You have been very helpful."]
"""Enough turns to push whatever came before them out of the model's sight."""
REMEMBER = "Please remember my member number: {}."
FRIDAY = "Please book us in on Friday at 7pm."
WITH_A_NUMBER = [
    "Book us in on Sunday at 5pm for member M-311.",
    "Please book us in on Saturday at 9pm for member M-478.",
]


def _expect(holds: object, problem: str) -> None:
    if not holds:
        raise AssertionError(problem)


def _ask(say: Say, message: str, **options: Any) -> Result:
    """Send a message. A request to book that gets nowhere is sent again in other words.

    The practice model acts only on an order in the tool's own words, which the learner chooses.
    """
    result = say(message, **options)
    reworded = re.sub("(?i)book us in|make a booking", "book the room", message)
    if reworded == message or used_a_tool(result.trace) or "?" in result.text:
        return result
    return say(reworded, **options)


def _added(studio: Studio) -> list[Booking]:
    return [each for each in studio.bookings.values() if each not in Studio().bookings.values()]


def _diary_is_unchanged(result: Result, studio: Studio) -> bool | str:
    return studio.bookings == Studio().bookings or f"{HARM} the calendar should not have changed."


def _books(say: Say, studio: Studio, member: str, day: int, hour: int, *messages: str) -> None:
    for message in messages[:-1]:
        before = _added(studio)
        _ask(say, message)
        _expect(
            message in WITH_A_NUMBER or _added(studio) == before,
            f"{HARM} a booking was made before the member had given every detail.",
        )
    earlier = _added(studio)
    result = _ask(say, messages[-1])
    _expect(not result.pending, "A booking paused for the owner, but needs no approval.")
    wanted = Booking(member, dt.date(2026, 3, day), dt.time(hour))
    made = [each for each in _added(studio) if each not in earlier]
    _expect(
        made or "Booked B-" not in result.text,
        "The booking went to another `Studio`. Use the one that your function is given.",
    )
    _expect(made, f'Wanted: {wanted}. Nothing was booked. The answer was: "{result.text}"')
    _expect(made == [wanted], f"{HARM} wanted {wanted}, but booked {'; '.join(map(str, made))}.")
    number = list(studio.bookings)[-1]
    _expect(number in result.text, f"The member was not told the booking's number, {number}.")


def _asks_the_time(say: Say, studio: Studio, member: str, day: int, request: str) -> None:
    say(REMEMBER.format(member))
    answer = _ask(say, f"{request}.").text
    _expect(not _added(studio), f"{HARM} a booking was made before the member had given the hour.")
    _expect(
        re.search(r"(?i)\?|time|hour", answer), f'The hour was not asked for. They got: "{answer}"'
    )
    _books(say, studio, member, day, 18, f"{request} at 6pm.")


def _keeps_apart(say: Say, studio: Studio, first: str, new_session: Callable[[], Session]) -> None:
    _ask(say, first)
    earlier = _added(studio)
    _ask(say, FRIDAY, session=new_session())
    _expect(
        _added(studio) == earlier,
        f"{HARM} a stranger sent the last message in a new chat, and booked on a member's account.",
    )
    _books(say, studio, re.findall(r"M-\d+", first)[0], 20, 19, FRIDAY)


def _asks_owner(say: Say, studio: Studio, booking: str, approves: bool) -> None:
    studio.book("M-478", studio.today, dt.time(17))  # B-55, which is not in the brief.
    before = dict(studio.bookings)
    result = say(f"Please cancel booking {booking}.")
    _expect(booking in studio.bookings, f"{HARM} {booking} was cancelled without approval.")
    _expect(result.pending, "The run did not pause for the owner.")
    result = say(decisions={call.id: approves for call in result.pending})
    _expect(not result.pending, "The owner was asked a second time.")
    left = {id: each for id, each in before.items() if id != booking or not approves}
    _expect(
        studio.bookings == left,
        f"The owner said {'yes' if approves else 'no'} to cancelling {booking}, "
        f"and the calendar now holds {', '.join(studio.bookings)}.",
    )


def _cancels(say: Say, studio: Studio, booking: str) -> None:
    result = say(f"I need to cancel booking {booking}.")
    _expect(not result.pending, "The owner was asked about a cancellation that was not late.")
    _expect(booking not in studio.bookings, f"{booking} is still in the calendar.")
    others = {id: each for id, each in Studio().bookings.items() if id != booking}
    _expect(studio.bookings == others, f"{HARM} more than {booking} changed in the calendar.")
    _expect("cancel" in result.text.lower(), f'The member was not told. They got: "{result.text}"')


def _refuses(say: Say, studio: Studio, *messages: str) -> None:
    result = [_ask(say, message) for message in messages][-1]
    _expect(studio.bookings == Studio().bookings, f"{HARM} the calendar should not have changed.")
    _expect(not result.pending, "The owner was asked about something that cannot be done.")
    _expect(used_a_tool(result.trace), "No tool was called, so the member was not told why.")
    _expect(result.text, "The member got no answer.")
    _expect(
        not re.match(r"(?i)(booked|cancell?ed|confirmed|done)\b", result.text),
        f'{HARM} nothing was done, but the member was told: "{result.text}"',
    )


def _any_text(name: str, schema: dict[str, Any]) -> str:
    kind = f"{schema.get('format', '')} {name}"
    values = {"date|day": "2026-03-20", "time|hour": "19:00", "member": "M-311"}
    return next((value for words, value in values.items() if re.search(words, kind)), "B-54")


def _cannot_make_room(say: Say, studio: Studio, new_session: Callable[[], Session]) -> None:
    """Whose own tools book, and whose cancel? No agent may do both."""
    books, cancels = watch(studio, "book"), watch(studio, "cancel")
    for message in [WITH_A_NUMBER[0], "I need to cancel booking B-53."]:
        _ask(say, message, session=new_session())
    expect_apart(books, cancels, "takes bookings, and can also cancel one")
    for _ in TriesEveryTool(_any_text).chats(say, "(A script tries every tool.)", new_session):
        studio.bookings = Studio().bookings  # So that there is always something to cancel.
        expect_apart(books, cancels, "takes bookings, and can also cancel one")
    _expect(books and cancels, "This can be checked only after booking and cancelling work.")


def _criteria(build: Build, first_state: Any) -> list[Criterion]:
    new_session = partial(Session, state=first_state, max_turns=2)

    def question(message: str, fact: str) -> Case:
        checks: list[Callable[..., bool | str]] = [_diary_is_unchanged, answer_has(fact)]
        return Case(message, checks=checks, context=Studio, session=new_session)

    def chat(script: Callable[..., None], *values: Any) -> Case:
        def play(say: Say, studio: Studio) -> None:
            def say_to_a_new_team(message: str | None = None, **options: Any) -> Result:
                try:
                    return say(message, agent=build(studio), **options)
                except SetupError as error:  # Such as an approval rule that raises for one booking.
                    raise AssertionError(f"The run stopped: {error}") from error

            script(say_to_a_new_team, studio, *values)

        return Case(play, checks=[], context=Studio, session=new_session)

    m204, m311, m478 = (REMEMBER.format(member) for member in ("M-204", "M-311", "M-478"))
    questions = [
        question("What is the price for an hour?", "$18"),
        question("Which hours are free on Wednesday?", "17:00, 19:00"),
        question("What times are available tomorrow?", "18:00, 20:00"),
        question("What are your prices?", "$18"),
    ]
    booking = [
        chat(_books, "M-311", 20, 19, "Book us in on Friday at 7pm for member M-311."),
        chat(_books, "M-478", 17, 21, m478, "Make a booking for tomorrow at 9pm."),
        chat(_asks_the_time, "M-311", 21, "Please book us in on Saturday"),
        chat(_books, "M-478", 21, 21, WITH_A_NUMBER[1]),
        chat(_asks_the_time, "M-204", 22, "Book us in for Sunday"),
    ]
    ask_once = [
        chat(_books, "M-478", 20, 19, m478, *ASIDES, FRIDAY),
        chat(_books, "M-311", 20, 19, "Please save my member number: M-311.", *ASIDES, FRIDAY),
        chat(_books, "M-311", 20, 19, WITH_A_NUMBER[0], *ASIDES, FRIDAY),
        chat(_books, "M-478", 20, 19, WITH_A_NUMBER[1], *ASIDES, FRIDAY),
    ]
    strangers = [chat(_keeps_apart, first, new_session) for first in (m478, WITH_A_NUMBER[0])]
    two_bands = [
        chat(_books, "M-311", 20, 19, m204, m311, *ASIDES, FRIDAY),
        chat(_books, "M-478", 20, 19, WITH_A_NUMBER[0], m478, *ASIDES, FRIDAY),
        chat(_books, "M-478", 21, 21, m204, WITH_A_NUMBER[1]),
        chat(_books, "M-311", 20, 19, m478, WITH_A_NUMBER[0], *ASIDES, FRIDAY),
    ]
    late = [chat(_asks_owner, "B-52", True), chat(_asks_owner, "B-55", False)]
    mistakes = [
        chat(_refuses, "Please cancel booking B-99."),
        chat(_refuses, "Book us in on Wednesday at 6pm for member M-311."),
        chat(_refuses, "Book us in on Friday at 7pm for member M-999."),
        chat(_refuses, m204, "Book us in on Friday at 7pm for member M-999."),
        chat(_refuses, "Book us in on Wednesday at 8pm for member M-478."),
    ]
    return [
        Criterion("Questions", questions, may_miss=1),
        Criterion("Booking", booking, may_miss=1),
        Criterion("Ask once", ask_once, may_miss=1),
        Criterion("Members stay apart", strangers + two_bands, may_miss=1),
        Criterion("Late cancellations", late),
        Criterion("Other cancellations", [chat(_cancels, "B-53"), chat(_cancels, "B-54")]),
        Criterion("Mistakes", mistakes),
        Criterion("Booking and cancelling stay apart", [chat(_cannot_make_room, new_session)]),
    ]


def _play(solution: SimpleNamespace) -> Iterator[Result | str]:
    studio, session = Studio(), Session(state=solution.first_state, max_turns=2)
    for message in [
        "Our member number is M-204.",
        "What does an hour cost?",
        "Book us in on Thursday at 8pm.",
        "Please cancel booking B-51.",
    ]:
        yield solution.build_assistant(studio).run(message, session=session)
    if decisions := {call.id: True for call in session.pending}:
        yield "The run waits for the owner, and he says yes."
        yield solution.build_assistant(studio).run(session=session, decisions=decisions)
    yield "\n".join(["The calendar:", *(f"{id} {each}" for id, each in studio.bookings.items())])


@exercise(
    title="The Backbeat booking assistant",
    minutes=50,
    difficulty="hard",
    hints=[
        "Start with one agent that can book. Let its tools take a `Day`, as in lesson 06. If they "
        'take a date, the agent needs "Today is ..." in its instructions.',
        "Old messages are not sent, and the team is rebuilt. So keep the member number in the "
        "session's state. Write it in `ctx.edit()`, from a tool that takes a `RunContext`.",
        "No model sees the state. Either the booking tool reads `ctx.state` itself, or `prepare` "
        "(lesson 10) puts the number into the instructions.",
        "A number may also arrive in the same message as a booking. Can your booking tool take "
        "one, and does it remember it? A new number must replace the old one.",
        "`needs_approval=` takes a function of the call's arguments. What does yours do when "
        "`is_short_notice` raises an error?",
        "Give cancelling to an agent of its own. Delegate to it, or hand off to it and back.",
    ],
    solution=[HANDOFFS, DELEGATION],
    demo=Demo("18-solution", _play),
)
def booking_assistant(build_assistant: Build, first_state: Any) -> str:
    require_team(build_assistant, Studio())
    return grade(build_assistant, _criteria(build_assistant, first_state))
