"""Whole runs on servers that keep one service's own rules."""

import json

import pytest
from pydantic import BaseModel

from agentkit import Agent, Message, ModelError, Session, Settings, SQLiteStore, ToolCall
from tests.models.asking import ask, said, user
from tests.servers import KEY, Call, Raw, Say, Server, Status
from tests.servers.dialects import (
    AzureReasoning,
    DeepSeek,
    Gemini,
    Groq,
    Mistral,
    OpenRouter,
    OpenRouterToClaude,
    invalid,
    replies_in,
)

DIALECTS = [AzureReasoning, DeepSeek, Gemini, Groq, Mistral, OpenRouter, OpenRouterToClaude]
HANDOFF = Say(calls=[Call("transfer_to_menu")])
LOOK = Say(calls=[Call("look_up_the_dish_of_the_day")])


def look_up_the_dish_of_the_day() -> str:
    return "Soup."


def restaurant(server, door=None):
    tools, model = [look_up_the_dish_of_the_day], server.model("compatible")
    menu = Agent("menu", instructions="You know the menu.", tools=tools, model=model)
    return Agent("door", tools=tools, handoffs=[menu], model=door or model)


def notes(result):
    return [note for span in result.trace.find("model") for note in span.reply.notes]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_stored_conversation_goes_on_through_a_handoff_and_a_trim(
    server, dialect, on_event, tmp_path
):
    server.dialect, door = dialect(), restaurant(server)
    server.script(LOOK, HANDOFF, LOOK, "Soup.", LOOK, "Still soup.", LOOK, "Yes.")
    for answer in ("Soup.", "Still soup.", "Yes."):
        session = Session("guest", store=SQLiteStore(tmp_path / "chat.db"), max_turns=2)
        assert door.run("What is there?", session=session, on_event=on_event).text == answer
    refused_once = dialect is OpenRouterToClaude or (dialect is Mistral and on_event)
    assert len(server.objections) == bool(refused_once)


@pytest.mark.parametrize("dialect", [AzureReasoning, DeepSeek, Gemini, Groq, Mistral])
@pytest.mark.parametrize("first", ["openai", "anthropic"])
def test_a_server_takes_over_calls_that_another_provider_made(server, dialect, first, on_event):
    with Server() as other:
        other.script(LOOK, HANDOFF)
        server.dialect = dialect()
        server.script(LOOK, "Soup.")
        result = restaurant(server, other.model(first)).run("What is there?", on_event=on_event)
    assert result.text == "Soup."
    assert len(server.objections) == len(set(notes(result))) <= 1


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_user_can_speak_after_an_interrupted_call(server, dialect):
    server.dialect = dialect()
    history = [Message("user", "Hi"), Message("assistant", "", [ToolCall("f", id="call_1_1")])]
    assert restaurant(server).run("Hello?", session=Session(history=history)).text == "ok"
    assert server.requests[-1].task == "Hello?"


def test_mistral_gets_its_own_ids_back_and_legal_ones_for_the_rest(server):
    server.dialect = Mistral()
    server.script(Say(calls=[Call("f", id=id) for id in ("Abcdefgh1", "Abcdefgh1", "")]))
    restaurant(server).run("Hi")
    [reply] = replies_in(server.requests[-1].body)
    assert (reply["tool_calls"][0]["id"], server.objections) == ("Abcdefgh1", [])


def test_reasoning_that_a_gateway_binds_goes_back_again_after_the_handoff(server, on_event):
    server.dialect = OpenRouterToClaude()
    server.script(HANDOFF, LOOK, "Soup.")
    restaurant(server).run("Hi", on_event=on_event)
    replies = replies_in(server.requests[-1].body)
    assert ["reasoning_details" in reply for reply in replies] == [False, True]


def test_any_field_of_a_servers_own_goes_back_to_it_and_to_no_other(server, on_text):
    fields = {"memo": "kept", "blocks": [{"data": "a"}, {"data": "b"}], "state": {"n": 1}}
    server.script(Say(calls=[Call("f", fields={"seal": "kept"})], fields=fields))
    history = [user("Hi"), said(ask(server.model("compatible"), on_text=on_text))]
    ask(server.model("compatible", "another-model"), *history, instructions="You are B.")
    [reply] = replies_in(server.requests[-1].body)
    assert ({name: reply[name] for name in fields}, reply["tool_calls"][0]["seal"]) == (
        fields,
        "kept",
    )
    with Server() as other:
        ask(other.model("compatible"), *history)
    assert "kept" not in json.dumps(other.requests[0].body)


def test_a_field_that_a_server_will_not_take_back_is_left_out(server):
    server.dialect = Groq()
    server.script(Say(calls=LOOK.calls, fields={"executed": ["search"]}), "Soup.")
    result = restaurant(server).run("Hi")
    assert (result.text, len(server.objections)) == ("Soup.", 1)


