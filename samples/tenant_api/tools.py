"""What the agents can do. No tool takes a tenant: it comes from the context, not from a model."""

import re
import sqlite3
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tenants import Invoice, Tenant, digest

from agentkit import Pending, RunContext, tool

TABLE = "CREATE TABLE IF NOT EXISTS refunds (tenant, invoice, UNIQUE (tenant, invoice))"


@dataclass(frozen=True)
class Account:
    """One tenant's books. This is the context of every run."""

    tenant: Tenant
    ledger: Path

    def find(self, invoice_id: str) -> tuple[str, Invoice]:
        number = re.sub(r"^(invoice)?[ #]*", "", invoice_id.strip(), flags=re.IGNORECASE)
        if number not in self.tenant.invoices:
            raise LookupError(f"Check the number: {self.tenant.name} has no invoice {number}.")
        return number, self.tenant.invoices[number]

    def describe(self, call: Pending) -> dict[str, Any]:
        """A waiting call, and what it would do: from the books, and not in the model's words.

        Its id ends with a digest of the invoice, so an approval is void if the invoice changes.
        """
        invoice, text = None, f"Run {call.tool} with {call.arguments}."
        if call.tool == "refund_invoice":
            try:
                number, invoice = self.find(str(call.arguments["invoice_id"]))
                text = f"Refund ${invoice.dollars} to {invoice.customer} for invoice {number}."
                if number in self.refunded():
                    text = f"Nothing would be refunded. Invoice {number} has been refunded already."
            except LookupError as error:
                text = f"Nothing would be refunded. {error}"
        id = f"{call.id}.{digest(repr(invoice)).hex()[:12]}"
        return asdict(call) | {"id": id, "description": text}

    def refunded(self) -> set[str]:
        return set(self._query("SELECT invoice FROM refunds WHERE tenant = ?"))

    def refund(self, number: str) -> bool:
        """Whether this call made the refund. A second call for the same invoice does nothing."""
        return bool(self._query("INSERT OR IGNORE INTO refunds VALUES (?, ?) RETURNING 1", number))

    def _query(self, sql: str, *values: str) -> list[str]:
        with closing(sqlite3.connect(self.ledger, timeout=30)) as db, db:
            db.execute(TABLE)
            return [row[0] for row in db.execute(sql, [self.tenant.id, *values])]


def show_invoice(invoice_id: str, ctx: RunContext[Account]) -> str:
    """Show an invoice: its customer, its amount and its status."""
    number, invoice = ctx.context.find(invoice_id)
    status = "refunded" if number in ctx.context.refunded() else "paid"
    return f"Invoice {number} to {invoice.customer} is for ${invoice.dollars}, and is {status}."


@tool(needs_approval=True, ends_run=True)
def refund_invoice(invoice_id: str, ctx: RunContext[Account]) -> str:
    """Refund the customer: pay their money back."""
    number, invoice = ctx.context.find(invoice_id)
    if not ctx.context.refund(number):
        return f"Invoice {number} had already been refunded."
    return f"Refunded ${invoice.dollars} to {invoice.customer} for invoice {number}."


@tool(ends_run=True)  # Its result is the specialist's answer, which saves a request.
def total_revenue(ctx: RunContext[Account]) -> str:
    """Add up the revenue from all sales."""
    tenant, refunded = ctx.context.tenant, ctx.context.refunded()
    total = sum(each.dollars for number, each in tenant.invoices.items() if number not in refunded)
    return f"The revenue of {tenant.name} is ${total}, after refunds."
