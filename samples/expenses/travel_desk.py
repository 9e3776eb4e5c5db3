"""Another team's agent. It uses the expenses assistant as a specialist, over A2A."""

import os
import sys

import httpx
from a2a import helpers, types
from a2a.client import ClientConfig, create_client

from agentkit import Agent

URL = os.environ.get("EXPENSES_URL", "http://127.0.0.1:8000")


async def expenses(task: str) -> str:
    """Claim an expense, or ask about claims and the expenses policy. Pass the whole message."""
    headers = {"Authorization": f"Bearer {os.environ['EXPENSES_SECRET']}"}
    async with httpx.AsyncClient(headers=headers, timeout=300) as http:
        client = await create_client(URL, ClientConfig(httpx_client=http, streaming=False))
        message = helpers.new_text_message(task, role=types.Role.ROLE_USER)
        reply = await anext(client.send_message(types.SendMessageRequest(message=message)))
    if reply.HasField("message"):
        return helpers.get_message_text(reply.message)
    status = reply.task.status
    return f"{helpers.get_message_text(status.message)} ({types.TaskState.Name(status.state)})"


desk = Agent("travel_desk", instructions="A claim that waits has not been paid.", tools=[expenses])

if __name__ == "__main__":
    if len(sys.argv) != 2 or "EXPENSES_SECRET" not in os.environ:
        sys.exit('Set EXPENSES_SECRET to your secret, and run: python travel_desk.py "MESSAGE"')
    print(desk.run(sys.argv[1]).text)
