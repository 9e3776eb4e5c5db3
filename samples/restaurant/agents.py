"""A triage agent and two specialists, who can pass the guest to each other."""

from bookings import Book

from agentkit import Agent, RunContext
from tools import (
    book_table,
    cancel_booking,
    change_booking,
    check_availability,
    list_menu,
    recommend_dish,
    search_menu,
    show_my_bookings,
)


def brief(agent: Agent, ctx: RunContext[Book]) -> Agent:
    """Add what is true right now, which neither the model nor a trimmed history can know."""
    lines = [agent.instructions, f"Today is {ctx.context.now():%A, %Y-%m-%d}."]
    if ctx.state.name:
        lines.append(f"The guest's name is {ctx.state.name}.")
    lines += [f"The guest holds booking ID {each.id}." for each in ctx.context.mine()]
    return agent.replace(instructions="\n".join(lines))


menu = Agent(
    "menu",
    description="Food and drink: dishes, prices, ingredients, diets and recommendations.",
    instructions="Answer only from what your tools return. Be brief.",
    tools=[list_menu, search_menu, recommend_dish],
    handoffs=["reservations"],
)

reservations = Agent(
    "reservations",
    description="Book a table, see free times, or change or cancel a booking.",
    instructions="Ask for any missing detail. Never guess one. Be brief.",
    tools=[book_table, change_booking, cancel_booking, check_availability, show_my_bookings],
    handoffs=["menu"],
    prepare=brief,
)

triage = Agent(
    "triage",
    instructions="Greet the guest, and hand over to the right specialist.",
    handoffs=[menu, reservations],
)
