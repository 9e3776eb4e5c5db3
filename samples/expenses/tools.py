"""The policy and the payment. Every rule about money is enforced here, and never by a model."""

import datetime
from dataclasses import dataclass
from decimal import Decimal

from ledger import Amount, Category, Claim, Expense, Ledger, Refused

from agentkit import RunContext, tool

CURRENCY = "EUR"
LIMITS = {"meals": 150, "travel": 1000, "hotel": 1500, "equipment": 2000}
NO_APPROVAL_UP_TO = 100
MAX_AGE_DAYS = 90
POLICY = (
    f"A manager must approve a claim of over {NO_APPROVAL_UP_TO} {CURRENCY}. The limit for one "
    f"claim is {', '.join(f'{limit} for {category}' for category, limit in LIMITS.items())}. "
    f"A receipt may be up to {MAX_AGE_DAYS} days old."
)
ALREADY_PAID = "Another claim has a payment for the same merchant, date and amount."


@dataclass
class Job:
    """The context of a claim's run. Whose claim it is comes from here, so no edit can change it."""

    claim: Claim
    ledger: Ledger
    approver: str | None = None


def send_money(person: str, amount: Decimal, reference: str) -> None:
    """It only pretends. Call your bank here, and return once the money has left."""
    print(f"Pretend bank: {amount:.2f} {CURRENCY} to {person} for claim {reference}", flush=True)


def check_payable(job: Job, amount: Decimal) -> None:
    """The rules that hold for the claimant's amount and for a manager's."""
    if (expense := job.claim.expense) and amount > LIMITS[expense.category]:
        raise Refused(f"The limit for {expense.category} is {LIMITS[expense.category]} {CURRENCY}.")
    if job.ledger.has_paid_for(job.claim):
        raise Refused(ALREADY_PAID)


@tool
def check_policy(
    merchant: str, amount: Amount, category: Category, date: datetime.date, ctx: RunContext[Job]
) -> str:
    """Check an expense against the policy, and return the amount to pay."""
    job = ctx.context
    job.claim.expense = Expense(merchant=merchant, amount=amount, category=category, date=date)
    job.ledger.save(job.claim)
    if not -1 <= (datetime.date.today() - date).days <= MAX_AGE_DAYS:  # -1 is for time zones.
        raise Refused(f"The date must be in the last {MAX_AGE_DAYS} days, and {date} is not.")
    check_payable(job, amount)
    return f"{amount:.2f}"


@tool(needs_approval=lambda arguments: arguments["amount"] > NO_APPROVAL_UP_TO)
def pay(amount: Amount, ctx: RunContext[Job]) -> str:
    """Pay the claimant."""
    job, claim = ctx.context, ctx.context.claim
    check_payable(job, amount)
    if amount > NO_APPROVAL_UP_TO and job.approver in (None, claim.owner):
        raise Refused("Someone other than the claimant must approve this.")
    # Written down first, so that a crash can leave a payment unknown but can never repeat it.
    if not job.ledger.start_payment(claim, amount):
        raise Refused(ALREADY_PAID)
    send_money(claim.owner, amount, claim.id)
    job.ledger.confirm_payment(claim)
    return f"Paid {amount:.2f} {CURRENCY}."
