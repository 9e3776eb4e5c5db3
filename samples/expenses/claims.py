"""Making, reading and deciding claims. The page, the chat, MCP and A2A all come through here.

Each claim has a session of its own, which gets no message after the first. So nothing that the
claimant says can disturb a claim that waits. Every method blocks: call it on a thread.
"""

import contextvars
import logging
import secrets
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from ledger import Amount, Claim, Expense, Ledger, NotFound, Refused
from pydantic import TypeAdapter, ValidationError
from signin import Person
from team import CANNOT_SEE, READ_IT, USE_THE_DETAILS, pipeline, unreadable

from agentkit import AgentKitError, Approve, Attachment, Deny, Session, SessionBusy, Span
from tools import CURRENCY, Job, check_payable

MAX_RECEIPT = 10_000_000
MAX_REQUEST = 14_000_000  # Room for the largest receipt in base64.
TOO_LARGE = f"That is too large. Send a receipt of up to {MAX_RECEIPT // 1_000_000} MB."
UNKNOWN = "The payment was cut off. Ask the bank whether it was made, and do not claim it again."


def as_receipt(data: bytes) -> Attachment:
    if len(data) > MAX_RECEIPT:
        raise Refused(TOO_LARGE)
    try:
        return Attachment(data)
    except AgentKitError:
        raise Refused("That is no image or PDF. Send a JPEG, PNG, WebP, GIF or PDF file.") from None


def checked(kind: Any, value: object) -> Any:
    """The value as that type, or a refusal that says what is wrong with it."""
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        problems = (": ".join([*map(str, each["loc"]), each["msg"]]) for each in error.errors())
        raise Refused(f"Check the details. {'. '.join(problems)}.") from None


