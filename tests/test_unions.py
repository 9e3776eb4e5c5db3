"""A model can choose between classes that look alike in JSON, wherever their union is."""

import enum
import json
from collections.abc import Sequence
from dataclasses import dataclass, make_dataclass
from datetime import date
from typing import Literal, NamedTuple, TypedDict

import pytest
from pydantic import BaseModel, Field, create_model
from pydantic.json_schema import SkipJsonSchema

from agentkit import Agent, ModelError, SetupError
from tests.helpers import offered, scripted, use

MAKERS = {
    "model": lambda name, **fields: create_model(name, **fields),
    "closed model": lambda name, **fields: create_model(
        name, __config__={"extra": "forbid"}, **fields
    ),
    "dataclass": lambda name, **fields: make_dataclass(name, fields.items()),
}
Approved, Rejected = (create_model(name, reason=str) for name in ("Approved", "Rejected"))
NO = {"class": "Rejected", "reason": "Late"}


def answer(output_type, *replies):
    return scripted("a", *map(json.dumps, replies), output_type=output_type).run("go")


def asked(output_type):
    agent = scripted("a", ConnectionError(), output_type=output_type)
    with pytest.raises(ModelError):
        agent.run("go")
    return agent.model.requests[0].output_schema


def received(hint, sent):
    got = []

    def f(x):
        got.append(x)

    f.__annotations__ = {"x": hint}
    return got[0] if (said := use(f, x=sent)) == "null" else said


