"""The claims and the payments. The same SQL runs on SQLite and on PostgreSQL."""

import datetime
import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field


def _number(amount: object) -> str:
    """People type 12.50, 12,50 or €12. To some 1.200 is over a thousand, so it is refused."""
    number = re.sub("(?i)€|EUR", " ", str(amount)).strip()
    if not re.fullmatch(r"\d+([.,]\d\d?)?", number):
        raise ValueError("write it like 1200.50 or 1200,50, with no mark between thousands")
    return number.replace(",", ".")


Amount = Annotated[Decimal, Field(gt=0, max_digits=12, decimal_places=2), BeforeValidator(_number)]
Category = Literal["meals", "travel", "hotel", "equipment"]
Status = Literal["working", "waiting", "paid", "denied", "refused", "failed", "unknown"]

TABLES = """
    CREATE TABLE IF NOT EXISTS claims (id TEXT PRIMARY KEY, owner TEXT, made TEXT, claim TEXT);
    CREATE INDEX IF NOT EXISTS claims_by_owner ON claims (owner, made);
    CREATE TABLE IF NOT EXISTS payments
        (claim TEXT PRIMARY KEY, expense TEXT UNIQUE, amount TEXT, confirmed BOOLEAN)
"""


class Refused(Exception):
    """A request that breaks a rule. The message is written for the person who made it."""


class NotFound(Refused):
    """Someone else's claim gets this too, so that nobody learns which ids exist."""


class Expense(BaseModel, str_strip_whitespace=True):
    """What a receipt says."""

    merchant: str = Field(min_length=1, max_length=100)
    amount: Amount
    category: Category
    date: datetime.date


class Claim(BaseModel):
    """One request for money, and what has become of it."""

    id: str
    owner: str
    made: datetime.datetime
    conversation: str = ""  # The context of an A2A task.
    has_receipt: bool = False
    expense: Expense | None = None
    status: Status = "working"
    note: str = ""  # The status in a sentence, with who decided and why.
    paid: Decimal | None = None

    def __str__(self) -> str:
        what = f" ({self.expense.merchant}, {self.expense.amount:.2f})" if self.expense else ""
        return f"Claim {self.id}{what}: {self.status}. {self.note}"

    @property
    def fingerprint(self) -> str:
        """The same for two claims of one expense, such as a form that was sent twice."""
        it = self.expense
        return ascii(it and f"{self.owner} {it.date} {it.amount:.2f} {it.merchant.lower()}")


class Ledger:
    """`connect` lends a connection that commits. `mark` is how its driver writes a parameter."""

    def __init__(self, connect: Callable[[], AbstractContextManager[Any]], mark: str) -> None:
        self._connect, self._mark = connect, mark
        with connect() as db:
            if mark == "%s":  # In PostgreSQL, two processes that make one table at once collide.
                db.execute("SELECT pg_advisory_xact_lock(0, 0)")
            for statement in TABLES.split(";"):
                db.execute(statement)

    def save(self, claim: Claim) -> None:
        statement = "INSERT INTO claims VALUES (?, ?, ?, ?)"
        statement += " ON CONFLICT (id) DO UPDATE SET claim = excluded.claim"
        self._run(statement, claim.id, claim.owner, claim.made.isoformat(), claim.model_dump_json())

    def get(self, id: str) -> Claim:
        rows = self._run("SELECT claim FROM claims WHERE id = ?", id) if id.isalnum() else []
        if not rows:
            raise NotFound("You have no claim with that id.")
        return Claim.model_validate_json(rows[0][0])

    def latest(self, owner: str, count: int) -> list[Claim]:
        query = "SELECT claim FROM claims WHERE owner = ? ORDER BY made DESC LIMIT ?"
        return [Claim.model_validate_json(text) for (text,) in self._run(query, owner, count)]

    def start_payment(self, claim: Claim, amount: Decimal) -> bool:
        """Note that money is about to leave. For one claim, or one expense, this is true once."""
        insert = "INSERT INTO payments VALUES (?, ?, ?, FALSE) ON CONFLICT DO NOTHING RETURNING 1"
        return bool(self._run(insert, claim.id, claim.fingerprint, f"{amount:.2f}"))

    def confirm_payment(self, claim: Claim) -> None:
        self._run("UPDATE payments SET confirmed = TRUE WHERE claim = ?", claim.id)

    def payment(self, claim: Claim) -> tuple[Decimal, bool] | None:
        """The amount, and whether the bank has confirmed it. `None` if none was started."""
        rows = self._run("SELECT amount, confirmed FROM payments WHERE claim = ?", claim.id)
        return (Decimal(rows[0][0]), bool(rows[0][1])) if rows else None

    def has_paid_for(self, claim: Claim) -> bool:
        """Whether a payment was started for this expense, under any claim."""
        return bool(self._run("SELECT 1 FROM payments WHERE expense = ?", claim.fingerprint))

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._connect() as db:
            cursor = db.execute(statement.replace("?", self._mark), values)
            return list(cursor) if cursor.description else []
