from pydantic_ai import Agent
from serve import BILLING, MODEL, SUPPORT, TASK, lookup_invoice, serve

specialist = Agent(f"openai-responses:{MODEL}", instructions=BILLING, tools=[lookup_invoice])


async def billing(task: str) -> str:
    """Invoices, charges and refunds."""
    return str((await specialist.run(task)).output)


support = Agent(f"openai-responses:{MODEL}", instructions=SUPPORT, tools=[billing])


async def run() -> object:
    return (await support.run(TASK)).output


serve(run)