PLACES = {
    "alone": lambda a, b: (a | b, lambda sent: sent, lambda got: got),
    "optional": lambda a, b: (a | b | None, lambda sent: sent, lambda got: got),
    "in a list": lambda a, b: (list[a | b], lambda sent: [sent], lambda got: got[0]),
    "two lists": lambda a, b: (list[a] | list[b], lambda sent: [sent], lambda got: got[0]),
    "two sequences": lambda a, b: (
        Sequence[a | None] | Sequence[b | None],
        lambda sent: [sent],
        lambda got: got[0],
    ),
    "in a tuple": lambda a, b: (tuple[int, a | b], lambda sent: [1, sent], lambda got: got[1]),
    "in a dict": lambda a, b: (dict[str, a | b], lambda sent: {"k": sent}, lambda got: got["k"]),
    **{
        f"in a {kind}": lambda a, b, make=make: (
            list[make("Review", verdict=a | b, earlier=list[a])],
            lambda sent: [{"verdict": sent, "earlier": [{"reason": "Fine"}]}],
            lambda got: got[0].verdict,
        )
        for kind, make in MAKERS.items()
    },
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("kind", MAKERS)
def test_either_of_two_classes_with_the_same_fields_can_be_chosen(kind, place):
    classes = [MAKERS[kind](name, reason=str) for name in ("Approved", "Rejected")]
    hint, put, take = PLACES[place](*classes)
    for cls in classes:
        assert json.dumps(asked(hint)).count(f'"const": "{cls.__name__}"') == 1
        sent = put({"class": cls.__name__, "reason": "Late"})
        assert take(answer(hint, {"value": sent}).output) == cls(reason="Late")
        assert take(received(hint, sent)) == cls(reason="Late")


@pytest.mark.parametrize("name", [{}, {"class": "Maybe"}])
def test_no_class_is_chosen_for_the_model(name):
    unnamed = {"reason": "Late", **name}
    result = answer(Approved | Rejected, {"value": unnamed}, NO)
    assert (result.output, result.usage.requests) == (Rejected(reason="Late"), 2)
    assert '"class" should be "Rejected"' in received(Approved | Rejected, unnamed)


def test_a_near_miss_in_a_named_class_is_read():
    sent = "{'Class': 'rejected', 'reason': 7}"
    assert received(Approved | Rejected, sent) == Rejected(reason="7")


class Escalated(Approved):
    to: str = "manager"


class Fined(Approved):
    amount: int


def test_a_class_whose_fields_include_anothers_can_be_chosen():
    for cls in (Approved, Escalated):
        sent = {"class": cls.__name__, "reason": "Late"}
        assert type(answer(Approved | Escalated, sent).output) is cls
    assert '"const": "Fined"' in json.dumps(asked(Approved | Fined))
    assert type(answer(Approved | Fined, {"reason": "Late", "amount": 5}).output) is Fined
    assert "amount: Field required" in received(Approved | Fined, NO | {"class": "Fined"})


def test_classes_with_only_optional_fields_or_none_can_be_chosen():
    wait, stop = create_model("Wait", seconds=(int, 1)), create_model("Stop", note=(str, ""))
    assert type(answer(wait | stop, {"class": "Stop"}).output) is stop
    yes, no = create_model("Yes"), create_model("No")
    assert type(answer(yes | no, {"class": "No"}).output) is no


def test_a_typed_dict_keeps_the_name_if_its_keys_do_not_show_it():
    yes, no = (TypedDict(name, {"reason": str}) for name in ("Approved", "Rejected"))
    fined = TypedDict("Fined", {"reason": str, "amount": int})  # noqa: UP013
    assert answer(yes | no, NO).output == received(yes | no, NO) == NO
    assert answer(no | fined, NO).output == {"reason": "Late"}


def test_a_strict_class_and_a_field_named_class_work():
    class Out(BaseModel, strict=True):
        day: date
        seat: str = Field(alias="class")

    class Back(Out):
        pass

    sent = {"class_": "Back", "class": "first", "day": "2026-01-02"}
    for got in (answer(Out | Back, sent).output, received(Out | Back, sent)):
        assert (type(got), got.seat, got.day) == (Back, "first", date(2026, 1, 2))
    assert received(Out | Back, sent | {"day": "2026-01-02T00:00:00"}).startswith("Error")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"note": str}, {"reason": str}),
        ({"id": int, "note": str}, {"id": int, "reason": str}),
        ({"note": (str, "")}, {"reason": str}),
        ({"value": int}, {"value": str}),
        ({"kind": Literal["a"]}, {"kind": Literal["b", "c"]}),
        ({"kind": (Literal["a"], "a")}, {"kind": (Literal["b"], "b")}),
    ],
)
def test_classes_that_differ_get_no_name(one, other):
    first, second = create_model("First", **one), create_model("Second", **other)
    assert '"class"' not in json.dumps(asked(first | second | list[first] | None))


class Point(NamedTuple):
    x: int


class Spot(NamedTuple):
    x: int


class Review(BaseModel):
    verdict: Approved | Rejected

    def __init__(self, **fields):
        super().__init__(**fields)


@pytest.mark.parametrize(
    ("hint", "fix"),
    [
        (Point | Spot, "dataclass"),
        (enum.Enum("Door", "OPEN SHUT") | enum.Enum("Lid", "OPEN SHUT"), "dataclass"),
        (Review, "Literal"),
        (Approved | create_model("Approved", reason=str), "Literal"),
    ],
)
def test_a_choice_that_cannot_be_offered_is_refused_with_the_fix(hint, fix):
    with pytest.raises(SetupError, match=fix):
        Agent("a", output_type=hint)


def test_the_users_class_is_not_changed():
    @dataclass
    class Case:
        verdict: Approved | Rejected

    holder = create_model("Holder", case=Case)
    assert "Rejected" in json.dumps(offered(holder).parameters)
    assert holder(case={"verdict": {"reason": "Fine"}}).case.verdict == Approved(reason="Fine")


def test_a_class_that_comes_twice_or_is_not_offered_needs_no_name():
    line = TypedDict("Line", {"item": str})  # noqa: UP013
    assert received(line | list[line], {"item": "tea"}) == {"item": "tea"}
    assert '"class"' not in json.dumps(asked(Approved | SkipJsonSchema[Rejected]))
