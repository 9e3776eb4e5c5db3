"""What the agents can do. The book comes in as context, so no model can choose whose it is.

With `ends_run`, a tool's result is the answer, so no model can add a dish or misquote a booking.
The tools are async, so they take turns with the book's one connection.
"""

import asyncio
import datetime as dt
from typing import Any, Literal, get_args

from bookings import Book, Booking
from house import Allergen, Course, Diet

from agentkit import Pending, RunContext, tool

Visit = RunContext[Book]


async def remember_needs(
    ctx: Visit,
    allergies: list[Allergen | Literal["other"]] | None = None,
    diet: Diet | Literal["none"] | None = None,
) -> str:
    """Remember what the guest is allergic to, or their own diet."""
    with ctx.edit() as guest:  # The allergies only grow, so no model can take one away.
        guest["allergies"] = sorted({*guest["allergies"], *(allergies or [])})
        guest["diet"] = None if diet == "none" else diet or guest["diet"]
    return "Noted."


@tool(ends_run=True)
async def list_menu(
    ctx: Visit,
    course: Course | None = None,
    diet: Diet | None = None,
    without: list[Allergen] | None = None,
) -> str:
    """List or recommend dishes and drinks on the menu, or only the nut free or gluten free ones."""
    await asyncio.sleep(0)  # Let an allergy that is in the same reply be noted first.
    avoid, diet = {*ctx.state["allergies"], *(without or [])}, diet or ctx.state["diet"]
    if avoid - set(get_args(Allergen)):
        return f"We track only {', '.join(get_args(Allergen))}. Please ask the staff what is safe."
    dishes = [
        f"- {dish}"
        for dish in ctx.context.house.menu
        if course in (None, dish.course)
        and diet in (None, *dish.diets)
        and avoid.isdisjoint(dish.allergens)
    ]
    return "\n".join(dishes) or "Nothing on the menu fits that."


@tool(ends_run=True)
async def look_up_dish(ctx: Visit, query: str) -> str:
    """Look up a dish or drink by name: its price, what is in it, whether we have it."""
    menu, query = ctx.context.house.menu, query.lower()
    found = [dish for dish in menu if dish.name.lower() in query or query in dish.name.lower()]
    return "\n".join(map(str, found)) or "I found no dish by that name. Ask to see the menu."


async def check_availability(ctx: Visit, party_size: int, date: dt.date) -> str:
    """See which times are free on a date."""
    return ctx.context.free_times(party_size, date)


async def show_my_bookings(ctx: Visit) -> str:
    """Show the bookings that the guest already has."""
    return "\n".join(f"You have {each}." for each in ctx.context.mine()) or "You have no bookings."


async def is_extra(call: dict[str, Any], ctx: Visit) -> bool:
    """Whether the guest holds a table on another day. They may have meant to move that one."""
    days = {each.start.date() for each in ctx.context.mine()}
    return bool(days) and call["date"] not in days


@tool(needs_approval=is_extra, ends_run=True)
async def book_table(ctx: Visit, name: str, party_size: int, date: dt.date, time: dt.time) -> str:
    """Book a table: make a new reservation, under the guest's own name."""
    typed = " ".join(ctx.state["said"]).casefold()
    if not name.strip() or not name.isprintable() or name.casefold() not in typed:
        raise ValueError(f"Nothing was booked: the guest did not say {name!r}. Ask for their name.")
    wish = Booking(None, name, party_size, dt.datetime.combine(date, time, tzinfo=None))
    return f"Confirmed: {ctx.context.save(wish)}."


@tool(ends_run=True)
async def change_booking(
    ctx: Visit,
    booking_id: str | None = None,
    party_size: int | None = None,
    date: dt.date | None = None,
    time: dt.time | None = None,
) -> str:
    """Change the date, time or party size of a booking. The party size is the new total."""
    old = ctx.context.get(booking_id)
    start = dt.datetime.combine(date or old.start.date(), time or old.start.time(), tzinfo=None)
    new = Booking(old.number, old.name, party_size or old.party_size, start)
    return f"Was: {old}.\nNow: {ctx.context.save(new)}."


@tool(needs_approval=True, ends_run=True)
async def cancel_booking(ctx: Visit, booking_id: str | None = None) -> str:
    """Cancel a booking."""
    return f"Cancelled: {ctx.context.cancel(ctx.context.get(booking_id))}."


def describe(book: Book, call: Pending) -> str:
    """What a call that waits would do. What it would cancel is read from the book."""
    if call.tool == "cancel_booking":
        return f"Cancel {book.get(call.arguments.get('booking_id'))}"
    return f"Keep your other bookings, and book ANOTHER table: {call.arguments}"
