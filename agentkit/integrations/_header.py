"""Find the line of column names, below any title or account details."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from agentkit.errors import SetupError
from agentkit.integrations._dates import looks_like_date
from agentkit.integrations._numbers import is_missing, is_number, number

MAX_ABOVE = 50  # rows that are searched for the header
_YEAR = re.compile(r"(?:19|20)\d\d")


@dataclass(frozen=True)
class Row:
    """A line of the file that is not blank."""

    line: int
    cells: list[str]
    after_gap: bool
    """Whether a blank line sets it apart from the row above."""

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def find_header(path: Path, rows: list[Row]) -> int:
    """Which row names the columns: the fullest row of names that stands above the data."""
    top = None
    first_wide = next((row for row in rows if len(row.filled) > 2), None)
    for index, row in enumerate(rows[:MAX_ABOVE]):
        below = rows[index + 1 : index + 11]
        names = _all_names(row) or (row is first_wide and _names_in_a_series(row))
        if names and _fits(row, below) and (top is None or _replaces(rows[top], rows, index)):
            top = index
    if top is None or _is_among_data(rows, top):
        raise SetupError(
            f"{path} has no line that names every column. Add one above the data, with a name for "
            "each column. If a name is only a number, add a word to it: write 'size 36', not '36'."
        )
    return top


def column_names(header: Row, used: list[int]) -> list[str]:
    """The names of the columns in use. One that is blank or repeated is told apart by its place."""
    count = Counter(header.cells)
    names = []
    for position in used:
        name, place = header.cells[position], f"column {position + 1}"
        if not name:  # data frames leave the name of their first column blank
            names.append("row" if position == used[0] and "row" not in count else place)
        else:
            names.append(name if count[name] == 1 else f"{name} ({place})")
    return names


def header_doubts(rows: list[Row], top: int) -> list[str]:
    """A sentence for every answer, if the header or the rows above it could be data."""
    header, above = rows[top], rows[:top]
    wide = any(len(row.filled) > 1 and _is_as_full(row, header) for row in above)
    if wide or sum(any(map(is_number, row.cells)) for row in above) > 2:
        return [f"Read line {header.line} as the column names, and left out all above it."]
    if not _all_names(header):
        return [f"Read line {header.line} as the column names, though it holds numbers."]
    return []


def _all_names(row: Row) -> bool:
    """Whether every cell could name a column. A year could, but not "Account:" and its value."""
    first, *others = row.filled
    if others and first.endswith(":") and not others[-1].endswith(":"):
        return False
    return not any(
        looks_like_date(cell) or (is_number(cell) and not _YEAR.fullmatch(cell))
        for cell in row.filled
    ) and not (others and all(map(is_missing, others)))


def _names_in_a_series(row: Row) -> bool:
    """Whether a row is like "style,36,38,40": a name, then dates or numbers in order."""
    if _kind(row.cells[0]) in ("number", "date") or not all(row.cells[1 : _size(row)]):
        return False
    cells = [cell for cell in row.filled if _kind(cell) != "text"]
    if all(map(looks_like_date, cells)):
        return len(cells) > 1
    values = [value for cell in cells if (value := number(cell.replace(",", "."), ".")) is not None]
    if len(values) > 2 and values[0] > values[1]:
        values.reverse()
    ordered = all(0 <= first < second for first, second in pairwise(values))
    return len(cells) == len(values) > 1 and ordered and not any(map(_YEAR.fullmatch, cells))


def _fits(row: Row, below: list[Row]) -> bool:
    """Whether a row names most of the columns below it, and none that they lack."""
    if not below:
        return True
    last_named = max(position for position, cell in enumerate(row.cells) if cell)
    most = max(len(each.filled) for each in below[:3])
    return 2 * _size(row) > most and any(len(each.cells) > last_named for each in below[:3])


def _replaces(earlier: Row, rows: list[Row], index: int) -> bool:
    """Whether a later row of names is the real header, and the earlier one only a detail."""
    row, below = rows[index], rows[index + 1 : index + 11]
    if not below or row.cells == earlier.cells or _size(row) < _size(earlier):
        return False
    shape = _shape(below[0])
    between = [_shape(each) for each in rows[:index] if each.line > earlier.line]
    alike = between.count(shape) if len(below[0].filled) > 1 else 0
    if alike > 1 or (alike and not row.after_gap):  # the data began above it
        return False
    if _size(row) > _size(earlier):
        return True
    if sum("number" in each for each in between) > 2:  # the earlier one heads a table of its own
        return False
    # They are equally full, so the later one needs figures below it, and a sign of a fresh start.
    pairs = len(row.filled) == 2 and sum(len(each.filled) == 2 for each in rows[:index]) > 1
    fresh = row.after_gap or pairs or (shape[0] == "date" and bool(row.cells[0]))
    return fresh and _heads_figures(row, below)


def _heads_figures(row: Row, below: list[Row]) -> bool:
    """Whether some column has a word in this row, and mostly numbers or dates below it."""
    return any(
        2 * sum(_shape(each)[position : position + 1] in (["number"], ["date"]) for each in below)
        > max(len(below), 1)
        for position, kind in enumerate(_shape(row))
        if kind == "text"
    )


def _is_among_data(rows: list[Row], top: int) -> bool:
    """Whether the row straight above is too full for a title, and nothing shows it to be one."""
    header, below = rows[top], rows[top + 1 : top + 11]
    if top == 0 or header.after_gap or not _is_as_full(rows[top - 1], header):
        return False
    if len(header.filled) == 1 or not _heads_figures(header, below):
        return True
    # With two columns, a detail such as "Account,123" looks just like a row.
    return len(header.filled) > 2 and _shape(rows[top - 1]) == _shape(below[0])


def _is_as_full(row: Row, header: Row) -> bool:
    return len(row.filled) >= min(_size(header), max(3, _size(header) // 2 + 1))


def _size(row: Row) -> int:
    """How many columns a row would name. The first name may be blank."""
    return len(row.filled) + (not row.cells[0])


def _shape(row: Row) -> list[str]:
    return [_kind(cell) for cell in row.cells]


def _kind(cell: str) -> str:
    if is_missing(cell):
        return "missing"
    return "date" if looks_like_date(cell) else "number" if is_number(cell) else "text"
