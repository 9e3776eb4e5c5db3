"""The shop's records, and what agents may do with them. Put your own systems behind these."""

import re
from pathlib import Path
from threading import Lock
from typing import Any

from pydantic import BaseModel

from agentkit import tool

DATA = Path(__file__).parent / "data"
_REFUNDING = Lock()  # The calls of one reply run at the same time, in threads.


class Order(BaseModel):
    item: str
    charges: list[int]
    """Each charge to the customer's card, in dollars."""
    parcel: str

    @property
    def duplicate(self) -> int | None:
        """The amount that was charged more than once, if any was."""
        return next((amount for amount in self.charges if self.charges.count(amount) > 1), None)


class Shop(BaseModel):
    """The records, in memory. A tool that raises sends its message to the model."""

    orders: dict[str, Order]
    errors: dict[str, str]

    def find(self, order_id: str) -> Order:
        order = self.orders.get(_number(order_id))
        if order is None:
            raise LookupError(f"There is no order {order_id}. Tell the customer so.")
        return order


class Tools:
    """The tools, bound to one shop's records.

    With `ends_run`, a tool's result is the specialist's answer, which saves a request.
    """

    def __init__(self, path: Path = DATA / "shop.json") -> None:
        self.shop = Shop.model_validate_json(path.read_text(encoding="utf-8-sig"))
        self.refunds: list[str] = []

    @tool
    def lookup_charges(self, order_id: str) -> str:
        """List what the customer paid or was charged for an order."""
        order = self.shop.find(order_id)
        charges = " and ".join(f"${amount}" for amount in order.charges) or "nothing"
        note = " One charge is a duplicate, which can be refunded." if order.duplicate else ""
        return f"Order {_number(order_id)} ({order.item}) was charged {charges}.{note}"

    @tool(needs_approval=True, ends_run=True)
    def refund_duplicate(self, order_id: str) -> str:
        """Refund a duplicate payment, when the customer asks for the money back."""
        # The rule is in the code, where no model and no customer can talk it away.
        with _REFUNDING:
            order, number = self.shop.find(order_id), _number(order_id)
            if (duplicate := order.duplicate) is None:
                return (
                    f"Order {number} has no duplicate charge, so nothing was refunded. "
                    "This desk can refund only duplicates."
                )
            order.charges.remove(duplicate)
            self.refunds.append(f"${duplicate} on order {number}")
        return f"Refunded the duplicate charge of ${duplicate} on order {number}."

    def describe_refund(self, arguments: dict[str, Any]) -> str | None:
        """What a call of `refund_duplicate` would pay, or `None` if it would be refused."""
        number = _number(str(arguments["order_id"]))
        order = self.shop.orders.get(number)
        if order is None or order.duplicate is None:
            return None
        return f"Refund the duplicate charge of ${order.duplicate} on order {number} ({order.item})"

    @tool(ends_run=True)
    def track_parcel(self, order_id: str) -> str:
        """Find where an order's parcel is, and when it will arrive."""
        order = self.shop.find(order_id)
        return f"Order {_number(order_id)} ({order.item}) {order.parcel}."

    @tool(ends_run=True)
    def explain_error(self, message: str) -> str:
        """Explain an error code from the app."""
        joined = re.sub(r"(?<=\b[A-Za-z]) (?=\d)|-", "", message)  # E-204, E 204 and E204.
        for code, advice in self.shop.errors.items():
            if re.search(rf"\b{re.escape(code.replace('-', ''))}\b", joined, re.IGNORECASE):
                return f"{code}: {advice}"
        return "I need a known error code to help with that. What does the screen say?"

    @tool(ends_run=True)
    def password_help(self) -> str:
        """Say what to do when a customer forgot a password or wants to reset it."""
        return "Choose Forgot password on the sign-in screen, and we will email you a link."


def _number(order_id: str) -> str:
    """The number in "4471", "#4471" or "order 4471"."""
    return re.sub(r"^(order)?[ #]*", "", order_id.strip(), flags=re.IGNORECASE)
