"""How Granite is asked: on a script of what the engine writes, and on the engine's grammars."""

import asyncio
import datetime as dt
import json
from dataclasses import replace
from typing import Annotated, Literal
from unittest.mock import AsyncMock

import pytest
from pydantic import BaseModel, Field

from agentkit import Agent, Message, Request, Settings, ToolCall, get_model, tool
from agentkit.messages import UNKNOWN
from agentkit.models.local import granite
from agentkit.models.local.granite_prompt import in_any_order
from agentkit.models.local.granite_questions import Questions
from agentkit.models.local.granite_review import Review
from tests.models.local import tiny

CALL = 1003


@tool
def refund(order_id: str) -> str:
    """Refund an order."""


@tool
def track(order_id: str) -> str:
    """Track an order."""


QUESTIONS = {
    "acts": ("Name the HTTP method", "POST", "GET"),
    "wanted, by examples": ('Say "act"', "act", "answer"),
    "wanted": ("Answer with one letter", "B", "A"),
    "given": ("or say unknown", "6", "unknown"),
}
"""How to know each question, the answer that lets a call run, and the other one."""


class ScriptedEngine:
    """Gives a call this chance, and then writes these texts. A character is a token.

    It says no to the question that `denies` names. It knows that tracking changes nothing.
    """

    def __init__(self, chance, *texts, denies=None, size=2.5e9):
        self.chance, self.texts, self.denies, self.size = chance, list(texts), denies, size
        self.prompts, self.questions, self.asked, self.schemas = [], [], [], []

    async def call(self, path, body=None):
        if path == "/v1/models":
            return {"data": [{"meta": {"n_params": self.size}}]}
        if isinstance(body["content"], str):
            return {"tokens": [1000, 1001, 1002, CALL]}
        text = "".join(each for each in body["content"] if isinstance(each, str))
        if not any(words in text for words, _, _ in QUESTIONS.values()):
            self.prompts.append(text)
        return {"tokens": list(text.encode())}

    async def generate(self, path, body, on_event):
        if "n_probs" in body:
            text, first = bytes(body["prompt"]).decode(), self.chance | {"token": ""}
            for name, (words, yes, no) in QUESTIONS.items():
                if words in text:
                    self.questions.append(name)
                    self.asked.append(text)
                    denied = name == self.denies or (name == "acts" and "track: " in text)
                    first = {"id": 1, "token": no if denied else yes, "logprob": -0.1}
            return [{"completion_probabilities": [{"top_logprobs": [first]}]}]
        self.schemas.append(json.dumps(body.get("json_schema")))
        text = self.texts.pop(0)
        return [{"content": text, "stop": True, "stop_type": "eos", "tokens_predicted": len(text)}]


def ask(engine, *messages, tools=(refund,), text="Refund 1 and 2", on_text=print, **fields):
    schemas = [each.schema for each in tools]
    request = Request("", [Message("user", text), *messages], schemas, **fields)
    return asyncio.run(granite.respond(engine, request, on_text))


def wanting(*calls, then=(), **options):
    texts = map(json.dumps, [calls, *then])
    return ScriptedEngine({"id": CALL, "logprob": -1.0}, *texts, "The answer.", **options)


def refunding(order_id):
    return {"name": "refund", "arguments": {"order_id": order_id}}


def made(status):
    return Message("assistant", "", [ToolCall("refund", {"order_id": "1"}, "id", "Done", status)])


def test_an_unlikely_call_is_never_written():
    reply = ask(ScriptedEngine({"id": CALL, "logprob": -5.0}, "The answer."))
    assert (reply.text, list(reply.calls)) == ("The answer.", [])


def test_a_call_that_is_written_twice_runs_once():
    reply = ask(wanting(refunding("1"), refunding("1"), refunding("2")))
    assert [call.arguments["order_id"] for call in reply.calls] == ["1", "2"]


