"""From any Python value to JSON data, and from a tool's result to the text that a model reads.

The tool has run by now, so nothing here raises: a part that cannot be read is shown as a note.
"""

import json
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from pydantic_core import to_jsonable_python

from agentkit.errors import SetupError, describe

Convert = Callable[[Any], Any]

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


def to_data(value: Any, *, for_model: bool = False, edit: Convert | None = None) -> Any:
    """Any value as JSON data. Pydantic could walk it too, but with no limit on size or depth.

    Args:
        for_model: Also read iterators, and the attributes of objects that do not show themselves.
            A view or a trace must not, as that would use up the one and may expose the other.
        edit: Gets each part first, and returns what to convert in its place.
    """

    def convert(parents: tuple[int, ...], given: Any) -> Any:
        try:
            part = edit(given) if edit else given
            if type(part) in SCALARS:
                str(part)  # Python refuses to write a number of over 4,300 digits.
                return part
            if id(given) in parents:
                return f"<the {type(given).__name__} that contains this>"
            if len(parents) >= MAX_DEPTH:
                return "<nested too deeply>"
            inner = partial(convert, (*parents, id(given)))
            if _is_result(part):
                return inner(part.text if part.output is None else part.output)
            if isinstance(part, Mapping):
                return _object(part.items(), inner)
            if isinstance(part, list | tuple | deque):
                return [*map(inner, part)]
            from agentkit.conversion.objects import Pairs, simplify  # Most results need neither.

            part = part if isinstance(part, Pairs) else simplify(part, for_model, inner)
            if isinstance(part, Pairs):
                return _object(part.items, inner)
            return _array(part, inner) if isinstance(part, Iterator) else inner(part)
        except Exception as error:
            return f"<a {type(given).__name__} that raised {type(error).__name__}>"

    return convert((), value)


def drain(value: Any, *, is_the_tool: bool) -> Any:
    """Read an iterator such as a cursor, also one in a dict, in the thread that made it.

    If the tool is itself a generator, its code runs only now, and what it raises is its failure.
    """
    convert = partial(to_data, for_model=True)
    if isinstance(value, Iterator):
        return _array(value, convert, raises=Exception if is_the_tool else SetupError)
    has_one = type(value) is dict and any(isinstance(each, Iterator) for each in value.values())
    return convert(value) if has_one else value


async def drain_async(values: AsyncIterator[Any]) -> list[Any]:
    """Read an async generator, or a stream, up to `MAX_READ`."""
    items, size = [], 0
    async for value in values:
        items.append(to_data(value, for_model=True))
        if (size := size + len(str(items[-1])) + 2) > MAX_READ:
            if hasattr(values, "aclose"):
                await values.aclose()
            return [*items, STOPPED]
    return items


def _array(values: Iterable[Any], convert: Convert, raises: Any = ()) -> list[Any]:
    """Items that are made as they are read, up to `MAX_READ`."""
    items, size = [], 0
    try:
        for value in values:
            items.append(convert(value))
            if (size := size + len(str(items[-1])) + 2) > MAX_READ:
                return [*items, STOPPED]
    except raises:
        raise
    except Exception as error:
        items.append(convert(f"<the rest could not be read: {describe(error)}>"))
    return items


def _object(pairs: Iterable[tuple[Any, Any]], convert: Convert) -> dict[str, Any]:
    """Keys become text. Two that are the same, such as two columns named id, are numbered."""
    data: dict[str, Any] = {}
    copies: dict[str, int] = {}
    for key, value in pairs:
        if type(key) is not str:
            with suppress(Exception):
                key = next(iter(to_jsonable_python({key: None}, fallback=str)))
        name = text = str(convert(key))
        while name in data:
            copies[text] = copies.get(text, 1) + 1
            name = f"{text} ({copies[text]})"
        data[name] = convert(value)
    return data


def _is_result(value: Any) -> bool:
    """Whether this is the `Result` of a run. That class lies above this folder."""
    return {"text", "output", "trace"} <= getattr(type(value), "__dataclass_fields__", {}).keys()
