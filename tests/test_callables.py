"""Any callable works as a tool, with all of its author's text, or is refused with the fix."""

from __future__ import annotations

import contextlib
import dataclasses
import enum
import functools
import inspect
import itertools
import json
import math
import operator
import threading
import types
from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING, Annotated, NamedTuple, NotRequired, TypedDict, Unpack
from unittest.mock import AsyncMock, Mock

import numpy
import pytest
from pydantic import BaseModel, Field
from typing_extensions import Doc

from agentkit import Agent, RunContext, Session, SetupError, tool
from agentkit.system.threads import running_loop
from tests.helpers import call, offered, results, scripted, use

if TYPE_CHECKING:
    from decimal import Decimal
    from sqlite3 import Connection


def double(n: int) -> int:
    """Double it."""
    return n * 2


async def double_async(n: int) -> int:
    return n * 2


def passing_on(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


def passing_on_async(function):
    @functools.wraps(function)
    async def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


def by_position(function):
    return functools.wraps(function)(lambda *args: function(*args))


def supplying(function):
    return functools.wraps(function)(lambda n: function(2, n))


def without_wraps(function):
    return lambda *args, **kwargs: function(*args, **kwargs)


class WithoutWraps:
    def __init__(self, function):
        self.function = function

    def __call__(self, *args, **kwargs):
        return self.function(*args, **kwargs)


def times(factor: Decimal, n: int) -> Decimal:
    return factor * n


def scale(factor: int, n: int) -> int:
    return factor * n


class Maths:
    def method(self, n: int):
        return n * 2

    @classmethod
    def of_class(cls, n: int):
        return n * 2

    @staticmethod
    def static(n: int):
        return n * 2

    @classmethod
    @tool
    def tool_of_class(cls, n: int):
        return n * 2

    @tool
    @staticmethod
    def static_tool(n: int):
        return n * 2

    @tool
    @functools.cache  # noqa: B019
    def cached_tool(self, n: int):
        return n * 2

    partly = functools.partialmethod(lambda self, factor, n: factor * int(n), 2)

    def __call__(self, n: int):
        return n * 2


DOUBLES = {
    "lambda": lambda n: int(n) * 2,
    "async": double_async,
    "partial of async": functools.partial(double_async),
    "partial that hides an unknown type": functools.partial(times, 2),
    "partial of an object": functools.partial(Maths()),
    "wrapped": passing_on(passing_on(double)),
    "async in a plain wrapper": passing_on(double_async),
    "async wrapper that does not await": passing_on_async(double_async),
    "wrapped partial": passing_on(functools.partial(scale, 2)),
    "wrapper with only *args": by_position(double),
    "wrapper that supplies an argument": supplying(scale),
    "cached": functools.lru_cache(double),
    "singledispatch": functools.singledispatch(double),
    "tool of a tool": tool(tool(double)),
    "object": Maths(),
    **{name: getattr(Maths(), name) for name in vars(Maths) if not name.startswith("_")},
}


@pytest.mark.parametrize("name", DOUBLES)
def test_every_shape_of_callable_is_offered_and_called(name):
    schema = offered(DOUBLES[name])
    assert list(schema.parameters["properties"]) == ["n"]
    assert "partial" not in schema.description
    assert use(DOUBLES[name], n="21") == "42"


def test_builtins_and_mocks_work():
    assert use(math.sqrt, x=9) == "3.0"
    assert use(operator.add, a=1, b=2) == "3"
    assert use(numpy.add, x1=1, x2=2) == "3"
    assert use(len, obj=[1, 2]) == "2"
    assert use("a b".split) == '["a", "b"]'
    assert use(Mock(return_value=3)) == use(AsyncMock(return_value=3)) == "3"


@contextlib.contextmanager
def opened(path: str):
    yield path


def prose(weight: "in grams"): ...  # noqa: F722
def bad_pattern(code: Annotated[str, Field(pattern="(")]): ...
def calls_back(name: str, then: Callable[[], None]): ...


class Node(TypedDict):
    children: list[Node]


def walk(node: Node): ...


@dataclasses.dataclass
class Invoice:
    total: Decimal


def send(invoice: Invoice): ...


@pytest.mark.parametrize(
    ("given", "fix"),
    [
        (dict, "function of your own"),
        (functools.partial(double, 1, 2), "function of your own"),
        (Maths, r"tools=\[Maths\(\.\.\.\)\]"),
        (Agent, "Pass an instance"),
        (Maths.method, r"Maths\(\.\.\.\)\.method"),
        (classmethod(double), "above @tool"),
        (without_wraps(double), "functools.wraps"),
        (WithoutWraps(double), "functools.wraps"),
        (opened, "context manager.*function of your own"),
        (times, "factor in the tool times.*Decimal.*TYPE_CHECKING"),
        (send, "tool send.*Decimal.*not defined"),
        (prose, "weight in the tool prose.*Annotated"),
        (bad_pattern, "tool bad_pattern"),
        (calls_back, "tool calls_back.*functools.partial"),
        (walk, "contains itself"),
        (math, "not a module"),
    ],
)
def test_what_cannot_work_is_refused_with_the_fix(given, fix):
    with pytest.raises(SetupError, match=fix):
        Agent("a", tools=[given])


def test_a_type_that_the_model_never_sees_may_be_unknown():
    def name_of(ctx: RunContext[Connection]) -> Decimal:
        return ctx.context

    agent = scripted("a", call("name_of"), "done", tools=[name_of])
    agent.run("go", context="main")
    assert results(agent) == ["main"]


def test_a_type_from_the_enclosing_function_or_class_is_found():
    class Size(enum.Enum):
        SMALL = "small"

    def is_small(size: Size):
        return size is Size.SMALL

    class Shop:
        class Colour(enum.Enum):
            RED = "red"

        def list(self, colours: list[Colour]):
            return colours[0].name

    assert use(is_small, size="small") == "true"
    assert use(Shop().list, colours=["red"]) == "RED"


class Plain:
    """Make a booking."""

    def __init__(self, seats: int, tags: list[str] | None = None):
        """Args in full.

        Args:
            seats: Children too.
        """
        self.seats, self.tags = seats, tags or []


@dataclasses.dataclass
class Data:
    """Make a booking.

    Attributes:
        seats: Children too.
    """

    seats: int
    tags: list[str] = dataclasses.field(default_factory=list)


class Model(BaseModel):
    seats: int = Field(description="Children too.")
    tags: list[str] = Field(default_factory=list)


class Row(NamedTuple):
    seats: Annotated[int, "Children too."]


@pytest.mark.parametrize("cls", [Plain, Data, Model, Row])
def test_a_class_is_a_tool_that_makes_an_instance(cls):
    schema = offered(cls)
    assert schema.parameters["properties"]["seats"] == {
        "type": "integer",
        "description": "Children too.",
    }
    assert "pydantic" not in schema.description.lower()
    assert json.loads(use(cls, seats="2")) == ([2] if cls is Row else {"seats": 2, "tags": []})


def test_a_generator_runs_in_the_tools_thread_and_its_error_is_a_failure():
    def lines(fail: bool):
        yield running_loop() is None
        if fail:
            raise KeyError("gone")

    async def lines_async(fail: bool):
        yield True
        if fail:
            raise KeyError("gone")

    for function in (lines, lines_async, passing_on(lines), passing_on(lines_async)):
        assert use(function, fail=False) == "[true]"
        assert use(function, fail=True) == "Error: KeyError: 'gone'"


def test_an_endless_generator_is_stopped_and_closed():
    closed = []

    def forever():
        try:
            yield from itertools.repeat("x" * 1000)
        finally:
            closed.append("plain")

    async def forever_async():
        try:
            while True:
                yield "x" * 1000
        finally:
            closed.append("async")

    for function in (forever, forever_async):
        assert "first 100,000 of more than" in use(function)
    assert closed == ["plain", "async"]


def test_a_timeout_covers_the_body_of_a_generator():
    release = threading.Event()

    @tool(timeout=0.01)
    def slow():
        yield release.wait()

    assert "outcome unknown" in use(slow)
    release.set()


def test_typed_args_and_kwargs_are_offered():
    def total(ctx: RunContext, unit: str, *numbers: float, **extras: int):
        return [unit, numbers, extras]

    parameters = offered(total).parameters
    assert parameters["properties"]["numbers"] == {"type": "array", "items": {"type": "number"}}
    assert parameters["additionalProperties"] == {"type": "integer"}
    assert use(total, unit="kg", numbers=[1, "2"], tip="3") == '["kg", [1.0, 2.0], {"tip": 3}]'
    assert use(total, unit="kg") == '["kg", [], {}]'
    assert "tip: Input should be a valid integer" in use(total, unit="kg", tip="lots")
    assert "ctx: Extra inputs" in use(total, unit="kg", ctx=1)
    assert "tip: Extra inputs" in use(functools.partial(total, tip=0), unit="kg", tip=9)


def test_untyped_options_are_offered_only_if_they_are_all_there_is():
    def fetch(url, **options):
        return options

    assert use(lambda first, *more: first + sum(more), first=1, more=[2, 3]) == "6"
    assert use(lambda **fields: fields, a=1) == '{"a": 1}'
    assert "verify: Extra inputs" in use(fetch, url="x", verify=False)
    assert "verify: Extra inputs" in use(functools.partial(fetch, "x"), verify=False)


class Options(TypedDict):
    seats: Annotated[int, "Children too."]
    note: NotRequired[str]


def test_a_typed_dict_from_typing_works_as_a_type_and_unpacked():
    def book(all_of: list[Options] | None):
        return all_of

    def book_one(**options: Unpack[Options]):
        return options

    assert use(book, all_of=[{"seats": "2"}]) == '[{"seats": 2}]'
    assert use(book_one, seats="2") == '{"seats": 2}'
    assert list(offered(book_one).parameters["properties"]) == ["seats", "note"]
    assert offered(book_one).parameters["required"] == ["seats"]
    assert scripted("a", '{"seats": 2}', output_type=Options).run("go").output == {"seats": 2}


def test_an_iterable_is_checked_before_the_tool_runs():
    def add(numbers: Iterable[int], more: Collection[int] = ()):
        return sum(numbers) + len(more)

    assert use(add, numbers=[1, 2], more=[0]) == "4"
    assert use(add, numbers=[1, "x"]).startswith("Error: Bad arguments (numbers.1")


@pytest.mark.filterwarnings("error")
def test_a_default_need_not_be_json():
    missing = object()

    def search(limit: float = math.inf, after=missing):
        return [limit > 1e300, after is missing]

    json.dumps(offered(search).parameters, allow_nan=False)
    assert use(search) == use(search, limit="Infinity") == "[true, true]"


def test_odd_parameter_names_arrive():
    def f(self, cls, größe, 名前, _, from_, field_a, a, copy, model_fields, function):
        return sorted(locals().values())

    names = list(offered(f).parameters["properties"])
    assert json.loads(use(f, **{name: name for name in names})) == sorted(names)
    assert len(names) == 11


def test_approval_survives_every_wrapper():
    gated = tool(needs_approval=True)(scale)
    for wrapped in (passing_on(gated), types.MethodType(gated, 2), functools.partial(gated, 2)):
        sent = dict.fromkeys(offered(wrapped).parameters["properties"], 1)
        agent = scripted("a", call("scale", **sent), tools=[wrapped])
        assert len(agent.run("go", session=Session()).pending) == 1


def test_a_name_and_a_docstring_that_were_set_on_a_partial_are_used():
    triple = functools.partial(scale, 3)
    triple.__name__, triple.__doc__ = "triple", "Triple it."
    assert (offered(triple).name, offered(triple).description) == ("triple", "Triple it.")


GOOGLE = """Price a parcel.

Args:
    weight (grams): Packed,
        with the box.
    tenant: Hidden.

Glass costs more.

Returns:
    The price.

Raises:
    ValueError: Too heavy.

Note:
    Prices change.

Examples:
    weight: 500
"""
NUMPY = """Price a parcel.

Parameters
----------
weight : grams
    Packed,
    with the box.
tenant : str
    Hidden.

Returns
-------
int
    The price.

Notes
-----
Prices change.
"""
SPHINX = """Price a parcel.

:param weight: Packed,
    with the box.
:type weight: grams
:param str tenant: Hidden.
:returns: The price.
:raises ValueError: Too heavy.
"""


@pytest.mark.parametrize(
    ("doc", "rest"),
    [(GOOGLE, "Glass costs"), (NUMPY, "Returns\n"), (SPHINX, ":returns")],
    ids=["google", "numpy", "sphinx"],
)
def test_a_docstring_reaches_the_model_whole_and_once(doc, rest):
    def postage(weight: int, tenant: str): ...

    postage.__doc__ = doc
    schema = offered(functools.partial(postage, tenant="acme"))
    assert schema.description == f"Price a parcel.\n\n{doc[doc.index(rest) :]}".strip()
    weight = schema.parameters["properties"]["weight"]
    assert weight["description"] == "Packed,\nwith the box.\nType: grams"


class Speed(enum.Enum):
    """Of the courier."""

    FAST = "fast"


@dataclasses.dataclass
class Box:
    width: Annotated[int, "In centimetres"]


class Address(BaseModel):
    code: Annotated[str, "With no space", Field(alias="zip")]


class Place(NamedTuple):
    lat: float
    lon: float


def test_annotated_text_reaches_the_model_wherever_it_is():
    def post(
        weight: Annotated[int, "In grams", Field(gt=0, description="Packed")],
        value: Annotated[int, Doc("In cents")] | None,
        sides: list[Annotated[int, "In millimetres"]],
        speed: Annotated[Speed, "Ask first"],
        box: Box,
        to: Address,
        options: Options,
        place: Place,
    ) -> Annotated[int, "The days it takes"]:
        """Post it.

        Args:
            weight: Round up.
        """

    schema = offered(post)
    assert schema.description == "Post it.\n\nReturns: The days it takes"
    expected = {
        "weight": ["In grams", "Packed", "Round up."],
        "value": ["In cents"],
        "sides": ["In millimetres"],
        "speed": ["Ask first", "Of the courier."],
        "box": ["In centimetres"],
        "to": ["With no space"],
        "options": ["Children too."],
        "place": ["lat, lon"],
    }
    for name, texts in expected.items():
        sent = json.dumps(schema.parameters["properties"][name])
        assert [sent.count(text) for text in texts] == [1] * len(texts), name


def test_a_callable_object_gives_the_text_of_its_class_and_of_its_method():
    class Search:
        """Search the shop."""

        @passing_on
        def __call__(self, query: str):
            """Best match first.

            Args:
                query: A few words.
            """

    schema = offered(Search())
    assert schema.description == "Search the shop.\n\nBest match first."
    assert schema.parameters["properties"]["query"]["description"] == "A few words."


def test_a_signature_that_was_set_by_hand_takes_its_types_from_the_annotations():
    def double(**given):
        return given["n"] * 2

    double.__signature__ = inspect.Signature(
        [inspect.Parameter("n", inspect.Parameter.KEYWORD_ONLY)]
    )
    double.__annotations__ = {"n": int}
    assert use(double, n="4") == "8"
