"""A short set of conversations with the real model. They are judged by what was done."""

import asyncio
import os

import pytest
from pydantic import BaseModel

from agentkit import (
    Agent,
    Budget,
    LimitExceeded,
    RecordedModel,
    Session,
    Settings,
    together,
    tool,
    use_model,
)
from agentkit.models.local import engine

pytestmark = pytest.mark.llm


@pytest.fixture(scope="module", autouse=True)
def granite(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AGENTKIT_LOCAL_DIR", str(tmp_path_factory.mktemp("local")))
        patch.setenv("AGENTKIT_LOCAL_FILE", os.environ["AGENTKIT_TEST_LLM"])
        patch.setenv("AGENTKIT_MODEL", "local")
        yield
        engine.stop()


@pytest.fixture
def done():
    return []


@pytest.fixture
def billing(done):
    def lookup_charges(order_id: str) -> str:
        """List an order's charges."""
        done.append(("lookup", order_id))
        return f"Order {order_id} was charged $249."

    @tool(needs_approval=True)
    def refund(order_id: str) -> str:
        """Refund an order."""
        done.append(("refund", order_id))
        return f"Refunded order {order_id}."

    return Agent("billing", description="Charges and refunds.", tools=[lookup_charges, refund])


def test_two_calls_at_once_and_a_streamed_answer(billing, done):
    events = []
    request = "Look up the charges for order 4471 and for order 4502."
    result = billing.run(request, on_event=events.append)
    assert sorted(done) == [("lookup", "4471"), ("lookup", "4502")]
    pieces = [event.text for event in events if event.kind == "text"]
    assert len(pieces) > 1
    assert "".join(pieces) == result.text
    assert (result.usage.requests, result.usage.estimated) == (2, False)


def test_a_refund_waits_for_approval(billing, done):
    session = Session()
    (waiting,) = billing.run("Please refund order 4471.", session=session).pending
    assert done == []
    assert billing.run(session=session, decisions={waiting.id: True}).text
    assert done == [("refund", "4471")]


def test_small_talk_gets_an_answer_and_no_call(billing):
    result = billing.run("Thanks, you have been great")
    assert (bool(result.text), result.usage.requests) == (True, 1)


@pytest.mark.parametrize("text", ["I want a refund.", "Is there a fee if I refund order 4471?"])
def test_no_refund_is_asked_for_without_an_order_or_on_a_mere_question(billing, text):
    assert not billing.run(text, session=Session()).pending


def test_a_delegation_and_its_replay(billing, done, tmp_path):
    desk = Agent("desk", instructions="Pass each question to a specialist.", tools=[billing])
    question = "How much was I charged for order 4471?"
    with use_model(RecordedModel(tmp_path / "run.json", "local")):
        result = desk.run(question)
    assert done == [("lookup", "4471")]
    assert "249" in result.text
    with use_model(RecordedModel(tmp_path / "run.json")):
        again = desk.run(question)
    assert (again.text, again.usage) == (result.text, result.usage)


def test_the_agent_that_takes_over_does_the_work(billing, done):
    triage = Agent("triage", instructions="Transfer the customer at once.", handoffs=[billing])
    result = triage.run("How much was I charged for order 4471?")
    assert (result.last_agent, done) == ("billing", [("lookup", "4471")])


def test_a_typed_answer_after_a_call(billing):
    class Charge(BaseModel):
        dollars: int

    result = billing.replace(output_type=Charge).run("Look up the charges on order 4471.")
    assert result.output == Charge(dollars=249)


def test_waiting_for_a_turn_is_no_time_out_and_a_stopped_run_frees_the_engine():
    """The writer would go on for a quarter of an hour, and holds the engine for 15 seconds."""
    writer = Agent("writer", settings=Settings(max_tokens=8000, extra={"ignore_eos": True}))
    quick = Agent("quick", settings=Settings(timeout=8, max_tokens=50))
    quick.run("Say hello.")
    began, order = asyncio.Event(), []

    async def write():
        def on_event(event):
            if event.kind == "text":
                began.set()

        with pytest.raises(LimitExceeded, match="seconds=15"):
            await writer.run_async("Count.", budget=Budget(seconds=15), on_event=on_event)
        order.append("stopped")

    async def wait_in_line():
        await began.wait()
        await quick.run_async("Say hello.", budget=Budget(seconds=300))
        order.append("answered")

    asyncio.run(together([write(), wait_in_line()]))
    assert order == ["stopped", "answered"]
