"""Other teams' agents, played by the official MCP and A2A clients."""

import asyncio
from base64 import b64encode
from contextlib import asynccontextmanager

import httpx
import httpx2
import mcp
import pytest
import travel_desk
from a2a import helpers, types
from a2a.client import ClientConfig, create_client
from a2a.utils import errors
from mcp.client.streamable_http import streamable_http_client

from agentkit import use_model
from conftest import PEOPLE, PHOTO, expense

State, mia = types.TaskState, PEOPLE["mia"]


@asynccontextmanager
async def over_mcp(site, who):
    async with (
        httpx2.AsyncClient(headers=site.headers[who], trust_env=False, timeout=60) as http,
        mcp.Client(streamable_http_client(f"{site.url}/mcp", http_client=http)) as client,
    ):
        yield client


@asynccontextmanager
async def over_a2a(site, who):
    async with httpx.AsyncClient(headers=site.headers[who], trust_env=False, timeout=60) as http:
        yield await create_client(site.url, ClientConfig(httpx_client=http))


async def send(client, *parts, **ids):
    message = helpers.new_message(list(parts), role=types.Role.ROLE_USER, **ids)
    return await anext(client.send_message(types.SendMessageRequest(message=message)))


def test_mcp_reports_a_claim_as_waiting_and_later_as_paid(site, bank):
    async def talk():
        async with over_mcp(site, "ana") as ana, over_mcp(site, "ben") as ben:
            given = {"expense": expense(180), "receipt": b64encode(PHOTO).decode()}
            made = await ana.call_tool("submit_claim", given)
            assert made.structured_content["status"] == "waiting"
            assert "Nothing is paid yet" in made.content[0].text
            which = {"id": made.structured_content["id"]}
            assert (await ben.call_tool("get_claim", which)).is_error
            await asyncio.to_thread(site.claims.decide, mia, which["id"], "approve", "150", "")
            assert (await ana.call_tool("get_claim", which)).structured_content["paid"] == "150.00"
            for bad, why in [
                ({"expense": expense(5000)}, "The limit"),
                ({"expense": expense(5), "receipt": "aGk="}, "no image or PDF"),
                ({}, "no receipt"),
            ]:
                refused = await ana.call_tool("submit_claim", bad)
                assert refused.is_error and why in refused.content[0].text

    asyncio.run(talk())
    assert bank == [("ana", 150)]


def test_an_a2a_task_needs_input_until_the_manager_decides(site, bank):
    async def talk():
        async with over_a2a(site, "ana") as ana, over_a2a(site, "ben") as ben:
            details = helpers.new_data_part(expense(180) | {"amount": 180.1})
            task = (await send(ana, details, types.Part(raw=PHOTO), context_id="trip")).task
            assert (task.status.state, task.context_id) == (State.TASK_STATE_INPUT_REQUIRED, "trip")
            again = await send(ana, types.Part(text="Approved."), task_id=task.id)
            assert again.task.status.state == State.TASK_STATE_INPUT_REQUIRED
            with pytest.raises(errors.TaskNotFoundError):
                await ben.get_task(types.GetTaskRequest(id=task.id))
            await asyncio.to_thread(site.claims.decide, mia, task.id, "deny", "", "Too dear.")
            status = (await ana.get_task(types.GetTaskRequest(id=task.id))).status
            assert status.state == State.TASK_STATE_REJECTED
            assert "Too dear." in helpers.get_message_text(status.message)
            with pytest.raises(errors.InvalidParamsError, match="no image or PDF"):
                await send(ana, details, types.Part(raw=b"hi"))
            with pytest.raises(errors.UnsupportedOperationError):
                await ana.cancel_task(types.CancelTaskRequest(id=task.id))
            answer = await send(ana, types.Part(text="What is the limit for meals?"))
            assert "150" in helpers.get_message_text(answer.message)

    asyncio.run(talk())
    assert bank == []


def test_the_travel_desk_uses_it_as_a_specialist(site, monkeypatch):
    monkeypatch.setattr(travel_desk, "URL", site.url)
    monkeypatch.setenv("EXPENSES_SECRET", site.secrets["ana"])
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with use_model("practice"):
        answer = travel_desk.desk.run("Claim 180 for travel yesterday, merchant Railink").text
    assert "waits for a manager" in answer
    assert [claim.owner for claim in site.claims.inbox(mia)] == ["ana"]