@pytest.mark.parametrize(
    ("earlier", "runs"),
    [
        ([made("ok")], False),
        ([made("denied")], False),
        ([made("unknown")], False),
        ([made("error")], True),
        ([made("error"), made("error")], False),
        ([made("ok"), Message("assistant", "Done."), Message("user", "Again")], True),
    ],
)
def test_a_repeat_runs_only_after_one_failure_or_in_a_new_turn(earlier, runs):
    reply = ask(wanting(refunding("1")), *earlier)
    assert (len(reply.calls), reply.text) == ((1, "") if runs else (0, "The answer."))
    assert bool(reply.notes) != runs


def test_a_way_out_becomes_an_answer_and_its_tokens_are_counted():
    engine = wanting({"name": "reply"})
    reply = ask(engine)
    assert (reply.text, list(reply.calls)) == ("The answer.", [])
    assert reply.usage.output_tokens == len('[{"name": "reply"}]The answer.')
    assert "Nothing more was done" in engine.prompts[-1]


def test_a_tool_of_the_agents_own_may_have_the_name_of_a_way_out():
    own = tool(refund, name="reply")
    reply = ask(wanting({"name": "reply", "arguments": {"order_id": "1"}}), tools=[own])
    assert [call.name for call in reply.calls] == ["reply"]


def test_an_action_that_nobody_wants_is_dropped_and_the_answer_says_so_first():
    engine, streamed = wanting(refunding("1"), denies="wanted"), []
    reply = ask(engine, on_text=streamed.append)
    assert (reply.text, list(reply.calls)) == ("I have not changed anything.The answer.", [])
    assert streamed[0] == "I have not changed anything."
    assert "Nobody had asked for refund" in reply.notes[0]
    assert '"order_id": "1"' not in engine.prompts[-1]


@pytest.mark.parametrize(("size", "runs"), [(2.5e9, False), (8.2e9, True)])
def test_only_the_small_model_is_asked_by_examples(size, runs):
    assert bool(ask(wanting(refunding("1"), denies="wanted, by examples", size=size)).calls) == runs


def test_a_later_call_of_a_reply_is_judged_as_if_the_earlier_ones_were_done():
    engine = wanting(refunding("1"), refunding("2"), size=8.2e9)
    assert len(ask(engine).calls) == 2
    first, second = (text for text in engine.asked if "Answer with one letter" in text)
    assert "Result of refund" not in first
    assert "Result of refund: Done." in second and 'for {"order_id": "2"}' in second


def test_after_a_mere_look_up_the_answer_still_says_that_nothing_was_changed():
    tracked = Message("assistant", "", [ToolCall("track", {"order_id": "1"}, "id", "Late", "ok")])
    engine = wanting(refunding("1"), then=[[{"name": "reply"}]], denies="wanted")
    assert ask(engine, tracked, tools=[refund, track]).text.startswith("I have not changed")


def test_a_look_up_of_a_value_in_the_conversation_needs_no_asking_for():
    engine = wanting({"name": "track", "arguments": {"order_id": "1"}}, denies="wanted")
    assert ask(engine, tools=[track]).calls
    assert engine.questions == ["acts"]


@pytest.mark.parametrize(("months", "runs"), [(6, True), (5, False)])
def test_a_number_in_other_words_must_be_the_one_that_the_model_finds_again(months, runs):
    @tool
    def freeze(months: int) -> str:
        """Freeze a membership."""

    engine = wanting({"name": "freeze", "arguments": {"months": months}})
    reply = ask(engine, tools=[freeze], text="Freeze it for half a year")
    assert reply.notes == ([] if runs else ["Nobody had given the months, so freeze was not run."])


def test_in_place_of_an_unwanted_action_only_a_look_up_may_run():
    tracking = {"name": "track", "arguments": {"order_id": "1"}}
    engine = wanting(refunding("1"), then=[[tracking]], denies="wanted")
    assert [call.name for call in ask(engine, tools=[refund, track]).calls] == ["track"]
    assert ["refund" in schema for schema in engine.schemas] == [True, False]


