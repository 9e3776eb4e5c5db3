"""A feature that a model lacks is left out, once and with a note. Other rejections stay errors."""

import json

import pytest

from agentkit import Agent, ModelError, Settings
from agentkit.models.choose import get_model
from tests.models.asking import ask, said, user
from tests.servers import Say
from tests.servers.dialects import Lacks, invalid

CITY = {"type": "object", "properties": {"city": {"type": "string"}}}
NO_SUCH_LEVEL = "Unsupported value: 'max' is not supported with this model."


@pytest.mark.parametrize(
    ("provider", "dialect", "note"),
    [
        ("openai", Lacks('"effort"', NO_SUCH_LEVEL, param="reasoning.effort"), "effort"),
        ("openai", Lacks("temperature", "Unsupported parameter: 'temperature'"), "temperature"),
        ("openai", Lacks("json_schema", "'text.format' is not supported"), "output schema"),
        (
            "anthropic",
            Lacks("effort", "This model does not support the effort parameter"),
            "effort",
        ),
        (
            "anthropic",
            Lacks("json_schema", "output_config.format: Extra inputs are not permitted"),
            "output schema",
        ),
        (
            "compatible",
            Lacks("temperature", "invalid temperature: only 1 is allowed for this model"),
            "temperature",
        ),
        (
            "compatible",
            Lacks("json_schema", "This model does not support response format `json_schema`"),
            "output schema",
        ),
    ],
)
def test_what_a_model_lacks_is_learned_from_one_rejection(server, provider, dialect, note, on_text):
    server.dialect, settings = dialect, Settings(effort="max", temperature=0.5)
    for _ in range(2):
        model = server.model(provider, "new")
        reply = ask(model, settings=settings, output_schema=CITY, on_text=on_text)
        assert note in reply.notes[-1]
    assert (len(server.objections), len(server.requests)) == (1, 3)
    assert "city" in json.dumps(server.requests[-1].body)


def test_the_cheap_tiers_effort_gives_way_to_a_model_that_lacks_it(configured, monkeypatch):
    monkeypatch.setenv("AGENTKIT_CHEAP_MODEL", "openai:gpt-5-pro")
    configured.dialect = Lacks('"low"', "Unsupported value: 'low'", param="reasoning.effort")
    assert "effort was left out" in ask(get_model("openai:cheap")).notes[0]


def test_what_was_learned_holds_only_for_that_value_model_and_key(server):
    def sent(effort, id="new", key="first"):
        ask(server.model("openai", id, api_key=key), settings=Settings(effort=effort))
        return "reasoning" in server.requests[-1].body

    server.script(invalid(NO_SUCH_LEVEL, param="reasoning.effort"))
    assert not any([sent("max"), sent("max")])
    assert all([sent("high"), sent("max", id="other"), sent("max", key="second")])


def test_a_listener_gets_the_answer_where_streaming_is_refused(server, model):
    said = "Your organization must be verified to stream this model."
    server.dialect, events = Lacks('"stream"', said, code="unsupported_value", param="stream"), []
    Agent("a", model=model).run("Hi", on_event=events.append)
    assert [event.text for event in events if event.text] == ["ok"]


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"temperature": 9}, "Invalid 'temperature': decimal above maximum value."),
        ({"max_tokens": 77}, "max_tokens is not supported."),
        ({"extra": {"temperature": 0}}, "temperature is not supported."),
        ({}, "This model does not support tools."),
    ],
)
def test_a_wrong_value_the_cap_and_extra_fields_are_never_dropped(server, settings, said):
    server.respond = lambda seen: invalid(said)
    with pytest.raises(ModelError, match=said):
        ask(server.model("compatible"), settings=Settings(**settings))
    assert len(server.requests) == 1


def test_a_workaround_that_does_not_help_is_tried_once_and_forgotten(server):
    server.respond = lambda seen: invalid("temperature is not supported.")
    for _ in range(2):
        with pytest.raises(ModelError, match="not supported"):
            ask(server.model("compatible"), settings=Settings(temperature=0))
    assert ["temperature" in seen.body for seen in server.requests] == [True, False] * 2


@pytest.mark.parametrize(
    "said", ["Schema is too complex for compilation.", "The compiled grammar is too large."]
)
def test_a_schema_that_anthropic_cannot_compile_goes_in_the_instructions(server, said, on_text):
    server.dialect = Lacks("json_schema", said)
    ask(server.model("anthropic"), output_schema=CITY, on_text=on_text)
    assert json.dumps(CITY) in server.requests[1].instructions


def test_reasoning_that_is_refused_is_left_out_of_that_request_only(server):
    model = server.script(Say("Hm.", think=True)).model("anthropic")
    history = [user("Hi"), said(ask(model)), user("More")]
    server.script(invalid("This thinking block is bound to a different conversation."))
    ask(model, *history), ask(model, *history)
    assert ["signed-" in str(seen.body) for seen in server.requests[1:]] == [True, False, True]
