"""The right value in the wrong form is read by its declared type, unless that takes a guess."""

import enum
import json
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Annotated, Any, Literal
from uuid import UUID

import pytest
from pydantic import BaseModel, BeforeValidator, Field, create_model

from agentkit import LimitExceeded, Session, Tool, ToolCall, ToolSchema, tool
from tests.helpers import call, results, scripted, use


class Slot(BaseModel):
    hour: int
    room_name: str = "hall"


class Pet(BaseModel):
    legs: bool


class Strict(BaseModel, strict=True):
    day: date


class Stage(enum.Enum):
    IN_PROGRESS = "in_progress"
    NONE = "none"


class Ticket(BaseModel):
    urgent: bool
    note: str = ""


def receive(hint, sent):
    """What the function got, in a list that is empty if it did not run."""
    got = []

    def f(x):
        got.append(x)

    f.__annotations__ = {"x": hint}
    said = use(f, x=sent)
    assert got or said.startswith("Error: Bad arguments (x")
    return got


NINE = Slot(hour=9)


@pytest.mark.parametrize(
    ("hint", "sent", "meant"),
    [
        (Slot, '{"hour": 9}', NINE),
        (Slot, "{'hour': 9,}", NINE),
        (Slot, '```json\n{"hour": 9}\n```', NINE),
        (Slot, json.dumps('{"hour": 9}'), NINE),
        (Slot, [{"hour": 9}], NINE),
        (Slot, {"Hour": "9", "roomName": 12}, Slot(hour=9, room_name="12")),
        (Slot | None, '{"hour": 9}', NINE),
        (Slot | Pet, '{"legs": true}', Pet(legs=True)),
        (Slot | list[Slot], '[{"hour": 9}]', [NINE]),
        (list[Slot], ['{"hour": 9}'], [NINE]),
        (list[Slot], {"hour": 9}, [NINE]),
        (dict[str, list[int]], '{"a": "[1]"}', {"a": [1]}),
        (list[str], '["Ida"]', ["Ida"]),
        (list[str], "Ida", ["Ida"]),
        (list[str], "1.10", ["1.10"]),
        (list[str], "[]", []),
        (list[int], "7", [7]),
        (set[int], "[1, 2]", {1, 2}),
        (tuple[int, str], "(1, 'a')", (1, "a")),
        (list[str] | None, "null", None),
        (int | None, "None", None),
        (int | None, "", None),
        (date | None, "null", None),
        (timedelta | None, "None", None),
        (UUID | None, "", None),
        (int, " 7 ", 7),
        (int, "1e3", 1000),
        (int, [7], 7),
        (int, "9007199254740993.0", 9007199254740993),
        (int | Literal["all"], "ALL", "all"),
        (bool, " False ", False),
        (Decimal, "1.10", Decimal("1.10")),
        (Stage, "In Progress", Stage.IN_PROGRESS),
        (Stage, ["in_progress"], Stage.IN_PROGRESS),
        (Stage | None, "None", Stage.NONE),
        (list[Stage], "in progress", [Stage.IN_PROGRESS]),
        (Literal[1, 2], "2", 2),
        (Literal["1", "2"], 2, "2"),
        (date, " 2026/1/2", date(2026, 1, 2)),
        (time, "9:30", time(9, 30)),
        (datetime, "2026-01-02 9:30", datetime(2026, 1, 2, 9, 30)),
        (timedelta, 90, timedelta(seconds=90)),
        (Strict, {"day": "2026-01-02"}, Strict(day=date(2026, 1, 2))),
        (Annotated[list[str], BeforeValidator(lambda text: text.split(","))], "a", ["a"]),
    ],
)
def test_a_near_miss_is_read_by_the_declared_type(hint, sent, meant):
    assert repr(receive(hint, sent)) == repr([meant])


