"""The shop's records, and what agents may do with them. Put your own systems behind these."""

import re
from pathlib import Path
from threading import Lock

from pydantic import BaseModel

from agentkit import tool

DATA = Path(__file__).parent / "data"
_REFUNDING = Lock()  # The calls of one reply run at the same time, in threads.


class Order(BaseModel):
    item: str
    charges: list[int]
    """Each charge to the customer's card, in dollars."""
    parcel: str


class Shop(BaseModel):
    """The records, in memory. A tool that raises sends its message to the model."""

    orders: dict[str, Order]
    errors: dict[str, str]

    def find(self, order_id: str) -> Order:
        order = self.orders.get(order_id.strip().removeprefix("#"))
        if order is None:
            raise LookupError(f"There is no order {order_id}. Check the number on the receipt.")
        return order


class Tools:
    """The tools, bound to one shop's records."""

    def __init__(self, path: Path = DATA / "shop.json") -> None:
        self.shop = Shop.model_validate_json(path.read_text(encoding="utf-8-sig"))

    @tool
    def lookup_charges(self, order_id: str) -> str:
        """List what the customer paid or was charged for an order."""
        order = self.shop.find(order_id)
        charges = " and ".join(f"${amount}" for amount in order.charges) or "nothing"
        return f"Order {order_id} ({order.item}) was charged {charges}."

    @tool
    def refund_duplicate(self, order_id: str) -> str:
        """Refund a duplicate payment, when the customer asks for the money back."""
        # The rule is in the code, where no model and no customer can talk it away.
        with _REFUNDING:
            charges = self.shop.find(order_id).charges
            duplicate = next((amount for amount in charges if charges.count(amount) > 1), None)
            if duplicate is None:
                raise ValueError(f"Order {order_id} has no duplicate charge to refund.")
            charges.remove(duplicate)
        return f"Refunded the duplicate charge of ${duplicate} on order {order_id}."

    @tool
    def track_parcel(self, order_id: str) -> str:
        """Find where an order's parcel is, and when it will arrive."""
        order = self.shop.find(order_id)
        return f"Order {order_id} ({order.item}) {order.parcel}."

    @tool
    def explain_error(self, message: str) -> str:
        """Explain an error code from the app."""
        for code, advice in self.shop.errors.items():
            if re.search(rf"\b{re.escape(code)}\b", message, re.IGNORECASE):
                return f"{code}: {advice}"
        return "I need a known error code to help with that. What does the screen say?"

    @tool
    def password_help(self) -> str:
        """Say what to do when a customer forgot a password or wants to reset it."""
        return "Choose Forgot password on the sign-in screen, and we will email you a link."