def test_fields_that_the_first_release_stored_still_go_back(server):
    model = server.model("compatible")
    marks = ask(model, user("Hi")).private
    private = {"origin": marks["origin"], "reasoning_content": "Hm."}
    private["extra_content"] = {"1": {"sign": "x"}}
    stored = Message("assistant", "", [ToolCall("f"), ToolCall("g")], private=private)
    ask(model, user("Hi"), stored)
    [reply] = replies_in(server.requests[1].body)
    assert reply["reasoning_content"] == "Hm."
    assert [call.get("extra_content") for call in reply["tool_calls"]] == [None, {"sign": "x"}]


def test_thinking_that_counts_only_in_the_total_is_counted(server, on_text):
    server.dialect = Gemini()
    usage = ask(server.model("compatible"), on_text=on_text).usage
    assert (usage.input_tokens, usage.output_tokens, usage.estimated) == (100, 320, False)


class Party(BaseModel):
    size: int


def test_an_output_type_works_where_json_schema_is_refused(server, on_event):
    server.dialect, server.respond = DeepSeek(), lambda seen: '{"size": 4}'
    host = Agent("host", output_type=Party, model=server.model("compatible"))
    assert [host.run("Four.", on_event=on_event).output for _ in "12"] == [Party(size=4)] * 2
    assert len(server.objections) == 1
    assert server.requests[-1].instructions.count("JSON Schema") == 1


def test_azure_gets_the_cap_under_its_own_name_and_no_temperature(server, on_text):
    server.dialect = AzureReasoning()
    settings = Settings(max_tokens=77, temperature=0)
    reply = ask(server.model("compatible"), settings=settings, on_text=on_text)
    assert server.requests[-1].body["max_completion_tokens"] == 77
    assert [note.split()[0] for note in reply.notes] == ["max_tokens", "temperature"]


def ending(reason, **choice):
    return Raw({"choices": [{"finish_reason": reason, **choice}]})


def test_the_model_is_told_of_a_call_that_the_server_rejected(server, on_event):
    refunds = []

    def refund(amount: int = 100) -> str:
        refunds.append(amount)
        return "Refunded."

    server.dialect = Groq()
    server.script(
        *(Say(calls=[Call("refund", a)]) for a in ('{"amount": 5', {"amount": 5})), "Done"
    )
    billing = Agent("billing", tools=[refund], model=server.model("compatible"))
    result = billing.run("Refund me.", on_event=on_event)
    assert (result.text, refunds, result.usage.requests) == ("Done", [5], 3)
    [told] = server.requests[1].results
    assert "refund takes: amount" in told
    assert "Failed to call a function" in told


@pytest.mark.parametrize(
    "rejection",
    [
        invalid("Wrong.", "tool_use_failed"),
        invalid("Wrong.", "tool_use_failed", failed_generation="I will look it up."),
        invalid(
            "Wrong.",
            "tool_use_failed",
            failed_generation='{"name": "look_up_the_dish_of_the_day", "arguments": {}}',
        ),
        invalid("Parsing failed.", "output_parse_failed", failed_generation=""),
        ending("function_call_filter: MALFORMED_FUNCTION_CALL"),
    ],
)
def test_no_rejected_call_runs_or_ends_the_run(server, rejection):
    server.script(rejection, "Sorry.")
    assert restaurant(server).run("Hi").text == "Sorry."
    assert server.requests[1].results[0].startswith("Error:")


def test_an_answer_that_the_server_found_invalid_is_asked_for_again(server):
    server.script(invalid("No.", "json_validate_failed", failed_generation="Four"), '{"size": 4}')
    host = Agent("host", output_type=Party, model=server.model("compatible"))
    assert host.run("Four.").output == Party(size=4)


@pytest.mark.parametrize(
    ("reason", "stop"),
    [("content_filter: PROHIBITED_CONTENT", "refusal"), ("model_length", "length")],
)
def test_a_servers_own_word_for_an_ending_is_understood(server, reason, stop):
    server.script(ending(reason))
    assert ask(server.model("compatible")).stop == stop


@pytest.mark.parametrize("reason", ["insufficient_system_resource", "aborted", "error"])
def test_half_an_answer_is_not_passed_off_as_whole(server, reason, on_text):
    server.script(Say("The total is", stop=reason))
    with pytest.raises(ModelError, match=f"broke off.*{reason}"):
        ask(server.model("compatible"), on_text=on_text)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (OpenRouter.error("Prompt is too long."), '"Provider returned error Prompt is too long."'),
        (Raw(OpenRouter.error("Overloaded.").body), "Overloaded."),
        (OpenRouter.error(f"Bad header {KEY}"), "Bad header [key]"),
        (Gemini.error("No such field."), 'It said: "No such field."'),
        (Gemini.error("API key not valid. Please pass a valid API key."), "refused the API key"),
        (
            Status(422, body={"detail": [{"loc": ["body", "seed"], "msg": "Too big"}]}),
            "seed Too big",
        ),
    ],
)
def test_the_real_error_is_found_wherever_a_service_puts_it(server, reply, words):
    server.script(reply)
    with pytest.raises(ModelError) as caught:
        ask(server.model("compatible"))
    assert words in str(caught.value)