class Claims:
    """`store` is any agentkit store that has `waiting()`."""

    def __init__(self, store: Any, ledger: Ledger, people: dict[str, Person]) -> None:
        self.store, self.ledger, self.people = store, ledger, people
        # A run that starts inside a tool belongs to the tool's run, and could not pause by itself.
        self._outside_any_run = contextvars.copy_context()

    def submit(
        self, person: Person, details: object, receipt: Attachment | None, conversation: str = ""
    ) -> Claim:
        """Run a new claim until it ends or waits. With no details, a model reads the receipt."""
        if not details and not receipt:
            raise Refused(f"There is no receipt. {USE_THE_DETAILS}")
        if not details and receipt and receipt.kind in unreadable():
            raise Refused(CANNOT_SEE)
        task = checked(Expense, details).model_dump_json() if details else READ_IT
        claim = Claim(id=secrets.token_hex(6), owner=person.id, made=datetime.now(UTC))
        claim.conversation, claim.has_receipt = conversation, bool(receipt)
        with self.store.lock(f"work:{claim.id}"):
            return self._run(Job(claim, self.ledger), task, attachments=receipt and [receipt])

    def decide(self, manager: Person, id: str, choice: str, amount: str, reason: str) -> Claim:
        """Either "approve" a claim, for another amount if one is given, or "deny" it."""
        if self.get(manager, id).owner == manager.id:
            raise Refused("You cannot decide your own claim.")
        with self.store.lock(f"work:{id}"):
            job = Job(self.ledger.get(id), self.ledger, approver=manager.id)
            if not (pending := self._session(job.claim).pending):
                raise Refused(f"This claim no longer waits. {job.claim.note}")
            verdict: Approve | Deny = Deny(reason.strip(), by=manager.name)
            if choice == "approve":
                to_pay = checked(Amount, amount or pending[0].arguments["amount"])
                check_payable(job, to_pay)  # `pay` would refuse it too, but that ends the claim.
                verdict = Approve({"amount": f"{to_pay:.2f}"}, by=manager.name)
            elif choice != "deny" or not 0 < len(reason.strip()) <= 500:
                raise Refused("Choose approve, or deny with a reason of up to 500 characters.")
            return self._run(job, None, decisions={pending[0].id: verdict})

    def get(self, person: Person, id: str) -> Claim:
        """A claim, for its owner or for the owner's manager."""
        claim = self.ledger.get(id)
        if claim.owner != person.id and not self._manages(person, claim.owner):
            raise NotFound("You have no claim with that id.")
        return self._current(claim)

    def mine(self, person: Person, count: int = 50) -> list[Claim]:
        return [self._current(claim) for claim in self.ledger.latest(person.id, count)]

    def inbox(self, manager: Person) -> list[Claim]:
        """The claims that wait for this person, oldest first. No conversation is read."""
        waiting = (id.split(":", 2) for id in self.store.waiting() if id.startswith("claim:"))
        theirs = (self.ledger.get(id) for _, id, owner in waiting if self._manages(manager, owner))
        return sorted(map(self._current, theirs), key=lambda claim: claim.made)

    def receipt(self, person: Person, id: str) -> Attachment:
        for message in self._session(self.get(person, id)).history:
            if message.attachments:
                return message.attachments[0]
        raise NotFound("This claim has no receipt.")

    def traces(self, claim: Claim) -> list[Span]:
        """Who did what in each run of the pipeline, oldest first."""
        return [Span.from_json(text) for text in self.store.load(f"traces:{claim.id}")][::-1]

    def _manages(self, person: Person, owner: str) -> bool:
        return owner in self.people and self.people[owner].manager == person.id

    def _session(self, claim: Claim) -> Session:
        return Session(f"claim:{claim.id}:{claim.owner}", store=self.store)

    def _current(self, claim: Claim) -> Claim:
        """If a claim is "working" and nobody holds its lock, then its process has died."""
        if claim.status == "working":
            with suppress(SessionBusy), self.store.lock(f"work:{claim.id}"):
                claim = self.ledger.get(claim.id)
                return self._settle(claim, None) if claim.status == "working" else claim
        return claim

    def _run(self, job: Job, task: str | None, **options: Any) -> Claim:
        claim, failure = job.claim, None
        claim.status, claim.note = "working", "It is being worked on."
        self.ledger.save(claim)
        options |= {"session": self._session(claim), "context": job}
        try:
            result: Any = self._outside_any_run.copy().run(pipeline.run, task, **options)
        except AgentKitError as error:  # A stage failed, or was denied.
            result, failure = error.result, error.__cause__ or error
        if result:
            self.store.append(f"traces:{claim.id}", result.trace.to_json())
        return self._settle(claim, failure)

    def _settle(self, claim: Claim, failure: BaseException | None) -> Claim:
        """Work out the status from what is stored, which is all that is left after a crash."""
        session, payment = self._session(claim), self.ledger.payment(claim)
        decision = next(iter(session.decisions), None)
        who = f"{decision.by} on {decision.at:%Y-%m-%d at %H:%M} UTC" if decision else ""
        approval = f"Approved by {who}." if decision else "It needed no approval."
        if payment and payment[1]:
            claim.status, claim.paid = "paid", payment[0]
            claim.note = f"{claim.paid} {CURRENCY} was paid. {approval}"
        elif payment or (decision and decision.approved and not failure):
            claim.status, claim.note = "unknown", f"{UNKNOWN} {approval}"
        elif session.pending:
            claim.status, claim.note = "waiting", "It waits for a manager. Nothing is paid yet."
        elif decision and not decision.approved:
            claim.status, claim.note = "denied", f"Denied by {who}: {decision.reason}"
        elif isinstance(failure, Refused):
            claim.status, claim.note = "refused", str(failure)
        else:
            claim.status = "failed"
            claim.note = f"It stopped before any payment. Send it again. {USE_THE_DETAILS}"
        if claim.status in ("unknown", "failed"):
            logging.getLogger(__name__).error("%s", claim, exc_info=failure)
        self.ledger.save(claim)
        return claim
