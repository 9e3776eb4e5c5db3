"""Larkspur, a made-up shop for outdoor gear, with an app and a few guided trips.

Nothing here knows about agents. The lessons turn these methods into tools.
"""

import re
from dataclasses import dataclass, field
from datetime import date, timedelta

TODAY = date(2026, 3, 16)
"""The shop's calendar stands still, so that saved outputs never age."""

ERRORS = {
    "E-101": "the password is wrong. Choose Forgot password on the sign-in screen.",
    "E-204": "the sign-in has expired. Sign out of the app, then sign in again.",
    "E-310": "the phone has no room for offline maps. Delete a map that you no longer need.",
}
PRODUCTS = {
    "tent": "The Ridge tent sleeps two, weighs 1.8 kg and costs $249. We have 7 in stock.",
    "boot": "The Fell boots are waterproof and cost $140. We have 12 pairs in stock.",
    "stove": "The Ember stove boils a litre in four minutes and costs $59. It is sold out.",
    "headlamp": "The Beacon headlamp runs for 40 hours and costs $35. We have 30 in stock.",
}
GUIDES = {
    "blister": "Blisters come from heat, damp and rubbing. Dry socks and early tape prevent most.",
    "altitude": "Air is thinner at altitude, so each breath holds less oxygen. Climb slowly.",
    "lightning": "Lightning favours high, exposed ground. Leave ridges when you hear thunder.",
}
TRIPS = {
    "norway": "Norway: five days from hut to hut above the fjords, leaving 12 June, for $890.",
    "scotland": "Scotland: three days of camping in the Highlands, leaving 8 May, for $420.",
    "portugal": "Portugal: four days along the coast path, leaving 17 April, for $510.",
}


@dataclass
class Order:
    """One purchase. It is with the warehouse until it has a `shipped` date."""

    item: str
    price: int
    placed: date
    shipped: date | None = None
    address: str = "12 Alder Road"
    charges: int = 1
    refunds: int = 0
    cancelled: bool = False


def _orders() -> dict[str, Order]:
    return {
        "4471": Order("Ridge tent", 249, date(2026, 3, 9), date(2026, 3, 10), charges=2),
        "4502": Order("Fell boots", 140, date(2026, 3, 11), date(2026, 3, 13)),
        "4519": Order("Beacon headlamp", 35, date(2026, 3, 15)),
    }


@dataclass
class Shop:
    """Each `Shop()` starts from the same three orders, and shares nothing with any other."""

    orders: dict[str, Order] = field(default_factory=_orders, repr=False)
    refunds: list[str] = field(default_factory=list)
    """The money that has been paid back, a line for each payment."""

    def reset(self) -> None:
        """Undo every refund and change, so that a cell can be run again."""
        self.orders, self.refunds = _orders(), []

    def charges(self, order_id: str) -> str:
        """What the customer's card was charged."""
        number, order = self._find(order_id)
        times = "twice" if order.charges == 2 else "once"
        refunded = f" ${order.refunds * order.price} has been refunded." if order.refunds else ""
        return (
            f"Order {number} ({order.item}) was charged ${order.price} {times} "
            f"on {_day(order.placed)}.{refunded}"
        )

    def refund(self, order_id: str) -> str:
        """Pay back one charge, and ask no questions."""
        number, order = self._find(order_id)
        if order.refunds == order.charges:
            raise ValueError(f"Order {number} has already been refunded in full.")
        order.refunds += 1
        self.refunds.append(f"${order.price} for order {number}")
        return f"Refunded ${order.price} for order {number} ({order.item})."

    def refund_duplicate(self, order_id: str) -> str:
        """Pay back the extra charge on an order that was charged twice, and nothing else."""
        number, order = self._find(order_id)
        if order.charges == 1:
            return f"Order {number} was charged only once, so nothing was refunded."
        if order.refunds:
            return f"The extra charge on order {number} has already been refunded."
        self.refund(number)
        return (
            f"Refunded the extra charge of ${order.price} on order {number}. "
            "It will show on the next card statement."
        )

    def receipt(self, order_id: str) -> str:
        """The receipt, as one line."""
        number, order = self._find(order_id)
        return f"Receipt for order {number}: {order.item}, ${order.price}, {_day(order.placed)}."

    def track(self, order_id: str) -> str:
        """Where the parcel is. Delivery takes four days."""
        number, order = self._find(order_id)
        parcel = f"Order {number} ({order.item})"
        if order.cancelled:
            return f"{parcel} was cancelled."
        if order.shipped is None:
            return f"{parcel} is being packed, and will go to {order.address}."
        due = order.shipped + timedelta(days=4)
        if due <= TODAY:
            return f"{parcel} was delivered on {_day(due)}."
        return f"{parcel} is with the courier and arrives on {_day(due)}."

    def change_address(self, order_id: str, address: str) -> str:
        """Send an order elsewhere, if it has not left yet."""
        number, order = self._find(order_id)
        if order.shipped:
            raise ValueError(f"Order {number} has already left, so its address cannot change.")
        order.address = address
        return f"Order {number} will now go to {address}."

    def cancel(self, order_id: str) -> str:
        """Stop an order, if it has not left yet. This pays nothing back."""
        number, order = self._find(order_id)
        if order.shipped:
            raise ValueError(f"Order {number} has already left. Give the customer a return label.")
        order.cancelled = True
        return f"Order {number} is cancelled."

    def return_label(self, order_id: str) -> str:
        """The code for a prepaid return."""
        number, order = self._find(order_id)
        return f"To return the {order.item}, show the code R-{number} at any post office."

    def delivery_options(self) -> str:
        """What delivery costs."""
        return "Delivery takes four days. It is free at home and costs $15 abroad."

    def explain_error(self, message: str) -> str:
        """What the error code in a message means."""
        for code, meaning in ERRORS.items():
            if re.search(rf"\b{code.replace('-', '[- ]?')}\b", message, re.IGNORECASE):
                return f"{code} means that {meaning}"
        return "I can't tell what is wrong without a known error code. What does the screen say?"

    def reset_password(self, email: str) -> str:
        """Pretend to send a link."""
        return f"If {email} has an account, a link to reset its password is on the way."

    def service_status(self) -> str:
        """Whether the website and the app are up."""
        return "The website and the app are both running normally."

    def products(self, query: str) -> str:
        """The catalogue's entries for the products that a text names."""
        return _search(PRODUCTS, query)

    def guides(self, query: str) -> str:
        """The field guide's entries for the topics that a text names."""
        return _search(GUIDES, query)

    def trips(self, query: str) -> str:
        """The guided trips to the countries that a text names."""
        return _search(TRIPS, query)

    def _find(self, order_id: str) -> tuple[str, Order]:
        number = str(order_id).strip().removeprefix("#")
        if number not in self.orders:
            raise LookupError(f"There is no order {number}. Check the number on the receipt.")
        return number, self.orders[number]


def _day(day: date) -> str:
    return f"{day.day} {day:%B}"


def _search(entries: dict[str, str], query: str) -> str:
    found = [entry for word, entry in entries.items() if word in query.lower()]
    return " ".join(found) or f"Nothing matches. There are entries for: {', '.join(entries)}."
