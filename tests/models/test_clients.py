"""Clients and connections are reused, and no one's credentials reach anyone else."""

import asyncio
import gc

import anthropic
import openai
import pytest

from agentkit import AnthropicModel, OpenAIModel, Request, SetupError
from agentkit.models import transport
from agentkit.models.choose import get_model
from tests.models.asking import ask, user
from tests.servers import KEY


def test_tenants_keep_their_own_keys_on_a_bounded_number_of_clients(server, provider, monkeypatch):
    monkeypatch.setattr(transport, "MAX_CLIENTS", 8)
    server.respond = lambda seen: f"{seen.task} {seen.key}"

    async def tenant(number):
        model = server.model(provider, api_key=f"tenant-key-{number}")
        return (await model.respond(Request(messages=[user(str(number))]))).text

    async def main():
        answers = await asyncio.gather(*map(tenant, range(200)))
        gc.collect()
        kinds = (openai.AsyncOpenAI, anthropic.AsyncAnthropic)
        alive = [each.api_key for each in gc.get_objects() if type(each) in kinds]
        return answers, [key for key in alive if key.startswith("tenant-key-")]

    answers, alive = asyncio.run(main())
    assert answers == [f"{number} tenant-key-{number}" for number in range(200)]
    assert 8 <= len(alive) <= 16  # The last loop's are let go when the next one starts.


def test_one_connection_serves_many_models_and_carries_no_cookie(server, provider, on_text):
    async def main():
        for key in "abc":
            await server.model(provider, api_key=key).respond(Request(on_text=on_text))

    asyncio.run(main())
    assert server.connections == 1
    assert not any("cookie" in seen.headers for seen in server.requests)


def test_one_model_works_on_one_loop_after_another(server, model):
    assert [ask(model).text for _ in range(3)] == ["ok"] * 3
    assert server.connections == 3


@pytest.fixture
def account(configured, monkeypatch):
    monkeypatch.delenv("AGENTKIT_API_KEY")
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", f"house-{name}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gate: house-gate")
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "house-workspace")
    return configured


@pytest.mark.parametrize(
    "spec",
    [
        "ollama:x",
        "compatible:x",
        OpenAIModel("cheap", api_key="theirs"),
        AnthropicModel("cheap", api_key="theirs"),
    ],
)
def test_your_account_reaches_no_one_else(account, monkeypatch, spec):
    for variable in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(variable, "X-Gate: house-gate\nauthorization: house-too")
    ask(get_model(spec))
    assert "house" not in str(account.requests[0].headers)


def test_your_openai_account_goes_with_your_own_key(account):
    ask(get_model("openai"))
    [seen] = account.requests
    assert (seen.key, seen.headers["openai-project"]) == ("house-API_KEY", "house-PROJECT_ID")
    assert seen.headers["x-gate"] == "house-gate"


def test_your_organization_may_be_in_the_env_file_and_a_blank_one_is_not_sent(
    configured, monkeypatch, tmp_path
):
    (tmp_path / ".env").write_text("OPENAI_ORG_ID=shop")
    monkeypatch.setenv("AGENTKIT_ENV_FILE", str(tmp_path / ".env"))
    monkeypatch.setenv("OPENAI_PROJECT_ID", "")
    ask(get_model("openai"))
    headers = configured.requests[0].headers
    assert (headers["openai-organization"], headers.get("openai-project")) == ("shop", None)


def test_your_anthropic_workspace_goes_with_your_own_key(account, monkeypatch):
    ask(get_model("anthropic"))
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "")
    ask(get_model("anthropic"))
    sent = [seen.headers.get("anthropic-workspace-id") for seen in account.requests]
    assert sent == ["house-workspace", None]


def test_a_client_of_your_own_is_used_as_it_is(server):
    async def main():
        async with (
            openai.AsyncOpenAI(api_key="first", base_url=f"{server.url}/v1") as first,
            anthropic.AsyncAnthropic(api_key="second", base_url=server.url) as second,
        ):
            await OpenAIModel("smart", client=first).respond(Request())
            await AnthropicModel("smart", client=second).respond(Request())

    asyncio.run(main())
    assert [seen.key for seen in server.requests] == ["first", "second"]


def test_a_blocking_client_is_refused(server):
    with (
        openai.OpenAI(api_key=KEY, base_url=server.url) as blocking,
        pytest.raises(SetupError, match=r"AsyncOpenAI\(\)"),
    ):
        OpenAIModel("cheap", client=blocking)


def test_a_model_does_not_show_its_key(model):
    assert KEY not in f"{model!r} {model.name} {model.endpoint()!r}"
