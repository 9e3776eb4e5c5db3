"""A triage agent and two specialists, who can pass the guest to each other, and a summarizer."""

import datetime as dt

import tools
from agentkit import Agent

BOOKING = [tools.book_table, tools.change_booking, tools.cancel_booking]


def with_calendar(agent: Agent, ctx: tools.Visit) -> Agent:
    """A model does not know the date, and is bad at counting days."""
    week = [f"{dt.date.today() + dt.timedelta(days):%A, %Y-%m-%d}" for days in range(8)]
    return agent.replace(instructions=f"{agent.instructions}\nToday is {'. Then '.join(week)}.")


menu = Agent(
    "menu",
    description="Food and drink: dishes, prices, ingredients, diets, allergies, recommendations.",
    instructions="Use a tool for every question about food or drink. Transfer bookings.",
    tools=[tools.list_menu, tools.look_up_dish, tools.remember_needs],
    handoffs=["reservations"],
)

reservations = Agent(
    "reservations",
    description="Book a table, see free times, or change or cancel a booking.",
    instructions="Ask for any missing detail. Never guess one. Transfer questions about food.",
    tools=[*BOOKING, tools.check_availability, tools.show_my_bookings, tools.remember_needs],
    handoffs=["menu"],
    prepare=with_calendar,
)

triage = Agent(
    "triage",
    instructions="You are a restaurant's host. For food, drink or tables, transfer at once.",
    tools=[tools.remember_needs],  # A guest may tell anyone of an allergy.
    handoffs=[menu, reservations],
)

# It has no tools, because it reads whatever a guest has typed.
summarizer = Agent("summarizer", instructions="Keep a guest's name, bookings and open wishes.")