@pytest.mark.parametrize("hint", [str, str | None, str | list[str], str | Slot, Any])
@pytest.mark.parametrize("text", ['{"hour": 9}', '["Ida"]', "null", "", " 007 ", '"quoted"'])
def test_text_is_left_alone_wherever_text_is_allowed(hint, text):
    assert receive(hint, text) == [text]


@pytest.mark.parametrize(
    ("hint", "sent"),
    [
        (list[str], "Ida, Tom"),
        (list[str], "Ida and Tom"),
        (list[str], '["Ida", "To'),
        (list[str], "none"),
        (list[str], ""),
        (list[int], "1,000"),
        (list[Slot], {"items": [{"hour": 9}]}),
        (list[dict], {"items": []}),
        (int, "1,000"),
        (int, 2.5),
        (int, [1, 2]),
        (int, True),
        (int | float, True),
        (float, "NaN"),
        (str, {"type": "string"}),
        (Literal["mW", "MW"], "mw"),
        (Literal["A", "B"], "A-"),
        (Literal[1, 2], -1),
        (date, "01/02/2026"),
        (time, 9),
        (datetime, "2026"),
        (datetime | None, 20260102),
        (Slot, {"Hour": 9, "HOUR": 10}),
        (Slot, "__import__('os')"),
        (Slot, "[" * 5000),
    ],
    ids=lambda each: str(each)[:30],
)
def test_a_value_that_is_in_doubt_goes_back_to_the_model(hint, sent):
    assert receive(hint, sent) == []


@pytest.mark.parametrize(
    ("kind", "right", "loose"),
    [
        (bool, True, "yes"),
        (bool, True, 1),
        (int, 7, 7.0),
        (int, 7, "007"),
        (str, "7.5", 7.5),
        (date, "2026-01-02", "2026-01-02T00:00:00"),
        (datetime, "2026-01-02T10:00:00", "2026-01-02"),
    ],
)
def test_a_strict_type_stays_strict_in_a_parameter_a_field_and_an_answer(kind, right, loose):
    hint = Annotated[kind, Field(strict=True)]
    assert receive(hint, right) == receive(kind, right) != []
    assert receive(kind, loose)
    assert not receive(hint, loose)

    whole = create_model("Whole", __config__={"strict": True}, x=kind)
    for model in (whole, create_model("Part", x=hint)):
        assert receive(model, {"x": right})
        assert not receive(model, {"x": loose})
        with pytest.raises(LimitExceeded):
            scripted("a", json.dumps({"x": loose}), output_type=model, max_steps=1).run("go")


def book(slot: Slot, guest_names: list[str] = None):  # noqa: RUF013
    return [slot.hour, guest_names]


RIGHT = {"slot": {"hour": 9}, "guest_names": ["Ida"]}


@pytest.mark.parametrize(
    "sent",
    [
        call("book", slot='{"hour": 9}', guest_names='["Ida"]'),
        call("book", Slot={"hour": 9}, guestNames=["Ida"]),
        call("book", arguments=RIGHT),
        call("book", parameters=json.dumps(RIGHT)),
        ToolCall("book", malformed=json.dumps(json.dumps(RIGHT))),
        ToolCall("book", malformed=f"```json\n{json.dumps(RIGHT)}\n```"),
        ToolCall("book", malformed=repr(RIGHT)),
    ],
)
def test_a_call_in_the_wrong_wrapping_is_shown_for_approval_and_runs(sent):
    seen, session = [], Session()
    gated = tool(needs_approval=lambda arguments: not seen.append(arguments))(book)
    agent = scripted("a", sent, "done", tools=[gated])
    (pending,) = agent.run("go", session=session).pending
    assert "Ida" in str(pending.arguments)
    assert seen == [{"slot": NINE, "guest_names": ["Ida"]}]
    agent.run(session=session, decisions={pending.id: True})
    assert results(agent) == ['[9, ["Ida"]]']


def test_null_is_taken_where_the_default_is_none():
    assert use(book, slot={"hour": 9}, guest_names=None) == "[9, null]"


