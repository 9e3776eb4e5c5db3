"""Find the table in a CSV file as a person or a spreadsheet saved it.

What cannot be a row of data is left out. What may be one is counted, and the doubt is kept, so
that an answer can name it.
"""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from agentkit.errors import SetupError
from agentkit.integrations._dates import looks_like_date
from agentkit.integrations._decimals import decimal_marks
from agentkit.integrations._files import read_text
from agentkit.integrations._header import MAX_ABOVE, Row, column_names, find_header, header_doubts
from agentkit.integrations._numbers import is_missing, is_number
from agentkit.integrations._totals import find_totals

MAX_BYTES = 5_000_000
MAX_ROWS = 50_000
MAX_COLUMNS = 50

_INVISIBLE = re.compile("[\u200b\u200e\u200f\ufeff]")
_SOURCE = re.compile(r"(?:sources?|notes?|quelle|fuente|fonte|bron) ?:", re.I)
_FOOTNOTE = re.compile(rf"{_SOURCE.pattern}|\*\*|[*†#] ", re.I)
_SUMMARY = re.compile(
    r"(?:.+ )?(?:(?:min|max)(?:imum)?|median|count|std?\.? ?dev|(?:brought|carried) forward)"
    r"|records|rows|all(?: \w+)?|overall|world|net(?: \w+)?|.*:"
    r"|(?:\w+ )?(?:balance|\w*saldo|solde|kontostand)\b.*"
)


@dataclass(frozen=True)
class Sheet:
    """A file's table, still as text."""

    columns: list[str]
    rows: dict[int, dict[str, str]]
    """By line number, so that a message can say where to look."""
    decimals: dict[str, str]
    """The decimal mark of each column of numbers."""
    totals: dict[int, dict[str, str]]
    """The rows that were left out because they sum up other rows, by line."""
    footer: list[Row]
    """The remarks that were left out below the table."""
    doubts: dict[int, str]
    """The lines that were kept but may not be data, each with the reason."""
    notes: list[str]
    """What every answer must say about the header."""


def read_sheet(path: Path, decimal: str | None) -> Sheet:
    """The header and rows of a CSV file, without titles, blank rows, totals and footnotes."""
    text = _INVISIBLE.sub("", read_text(path, MAX_BYTES))
    separator = _separator(text[:20_000])
    try:
        lines = _split(text, separator, strict=True)
    except csv.Error as error:
        raise SetupError(
            f"{path} is not valid CSV ({error}). Look for a missing or extra quotation mark."
        ) from None
    _check_size(path, len(lines) - MAX_ABOVE, max((len(row.filled) for row in lines), default=0))

    top = find_header(path, lines)
    header = lines[top]
    body = [row for row in lines[top + 1 :] if row.cells != header.cells]
    footer = _take_footer(body, header)
    if not body:
        raise SetupError(f"{path} has no rows. It needs a line of column names, then the data.")
    used = [
        position
        for position, name in enumerate(header.cells)
        if name or any(any(row.cells[position : position + 1]) for row in body)
    ]
    _check_size(path, len(body), len(used))
    _check_widths(path, header, body, used[-1] + 1, separator)

    columns = column_names(header, used)
    rows = {row.line: dict(zip(columns, (row.cells[i] for i in used), strict=True)) for row in body}
    decimals = decimal_marks(path, rows, separator, decimal)
    total_lines, doubts = find_totals(rows, decimals)
    totals = {line: rows.pop(line) for line in total_lines}
    doubts = _set_apart(body) | doubts | _odd_rows(rows, decimals)
    return Sheet(columns, rows, decimals, totals, footer, doubts, header_doubts(lines, top))


def _separator(sample: str) -> str:
    name, _, cells = sample.partition("\n")
    if "," not in name and all(map(is_number, cells.strip().split("\n")[:50])):
        return ";"  # there is one column, and any comma is part of a number
    return max("\t;,|", key=lambda separator: _regularity(sample, separator))


def _regularity(sample: str, separator: str) -> int:
    """The longest run of rows that this separator splits into the same number of cells."""
    try:
        widths = [len(row.cells) for row in _split(sample, separator, strict=False)]
    except csv.Error:
        return 0
    return max((len(list(run)) for width, run in groupby(widths) if width > 1), default=0)


