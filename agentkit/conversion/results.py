"""From a tool's return value to the text that a model reads.

The tool has run by now, so nothing here raises: a part that cannot be read is shown as a note.
"""

import base64
import dataclasses
import json
import re
from collections import deque
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sized
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from itertools import count
from types import GeneratorType, SimpleNamespace
from typing import Any

from pydantic_core import to_jsonable_python

from agentkit.conversion import arrays
from agentkit.errors import SetupError, describe
from agentkit.result import Result

MAX_RESULT = 100_000
"""The most characters of one result that a model is shown."""
MAX_READ = 250_000
"""A generator may never end, and an array may be huge. They stop at about this many characters."""
MAX_DEPTH = 100
MAX_BINARY = 1_000


def result_text(value: Any) -> str:
    """What a model reads of a return value: text as it is, and anything else as JSON."""
    if isinstance(value, Result):
        value = value.text
    if isinstance(value, str):
        return truncate(str.__str__(value))  # Of a str that is also an Enum, this is the value.
    converter = Converter()
    text = json.dumps(converter.convert(value), ensure_ascii=False)
    return truncate(text, is_whole=not converter.has_stopped)


def truncate(text: str, *, is_whole: bool = True) -> str:
    """Cut a result that is too long, and tell the model so."""
    if len(text) <= MAX_RESULT:
        return text
    length = f"{len(text):,}" if is_whole else f"more than {len(text):,}"
    return f"{text[:MAX_RESULT]}\n[Cut: these are the first {MAX_RESULT:,} of {length} characters.]"


class Unfinished(list[Any]):
    """The first items of an iterator that was stopped at `MAX_READ`."""


def drain(value: Any, *, is_the_tool: bool) -> Any:
    """Read an iterator such as a cursor, also one in a dict, in the thread that made it.

    If the tool is itself a generator, its code runs only now, and what it raises is its failure.
    """
    if type(value) is dict and any(isinstance(each, Iterator) for each in value.values()):
        return {k: Converter().items(v) if isinstance(v, Iterator) else v for k, v in value.items()}
    if not isinstance(value, Iterator):
        return value
    try:
        return Converter().items(value, raises=Exception if is_the_tool else SetupError)
    finally:
        if isinstance(value, GeneratorType):
            value.close()


async def drain_async(values: AsyncIterator[Any]) -> list[Any]:
    """Read an async generator, or a stream."""
    converter = Converter()
    items: list[Any] = []
    try:
        async for value in values:
            if converter.size > MAX_READ:
                return Unfinished(items)
            items.append(converter.convert(value))
        return items
    finally:
        if hasattr(values, "aclose"):
            await values.aclose()