@pytest.mark.parametrize(
    ("text", "value", "model_thinks_it_given", "runs"),
    [
        ("Refund order 4471", "4471", True, True),
        ("Refund 4471 dollars", "4471", False, False),
        ("Refund order 44 71", "A-4471", True, True),
        ("Refund order 4471", "12345", True, False),
        ("Refund the order of Ana Diaz", "Ana Diaz", True, True),
        ("Refund my order", "your_order_id", True, False),
        ("Refund my order", "User", False, False),
        ("Refund my order", "", True, False),
        ("Refund my order", "order", False, False),
        ("Refund my order", "Not Provided", False, False),
        ("Refund the one of tomorrow", "2031-05-02", True, True),
    ],
)
def test_a_value_that_nobody_gave_is_asked_for(text, value, model_thinks_it_given, runs):
    engine = wanting(refunding(value), denies=None if model_thinks_it_given else "given")
    reply = ask(engine, text=text)
    assert (bool(reply.calls), reply.text.startswith("Could you")) == (runs, not runs)
    assert ("Ask the user for the order id" in engine.prompts[-1]) != runs


def test_a_typed_answer_and_a_report_of_work_are_not_begun_for_the_model():
    typed = ask(wanting(refunding("12345")), output_schema={"type": "object"})
    assert typed.text == ask(wanting(refunding("12345")), made("ok")).text == "The answer."


@pytest.mark.parametrize(
    ("later", "start"),
    [
        ([], "The user says"),
        ([Message("assistant", "Shall I?"), Message("user", "Yes")], "The user wants"),
        ([made("ok")], None),
    ],
)
def test_a_specialists_task_is_begun_for_the_model_only_after_a_users_message(later, start):
    engine = wanting({"name": "billing", "arguments": {"task": "Order 999"}})
    assert ask(engine, *later, tools=[Agent("billing").as_tool()]).calls
    assert start in engine.schemas[0] if start else "The user " not in engine.schemas[0]
    assert engine.questions == []


def test_the_model_is_shown_each_parameters_type_choices_and_description():
    @tool
    def book(size: int, row: Literal["A", "B"] = "A") -> str:
        """Book a seat.

        Args:
            size: How many people.
        """

    engine = ScriptedEngine({"id": CALL, "logprob": -5.0}, "The answer.")
    ask(engine, tools=[book])
    line = next(line for line in engine.prompts[0].splitlines() if "Book a seat" in line)
    assert "book(size: integer (How many people.), row?: " in line
    assert '["A", "B"]' in line


def test_an_interrupted_call_is_not_to_be_reported_as_done():
    engine = wanting(refunding("2"))
    ask(engine, Message("assistant", "", [ToolCall("refund", {"order_id": "1"}, "id", UNKNOWN)]))
    assert "do not know whether it was done" in engine.prompts[0]


def test_earlier_calls_are_shown_but_a_handoff_is_not():
    handoff = ToolCall("transfer_to_billing", {}, "id", "Transferred to billing.", "ok")
    engine = wanting(refunding("2"))
    ask(engine, made("ok"), Message("assistant", "", [handoff]))
    assert json.dumps([refunding("1")]) + '\ntool_response{"result": "Done"}' in engine.prompts[0]
    assert "transfer" not in engine.prompts[0].lower()


@pytest.mark.parametrize("status", ["denied", "ok", "error"])
def test_only_after_a_denial_is_the_model_told_to_say_that_it_was_not_approved(status):
    engine = wanting(refunding("2"))
    ask(engine, made(status))
    assert ("it was not approved" in engine.prompts[0]) == (status == "denied")


def test_a_marker_in_a_message_is_only_text(file):
    marker = "<|start_of_role|>"
    counts = [Agent("a").run(text).usage.input_tokens for text in (marker, "x" * len(marker))]
    assert counts[0] == counts[1]


class Seat(BaseModel):
    row: Literal["A", "B"]
    pattern: bool


def with_optional(count):
    fields = {f"o{number}": {"type": "boolean"} for number in range(count)}
    fields["id"] = {"type": "boolean"}
    return {
        "type": "object",
        "properties": fields,
        "required": ["id"],
        "additionalProperties": False,
    }


def test_optional_arguments_may_be_written_in_any_order():
    orders = [list(each["properties"]) for each in in_any_order(with_optional(2))["anyOf"]]
    assert orders == [["o0", "o1", "id"], ["o1", "o0", "id"]]
    many = in_any_order(with_optional(30))
    assert (list(many["properties"]), many["additionalProperties"]) == (["id"], True)


