"""The baseline: a loop on the openai SDK, with no trace, validation, budget or cost."""

import json
from typing import Any

from openai import AsyncOpenAI
from serve import ABOUT_BILLING, BILLING, MODEL, SUPPORT, TASK, lookup_invoice, serve

client = AsyncOpenAI()


def schema(name: str, description: str, parameter: str) -> Any:
    properties = {parameter: {"type": "string"}}
    parameters = {"type": "object", "properties": properties, "required": [parameter]}
    return {
        "type": "function",
        "name": name,
        "description": description,
        "parameters": parameters,
        "strict": False,
    }


ASK_BILLING = schema("billing", ABOUT_BILLING, "task")
LOOK_UP = schema("lookup_invoice", "Find the charges on an order.", "order_id")


async def loop(instructions: str, tool: Any, task: str) -> str:
    items: Any = [{"role": "user", "content": task}]
    while True:
        reply = await client.responses.create(
            model=MODEL, instructions=instructions, input=items, tools=[tool], store=False
        )
        calls = [item for item in reply.output if item.type == "function_call"]
        if not calls:
            return reply.output_text
        items += [item.to_dict() for item in reply.output]
        for call in calls:
            arguments = json.loads(call.arguments)
            if call.name == "billing":
                output = await loop(BILLING, LOOK_UP, **arguments)
            else:
                output = lookup_invoice(**arguments)
            items.append(
                {"type": "function_call_output", "call_id": call.call_id, "output": output}
            )


serve(lambda: loop(SUPPORT, ASK_BILLING, TASK))
