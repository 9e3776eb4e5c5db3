"""The restaurant's team, as a learner would write it."""

import datetime as dt

from agentkit import Agent, tool
from agentkit.scenarios.restaurant import Course, Diet


def make_team(restaurant):
    def list_menu(course: Course | None = None, diet: Diet | None = None) -> str:
        """List the dishes and drinks on the menu, with prices."""
        return restaurant.menu(course, diet)

    def search_menu(query: str) -> str:
        """Look up one dish or ingredient: what it costs, what is in it, whether we have it."""
        return restaurant.search(query)

    def recommend_dish(course: Course | None = None, diet: Diet | None = None) -> str:
        """Recommend a dish."""
        return restaurant.recommend(course, diet)

    def book_table(name: str, party_size: int, date: dt.date, time: dt.time) -> str:
        """Book a table."""
        return restaurant.book(name, party_size, date, time)

    def change_booking(
        booking_id: str,
        party_size: int | None = None,
        date: dt.date | None = None,
        time: dt.time | None = None,
    ) -> str:
        """Change the date, time or party size of a booking."""
        return restaurant.change(booking_id, party_size, date, time)

    @tool(needs_approval=True)
    def cancel_booking(booking_id: str) -> str:
        """Cancel a booking."""
        return restaurant.cancel(booking_id)

    menu = Agent(
        "menu",
        description="Food and drink: dishes, prices, ingredients, diets and recommendations.",
        tools=[list_menu, search_menu, recommend_dish],
        handoffs=["reservations"],
    )
    reservations = Agent(
        "reservations",
        description="Book a table, or change or cancel a booking.",
        instructions=f"Today is {restaurant.today:%A, %Y-%m-%d}. Ask for any missing detail.",
        tools=[book_table, change_booking, cancel_booking],
        handoffs=["menu"],
    )
    return Agent(
        "triage",
        instructions="Greet the guest, and hand over to the right specialist.",
        handoffs=[menu, reservations],
    )
