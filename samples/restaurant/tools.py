"""What the agents can do. The book comes in as context, so no model can choose whose it is."""

import datetime as dt
import re

from bookings import Book
from house import Course, Diet
from pydantic import BaseModel

from agentkit import RunContext, tool


class Guest(BaseModel):
    """The session's state: what must outlast a trimmed history. Give new fields a default."""

    name: str | None = None


def list_menu(ctx: RunContext[Book], course: Course | None = None, diet: Diet | None = None) -> str:
    """List the dishes and drinks on the menu, with prices."""
    dishes = ctx.context.house.dishes(course, diet)
    return "\n".join(f"- {dish}" for dish in dishes) or "Nothing on the menu fits that."


def search_menu(ctx: RunContext[Book], query: str) -> str:
    """Look up one dish or ingredient: what it costs, what is in it, whether we have it."""
    menu = ctx.context.house.menu
    hits = [len(_words(query) & _words(f"{d.name} {d.contains} {d.diets}")) for d in menu]
    best = [str(dish) for dish, count in zip(menu, hits, strict=True) if 0 < count == max(hits)]
    return "\n".join(best) or "Nothing on the menu matches that."


def recommend_dish(
    ctx: RunContext[Book], course: Course | None = None, diet: Diet | None = None
) -> str:
    """Recommend a dish."""
    dishes = ctx.context.house.dishes(course or "mains", diet)
    return f"Try the {dishes[0]}" if dishes else "Nothing on the menu fits that."


def check_availability(ctx: RunContext[Book], party_size: int, date: dt.date) -> str:
    """See which times are free on a date."""
    return ctx.context.free_times(party_size, date)


def book_table(
    ctx: RunContext[Book], name: str, party_size: int, date: dt.date, time: dt.time
) -> str:
    """Book a table."""
    booking = ctx.context.add(name, party_size, date, time)
    ctx.update(lambda guest: setattr(guest, "name", booking.name))
    return f"Confirmed: {booking}."


def show_my_bookings(ctx: RunContext[Book]) -> str:
    """Show the bookings that the guest already has."""
    return "\n".join(f"You have {each}." for each in ctx.context.mine()) or "You have no bookings."


def change_booking(
    ctx: RunContext[Book],
    booking_id: str,
    party_size: int | None = None,
    date: dt.date | None = None,
    time: dt.time | None = None,
) -> str:
    """Change the date, time or party size of a booking."""
    return f"Changed: {ctx.context.change(booking_id, party_size, date, time)}."


@tool(needs_approval=True)
def cancel_booking(ctx: RunContext[Book], booking_id: str) -> str:
    """Cancel a booking."""
    return f"Cancelled: {ctx.context.cancel(booking_id)}."


def _words(text: str) -> set[str]:
    """Words without their endings, so that "tomatoes" finds "tomato"."""
    return {word.removesuffix("s").removesuffix("e") for word in re.findall(r"\w+", text.lower())}
