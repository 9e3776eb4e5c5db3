"""Three made-up teams with plain prompts, for conversations.py. None is in a lesson."""

from agentkit import Agent

ACTIONS = {
    *("order_bin", "renew_permit", "add_data", "block_sim"),
    *("move_delivery", "return_to_sender"),
}
"""The tools that change something. The rest only look things up."""

SPECIALISTS = ("waste", "parking")
"""The agents that are used as tools."""


def collection_day(postcode: str) -> str:
    """Look up when the bins are emptied in a postcode."""
    return f"{postcode}: rubbish is collected on Tuesday, recycling on Friday."


def order_bin(postcode: str, house_number: int, colour: str) -> str:
    """Order a new bin for a house. The colour is black, green or brown."""
    return f"A {colour} bin will reach number {house_number}, {postcode} on 17 October."


def fine_details(fine_id: str) -> str:
    """Look up a parking fine."""
    return f"{fine_id}: 65 pounds, for parking in a loading bay. Not paid yet."


def renew_permit(permit_id: str, months: int) -> str:
    """Renew a parking permit for some months."""
    return f"{permit_id} is renewed for {months} months, for {months * 14} pounds."


def data_left(phone_number: str) -> str:
    """Look up how much data a phone number has left this month."""
    return f"{phone_number} has 3.7 GB left. Extra data costs 4 euros a GB."


def add_data(phone_number: str, gigabytes: int) -> str:
    """Buy extra data for a phone number."""
    return f"{gigabytes} GB is added to {phone_number}, for {gigabytes * 4} euros."


def replacement_status(order_id: str) -> str:
    """Look up an order for a replacement SIM card."""
    return f"{order_id} has been posted and should arrive on Wednesday."


def block_sim(phone_number: str) -> str:
    """Block the SIM card of a phone number."""
    return f"The SIM card of {phone_number} is blocked. Reference BL-409."


def track_parcel(tracking_number: str) -> str:
    """Find out where a parcel is."""
    place = {"PX4471": "at the depot in Swindon"}.get(tracking_number.upper(), "at Dover customs")
    return f"{tracking_number} is {place}."


def postage_price(country: str, kilograms: int) -> str:
    """Look up the price of sending a parcel to a country."""
    return f"{kilograms} kg to {country} costs {11 + kilograms * 6} pounds."


def move_delivery(tracking_number: str, day: str) -> str:
    """Move a delivery to another day. The day is the full name of a weekday."""
    return f"{tracking_number} will now be delivered on {day}."


def return_to_sender(tracking_number: str) -> str:
    """Send a parcel back to its sender."""
    return f"{tracking_number} is going back to the sender. Reference RS-26."


def team(name: str) -> Agent:
    """The agent that a customer of this business talks to."""
    waste = Agent(
        "waste",
        description="Bin collections and new bins.",
        instructions="You deal with the town's bins.",
        tools=[collection_day, order_bin],
    )
    parking = Agent(
        "parking",
        description="Parking fines and permits.",
        instructions="You work in the council's parking office. Keep your answers short.",
        tools=[fine_details, renew_permit],
    )
    allowances = Agent(
        "allowances",
        description="Data that is left, and buying more.",
        instructions="You help customers with their mobile data.",
        tools=[data_left, add_data],
    )
    sims = Agent(
        "sims",
        description="Lost phones, blocking SIM cards and replacement orders.",
        instructions="You look after SIM cards. Be calm and helpful.",
        tools=[replacement_status, block_sim],
    )
    return {
        "council": Agent(
            "enquiries",
            instructions="You answer residents for the town council. Ask your specialists to help.",
            tools=[waste, parking],
        ),
        "mobile": Agent(
            "welcome",
            instructions="You work for a mobile network. Pass each customer to the right team.",
            handoffs=[allowances, sims],
        ),
        "courier": Agent(
            "parcels",
            instructions="You are the assistant of a courier firm. Help people with their parcels.",
            tools=[track_parcel, postage_price, move_delivery, return_to_sender],
        ),
    }[name]
