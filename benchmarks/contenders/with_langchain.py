from typing import Any

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from serve import BILLING, MODEL, SUPPORT, TASK, lookup_invoice, serve

model = ChatOpenAI(model=MODEL, use_responses_api=True)
specialist = create_agent(model, [lookup_invoice], system_prompt=BILLING)


async def ask(agent: Any, task: str) -> str:
    state = await agent.ainvoke({"messages": [{"role": "user", "content": task}]})
    return str(state["messages"][-1].text)


async def billing(task: str) -> str:
    """Invoices, charges and refunds."""
    return await ask(specialist, task)


support = create_agent(model, [billing], system_prompt=SUPPORT)
serve(lambda: ask(support, TASK))