def test_the_error_names_what_is_still_wrong_after_the_repair():
    assert "(slot.hour: Field required)" in use(book, slot="{}", guest_names='["Ida"]')


def test_a_tool_with_only_a_schema_is_read_by_that_schema():
    async def echo(arguments, _):
        return arguments

    properties = {"n": {"type": ["integer", "null"]}, "tags": {"type": "array"}, "any": True}
    made = Tool(ToolSchema("echo", "", {"type": "object", "properties": properties}), echo)
    assert use(made, n="3", tags='["a"]', any="3") == '{"n": 3, "tags": ["a"], "any": "3"}'


URGENT, DRAFT = '{"urgent": true}', '{"urgent": false}'


@pytest.mark.parametrize(
    "reply",
    [
        f"```json\n{URGENT}\n```",
        f"```\r\n{URGENT}\r\n```\r\n",
        f"```JSON {URGENT}```",
        f"```json\n{URGENT}",
        f"<think>Perhaps {DRAFT}?</think>\n{URGENT}",
        f"<think>```json\n{DRAFT}\n```</think>```json\n{URGENT}\n```",
        f"<thinking>a</thinking><think>{DRAFT}</think>{URGENT}",
        f"Perhaps {DRAFT}?\n</think>\n\n{URGENT}",
        f"Here it is [1]:\n```json\n{URGENT}\n```\nAnything else?",
        f"Here it is: {URGENT}.",
        f"\ufeff{URGENT}",
        "{'urgent': True}",
        '{"Urgent": "true"}',
        f'{{"properties": {URGENT}}}',
        f"[{URGENT}]",
        json.dumps(URGENT),
    ],
)
def test_an_answer_in_the_wrong_wrapping_is_read_on_the_first_request(reply):
    result = scripted("a", reply, output_type=Ticket).run("go")
    assert (result.output, json.loads(result.text)) == (Ticket(urgent=True), {"urgent": True})


@pytest.mark.parametrize("wrapping", ["{}", "```json\n{}\n```", "<think>a</think>{}"])
@pytest.mark.parametrize("note", ["<think>a</think>", "</think>", "<think>", "```json\n{}\n```"])
def test_tags_and_fences_inside_an_answer_are_kept(wrapping, note):
    ticket = Ticket(urgent=True, note=note)
    reply = wrapping.format(ticket.model_dump_json())
    assert scripted("a", reply, output_type=Ticket).run("go").output == ticket


@pytest.mark.parametrize(
    "reply",
    [
        f"<think>{DRAFT}",
        f"<think>{DRAFT}</think>",
        f"<think>{DRAFT}</think>I cannot say.",
        f"Either {DRAFT} or {URGENT}",
        f"```json\n{DRAFT}\n```\nOr:\n```json\n{URGENT}\n```",
        f"```json\n{DRAFT}\n```\nNo, rather {URGENT}",
        f'{{"first": {DRAFT}, "seco',
        f"Both: [{DRAFT}, 1]",
    ],
)
def test_a_draft_or_one_of_two_answers_is_never_taken(reply):
    result = scripted("a", reply, URGENT, output_type=Ticket).run("go")
    assert (result.output.urgent, result.usage.requests) == (True, 2)


@pytest.mark.parametrize(
    ("output_type", "reply", "output"),
    [
        (list[int], "```json\n[1, 2]\n```", [1, 2]),
        (list[int], '{"value": "[1, 2]"}', [1, 2]),
        (dict[str, int], '{"a": 1}', {"a": 1}),
        (int, "<think>6 x 7</think>42", 42),
        (Ticket | None, URGENT, Ticket(urgent=True)),
        (Literal["yes", "no"], "<think>Hm.</think>\nYes", "yes"),
    ],
)
def test_an_answer_that_is_no_object_may_come_bare(output_type, reply, output):
    assert scripted("a", reply, output_type=output_type).run("go").output == output
