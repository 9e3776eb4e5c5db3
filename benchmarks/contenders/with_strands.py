from typing import Any

from openai import AsyncOpenAI
from serve import BILLING, MODEL, SUPPORT, TASK, lookup_invoice, serve
from strands import Agent, tool
from strands.models.openai import OpenAIModel

# Chat Completions, because this model class can reuse a client.
model = OpenAIModel(client=AsyncOpenAI(), model_id=MODEL)
specialist = Agent(
    model, system_prompt=BILLING, tools=[tool(lookup_invoice)], callback_handler=None
)


async def ask(agent: Any, task: str) -> str:
    agent.messages.clear()  # Here an agent holds its conversation.
    return str(await agent.invoke_async(task))


async def billing(task: str) -> str:
    """Invoices, charges and refunds."""
    return await ask(specialist, task)


support = Agent(model, system_prompt=SUPPORT, tools=[tool(billing)], callback_handler=None)
serve(lambda: ask(support, TASK))
