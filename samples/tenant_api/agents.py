"""One orchestrator for every tenant. `prepare` gives it the specialists of the tenant's plan."""

from agentkit import Agent, RunContext
from tools import Account, refund_invoice, show_invoice, total_revenue

billing = Agent(
    "billing",
    description="Shows or refunds one invoice. Pass the invoice number.",
    instructions="Be exact about amounts. Answer only from what your tools return.",
    tools=[show_invoice, refund_invoice],
)

analyst = Agent(
    "analyst",
    description="Reports on revenue, sales and earnings.",
    instructions="Answer only from what your tools return.",
    tools=[total_revenue],
    model="smart",
)

ROSTERS = {"free": [billing], "pro": [billing, analyst]}


def for_tenant(agent: Agent, ctx: RunContext[Account]) -> Agent:
    """A specialist that is not offered cannot be run, whatever the model asks for."""
    tenant = ctx.context.tenant
    roster = ROSTERS[tenant.plan]
    lines = [agent.instructions, f"You work for {tenant.name}."]
    lines += [f"- {each.name}: {each.description}" for each in roster]
    return agent.replace(instructions="\n".join(lines), tools=roster)


orchestrator = Agent(
    "orchestrator",
    instructions="Pass each question to the right specialist. If none fits, say so.",
    model="cheap",
    prepare=for_tenant,
)
