"""The values inside arrays, data frames and database rows, whose printed form leaves values out.

They are recognised by their methods, so that none of their libraries has to be imported.
"""

import math
import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any

TO_PYTHON = ("_asdict", "to_dicts", "to_pylist", "to_list", "tolist")
"""Methods of SQLAlchemy's rows, polars, pyarrow and others that return plain Python values."""


class Pairs:
    """Keys and values that are read one by one. Unlike in a dict, a key may come twice."""

    def __init__(self, pairs: Iterable[tuple[Any, Any]]) -> None:
        self.pairs = pairs


def unpack(value: Any) -> Any:
    """One step closer to plain Python: a scalar, an iterator or `Pairs`. Else the value itself."""
    kind = type(value)
    if isinstance(value, sqlite3.Row):
        return Pairs(zip(value.keys(), value, strict=True))
    if kind.__name__ in ("NAType", "NaTType", "MaskedConstant"):  # Missing, in pandas and numpy.
        return None
    if hasattr(kind, "itertuples"):
        return _rows(value)
    if hasattr(kind, "iloc"):  # A pandas Series.
        cells = map(_cell, value)
        return Pairs(zip(value.index, cells, strict=True)) if _has_labels(value.index) else cells
    if hasattr(kind, "ndim") and hasattr(kind, "tolist"):
        return _array(value)
    method = next((name for name in TO_PYTHON if hasattr(kind, name)), None)
    return getattr(value, method)() if method else value


def _rows(frame: Any) -> Iterator[Pairs]:
    """A pandas DataFrame, as one object for each row."""
    labels = [name or "index" for name in frame.index.names] if _has_labels(frame.index) else []
    names = [*labels, *frame.columns]
    for label, *cells in frame.itertuples(name=None):
        row = [*label, *cells] if len(labels) > 1 else [label, *cells] if labels else cells
        yield Pairs(zip(names, map(_cell, row), strict=True))


def _cell(value: Any) -> Any:
    return None if isinstance(value, float) and math.isnan(value) else value  # An empty cell.


def _has_labels(index: Any) -> bool:
    """Whether a pandas index says more than 0, 1, 2 and so on."""
    first = enumerate(index[:100_000])  # No result shows more rows than that.
    return any(index.names) or any(type(label) is not int or label != n for n, label in first)


def _array(value: Any) -> Any:
    """A numpy array or scalar, or one that behaves like it."""
    if value.ndim:
        return iter(getattr(value, "A", value))  # Each row of a numpy matrix is a matrix again.
    kind = getattr(value.dtype, "kind", "")
    if kind in ("M", "m"):  # For a time in nanoseconds, `tolist` gives a bare number.
        return None if str(value) == "NaT" else str(value)
    if kind == "f":  # For 0.1 in 32 bits, `tolist` gives 0.10000000149011612.
        return float(str(value))
    if names := getattr(value.dtype, "names", None):
        return {name: value[name] for name in names}
    return value.tolist()
