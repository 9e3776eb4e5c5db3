"""A real LLM over all three protocols. It is a weak one, so its wording is never compared."""

import os

import pytest

from agentkit import Agent, ModelError, RecordedModel, Settings, get_model, use_model

pytestmark = pytest.mark.ollama

MODEL = "agentkit-smollm2"
SETTINGS = Settings(temperature=0, max_tokens=120, timeout=300)
QUESTION = "What is the status of order 4471?"


@pytest.fixture(params=["openai", "anthropic", "ollama"])
def provider(request, monkeypatch):
    url = os.environ["AGENTKIT_TEST_OLLAMA"].rstrip("/")
    monkeypatch.setenv("OLLAMA_HOST", url)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{url}/v1")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "unused")
    monkeypatch.setenv("AGENTKIT_MODEL", f"{request.param}:{MODEL}")
    return request.param


@pytest.fixture
def looked_up():
    return []


@pytest.fixture
def orders(looked_up):
    def order_status(order_id: str) -> str:
        """Get the status of an order."""
        looked_up.append(order_id)
        return "shipped"

    description = "Answers questions about the status of an order."
    return Agent("orders", description=description, tools=[order_status], settings=SETTINGS)


def test_a_streamed_tool_call_and_its_answer(provider, orders, looked_up):
    events = []
    result = orders.run(QUESTION, on_event=events.append)
    assert looked_up == ["4471"]
    assert result.text.strip()
    assert "".join(event.text for event in events).endswith(result.text)
    assert sum(event.kind == "text" for event in events) > 1
    assert (result.usage.requests, result.usage.estimated, result.usage.cost) == (2, False, None)


def test_a_delegation_and_its_replay(provider, orders, tmp_path):
    desk = Agent("desk", tools=[orders], settings=SETTINGS)
    with use_model(RecordedModel(tmp_path / "run.json", get_model())):
        result = desk.run(QUESTION)
    assert result.text.strip()
    assert result.usage.by_agent["orders"].output_tokens > 0
    with use_model(RecordedModel(tmp_path / "run.json")):
        again = desk.run(QUESTION)
    assert (again.text, again.usage) == (result.text, result.usage)


def test_an_unknown_model_is_named(provider):
    with pytest.raises(ModelError, match="no-such-model was not found"):
        Agent("a", model=f"{provider}:no-such-model").run("Hi")
