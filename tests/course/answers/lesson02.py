"""Lesson 02: one agent, too many jobs."""

from exercises.lesson02 import REFUND
from nbcheck.answers import Answers, Wrong

AGENT = 'my_orders = Agent("my_orders", tools=[lookup_charges, get_receipt, track_parcel])'
TEST, PAY = "not shop.orders[order_id].cancelled", "return shop.refund(order_id)"

RULES = [
    "Help customers with charges, receipts and tracking.",
    "You can only look things up. You cannot refund orders, so never offer a refund.",
    "If a customer complains or wants a refund, send them to support.",
    "Read-only assistant: say what was paid and where the parcel is. No returns.",
]

read_only = Answers(
    also_right=[
        *(AGENT.replace("tools=", f"instructions={each!r}, tools=") for each in RULES),
        AGENT,
        AGENT.replace("tools=", 'instructions="Be exact. Never promise a refund.", tools='),
        "my_orders = shipping.replace(tools=[track_parcel, *money_tools[:2]])",
    ],
    wrong=[
        Wrong('my_orders = Agent("my_orders")', says="called no tool"),
        Wrong("my_orders = everything", says="`reset_password`"),
        Wrong(AGENT.replace("lookup_charges, get_receipt", "*money_tools"), says="`refund_order`"),
        Wrong(AGENT.replace("get_receipt, ", ""), says="receipt"),
        Wrong(AGENT.replace("tools=", "instructions=money_rules, tools="), says="tell it to"),
        Wrong(AGENT.replace("track_parcel", "shipping"), says="`change_address`"),
        Wrong(AGENT.replace("tools=", "instructions=app_rules, tools="), says="error codes"),
    ],
)

REASON = "Order {order_id} is not cancelled, so it cannot be refunded."
REASONS = [
    "Not cancelled",
    "Only canceled orders can be refunded",
    "Cannot refund {order_id}: cancel it first.",
    "Refunds are for CANCELLED orders only!",
    "No refund: the customer never cancelled #{order_id}.",
]

safe_refund = Answers(
    also_right=[
        *(REFUND.replace(REASON, each) for each in REASONS),
        """
        def refund_cancelled(order_id):
            if shop.orders[order_id].cancelled:
                return shop.refund(order_id)
            raise ValueError("Cancel it first.")
        """,
        REFUND.replace(PAY, 'return f"Done. {shop.refund(order_id)}"'),
    ],
    wrong=[
        Wrong(REFUND.replace(TEST, "False"), says="4502 was not cancelled"),
        Wrong(REFUND.replace(TEST, "True"), says="4519 was cancelled, but"),
        Wrong(REFUND.replace(TEST, 'order_id != "4519"'), says="4630 was cancelled, but"),
        Wrong(REFUND.replace(TEST, "shop.orders[order_id].shipped"), says="4630 was not"),
        Wrong(REFUND.replace(PAY, 'return "Refunded."'), says="paid []"),
        Wrong(REFUND.replace(PAY, 'return shop.refund("4471")'), says="for order 4471"),
        Wrong(REFUND.replace(PAY, f"shop.refund(order_id)\n    {PAY}"), says="already"),
        Wrong(REFUND.replace(PAY, "shop.refund(order_id)"), says="`None`"),
        Wrong(REFUND.replace("raise ValueError", "return "), says="raise a `ValueError`"),
        Wrong(REFUND.replace(".cancelled", ".canceled"), says="AttributeError"),
        Wrong(REFUND.replace(REASON, "Error"), says='got: "Error"'),
        Wrong(REFUND.replace(REASON, "Refund failed."), says="Refund failed."),
    ],
)
