"""A coordinator over three specialists. Their descriptions decide who gets each message."""

from agentkit import Agent, tool
from tools import Tools


def make_desk(tools: Tools) -> Agent:
    """The agent that customers talk to."""
    billing = Agent(
        name="billing",
        description="Money: charges, card payments and refunds. Pass the order number.",
        instructions="Be exact about amounts. Give money back only when the customer asks for it.",
        tools=[tools.lookup_charges, tools.refund_duplicate],
        model="smart",
        max_steps=5,
    )
    shipping = Agent(
        name="shipping",
        description="Parcels: where an order is, and delivery dates. Pass the order number.",
        instructions="Never promise a date that the courier has not given.",
        tools=[tools.track_parcel],
        model="cheap",
        max_steps=4,
    )
    technical = Agent(
        name="technical",
        instructions="Look up the problem, and give the customer one step to try.",
        tools=[tools.explain_error, tools.password_help],
        model="cheap",
        max_steps=4,
    )

    # A specialist sees only its task. A required parameter makes sure that the error is in it.
    @tool(name="technical")
    def ask_technical(problem: str, error_message: str) -> str:
        """The app and website: errors, crashes, sign-in and passwords.

        Args:
            problem: What the customer was trying to do.
            error_message: The error on the screen, word for word, or "none".
        """
        return technical.run(f"{problem}\nError: {error_message}").text

    return Agent(
        name="desk",
        instructions=(
            "You are the support desk of Larkspur, a shop for outdoor gear. "
            "Pass each question to the right specialist, then tell the customer the answer. "
            "Answer small talk yourself."
        ),
        tools=[billing, shipping, ask_technical],
        model="cheap",
        max_steps=6,
    )
