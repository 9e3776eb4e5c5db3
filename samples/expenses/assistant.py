"""The agent that people talk to. It can make claims and look them up, but cannot decide or pay."""

import datetime
from dataclasses import dataclass, field

from claims import Claims, as_receipt
from ledger import Category, Claim, Refused
from signin import Person

from agentkit import Agent, RunContext
from tools import POLICY


@dataclass
class Visit:
    """Who is talking. No model can see or change this."""

    person: Person
    claims: Claims
    conversation: str = ""
    made: list[Claim] = field(default_factory=list)


def claim_expense(
    merchant: str, amount: float, category: Category, date: datetime.date, ctx: RunContext[Visit]
) -> str:
    """Claim an expense, to be paid back. The merchant is the name of the shop or company."""
    return _submit(ctx, merchant=merchant, amount=amount, category=category, date=date)


def claim_receipt(ctx: RunContext[Visit]) -> str:
    """Claim all of the receipt in this message. If the user gives details, use claim_expense."""
    return _submit(ctx)


def list_claims(ctx: RunContext[Visit]) -> str:
    """Get the status of my claims: waiting, paid or denied."""
    return "\n".join(map(str, ctx.context.claims.mine(ctx.context.person, 10))) or "No claims yet."


def _submit(ctx: RunContext[Visit], **details: object) -> str:
    visit = ctx.context
    if len(ctx.attachments) > 1:
        raise Refused("Nothing was claimed. Send one receipt in each message.")
    receipt = as_receipt(ctx.attachments[0].data) if ctx.attachments else None
    claim = visit.claims.submit(visit.person, details, receipt, visit.conversation)
    visit.made.append(claim)
    return str(claim)


def for_this_message(agent: Agent, ctx: RunContext[Visit]) -> Agent:
    instructions = f"{agent.instructions}\nToday is {datetime.date.today()}."
    tools = [claim_receipt, *agent.tools] if ctx.attachments else agent.tools
    return agent.replace(instructions=instructions, tools=tools)


assistant = Agent(
    "assistant",
    instructions="Help staff with their expenses. If a receipt comes with a message, claim it. "
    f"Report each status as your tools give it. Be brief.\n{POLICY}",
    tools=[claim_expense, list_claims],
    prepare=for_this_message,
)
