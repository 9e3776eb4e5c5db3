"""A coordinator over three specialists. Their descriptions decide who gets each message."""

from cards import no_card_numbers

from agentkit import Agent, tool
from tools import Tools


def make_desk(tools: Tools) -> Agent:
    """The agent that customers talk to."""
    # A person is asked only about a refund that can be paid. Any other call gets the tool's error.
    refund = tool(
        tools.refund_duplicate, needs_approval=lambda call: bool(tools.describe_refund(call))
    )
    billing = Agent(
        name="billing",
        instructions="Use your tools. Refund only when the customer asks for it. Be brief.",
        tools=[tools.lookup_charges, refund],
        model="smart",
        max_steps=5,
    )
    shipping = Agent(
        name="shipping",
        instructions="Track the parcel. If there is no order number, ask for it.",
        tools=[tools.track_parcel],
        model="cheap",
        max_steps=4,
    )
    technical = Agent(
        name="technical",
        instructions="Look up the problem with a tool. Be brief.",
        tools=[tools.explain_error, tools.password_help],
        model="cheap",
        max_steps=4,
    )

    # A specialist sees only its task. A required parameter makes sure that a detail is in it.
    # With `ends_run` its answer is the desk's answer, so the desk's model cannot add to it.
    # `specialist=` lets a refund pause inside billing. The wrapper runs again to continue.
    @tool(name="billing", ends_run=True, specialist=billing)
    def ask_billing(question: str, order_id: str) -> str:
        """Ask about money: charges, amounts paid, costs and refunds.

        Args:
            question: The customer's question, in their words.
            order_id: The order number, or "none".
        """
        answer = billing.run(f"{question}\nOrder: {order_id}").text
        # A model may announce a refund that it never made, so the records have the last word.
        return f"{answer}\nRefunds actually made: {', '.join(tools.refunds) or 'none'}."

    @tool(name="shipping", ends_run=True)
    def ask_shipping(question: str, order_id: str) -> str:
        """Ask about parcels: where an order is, and delivery dates.

        Args:
            question: The customer's question, in their words.
            order_id: The order number, or "none".
        """
        return shipping.run(f"{question}\nOrder: {order_id}").text

    @tool(name="technical", ends_run=True)
    def ask_technical(problem: str, error_message: str) -> str:
        """The app and website: error codes, crashes, sign-in and passwords.

        Args:
            problem: The customer's question, in their words.
            error_message: The error on the screen, word for word, or "none".
        """
        return technical.run(f"{problem}\nError: {error_message}").text

    return Agent(
        name="desk",
        instructions=(
            "You are the support desk of Larkspur, a shop for outdoor gear. "
            "For each question, call the right specialist. "
            "Never make up an order number. Answer small talk yourself."
        ),
        tools=[ask_billing, ask_shipping, ask_technical],
        # It runs before the message is stored or sent. The specialists hear only from the desk.
        input_guardrails=[no_card_numbers],
        model="cheap",
        max_steps=6,
    )
