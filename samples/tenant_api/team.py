"""One orchestrator for every tenant. `prepare` gives it the specialists of the tenant's plan."""

from agentkit import Agent, FallbackModel, Model, RunContext, Settings, get_model
from tools import Account, refund_invoice, show_invoice, total_revenue

billing = Agent(
    "billing",
    description="Shows or refunds one invoice. Pass the invoice number.",
    instructions="Use your tools. Refund only when asked to. Be brief.",
    tools=[show_invoice, refund_invoice],
)
analyst = Agent(
    "analyst",
    description="Reports on revenue, sales and earnings.",
    instructions="Use your tool. Be brief.",
    tools=[total_revenue],
    model="smart",
)
orchestrator = Agent(
    "orchestrator",
    instructions="Call the right specialist, then give its answer briefly. If none fits, say so.",
    model="cheap",
)
ROSTERS = {"free": [billing], "pro": [billing, analyst]}
PATIENCE = Settings(timeout=20)


def build_team(backup: Model | str | None = None) -> Agent:
    """The orchestrator. With a `backup`, each agent turns to it while its own model is down."""

    def covered(agent: Agent) -> Agent:
        model = get_model(agent.model)  # A missing provider key is found now, not by a customer.
        if not backup:
            return agent
        model = FallbackModel(model, backup)
        # A model that hangs must be given up on while the run still has time to ask the backup.
        return agent.replace(model=model, settings=None if is_local(model) else PATIENCE)

    def for_tenant(agent: Agent, ctx: RunContext[Account]) -> Agent:
        """A specialist that is not offered cannot be run, whatever the model asks for."""
        tenant = ctx.context.tenant
        instructions = f"{agent.instructions}\nYou work for {tenant.name}."
        return agent.replace(instructions=instructions, tools=rosters[tenant.plan])

    rosters = {plan: [covered(agent) for agent in roster] for plan, roster in ROSTERS.items()}
    return covered(orchestrator).replace(prepare=for_tenant)


def is_local(model: Model | str | None) -> bool:
    """Whether the local LLM may be the one to answer. It is slow, so it gets no time limits."""
    models = getattr(chosen := get_model(model), "models", [chosen])
    return any(getattr(each, "name", "").startswith("local") for each in models)
