"""The four steps of an order. None can be undone, so the code runs them in order, and each once."""

import json
import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from redis import Redis

from agentkit import Pending, RunContext, tool

ORDERS = Path(__file__).parent / "data" / "orders.json"
STEPS = {
    "reserve_stock": "Reserved one {item}",
    "charge_card": "Charged ${dollars}",
    "book_courier": "Booked a courier",
    "email_customer": "Emailed {email}",
}


def find(order_id: object) -> tuple[str, Any]:
    """An order's number, and its record or `None`."""
    number = re.sub(r"(?i)^(order)?[ #]*", "", str(order_id).strip())
    return number, json.loads(ORDERS.read_bytes()).get(number)


def describe(call: Pending) -> tuple[str, dict[str, Any]]:
    """What a waiting call would do, not in the model's words, and the orders that this is from."""
    number, order = find(call.arguments.get("order_id"))
    if call.tool != "charge_card" or not order:
        return f"Run {call.tool} with {call.arguments}", {}
    charge = f"Charge ${order['dollars']} for order {number} ({order['item']})"
    return f"{charge}, then book a courier and email {order['email']}", {number: order}


@dataclass(frozen=True)
class Services:
    """Stands in for a warehouse, a bank, a courier and a mail server. It only keeps a ledger."""

    redis: Redis
    approved: dict[str, Any]  # The orders that may be charged, as the person saw them.

    def do(self, step: str, order_id: str) -> str:
        number, order = find(order_id)
        position, ending = list(STEPS).index(step), f" for order {number}."
        with self.redis.lock("ledger-lock", timeout=10):
            done = [x for x in map(str, self.redis.lrange("ledger", 0, -1)) if x.endswith(ending)]
            if len(done) > position:
                return f"Already done, and not repeated: {done[position]}"
            if len(done) < position:
                raise ValueError(f"Not done: order {number} needs {list(STEPS)[len(done)]} first.")
            if step == "charge_card":  # From here on, an edit of the order changes nothing.
                self.redis.set(f"approved:{number}", json.dumps(self.approved.get(number)))
            if approved := self.redis.get(f"approved:{number}"):
                order = json.loads(approved)
            if not order:
                raise LookupError(f"There is no order {number}.")
            self.redis.rpush("ledger", line := STEPS[step].format(**order) + ending)
        wait_for_reply(line)
        return line


def wait_for_reply(line: str) -> None:
    time.sleep(3)  # The step is done, but a worker that dies now never hears so.


def reserve_stock(order_id: str, ctx: RunContext[Services]) -> str:
    """Reserve the stock to fulfil an order."""
    return ctx.context.do("reserve_stock", order_id)


@tool(needs_approval=True)
def charge_card(order_id: str, ctx: RunContext[Services]) -> str:
    """Charge the customer's card."""
    return ctx.context.do("charge_card", order_id)


def book_courier(order_id: str, ctx: RunContext[Services]) -> str:
    """Book a courier to collect the parcel."""
    return ctx.context.do("book_courier", order_id)


def email_customer(order_id: str, ctx: RunContext[Services]) -> str:
    """Email the customer a confirmation."""
    return ctx.context.do("email_customer", order_id)
