"""The agent that the workers run.

The tools with side effects are its own, not a specialist's. A session saves each step of the agent
that was run, but of a specialist only the answer: after a crash, all of its work is in doubt.
"""

from agentkit import Agent
from tools import book_courier, charge_card, email_customer, reserve_stock

clerk = Agent(
    "clerk",
    instructions=(
        "First call reserve_stock, then charge_card, then book_courier, then email_customer.\n"
        "Take one step at a time.\n"
        "If the outcome of a step is unknown, never repeat it. Go on, and report it."
    ),
    tools=[reserve_stock, charge_card, book_courier, email_customer],
)
