"""Prompt caching is on by default, and the bill says what it saved."""

import asyncio
import json

import anthropic
import pytest

from agentkit import Agent, AnthropicModel, RecordedModel, Session, Settings, ToolSchema, Usage
from benchmarks.caching import MODELS, conversation
from tests.models.asking import ask, user
from tests.servers import KEY, Say, Server
from tests.servers.dialects import Lacks

LONG = "Be exact, and quote the order. " * 200
AN_HOUR = Settings(extra={"cache_control": {"type": "ephemeral", "ttl": "1h"}})


@pytest.fixture
def caching():
    with Server(cache=True) as server:
        yield server


@pytest.mark.parametrize("provider", MODELS)
def test_ten_turns_with_a_specialist_cost_less_than_half(provider):
    off, on = (conversation(provider, 1500, cached=cached) for cached in (False, True))
    assert (on.requests, off.requests, off.cached_tokens) == (40, 40, 0)
    assert on.cached_tokens > 0.8 * on.input_tokens
    assert on.cost < off.cost / 2


@pytest.mark.parametrize("provider", MODELS)
def test_two_conversations_share_an_agents_instructions(caching, provider, on_text):
    model = caching.model(provider)
    first, second = (ask(model, user(t), instructions=LONG, on_text=on_text).usage for t in "ab")
    assert first.cached_tokens == 0
    assert len(LONG) // 4 <= second.cached_tokens < second.input_tokens


def test_an_agent_with_no_instructions_shares_its_tools(caching):
    tools = [ToolSchema("find", LONG, {"type": "object"})]
    _, second = (ask(caching.model("anthropic"), user(text), tools=tools) for text in "ab")
    assert second.usage.cached_tokens > 1024


@pytest.mark.parametrize(("settings", "is_kept"), [(Settings(), False), (AN_HOUR, True)])
def test_a_marker_of_your_own_sets_how_long_the_cache_lasts(caching, settings, is_kept):
    model = caching.model("anthropic")
    ask(model, user("a"), instructions=LONG, settings=settings)
    caching.cache.now += 1000
    usage = ask(model, user("b"), instructions=LONG, settings=settings).usage
    assert bool(usage.cached_tokens) == is_kept


def test_reads_and_both_kinds_of_write_have_their_own_prices(server, on_text):
    server.script(
        Say("ok", tokens=(10_000, 10), cached=4000, written=2000, written_for_an_hour=3000)
    )
    usage = ask(server.model("anthropic", "claude-sonnet-5-5"), on_text=on_text).usage
    assert (usage.input_tokens, usage.cached_tokens) == (10_000, 4000)
    assert usage.cost == pytest.approx((1000 * 2 + 4000 * 0.1 + 2000 * 2.5 + 3000 * 4 + 100) / 1e6)


def test_cached_tokens_add_up_for_a_run_and_for_each_agent(server, model, on_event):
    server.script(Say("ok", cached=60))
    usage = Agent("desk", model=model).run("Hi", on_event=on_event).usage
    assert (usage.cached_tokens, usage.by_agent["desk"].cached_tokens) == (60, 60)
    assert Usage(1, 2, 3, 0.5, True, {}).cached_tokens == 0


def test_an_older_openai_model_gets_no_breakpoint(server):
    ask(server.model("openai", "gpt-5.5"), instructions="Be exact.")
    assert server.requests[0].body["instructions"] == "Be exact."


def test_a_cloud_that_takes_no_marker_at_the_top_still_caches_the_conversation(caching):
    async def talk():
        where = {"region": "eu", "project_id": "shop", "base_url": caching.url}
        async with anthropic.AsyncAnthropicVertex(access_token=KEY, **where) as client:
            agent, session = Agent("a", model=AnthropicModel("claude", client=client)), Session()
            return [await agent.run_async(text, session=session) for text in (LONG, "More")]

    assert asyncio.run(talk())[1].usage.cached_tokens > 1024


@pytest.mark.parametrize(
    ("provider", "field"), [("anthropic", "cache_control"), ("openai", "prompt_cache_breakpoint")]
)
def test_a_gateway_that_knows_no_markers_gets_none(server, provider, field):
    server.dialect = Lacks(field, f"{field}: Extra inputs are not permitted")
    for _ in range(2):
        assert "Cache markers" in ask(server.model(provider), instructions="Be exact.").notes[0]
    assert (len(server.objections), server.requests[-1].instructions) == (1, "Be exact.")


def test_a_recording_is_version_2_only_if_it_holds_cached_tokens(server, tmp_path):
    path, versions = tmp_path / "take.json", []
    server.script("First.", Say("Second.", cached=60))
    for text in "ab":
        ask(RecordedModel(path, server.model()), user(text))
        versions.append(json.loads(path.read_bytes())["version"])
    assert versions == [1, 2]
    assert [ask(RecordedModel(path), user(t)).usage.cached_tokens for t in "ab"] == [0, 60]
