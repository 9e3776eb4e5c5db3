from agents import Agent, Runner, function_tool, set_tracing_disabled
from serve import ABOUT_BILLING, BILLING, MODEL, SUPPORT, TASK, lookup_invoice, serve

set_tracing_disabled(True)  # Its traces go to a hosted service.
billing = Agent("billing", instructions=BILLING, tools=[function_tool(lookup_invoice)], model=MODEL)
ask_billing = billing.as_tool("billing", ABOUT_BILLING)
support = Agent("support", instructions=SUPPORT, tools=[ask_billing], model=MODEL)


async def run() -> object:
    return (await Runner.run(support, TASK)).final_output


serve(run)
