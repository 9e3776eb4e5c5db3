"""From a string and the settings to a model, its settings and its price."""

import subprocess
import sys

import genai_prices
import pytest

from agentkit import Settings, SetupError, Usage, use_model
from agentkit.models.catalog import TIERS
from agentkit.models.choose import get_model
from agentkit.models.prices import cost, estimate_cost
from tests.models.asking import ask
from tests.servers import KEY, Say

OPENAI = {tier: f"openai:{id}" for tier, id in TIERS["openai"].items()}
ANTHROPIC = {tier: f"anthropic:{id}" for tier, id in TIERS["anthropic"].items()}


@pytest.mark.parametrize(
    ("settings", "spec", "name"),
    [
        ({}, "openai", OPENAI["cheap"]),
        ({}, " Anthropic:smart ", ANTHROPIC["smart"]),
        ({}, "ollama:qwen3:8b", "ollama:qwen3:8b"),
        ({"MODEL": "anthropic"}, None, ANTHROPIC["cheap"]),
        ({"MODEL": "openai:other"}, None, "openai:other"),
        ({"MODEL": "openai:other"}, "smart", OPENAI["smart"]),
        ({"MODEL": "ollama:small"}, "smart", "ollama:small"),
        ({"MODEL": "ollama:small", "SMART_MODEL": "qwen3:32b"}, "smart", "ollama:qwen3:32b"),
        ({"MODEL": "openai", "SMART_MODEL": "anthropic"}, "smart", ANTHROPIC["smart"]),
        ({"MODEL": "openai", "SMART_MODEL": "anthropic"}, "openai:smart", OPENAI["smart"]),
    ],
)
def test_a_string_names_a_model(configured, monkeypatch, settings, spec, name):
    for variable, value in settings.items():
        monkeypatch.setenv(f"AGENTKIT_{variable}", value)
    assert get_model(spec).name == name


@pytest.mark.parametrize("spec", [None, "cheap", "smart"])
def test_a_key_or_an_override_never_starts_spending_by_itself(configured, monkeypatch, spec):
    monkeypatch.setenv("AGENTKIT_SMART_MODEL", "openai")
    assert get_model(spec) is get_model("practice")


@pytest.mark.parametrize(
    ("spec", "fix"), [("gpt-6", '"openai:ID"'), ("ollama", '"ollama:ID"'), (3, "respond")]
)
def test_what_names_no_model_gets_the_valid_forms(spec, fix):
    with pytest.raises(SetupError, match=fix):
        get_model(spec)


def test_a_key_on_the_wrong_line_is_not_shown(monkeypatch):
    monkeypatch.setenv("AGENTKIT_MODEL", f"sk-{KEY}")
    with pytest.raises(SetupError, match="AGENTKIT_MODEL is what looks like a key") as caught:
        get_model()
    assert KEY not in str(caught.value)


def test_use_model_wins_inside_its_block_only(server):
    with use_model(server.model()) as forced:
        assert get_model("anthropic:smart") is forced
    assert get_model() is not forced


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://127.0.0.1:11434/v1"),
        ("0.0.0.0", "http://127.0.0.1:11434/v1"),
        (":8080", "http://127.0.0.1:8080/v1"),
        ("box.test", "http://box.test:11434/v1"),
        ("[::1]:99", "http://[::1]:99/v1"),
        ("https://box.test/llm/", "https://box.test/llm/v1"),
        ("http://box.test:11434/v1", "http://box.test:11434/v1"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, host, url):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert get_model("ollama:x").endpoint().url == url


@pytest.mark.parametrize(
    ("spec", "settings", "left_out"),
    [
        ("openai:smart", {"temperature": 0, "effort": "high"}, ["temperature"]),
        ("openai:smart", {"temperature": 0, "effort": "none"}, ["effort", "temperature"]),
        ("openai:cheap", {"temperature": 0, "effort": "none"}, []),
        ("openai:cheap", {"effort": "minimal"}, ["effort"]),
        ("openai:gpt-4.1", {"temperature": 0, "effort": "low"}, ["effort"]),
        ("anthropic", {"temperature": 0, "effort": "high"}, ["temperature"]),
        ("anthropic", {"temperature": 0, "effort": "none"}, ["effort", "temperature"]),
        ("ollama:x", {"temperature": 0, "effort": "low"}, ["effort"]),
    ],
)
def test_a_rejected_setting_is_left_out_with_a_note(configured, spec, settings, left_out):
    reply = ask(get_model(spec), settings=Settings(**settings))
    assert [note.partition("=")[0] for note in reply.notes] == left_out
    sent = str(configured.requests[0].body)
    assert [name for name in sorted(settings) if f"'{name}'" not in sent] == left_out


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_only_the_cheap_tier_asks_for_low_effort(configured, provider):
    for tier in ("cheap", "smart"):
        ask(get_model(f"{provider}:{tier}"))
    assert ["'effort': 'low'" in str(seen.body) for seen in configured.requests] == [True, False]


@pytest.mark.parametrize("name", [*OPENAI.values(), *ANTHROPIC.values()])
@pytest.mark.parametrize("input", [1_000, 100_000, 200_000, 200_001, 272_000, 272_001, 900_000])
def test_prices_agree_with_genai_prices(name, input):
    provider, id = name.split(":")
    usage = genai_prices.Usage(
        input_tokens=input, output_tokens=700, cache_read_tokens=300, cache_write_tokens=200
    )
    expected = genai_prices.calc_price(usage, id, provider_id=provider).total_price
    assert cost(provider, id, input, 700, 300, 200) == pytest.approx(float(expected))


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_cached_tokens_count_as_input_and_cost_less(server, model, on_text):
    server.script(Say("a", tokens=(1000, 10), cached=800))
    usage = ask(model, on_text=on_text).usage
    assert usage.input_tokens == 1000
    assert usage.cost == cost(model.provider, model.id, 1000, 10, 800)
    assert usage.cost < cost(model.provider, model.id, 1000, 10)


@pytest.mark.parametrize("spec", ["ollama:deepseek-r1", "compatible:gpt-4o", "openai:unheard-of"])
def test_a_local_or_unknown_model_has_no_price(configured, spec):
    model = get_model(spec)
    assert (model.priced, ask(model).usage.cost) == (False, None)


def test_many_short_requests_are_not_estimated_as_one_long_one():
    one = estimate_cost(Usage(1, 1000, 100), "openai:smart")
    assert estimate_cost(Usage(500, 500_000, 50_000), "openai:smart") == pytest.approx(500 * one)


@pytest.mark.parametrize("missing", ["numpy", "onnxruntime"])
def test_with_no_model_and_no_practice_extra_a_run_names_three_ways_on(missing):
    program = f"import sys; sys.modules[{missing!r}] = None; import agentkit; "
    program += "agentkit.Agent('a').run('Hi')"
    said = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    for words in ("SetupError: No LLM is chosen", "OPENAI_API_KEY", "[local]", "[practice]"):
        assert words in said
