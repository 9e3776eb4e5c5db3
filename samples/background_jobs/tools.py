"""The four steps of fulfilling an order. Each is slow, and each changes the world."""

import json
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from redis import Redis

from agentkit import RunContext, tool

ORDERS = Path(__file__).parent / "data" / "orders.json"


@dataclass(frozen=True)
class Services:
    """Stands in for a warehouse, a bank, a courier and a mail server. It only keeps a ledger."""

    redis: Redis

    def do(self, order_id: str, deed: str) -> str:
        number = order_id.strip().removeprefix("#")
        orders: dict[str, Any] = json.loads(ORDERS.read_bytes())
        if number not in orders:
            raise LookupError(f"There is no order {number}. The orders are {', '.join(orders)}.")
        line = f"{deed.format(**orders[number])} for order {number}."
        self.redis.rpush("ledger", line)
        wait_for_reply(line)  # The deed is done, but a worker that dies now never hears so.
        return line


def wait_for_reply(line: str) -> None:
    time.sleep(3)


@tool
def reserve_stock(order_id: str, ctx: RunContext[Services]) -> str:
    """Reserve the stock to fulfil an order."""
    return ctx.context.do(order_id, "Reserved one {item}")


@tool
def charge_card(order_id: str, ctx: RunContext[Services]) -> str:
    """Charge the customer's card."""
    return ctx.context.do(order_id, "Charged ${dollars}")


@tool
def book_courier(order_id: str, ctx: RunContext[Services]) -> str:
    """Book a courier to collect the parcel."""
    return ctx.context.do(order_id, "Booked a courier")


@tool
def email_customer(order_id: str, ctx: RunContext[Services]) -> str:
    """Email the customer a confirmation."""
    return ctx.context.do(order_id, "Emailed {email}")
