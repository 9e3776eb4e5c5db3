"""A made-up conversation for lesson 23: Dana plans a dinner with the restaurant's host."""

from agentkit import Message

TURNS = [
    ("Hi, I'm Dana. I am planning a dinner.", "Welcome, Dana."),
    ("I am allergic to nuts.", "Thank you for telling me."),
    ("Are you open on Friday?", "Yes, from 5pm."),
    ("We will be six people.", "We have a table for six."),
    ("Is 7pm free?", "Yes."),
    ("Book it, please.", "Done. Your booking is R-104."),
    ("Do you have a terrace?", "Yes, a small one."),
    ("Is it heated?", "No."),
    ("Then we will sit inside.", "Very good."),
    ("Is there parking?", "Behind the building."),
    ("Is it free?", "After 6pm."),
    ("My father uses a wheelchair.", "The side door has a ramp."),
    ("Is there a dress code?", "No."),
    ("Do you play music?", "Quiet jazz."),
    ("Which appetizer is popular?", "The burrata."),
    ("How much is it?", "$12."),
    ("And the calamari?", "$13."),
    ("Which fish do you serve?", "Sea bass."),
    ("Is it fresh?", "It comes in daily."),
    ("It is my sister's birthday.", "How lovely."),
    ("Can we bring balloons?", "Of course."),
    ("Do you have candles?", "We do."),
    ("Do you have a house wine?", "A red, at $9."),
    ("Can we bring our own?", "I am afraid not."),
    ("Anything without alcohol?", "Lemonade."),
    ("Can we split the bill?", "Yes."),
    ("Do you take cards?", "All of them."),
    ("Is the tip included?", "No."),
    ("How long can we stay?", "Ninety minutes."),
    ("What if we are late?", "We wait 15 minutes."),
    ("Is there a bus stop nearby?", "Across the street."),
    ("Can you call a taxi?", "Gladly."),
    ("Do you have a cloakroom?", "By the entrance."),
    ("Is there wifi?", "Yes."),
    ("May we take photos?", "Please do."),
    ("Do you serve coffee?", "Yes."),
    ("Which desserts do you have?", "Almond cake and lemon sorbet."),
    ("Which is more popular?", "The almond cake."),
    ("I do love cake.", "Ours is baked every morning."),
]


def party_history() -> list[Message]:
    """Those 39 turns as messages."""
    return [
        message
        for said, answer in TURNS
        for message in (Message("user", said), Message("assistant", answer, agent="host"))
    ]
