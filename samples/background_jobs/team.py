"""The agent that the workers run. Its tools are its own: of a specialist, only the end is saved."""

import re

from agentkit import Agent, Reply, Request, RunContext, ToolCall, get_model
from tools import STEPS, Services, book_courier, charge_card, email_customer, reserve_stock


class Checklist:
    """Not an LLM: for "Fulfil order 1001.", it calls the steps in order until one is refused."""

    name = "checklist (not an LLM)"

    async def respond(self, request: Request) -> Reply:
        start = max(at for at, message in enumerate(request.messages) if message.starts_turn)
        task, *steps = request.messages[start:]
        order = re.fullmatch(r"(?:please )?fulfill? order #?(\d+)\.?", task.text.strip().lower())
        if not order:
            return Reply('With no LLM, I can only follow a task such as "Fulfil order 1001."')
        calls = [call for step in steps for call in step.calls]
        if len(calls) < len(STEPS) and all(call.status in ("ok", "unknown") for call in calls):
            return Reply(calls=[ToolCall(list(STEPS)[len(calls)], {"order_id": order[1]})])
        return Reply("\n".join(f"{call.name}: {call.result}" for call in calls))


def with_checklist(agent: Agent, ctx: RunContext[Services]) -> Agent:
    """The practice model cannot follow a procedure, so a script takes its place."""
    is_practice = getattr(get_model(agent.model), "name", "") == "practice"
    return agent.replace(model=Checklist()) if is_practice else agent


clerk = Agent(
    "clerk",
    instructions=(
        "First call reserve_stock, then charge_card, then book_courier, then email_customer.\n"
        "Take one step at a time.\n"
        "If the outcome of a step is unknown, never repeat it. Go on, and report it.\n"
        "If a step is denied, stop."
    ),
    tools=[reserve_stock, charge_card, book_courier, email_customer],
    prepare=with_checklist,
)
