"""The values inside an object of any class, since its printed form may leave some out.

Arrays and data frames are known by their methods, so no library is imported.
"""

import base64
import math
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass
from enum import Enum
from typing import Any

from pydantic_core import to_jsonable_python

MAX_BINARY = 1_000
TO_PYTHON = ("_asdict", "to_dicts", "to_pylist", "to_list", "tolist")
"""Methods of SQLAlchemy's rows, polars, pyarrow and others that return plain Python values."""


@dataclass
class Pairs:
    """Like the items of a dict, but a key may come twice."""

    items: Iterable[tuple[Any, Any]]


def simplify(value: Any, for_model: bool, convert: Callable[[Any], Any]) -> Any:
    """A simpler value that holds the same. An iterator stands for a list that may be endless."""
    kind: Any = type(value)
    if hasattr(kind, "__pydantic_serializer__"):  # It keeps its secrets out by itself.
        try:
            data = to_jsonable_python(value, fallback=convert, inf_nan_mode="strings")
        except Exception:  # It holds something, such as an image, that pydantic cannot write.
            data = kind.__pydantic_serializer__.to_python(value, by_alias=True)
        return Pairs(data.items()) if isinstance(data, dict) else data
    if isinstance(value, Enum):
        return value.value
    if is_dataclass(kind):
        return Pairs((each.name, getattr(value, each.name, None)) for each in fields(value))
    if isinstance(value, set | frozenset):  # Its order differs in each process.
        return sorted(value) if set(map(type, value)) == {str} else list(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return _binary(bytes(value))
    if kind.__name__ in ("NAType", "NaTType", "MaskedConstant"):  # Missing, in pandas and numpy.
        return None
    if hasattr(kind, "iloc"):
        return _table(value)
    if hasattr(kind, "ndim") and hasattr(kind, "tolist"):
        # Each row of a numpy matrix is a matrix again, but not of its `A`.
        return iter(getattr(value, "A", value)) if value.ndim else _scalar(value)
    if method := next((name for name in TO_PYTHON if hasattr(kind, name)), None):
        return getattr(value, method)()
    if isinstance(value, sqlite3.Row):
        return Pairs(zip(value.keys(), value, strict=True))
    if isinstance(value, Iterator):
        return value if for_model else f"<{kind.__name__}>"
    with suppress(ValueError):  # Pydantic knows dates, decimals, paths, addresses and the like.
        return to_jsonable_python(value)
    return _unknown(value, for_model)


def _unknown(value: Any, for_model: bool) -> Any:
    """A class with its own `str` or `repr` has chosen what to show, and may hide a secret."""
    kind: Any = type(value)
    has_str, has_repr = kind.__str__ is not object.__str__, kind.__repr__ is not object.__repr__
    if for_model and not has_str:
        if hasattr(kind, "keys") and hasattr(kind, "items"):  # To iterate it would lose the values.
            return Pairs(value.items())
        if isinstance(value, Iterable) and (isinstance(value, Sized) or not has_repr):
            return iter(value)
        state: Any = None if has_repr else object.__getstate__(value)  # Its dict, and its slots.
        held = (state[0] or {}) | state[1] if isinstance(state, tuple) else state or {}
        public = [(k, v) for k, v in held.items() if k[0] != "_" and not isinstance(v, Iterator)]
        if public:
            return Pairs(public)
    text = str(value) if has_str or has_repr else f"<{kind.__name__}>"
    return re.sub(r" at 0x[0-9a-fA-F]{8,}(?=[^<>]*>)", "", text)  # An address differs in each run.


def _binary(data: bytes) -> Any:
    """Text if it is text. A model cannot look at an image in base64, so it gets only the size."""
    with suppress(UnicodeDecodeError):
        return data.decode()
    if len(data) > MAX_BINARY:
        return f"<{len(data):,} bytes of binary data, not shown>"
    return {"bytes": len(data), "base64": base64.b64encode(data).decode()}


def _table(table: Any) -> Any:
    """A pandas Series or DataFrame, with its index if that says more than 0, 1, 2 and so on."""
    index = table.index[:100_000]  # No result shows more rows than that.
    has_labels = any(index.names) or any(type(i) is not int or i != n for n, i in enumerate(index))
    if table.ndim == 1:
        cells = map(_cell, table)
        return Pairs(zip(table.index, cells, strict=True)) if has_labels else cells
    labels = [name or "index" for name in index.names] if has_labels else []
    rows = table.itertuples(index=has_labels, name=None)
    rows = ((*row[0], *row[1:]) if len(labels) > 1 else row for row in rows)
    return (Pairs(zip([*labels, *table.columns], map(_cell, row), strict=True)) for row in rows)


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
