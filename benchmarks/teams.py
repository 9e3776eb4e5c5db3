"""Six made-up teams with plain prompts, for conversations.py. None is in a lesson."""

from agentkit import Agent

ACTIONS = {
    *("renew_loan", "book_room", "freeze_membership", "book_class", "reset_password"),
    *("close_ticket", "submit_reading", "book_engineer", "cancel_appointment", "order_repeat"),
    *("extend_rental", "cancel_rental"),
}
"""The tools that change something. The rest only look things up."""
SPECIALISTS = ("loans", "building", "accounts", "repairs")


def list_loans(card_number: str) -> str:
    """List the books on loan to a library card."""
    return "Middlemarch (loan L-52), due 14 March. Dune (loan L-53), due 2 April."


def renew_loan(loan_id: str) -> str:
    """Renew a loan."""
    return f"Loan {loan_id} is renewed until 28 March."


def opening_hours() -> str:
    """Get the opening hours."""
    return "Monday to Friday 9:00 to 19:00. Saturday 10:00 to 16:00. Closed on Sunday."


def book_room(name: str, day: str, time: str) -> str:
    """Book a study room. The time is HH:MM."""
    return f"Room 3 is booked for {name} on {day} at {time}."


def membership_status(member_id: str) -> str:
    """Look up a membership."""
    return f"{member_id}: Gold plan, 42 euros a month, renews on 9 June."


def freeze_membership(member_id: str, months: int) -> str:
    """Freeze a membership."""
    return f"{member_id} is frozen for {months} months. Reference FZ-88."


def timetable(day: str) -> str:
    """List a day's classes."""
    return f"{day}: yoga at 07:30, spin at 18:15."


def book_class(member_id: str, class_name: str, day: str) -> str:
    """Book a place in a class."""
    return f"{member_id} has place 12 in {class_name} on {day}."


def ticket_status(ticket_id: str) -> str:
    """Look up a ticket."""
    return {"T-310": "Waiting for a spare part."}.get(ticket_id, "Assigned to the network team.")


def reset_password(username: str) -> str:
    """Reset a user's password."""
    return f"A reset link was sent to {username}. It is valid for 30 minutes."


def close_ticket(ticket_id: str) -> str:
    """Close a ticket."""
    return f"{ticket_id} is closed."


def account_balance(account: str) -> str:
    """Look up what an account owes."""
    return f"Account {account} owes 83.20 pounds, due on 21 May."


def submit_reading(account: str, reading: int) -> str:
    """Submit a meter reading."""
    return f"Reading {reading} is saved for {account}. Receipt MR-604."


def outages(postcode: str) -> str:
    """Check for power cuts in a postcode."""
    return f"A cable fault affects {postcode}. Power should be back by 17:45."


def book_engineer(account: str, day: str, time: str) -> str:
    """Book an engineer's visit. The time is HH:MM."""
    return f"An engineer will visit on {day} at {time}. Job J-771."


def find_appointment(pet_name: str) -> str:
    """Find a pet's next appointment."""
    return f"{pet_name}: appointment A-19, Thursday at 11:20, vaccination."


def cancel_appointment(appointment_id: str) -> str:
    """Cancel an appointment."""
    return f"{appointment_id} is cancelled, with no fee."


def medicine_price(medicine: str) -> str:
    """Look up the price of a medicine."""
    return f"{medicine} costs 27.50 dollars a pack."


def order_repeat(pet_name: str, medicine: str) -> str:
    """Order a repeat prescription."""
    return f"{medicine} for {pet_name} can be collected from Friday."


def rental_details(booking: str) -> str:
    """Look up a car rental."""
    car = {"R-204": "Toyota Yaris"}.get(booking, "Skoda Octavia")
    return f"{booking}: {car}, to be returned on 6 August. Cancelling costs 25 euros."


def extend_rental(booking: str, days: int) -> str:
    """Extend a rental by some days."""
    return f"{booking} is extended by {days} days, for {days * 38} euros."


def cancel_rental(booking: str) -> str:
    """Cancel a rental."""
    return f"{booking} is cancelled."


def team(name: str) -> Agent:
    """The agent that a customer of this business talks to."""
    loans = Agent(
        "loans",
        description="Borrowed books, due dates and renewals.",
        instructions="You handle the library's loans.",
        tools=[list_loans, renew_loan],
    )
    building = Agent(
        "building",
        description="Opening hours and study rooms.",
        instructions="You answer questions about the library building.",
        tools=[opening_hours, book_room],
    )
    membership = Agent(
        "membership",
        description="Plans, fees and freezing a membership.",
        instructions="You look after gym memberships.",
        tools=[membership_status, freeze_membership],
    )
    classes = Agent(
        "classes",
        description="The timetable and class bookings.",
        instructions="You look after the gym's classes.",
        tools=[timetable, book_class],
    )
    accounts = Agent(
        "accounts",
        description="Bills, balances and meter readings.",
        instructions="You handle customers' energy accounts.",
        tools=[account_balance, submit_reading],
    )
    repairs = Agent(
        "repairs",
        description="Power cuts and engineers' visits.",
        instructions="You deal with faults in the supply.",
        tools=[outages, book_engineer],
    )
    appointments = Agent(
        "appointments",
        description="Finding and cancelling appointments.",
        instructions="You manage the vet's appointments.",
        tools=[find_appointment, cancel_appointment],
    )
    pharmacy = Agent(
        "pharmacy",
        description="Medicines, their prices and repeat prescriptions.",
        instructions="You run the vet's pharmacy.",
        tools=[medicine_price, order_repeat],
    )
    return {
        "library": Agent(
            "desk", instructions="You are a library's front desk.", tools=[loans, building]
        ),
        "gym": Agent(
            "triage",
            instructions="Send each member to the right colleague.",
            handoffs=[membership, classes],
        ),
        "it": Agent(
            "helpdesk",
            instructions="You are the IT help desk.",
            tools=[ticket_status, reset_password, close_ticket],
        ),
        "energy": Agent(
            "support",
            instructions="You help an energy company's customers. Use your specialists.",
            tools=[accounts, repairs],
        ),
        "vet": Agent(
            "reception",
            instructions="You are the reception of a vet's practice.",
            handoffs=[appointments, pharmacy],
        ),
        "cars": Agent(
            "rentals",
            instructions="You help the customers of a car hire firm.",
            tools=[rental_details, extend_rental, cancel_rental],
        ),
    }[name]