def _split(text: str, separator: str, *, strict: bool) -> list[Row]:
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict
    )
    rows: list[Row] = []
    after_gap = False
    for raw in reader:
        cells = [" ".join(cell.split()) for cell in raw]
        if any(cells):
            rows.append(Row(reader.line_num, cells, after_gap))
        after_gap = not any(cells)
        if len(rows) > MAX_ROWS + MAX_ABOVE:  # enough to tell that it is too long
            break
    if all(row.after_gap for row in rows[1:]):  # double spacing sets nothing apart
        return [replace(row, after_gap=False) for row in rows]
    return rows


def _check_size(path: Path, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        raise SetupError(
            f"{path} is over the limit of {MAX_ROWS:,} rows and {MAX_COLUMNS} columns. "
            "Save only the part that you need."
        )


def _take_footer(body: list[Row], header: Row) -> list[Row]:
    """Remove the remarks from the end of `body`. Empty cells alone do not make a row a remark."""
    width = len(header.filled)
    end = len(body)
    for index in reversed(range(1, len(body))):
        row = body[index]
        alone = width > 1 and len(row.filled) == 1 and not is_number(row.filled[0])
        if not (alone or len(row.cells) < width or _SOURCE.match(row.cells[0])):
            break
        if row.after_gap or len(row.cells) == 1 or _FOOTNOTE.match(row.filled[0]):
            end = index
    if sum(any(map(is_number, row.cells)) for row in body[end:]) > end:
        return []  # more figures than the table has: these are no remarks
    footer, body[end:] = body[end:], []
    return footer


def _check_widths(path: Path, header: Row, body: list[Row], width: int, separator: str) -> None:
    """Refuse a row whose values may stand in the wrong columns."""
    lengths = Counter(len(row.cells) for row in body)
    usual = max(lengths, key=lambda length: (lengths[length], -length))
    for row in body:
        # An unquoted 1,200 makes one cell too many, even if that last cell is empty.
        split_number = (
            separator == ","
            and len(row.cells) > max(usual, len(header.cells))
            and re.search(r"(?<![\d.])\d{1,3},\d{3}(?!\d)", ",".join(row.cells))
        )
        if len(row.cells) < width or any(row.cells[width:]) or split_number:
            raise SetupError(
                f"{path}, line {row.line} has {len(row.cells)} cells, but the table has {width} "
                "columns. Add the missing cells, or put quotes around a value that contains the "
                "separator."
            )


def _set_apart(body: list[Row]) -> dict[int, str]:
    """A few last rows below the table's only blank line, such as a budget and what is left."""
    gaps = [index for index, row in enumerate(body) if index and row.after_gap]
    tail = body[gaps[0] :] if len(gaps) == 1 else []
    few = len(tail) <= 3 and 2 * len(tail) < len(body)
    return {row.line: "it stands apart, below a blank line" for row in tail if few}


def _odd_rows(rows: dict[int, dict[str, str]], decimals: dict[str, str]) -> dict[int, str]:
    """Rows that are unlike the others, such as a bank's closing balance, each with the reason."""
    first = next(iter(next(iter(rows.values()))))
    dated = 2 * sum(looks_like_date(row[first]) for row in rows.values()) >= len(rows)
    lines = list(rows)
    ends = {*lines[:2], *lines[-6:]}
    odd = {}
    for line, row in rows.items():
        if (
            decimals
            and line in ends
            and any(_SUMMARY.fullmatch(cell.casefold()) for cell in row.values())
        ):
            odd[line] = "it is named like a summary"
        elif row[first] == first:
            odd[line] = "it starts like the header"
        elif dated and row[first] and not any(map(str.isdigit, row[first])):
            odd[line] = "it has no date"
        elif first in decimals and not (is_missing(row[first]) or is_number(row[first])):
            odd[line] = f"its {first} is not a number"
        elif decimals and not any(is_number(row[column]) for column in decimals):
            odd[line] = "it has no figures"
    return odd
