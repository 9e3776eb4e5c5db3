"""The values inside bytes, arrays, data frames, database rows and objects of any other class.

Their printed form leaves values out. They are known by their methods, so no library is imported.
"""

import base64
import math
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sized
from contextlib import suppress
from typing import Any

from pydantic_core import to_jsonable_python

MAX_BINARY = 1_000
TO_PYTHON = ("_asdict", "to_dicts", "to_pylist", "to_list", "tolist")
"""Methods of SQLAlchemy's rows, polars, pyarrow and others that return plain Python values."""


def convert_object(value: Any, converter: Any) -> Any:
    """The value as JSON data. Its parts go back to the `Converter` that is at work."""
    kind: Any = type(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return converter.convert(_binary(bytes(value)))
    if kind.__name__ in ("NAType", "NaTType", "MaskedConstant"):  # Missing, in pandas and numpy.
        return None
    if hasattr(kind, "iloc") and value.ndim == 1 and _has_labels(value.index):
        return converter.pairs(zip(value.index, map(_cell, value), strict=True), is_lazy=True)
    if hasattr(kind, "iloc"):
        return converter.items(
            map(_cell, value)
            if value.ndim == 1
            else _rows(value, type(converter)(converter.for_model))
        )
    if hasattr(kind, "ndim") and hasattr(kind, "tolist"):
        if value.ndim:  # Each row of a numpy matrix is a matrix again, but not of its `A`.
            return converter.items(getattr(value, "A", value))
        return converter.convert(_scalar(value))
    if method := next((name for name in TO_PYTHON if hasattr(kind, name)), None):
        return converter.convert(getattr(value, method)())
    if isinstance(value, sqlite3.Row):
        return converter.pairs(zip(value.keys(), value, strict=True))
    if isinstance(value, Iterator):
        return converter.items(value) if converter.for_model else f"<{kind.__name__}>"
    # Pydantic knows dates, decimals, paths, addresses and the like.
    unknown: list[Any] = []
    data = to_jsonable_python(value, fallback=unknown.append)
    return _unknown(value, converter) if unknown else converter.convert(data)


def _unknown(value: Any, converter: Any) -> Any:
    """A class with its own `str` or `repr` has chosen what to show, and may hide a secret."""
    kind: Any = type(value)
    has_str, has_repr = kind.__str__ is not object.__str__, kind.__repr__ is not object.__repr__
    if converter.for_model and not has_str:
        if hasattr(kind, "keys") and hasattr(kind, "items"):  # To iterate it would lose the values.
            return converter.pairs(value.items())
        if isinstance(value, Iterable) and (isinstance(value, Sized) or not has_repr):
            return converter.items(value)
        if not has_repr and (attributes := converter.pairs(_attributes(value))):
            return attributes
    text = str(value) if has_str or has_repr else f"<{kind.__name__}>"
    # An address says nothing to a reader, and differs in each run.
    return converter.convert(re.sub(r" at 0x[0-9a-fA-F]{8,}(?=[^<>]*>)", "", text))


def _attributes(value: Any) -> Iterator[tuple[str, Any]]:
    """The public attributes. Properties and open files are left out: to read one runs code."""
    state: Any = object.__getstate__(value)  # The instance's dict, or that and its slots.
    for part in state if isinstance(state, tuple) else [state]:
        for name, attribute in dict(part or {}).items():
            if not name.startswith("_") and not isinstance(attribute, Iterator):
                yield name, attribute


def _binary(data: bytes) -> Any:
    """Text if it is text. A model cannot look at an image in base64, so it gets only the size."""
    with suppress(UnicodeDecodeError):
        return data.decode()
    if len(data) > MAX_BINARY:
        return f"<{len(data):,} bytes of binary data, not shown>"
    return {"bytes": len(data), "base64": base64.b64encode(data).decode()}


def _rows(frame: Any, converter: Any) -> Iterator[dict[str, Any]]:
    labels = [name or "index" for name in frame.index.names] if _has_labels(frame.index) else []
    for label, *cells in frame.itertuples(name=None):
        row = [*label, *cells] if len(labels) > 1 else [label] * len(labels) + cells
        yield converter.pairs(zip([*labels, *frame.columns], map(_cell, row), strict=True))


def _cell(value: Any) -> Any:
    return None if isinstance(value, float) and math.isnan(value) else value  # An empty cell.


def _has_labels(index: Any) -> bool:
    """Whether a pandas index says more than 0, 1, 2 and so on."""
    first = enumerate(index[:100_000])  # No result shows more rows than that.
    return any(index.names) or any(type(label) is not int or label != n for n, label in first)


def _scalar(value: Any) -> Any:
    """A numpy scalar, or one that behaves like it."""
    kind = getattr(value.dtype, "kind", "")
    if kind in ("M", "m"):  # For a time in nanoseconds, `tolist` gives a bare number.
        return None if str(value) == "NaT" else str(value)
    if kind == "f":  # For 0.1 in 32 bits, `tolist` gives 0.10000000149011612.
        return float(str(value))
    if names := getattr(value.dtype, "names", None):
        return {name: value[name] for name in names}
    return value.tolist()
