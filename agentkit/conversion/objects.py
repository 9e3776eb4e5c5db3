"""The values inside an object of any class, since its printed form may leave some out.

Arrays and data frames are known by their methods, so no library is imported.
"""

import base64
import math
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sized
from contextlib import suppress
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any

from pydantic_core import to_jsonable_python

from agentkit.conversion.results import Convert, as_array, as_object

MAX_BINARY = 1_000
TO_PYTHON = ("_asdict", "to_dicts", "to_pylist", "to_list", "tolist")
"""Methods of SQLAlchemy's rows, polars, pyarrow and others that return plain Python values."""


def convert_object(value: Any, for_model: bool, convert: Convert) -> Any:
    """The value as JSON data. Its parts go back to `convert`."""
    kind: Any = type(value)
    if hasattr(kind, "__pydantic_serializer__"):  # It keeps its secrets out by itself.
        try:
            data = to_jsonable_python(value, fallback=convert, inf_nan_mode="strings")
        except Exception:  # It holds something, such as an image, that pydantic cannot write.
            data = kind.__pydantic_serializer__.to_python(value, by_alias=True)
        return as_object(data.items(), convert) if isinstance(data, dict) else convert(data)
    if isinstance(value, Enum):
        return convert(value.value)
    if is_dataclass(kind):
        return as_object(((f.name, getattr(value, f.name, None)) for f in fields(value)), convert)
    if isinstance(value, set | frozenset):  # Its order differs in each process.
        return convert(sorted(value) if set(map(type, value)) == {str} else list(value))
    if isinstance(value, bytes | bytearray | memoryview):
        return convert(_binary(bytes(value)))
    if kind.__name__ in ("NAType", "NaTType", "MaskedConstant"):  # Missing, in pandas and numpy.
        return None
    if hasattr(kind, "iloc"):
        return _table(value, convert)
    if hasattr(kind, "ndim") and hasattr(kind, "tolist"):
        rows = getattr(value, "A", value)  # Each row of a numpy matrix is a matrix again.
        return as_array(rows, convert) if value.ndim else convert(_scalar(value))
    if method := next((name for name in TO_PYTHON if hasattr(kind, name)), None):
        return convert(getattr(value, method)())
    if isinstance(value, sqlite3.Row):
        return as_object(zip(value.keys(), value, strict=True), convert)
    if isinstance(value, Iterator):
        return as_array(value, convert) if for_model else f"<{kind.__name__}>"
    with suppress(ValueError):  # Pydantic knows dates, decimals, paths, addresses and the like.
        return convert(to_jsonable_python(value))
    return _unknown(value, for_model, convert)


def _unknown(value: Any, for_model: bool, convert: Convert) -> Any:
    """A class with its own `str` or `repr` has chosen what to show, and may hide a secret."""
    kind: Any = type(value)
    has_str, has_repr = kind.__str__ is not object.__str__, kind.__repr__ is not object.__repr__
    if for_model and not has_str:
        if hasattr(kind, "keys") and hasattr(kind, "items"):  # To iterate it would lose the values.
            return as_object(value.items(), convert)
        if isinstance(value, Iterable) and (isinstance(value, Sized) or not has_repr):
            return as_array(value, convert)
        state: Any = object.__getstate__(value)  # The instance's dict, or that and its slots.
        held = (state[0] or {}) | state[1] if isinstance(state, tuple) else state or {}
        public = {k: v for k, v in held.items() if k[0] != "_" and not isinstance(v, Iterator)}
        if public and not has_repr:
            return convert(public)
    text = str(value) if has_str or has_repr else f"<{kind.__name__}>"
    return convert(re.sub(r" at 0x[0-9a-fA-F]{8,}(?=[^<>]*>)", "", text))  # It differs each time.


def _binary(data: bytes) -> Any:
    """Text if it is text. A model cannot look at an image in base64, so it gets only the size."""
    with suppress(UnicodeDecodeError):
        return data.decode()
    if len(data) > MAX_BINARY:
        return f"<{len(data):,} bytes of binary data, not shown>"
    return {"bytes": len(data), "base64": base64.b64encode(data).decode()}


def _table(table: Any, convert: Convert) -> Any:
    """A pandas Series or DataFrame, with its index if that says more than 0, 1, 2 and so on."""
    index = table.index[:100_000]  # No result shows more rows than that.
    has_labels = any(index.names) or any(type(i) is not int or i != n for n, i in enumerate(index))
    if table.ndim == 1 and has_labels:
        return as_object(zip(table.index, map(_cell, table), strict=True), convert)
    if table.ndim == 1:
        return as_array(map(_cell, table), convert)
    labels = [name or "index" for name in index.names] if has_labels else []
    rows = table.itertuples(index=has_labels, name=None)
    rows = ((*row[0], *row[1:]) if len(labels) > 1 else row for row in rows)
    pairs = (zip([*labels, *table.columns], map(_cell, row), strict=True) for row in rows)
    return as_array((as_object(each, convert) for each in pairs), convert)


def _cell(value: Any) -> Any:
    return None if isinstance(value, float) and math.isnan(value) else value  # An empty cell.


def _scalar(value: Any) -> Any:
    """A numpy scalar, or one that behaves like it."""
    kind = getattr(value.dtype, "kind", "")
    if kind in ("M", "m"):  # For a time in nanoseconds, `tolist` gives a bare number.
        return None if str(value) == "NaT" else str(value)
    if names := getattr(value.dtype, "names", None):
        return {name: value[name] for name in names}
    return float(str(value)) if kind == "f" else value.tolist()  # Or 0.1 is 0.10000000149.