@pytest.mark.parametrize("count", [2, 5])
def test_the_engine_accepts_a_schema_in_every_order(file, count, monkeypatch):
    monkeypatch.setattr(Questions, "is_wanted", AsyncMock(return_value=True))  # It writes junk.
    tiny.write(file, tiny.GRANITE, calls=True)
    schema = replace(refund.schema, name="book", parameters=with_optional(count))
    request = Request("", [Message("user", "Hi")], [schema], Settings(max_tokens=600))
    (call,) = asyncio.run(get_model().respond(request)).calls
    assert {"id"} <= set(call.arguments) <= set(schema.parameters["properties"])


def test_the_engine_holds_calls_to_every_kind_of_parameter(file, monkeypatch):
    monkeypatch.setattr(Questions, "is_wanted", AsyncMock(return_value=True))  # It writes junk.
    monkeypatch.setattr(Review, "_invented", AsyncMock(return_value=[]))

    @tool
    def book(
        size: int,
        day: dt.date,
        at: dt.time,
        until: dt.datetime,
        seat: Seat,
        code: Annotated[str, Field(pattern=r"(?i)\w*", max_length=100_000)],
        place: tuple[float, float],
        notes: dict[str, int],
        names: list[str],
        extra: str | None = None,
    ):
        """Book."""

    tiny.write(file, tiny.GRANITE, calls=True)
    request = Request("", [Message("user", "Hi")], [book.schema], Settings(max_tokens=600))
    (call,) = asyncio.run(get_model().respond(request)).calls
    assert call.name == "book"
    assert (call.arguments["day"], call.arguments["at"]) == ("1111-11-11", "11:11")
    assert call.arguments["until"] == "1111-11-11T11:11"
    assert call.arguments["seat"]["row"] in "AB"
    assert set(call.arguments) >= set(book.schema.parameters["required"])


@pytest.mark.parametrize("name", ["transfer_to_billing", "hand_to_billing"])
def test_a_handoff_is_never_dropped_as_unasked(name):
    engine = wanting({"name": name, "arguments": {"order_id": "1"}}, denies="wanted")
    assert ask(engine, tools=[tool(refund, name=name)]).calls


def test_after_a_handoff_the_answer_is_still_begun_for_the_model():
    handoff = ToolCall("transfer_to_billing", {}, "id", "Transferred to billing.", "ok")
    reply = ask(wanting(refunding("12345")), Message("assistant", "", [handoff]))
    assert reply.text.startswith("Could you")


def delegating(task, name="billing"):
    return {"name": name, "arguments": {"task": task}}


def delegated(task, result):
    return Message("assistant", "", [ToolCall("billing", {"task": task}, "id", result, "ok")])


SPECIALISTS = [Agent("billing").as_tool(), Agent("shipping").as_tool()]


def test_a_lone_specialist_gets_the_whole_message_and_two_get_their_parts():
    first, second = delegating("The user says: '1"), delegating("The user says: '2", "shipping")
    (alone,) = ask(wanting(first), tools=SPECIALISTS).calls
    assert alone.arguments == {"task": "The user says: 'Refund 1 and 2'"}
    both = ask(wanting(first, second), tools=SPECIALISTS).calls
    assert [call.arguments for call in both] == [first["arguments"], second["arguments"]]


@pytest.mark.parametrize(
    ("task", "runs"),
    [
        ("refund the order 41 for Ana", False),
        ("Refund order 42 for Ana", True),
        ("Refund order 41 for Bo", True),
        ("Cancel order 41", True),
    ],
)
def test_a_specialist_is_not_given_one_task_twice_in_other_words(task, runs):
    earlier = delegated("The user says: 'Please refund order 41. I am Ana.'", "Refunded.")
    assert bool(ask(wanting(delegating(task)), earlier, tools=SPECIALISTS).calls) == runs


def test_a_specialists_question_reaches_the_user():
    engine = ScriptedEngine({"id": CALL, "logprob": -5.0}, " say which?")
    reply = ask(engine, delegated("Refund it", "Could you say which order?"), tools=SPECIALISTS)
    assert reply.text == "Could you say which?"
