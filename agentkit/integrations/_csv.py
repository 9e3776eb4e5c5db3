"""Find the table in a CSV file as a person or a spreadsheet saved it."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from agentkit.errors import SetupError
from agentkit.integrations._files import read_text
from agentkit.integrations._numbers import is_number, number

MAX_BYTES = 5_000_000
MAX_ROWS = 50_000
MAX_COLUMNS = 50

Lines = dict[int, list[str]]
"""The cells of each row, by its line number in the file."""


@dataclass(frozen=True)
class Sheet:
    """A file's table, still as text."""

    columns: list[str]
    rows: dict[int, dict[str, str]]
    """By line number, so that an error can say where to look."""
    totals: list[int]
    """The lines that were left out because they add up other rows."""


def read_sheet(path: Path) -> Sheet:
    """The header and rows of a CSV file, without titles, blank rows, totals and footnotes."""
    lines = _split(path, read_text(path, MAX_BYTES))
    width = _usual_width(lines)
    used = [i for i in range(width) if any(any(cells[i : i + 1]) for cells in lines.values())]
    if len(used) > MAX_COLUMNS or len(lines) > MAX_ROWS + 1:
        raise SetupError(
            f"{path} is over the limit of {MAX_ROWS:,} rows and {MAX_COLUMNS} columns. "
            "Save only the part that you need."
        )
    top, columns = _header(path, lines, used)
    if any(lines[top][width:]):
        raise SetupError(
            f"{path}, line {top} names more columns than the rows have. Match them up."
        )
    body = {line: cells for line, cells in lines.items() if line > top and cells != lines[top]}
    while len(used) > 1 and body and _is_footnote(body[last := next(reversed(body))]):
        del body[last]
    names = {cells[used[0]] for cells in body.values() if len(cells) > used[0]}
    end = max(body, default=0)
    totals = [line for line, cells in body.items() if _is_total(cells, names, last=line == end)]
    rows = {}
    for line, cells in body.items():
        if len(cells) <= used[-1] or any(cells[width:]):
            raise SetupError(
                f"{path}, line {line} has {len(cells)} cells where the table has {width}. "
                "Add what is missing, or put quotes round a value that holds the separator."
            )
        if line not in totals:
            rows[line] = {name: cells[i] for name, i in zip(columns, used, strict=True)}
    if not rows:
        raise SetupError(f"{path} has no rows. It needs a line of column names, then the data.")
    return Sheet(columns, rows, totals)


def decimal_mark(path: Path, cells: list[tuple[int, str]]) -> str:
    """Whether a file's numbers have a decimal point or a decimal comma, if they show it."""
    readings = [(line, cell, number(cell, "."), number(cell, ",")) for line, cell in cells]
    points = sum(point is not None and comma is None for _, _, point, comma in readings)
    commas = sum(point is None and comma is not None for _, _, point, comma in readings)
    for line, cell, point, comma in readings:
        if None not in (point, comma) and point != comma and bool(points) == bool(commas):
            raise SetupError(
                f"{path}, line {line}: {cell} could mean {point} or {comma}. Say which is the "
                'decimal mark, with decimal="." or decimal=",".'
            )
    return "," if commas > points else "."


def _split(path: Path, text: str) -> Lines:
    """Split at the separator that gives the most rows of one width."""

    def regularity(separator: str) -> int:
        try:
            sample = _cells(text[:20_000], separator, strict=False)
        except csv.Error:
            return 0
        widths = Counter(len(cells) for cells in sample.values() if len(cells) > 1)
        return max(widths.values(), default=0)

    try:
        return _cells(text, max("\t;,|", key=regularity), strict=True)
    except csv.Error as error:
        raise SetupError(f"{path} is not valid CSV ({error}). Look for a stray quote.") from None


def _cells(text: str, separator: str, *, strict: bool) -> Lines:
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict
    )
    rows = ((reader.line_num, [" ".join(cell.split()) for cell in row]) for row in reader)
    filled = ((line, cells) for line, cells in rows if any(cells))
    return dict(islice(filled, MAX_ROWS + 2))  # enough to tell that it is too long


def _usual_width(lines: Lines) -> int:
    widths = Counter(len(cells) for cells in lines.values())
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _header(path: Path, lines: Lines, used: list[int]) -> tuple[int, list[str]]:
    """The first row that names every column. Titles may stand above it, but no data."""
    for line, cells in lines.items():
        if any(is_number(cell) and not re.fullmatch(r"(19|20)\d\d", cell) for cell in cells):
            break
        # The first name may be blank: data frames write their index that way.
        if len(cells) > used[-1] and all(cells[i] for i in used[1:]):
            names = [cells[i] or "row" for i in used]
            if twice := [name for name, count in Counter(names).items() if count > 1]:
                raise SetupError(f"{path} has two columns called {twice[0]!r}. Rename one.")
            return line, names
        if sum(map(bool, cells)) > max(2, len(used) // 2):
            break  # too full for a title, so this is the header, and a name is missing
    raise SetupError(f"{path} has no line that names every column. Add one above the data.")


def _is_footnote(cells: list[str]) -> bool:
    """Whether a row is a remark such as "Source: the council", alone in the first column."""
    return not any(cells[1:]) and bool(re.match(r"[#*]|\w[\w ]*: |(?:\S+ ){4}", cells[0]))


def _is_total(cells: list[str], names: set[str], *, last: bool) -> bool:
    """Whether a row says "Total", "Mill Total" beside "Mill", or "Total sales" at the end."""
    label = next(filter(None, cells))
    name, _, word = label.rpartition(" ")
    labelled = name.lower() in ("", "grand", "sub") or name in names
    summary = labelled and re.fullmatch(r"(?:(?:sub-?)?totals?|sum|average|mean):?", word, re.I)
    return bool(summary or (last and label.lower().startswith("total ")))
