"""Lesson 05: cost and limits."""

from nbcheck.answers import Answers, Wrong

cap = Answers(
    also_right=[
        'my_shipping = Agent("parcels", tools=[track_parcel], max_steps=3)',
    ],
    wrong=[
        Wrong("my_shipping = shipping", says="made 10 requests"),
        Wrong("my_shipping = shipping.replace(max_steps=1)", says="too low"),
        Wrong("my_shipping = shipping.replace(max_steps=4)", says="made 4 requests"),
    ],
)

size = Answers(
    also_right=[
        "my_budget = Budget(requests=12, seconds=600)",
    ],
    wrong=[
        Wrong("my_budget = Budget(requests=4)", says="two questions got no answer"),
        Wrong("my_budget = Budget(depth=2)", says="110 requests"),
        Wrong("my_budget = 10", says="Budget(requests="),
        Wrong("my_budget = Budget(requests=13)", says="13 requests"),
    ],
)
