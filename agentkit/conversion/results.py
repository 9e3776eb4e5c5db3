"""From any Python value to JSON data, and from a tool's result to the text that a model reads.

The tool has run by now, so nothing here raises: a part that cannot be read is shown as a note.
"""

import json
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from enum import Enum
from itertools import count
from types import GeneratorType
from typing import Any

from pydantic_core import to_jsonable_python

from agentkit.errors import SetupError, describe

Edit = Callable[[Any], Any]

MAX_RESULT = 100_000
"""The most characters of one result that a model is shown."""
MAX_READ = 250_000
"""A generator may never end, and an array may be huge. They stop at about this many characters."""
MAX_DEPTH = 100
SCALARS = (str, bool, int, float, type(None))
STOPPED = "<the rest was not read>"


def result_text(value: Any) -> str:
    """What a model reads of a return value: text as it is, and anything else as JSON."""
    value = value.text if _is_result(value) else value
    if isinstance(value, str):
        return truncate(str.__str__(value))  # Of a str that is also an Enum, this is the value.
    text = json.dumps(to_data(value, for_model=True), ensure_ascii=False)
    return truncate(text, is_whole=STOPPED not in text)


def truncate(text: str, *, is_whole: bool = True) -> str:
    """Cut a result that is too long, and tell the model so."""
    if len(text) <= MAX_RESULT:
        return text
    length = f"{len(text):,}" if is_whole else f"more than {len(text):,}"
    return f"{text[:MAX_RESULT]}\n[Cut: these are the first {MAX_RESULT:,} of {length} characters.]"


def to_data(value: Any, *, for_model: bool = False, edit: Edit | None = None) -> Any:
    """Any value as the dicts, lists and scalars of JSON.

    Args:
        for_model: Also read iterators, and the attributes of objects that do not show themselves.
            A view or a trace must not, as that would use up the one and may expose the other.
        edit: Gets each part first, and returns what to convert in its place.
    """
    return Converter(for_model, edit).convert(value)


def drain(value: Any, *, is_the_tool: bool) -> Any:
    """Read an iterator such as a cursor, also one in a dict, in the thread that made it.

    If the tool is itself a generator, its code runs only now, and what it raises is its failure.
    """
    if type(value) is dict and any(isinstance(each, Iterator) for each in value.values()):
        return to_data(value, for_model=True)
    if not isinstance(value, Iterator):
        return value
    try:
        return Converter(for_model=True).items(value, Exception if is_the_tool else SetupError)
    finally:
        if isinstance(value, GeneratorType):
            value.close()


async def drain_async(values: AsyncIterator[Any]) -> list[Any]:
    """Read an async generator, or a stream."""
    converter = Converter(for_model=True)
    items: list[Any] = []
    try:
        async for value in values:
            if converter.size > MAX_READ:
                return [*items, STOPPED]
            items.append(converter.convert(value))
        return items
    finally:
        if hasattr(values, "aclose"):
            await values.aclose()


class Converter:
    """The work of `to_data`. It walks the containers itself, to set limits, and pydantic cannot."""

    def __init__(self, for_model: bool, edit: Edit | None = None) -> None:
        self.for_model, self._edit = for_model, edit
        self.size = 0
        """About how many characters the JSON has so far."""
        self._parents: list[int] = []

    def convert(self, value: Any) -> Any:
        """One value, with all that is in it."""
        if id(value) in self._parents:
            return f"<the {type(value).__name__} that contains this>"
        if len(self._parents) >= MAX_DEPTH and type(value) not in SCALARS:
            return "<nested too deeply>"
        self._parents.append(id(value))
        try:
            return self._convert(self._edit(value) if self._edit else value)
        except Exception as error:
            return f"<a {type(value).__name__} that raised {type(error).__name__}>"
        finally:
            self.size += 2
            self._parents.pop()

    def items(self, values: Iterable[Any], raises: Any = ()) -> list[Any]:
        """Items that are made as they are read, up to `MAX_READ`."""
        items: list[Any] = []
        start = self.size
        try:
            for value in values:
                if self.size - start > MAX_READ:
                    return [*items, STOPPED]
                items.append(self.convert(value))
        except raises:
            raise
        except Exception as error:
            items.append(self.convert(f"<the rest could not be read: {describe(error)}>"))
        return items

    def pairs(self, pairs: Iterable[tuple[Any, Any]], *, is_lazy: bool = False) -> dict[str, Any]:
        """Keys become text. Two that are the same, such as two columns named id, are numbered."""
        data: dict[str, Any] = {}
        numbers: dict[str, Iterator[int]] = {}
        start = self.size
        for key, value in pairs:
            if is_lazy and self.size - start > MAX_READ:
                return data | {STOPPED: None}
            name = text = self._key(key)
            while name in data:
                name = f"{text} ({next(numbers.setdefault(text, count(2)))})"
            data[name] = self.convert(value)
        return data

    def _key(self, key: Any) -> str:
        if type(key) is not str:
            with suppress(Exception):
                key = next(iter(to_jsonable_python({key: None}, fallback=str)))
        data = self.convert(key)
        return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)

    def _convert(self, value: Any) -> Any:
        if type(value) in SCALARS:
            self.size += len(str(value))
            return value
        if isinstance(value, Mapping):
            return self.pairs(value.items())
        if isinstance(value, set | frozenset) and set(map(type, value)) == {str}:
            value = sorted(value)  # Its order differs in each process, which breaks a recording.
        if isinstance(value, list | tuple | deque | set | frozenset):
            return [self.convert(each) for each in value]
        if isinstance(value, Enum):
            return self.convert(value.value)
        if _is_result(value):
            return self.convert(value.text if value.output is None else value.output)
        if hasattr(type(value), "__pydantic_serializer__"):  # It keeps its secrets out by itself.
            try:
                fallback = Converter(self.for_model).convert
                data = to_jsonable_python(value, fallback=fallback, inf_nan_mode="strings")
            except Exception:  # It holds something, such as an image, that pydantic cannot write.
                data = value.__pydantic_serializer__.to_python(value, by_alias=True)
            return self._convert(data) if isinstance(data, dict) else self.convert(data)
        if is_dataclass(value) and not isinstance(value, type):
            return self.pairs((f.name, getattr(value, f.name, None)) for f in fields(value))
        from agentkit.conversion.objects import convert_object  # Most results have no need of it.

        return convert_object(value, self)


def _is_result(value: Any) -> bool:
    """Whether this is the `Result` of a run. That class lies above this folder."""
    return {"text", "output", "trace"} <= getattr(type(value), "__dataclass_fields__", {}).keys()
