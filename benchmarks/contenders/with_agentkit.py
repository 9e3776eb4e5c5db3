from serve import ABOUT_BILLING, BILLING, MODEL, SUPPORT, TASK, lookup_invoice, serve

from agentkit import Agent

model = f"openai:{MODEL}"
billing = Agent(
    "billing", description=ABOUT_BILLING, instructions=BILLING, tools=[lookup_invoice], model=model
)
support = Agent("support", instructions=SUPPORT, tools=[billing], model=model)


async def run() -> str:
    result = await support.run_async(TASK)
    return result.text if result.usage.cost else "The run was not costed."


serve(run)
