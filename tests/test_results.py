"""What a tool returns arrives as values, and a tool that ran is never said to have failed."""

import array
import collections
import enum
import itertools
import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from decimal import Decimal
from pathlib import PurePosixPath
from types import MappingProxyType, SimpleNamespace
from typing import Any

import numpy
import pandas
import pytest
from pydantic import BaseModel, Field, SecretStr

from agentkit import Session, SQLiteStore, tool
from tests.helpers import call, scripted, use

PNG = b"\x89PNG\r\n\x1a\n"
PNG_SHOWN = {"bytes": 8, "base64": "iVBORw0KGgo="}


def told(value):
    return use(tool(name="f")(lambda: value))


class Colour(str, enum.Enum):  # noqa: UP042
    RED = "red"


class Text(str):
    pass


class Order:
    def __init__(self):
        self.id, self._token = 7, "hush"


class Slotted:
    __slots__ = ("id", "unset")

    def __init__(self):
        self.id = 7


class Guarded(Order):
    def __repr__(self):
        return "Guarded(id=***)"


class Broken:
    def __str__(self):
        raise RuntimeError


@dataclass
class Photo:
    data: Any


class Account(BaseModel):
    key: SecretStr = SecretStr("hush")
    note: str = Field("hush", exclude=True)
    logo: Any = Field(serialization_alias="icon")


def circular():
    value = {"id": 7}
    value["self"] = value
    return value


SALES = pandas.DataFrame({"shop": ["a", "b", "a"], "sold": [1, 2, 3]})
VALUES = [
    ({"name": "logo", "data": PNG}, {"name": "logo", "data": PNG_SHOWN}),
    ([PNG * 1000, "after"], ["<8,000 bytes of binary data, not shown>", "after"]),
    (collections.deque([bytearray(PNG), b"text"]), [PNG_SHOWN, "text"]),
    (Photo(memoryview(PNG)), {"data": PNG_SHOWN}),
    (Account(logo=PNG), {"key": "**********", "icon": PNG_SHOWN}),
    (Account(logo=numpy.arange(2)), {"key": "**********", "icon": [0, 1]}),
    (numpy.int64(3), 3),
    (numpy.bool_(False), False),
    (numpy.float32(0.1), 0.1),
    (numpy.arange(2000), list(range(2000))),
    (numpy.eye(2, dtype=int), [[1, 0], [0, 1]]),
    (numpy.array(5), 5),
    (numpy.array(["a"]), ["a"]),
    (numpy.array(["2026-01-02", "NaT"], "M8[ns]"), ["2026-01-02T00:00:00.000000000", None]),
    (numpy.array([(1, 0.5)], [("id", "i4"), ("x", "f4")]), [{"id": 1, "x": 0.5}]),
    (numpy.ma.array([1, 2], mask=[0, 1]), [1, None]),
    ({numpy.int64(1): numpy.float64(2), (1, 2): 3}, {"1": 2.0, "1,2": 3}),
    (pandas.DataFrame({"n": range(100)}), [{"n": n} for n in range(100)]),
    (SALES.groupby("shop").sum(), [{"shop": "a", "sold": 4}, {"shop": "b", "sold": 2}]),
    (SALES[SALES.shop == "b"], [{"index": 1, "shop": "b", "sold": 2}]),
    (SALES.set_index(["shop", "sold"])[:1], [{"shop": "a", "sold": 1}]),
    (SALES[1:2].groupby("shop").agg(["sum"]), [{"shop": "b", "sold,sum": 2}]),
    (SALES[:0], []),
    (pandas.DataFrame({"n": [0.5, None]}), [{"n": 0.5}, {"n": None}]),
    (SALES.sold, [1, 2, 3]),
    (SALES.shop.value_counts(), {"a": 2, "b": 1}),
    (SALES.columns, ["shop", "sold"]),
    (SALES.shop.unique(), ["a", "b"]),
    ([pandas.NA, pandas.NaT, pandas.Timestamp("2026-01-02")], [None, None, "2026-01-02T00:00:00"]),
    (range(3), [0, 1, 2]),
    ({"a": 1}.items(), [["a", 1]]),
    (array.array("i", [1]), [1]),
    (MappingProxyType({"a": 1}), {"a": 1}),
    ({"pear", "fig", "apple", "kiwi"}, ["apple", "fig", "kiwi", "pear"]),
    ({1: "a", "1": "b"}, {"1": "a", "1 (2)": "b"}),
    ([Colour.RED, Text("a"), Decimal("1.10"), PurePosixPath("a/b")], ["red", "a", "1.10", "a/b"]),
    ([Order(), Slotted(), SimpleNamespace(id=7)], [{"id": 7}, {"id": 7}, "namespace(id=7)"]),
    (Guarded(), "Guarded(id=***)"),
    ([object(), circular], ["<object>", "<function circular>"]),
    (circular(), {"id": 7, "self": "<the dict that contains this>"}),
    ([Broken(), 1], ["<a Broken that raised RuntimeError>", 1]),
    ([10**5000], ["<a int that raised ValueError>"]),
]


@pytest.mark.parametrize(("value", "expected"), VALUES, ids=[str(n) for n in range(len(VALUES))])
def test_a_return_value_arrives_as_values(value, expected):
    assert told(value) == json.dumps(expected)


def test_text_of_any_class_goes_back_as_its_characters():
    assert f"{told(Colour.RED)}" == "red"


def test_the_results_of_other_runs_arrive_as_their_answers():
    def ask_both():
        typed = scripted("b", '{"value": [1]}', output_type=list[int])
        return [scripted("a", "Yes.").run("go"), typed.run("go")]

    assert use(ask_both) == '["Yes.", [1]]'


@pytest.mark.parametrize(
    ("read", "expected"),
    [
        (lambda cursor: cursor.fetchone(), '{"id": 1, "id (2)": 2}'),
        (lambda cursor: cursor, '[{"id": 1, "id (2)": 2}]'),
        (lambda cursor: {"rows": cursor}, '{"rows": [{"id": 1, "id (2)": 2}]}'),
    ],
)
def test_database_rows_and_cursors_keep_every_column(read, expected):
    def query():
        db = sqlite3.connect(":memory:")
        db.row_factory = sqlite3.Row
        return read(db.execute("SELECT 1 AS id, 2 AS id"))

    assert use(query) == expected


def test_a_tool_that_ran_has_not_failed_if_its_result_cannot_be_read():
    def insert():
        with closing(sqlite3.connect(":memory:")) as db:
            return db.execute("CREATE TABLE orders (id)")

    span = scripted("a", call("insert"), "done", tools=[insert]).run("go").trace.find("tool")[0]
    assert span.status == "ok"
    assert "could not be read: ProgrammingError" in span.output
    assert told(1 // n for n in (1, 0)).startswith('[1, "<the rest could not be read')


def test_a_result_that_is_endless_huge_or_deep_is_cut():
    deep = []
    for _ in range(5000):
        deep = [deep]
    assert "<nested too deeply>" in told(deep)
    for value in (
        pandas.DataFrame({"n": 0}, index=range(1, 10**6)),
        [[itertools.count()]],
        range(10**12),
        numpy.broadcast_to(1.5, (10**6, 10**6)),
    ):
        assert "first 100,000 of more than" in told(value)


def test_half_an_emoji_in_a_result_can_be_stored(tmp_path):
    agent = scripted("a", call("f"), "done", tools=[tool(name="f")(lambda: {"\ud83d": "\ud83d"})])
    with closing(SQLiteStore(tmp_path / "s.db")) as store:
        agent.run("go", session=Session("s", store=store))
        assert Session("s", store=store).history[1].calls[0].status == "ok"