class Converter:
    """Turns one Python value into the dicts, lists and scalars of JSON."""

    def __init__(self) -> None:
        self.size = 0
        """About how many characters the JSON has so far."""
        self.has_stopped = False
        self._parents: list[int] = []

    def convert(self, value: Any) -> Any:
        if type(value) is int and value.bit_length() > 14_000:  # Python refuses to print it.
            value = str(Decimal(value))
        if value is None or type(value) in (str, bool, int, float):
            self.size += len(str(value)) + 2
            return value
        if id(value) in self._parents:
            return self.convert(f"<the {type(value).__name__} that contains this>")
        if len(self._parents) >= MAX_DEPTH:
            return self.convert("<nested too deeply>")
        self.size += 1
        self._parents.append(id(value))
        try:
            return self._convert_object(value)
        except Exception as error:
            return self.convert(f"<a {type(value).__name__} that raised {type(error).__name__}>")
        finally:
            self._parents.pop()

    def items(self, values: Iterable[Any], raises: Any = ()) -> list[Any]:
        """Convert items that are made as they are read, and stop at `MAX_READ`."""
        items: list[Any] = []
        try:
            for value in values:
                if self.size > MAX_READ:
                    self.has_stopped = True
                    return Unfinished(items)
                items.append(self.convert(value))
        except raises:
            raise
        except Exception as error:
            items.append(self.convert(f"<the rest could not be read: {describe(error)}>"))
        return items

    def _convert_object(self, value: Any) -> Any:
        if isinstance(value, (dict, Mapping)):
            return self._object(value.items())
        if isinstance(value, (list, tuple, deque, set, frozenset)):
            self.has_stopped |= isinstance(value, Unfinished)
            is_set_of_text = isinstance(value, (set, frozenset)) and set(map(type, value)) == {str}
            # Such a set has another order in each process, which would break a recording.
            return [self.convert(each) for each in (sorted(value) if is_set_of_text else value)]
        if isinstance(value, Result):
            return self.convert(value.text if value.output is None else value.output)
        if isinstance(value, Enum):
            return self.convert(value.value)
        if isinstance(value, str):
            return self.convert(str.__str__(value))
        if isinstance(value, (int, float)):
            return self.convert(int(value) if isinstance(value, int) else float(value))
        if isinstance(value, bytes | bytearray | memoryview):
            return self.convert(_binary(bytes(value)))
        if hasattr(type(value), "__pydantic_serializer__"):
            return self._pydantic(value)
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            fields = dataclasses.fields(value)
            return self._object((f.name, getattr(value, f.name, None)) for f in fields)
        if (unpacked := arrays.unpack(value)) is not value:
            return self.convert(unpacked)
        if isinstance(value, arrays.Pairs):
            return self._object(value.pairs, is_lazy=True)
        if isinstance(value, Iterator):
            return self.items(value)
        # Pydantic knows dates, decimals, paths, addresses and the like.
        unknown: list[Any] = []
        plain = to_jsonable_python(value, fallback=unknown.append)
        return self._unknown(value) if unknown else self.convert(plain)

    def _pydantic(self, value: Any) -> Any:
        """The model's own serializers decide, so that secrets and excluded fields stay out."""
        try:
            plain = to_jsonable_python(value, fallback=Converter().convert, inf_nan_mode="strings")
        except Exception:  # It holds something, such as an image, that pydantic cannot write.
            plain = value.__pydantic_serializer__.to_python(value, by_alias=True)
        return self.convert(plain)

    def _unknown(self, value: Any) -> Any:
        """An object of a class that we know nothing about."""
        kind: Any = type(value)
        has_str, has_repr = kind.__str__ is not object.__str__, kind.__repr__ is not object.__repr__
        if not has_str:
            if all(hasattr(kind, name) for name in ("keys", "values", "items")):
                return self._object(value.items())
            if isinstance(value, Iterable) and (isinstance(value, Sized) or not has_repr):
                return self.items(value)
            if fields := getattr(kind, "__attrs_attrs__", None):
                return self._object((f.name, getattr(value, f.name)) for f in fields if f.repr)
            # A class with a repr of its own has chosen what to show, and may be hiding a secret.
            if not has_repr or isinstance(value, SimpleNamespace):
                return self._object(_attributes(value), is_lazy=True) or f"<{kind.__name__}>"
        # An address says nothing to a model, and differs in each run.
        return self.convert(re.sub(r" at 0x[0-9a-fA-F]{8,}(?=[^<>]*>)", "", str(value)))

    def _object(self, pairs: Iterable[tuple[Any, Any]], *, is_lazy: bool = False) -> dict[str, Any]:
        """Keys become text. Two that are the same, such as two columns named id, are numbered."""
        plain: dict[str, Any] = {}
        numbers: dict[str, Iterator[int]] = {}
        for key, value in pairs:
            if is_lazy and self.size > MAX_READ:
                self.has_stopped = True
                break
            name = text = _key(key)
            while name in plain:
                name = f"{text} ({next(numbers.setdefault(text, count(2)))})"
            self.size += len(name) + 4
            plain[name] = self.convert(value)
        return plain


def _key(key: Any) -> str:
    if type(key) is str:
        return key
    with suppress(Exception):
        return str(next(iter(to_jsonable_python({key: None}, fallback=str))))
    return json.dumps(Converter().convert(key), ensure_ascii=False)


def _binary(data: bytes) -> Any:
    """Text if it is text. A model cannot look at an image in base64, so it gets only the size."""
    with suppress(UnicodeDecodeError):
        return data.decode()
    if len(data) > MAX_BINARY:
        return f"<{len(data):,} bytes of binary data, not shown>"
    return {"bytes": len(data), "base64": base64.b64encode(data).decode()}


def _attributes(value: Any) -> Iterator[tuple[str, Any]]:
    """The public attributes. Properties and open files are left out: to read one runs code."""
    state: Any = object.__getstate__(value)  # The instance's dict, or that and its slots.
    for part in state if isinstance(state, tuple) else [state]:
        for name, attribute in dict(part or {}).items():
            if not name.startswith("_") and not isinstance(attribute, Iterator):
                yield name, attribute
