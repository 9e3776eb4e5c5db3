"""Find the table in a CSV file: its header, its rows, and the decimal mark of each column."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

from agentkit.errors import SetupError
from agentkit.integrations.table.cells import MISSING, YEAR, is_number, number
from agentkit.system.sheets import Row, read_sheet

MAX_BYTES = 5_000_000
MAX_ROWS = 50_000
MAX_COLUMNS = 1_000

_DATE = re.compile(r"\d{1,4}([-./ ])(?:\d\d?|[^\W\d]{3,9})\1\d{2,4}(?!\d)")
_DATE_OR_TIME = re.compile(r"(?:[0-3]?\d|(?:19|20)\d\d)\.[0-5]?\d")
_FOOTNOTE = re.compile(r"(?:sources?|notes?|quelle|fuente|fonte|bron) ?:|\*\*|[*†#] ", re.I)


@dataclass(frozen=True)
class Layout:
    """A file's table, still as text."""

    rows: dict[int, dict[str, str]]
    """By line number, so that a message can say where to look."""
    decimals: dict[str, str]
    """The decimal mark of each column of numbers."""
    footer: list[Row]
    """The remarks that were left out below the table."""
    notes: list[str]
    """What every answer must say about the header."""


def read_layout(path: Path, decimal: str | None) -> Layout:
    """The rows of a CSV file, without its title, comments and footnotes."""
    sheet = read_sheet(path, MAX_BYTES, _find_header)
    if len(sheet.rows) > MAX_ROWS or len(_filled(sheet.header)) > MAX_COLUMNS:
        raise SetupError(
            f"{path} is over the limit of {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns. "
            "Save only the part that you need."
        )
    header, *body = _tidy([sheet.header, *sheet.rows])
    footer = _take_footer(body, header)
    if not body:
        raise SetupError(f"{path} has no rows. It needs a line of column names, then the data.")
    names = _column_names(header, body)
    _check_widths(path, header, body, max(names) + 1)
    rows = {row.line: {name: row.cells[place] for place, name in names.items()} for row in body}
    decimals = _decimal_marks(path, rows, sheet.separator, decimal)
    numeric = [place for place, name in names.items() if name in decimals]
    _refuse_second_header(path, header, body, numeric)

    above = [row for row in sheet.above if not _is_comment(row) and _filled(row)[1:]]
    doubt = above[2:] or any(_size(row) >= _size(header) for row in above) or not _are_names(header)
    note = f"Read line {header.line} as the column names, and only the lines below it as data."
    return Layout(rows, decimals, footer, [note] if doubt else [])


def _find_header(rows: list[Row]) -> Row | None:
    """The fullest row of names above the data."""
    rows = _tidy(rows)
    first_wide = next((row for row in rows if _filled(row)[2:] and not _is_comment(row)), None)
    names = {r.line for r in rows if _are_names(r) or (r is first_wide and _is_a_series(r))}
    figures = {r.line: len(_filled(r)) for r in rows if not (r.line in names or _is_comment(r))}
    header, fullest = None, max(figures.values(), default=0)
    for index, row in enumerate(rows):
        below = rows[index + 1 : index + 4]
        if header and figures.get(row.line) == fullest:
            break
        if row.line in names and _fits(row, below):
            # A blank line above it, or a date below it, shows where the table starts.
            dated = below and row.cells[0] and _DATE.match(below[0].cells[0])
            fresh = bool(below and below[0].line in figures and (row.after_gap or dated))
            if (
                not header
                or _is_comment(header)
                or (figures and _size(row) + fresh > _size(header))
            ):
                header = row
    return header


def _are_names(row: Row) -> bool:
    """Whether every cell could name a column. A year could, but not "Account:" and its value."""
    first, *others = filled = _filled(row)
    if others and (all(map(MISSING.fullmatch, others)) or first[-1] == ":" != others[-1][-1]):
        return False
    return not any(_DATE.match(c) or (is_number(c) and not YEAR.fullmatch(c)) for c in filled)


def _is_a_series(row: Row) -> bool:
    """Whether a row is like "style,36,38,40": a name, then dates, or numbers in order."""
    first, *others = row.cells[: _size(row)]
    if is_number(first) or _DATE.match(first) or not all(others):
        return False
    values = [number(cell.replace(",", "."), ".") or 0 for cell in others if is_number(cell)]
    in_order = values[1:] and sorted({*values}) in (values, values[2:] and values[::-1])
    return all(map(_DATE.match, others)) or bool(in_order and not any(map(YEAR.fullmatch, others)))


def _fits(row: Row, below: list[Row]) -> bool:
    """Whether a row names most of the columns below it, and none that they lack."""
    last_named = max(place for place, cell in enumerate(row.cells) if cell)
    most = max((len(_filled(each)) for each in below), default=0)
    return not below or (2 * _size(row) > most and any(each.cells[last_named:] for each in below))


def _refuse_second_header(path: Path, header: Row, body: list[Row], numeric: list[int]) -> None:
    """The rows below a second header mean something else, and its years are no amounts."""
    names = [cell.casefold() for cell in header.cells]
    of_names = {row.line for row in body if _are_names(row) or row.cells[0] == header.cells[0]}
    sizes = [] if _are_names(header) else _steps(names[place] for place in numeric)
    years = list(filter(YEAR.fullmatch, names))
    for row in body:
        cells = [row.cells[place].casefold() for place in numeric if row.cells[place]]
        # "Women,36,38,40" below "Men,40,42,44". Data often rises by one, so that must repeat them.
        shared = (any if sizes and abs(sizes[0]) > 1 else all)(cell in names for cell in cells)
        second = sizes and (row.after_gap or shared) and _steps(cells) == sizes
        if cells and row.line in of_names and 2 * len(of_names) <= len(body) + 1:
            echoes = {*cells} <= {*names} or row.cells[0] == header.cells[0] != ""
            words = not any(is_number(cell) or MISSING.fullmatch(cell) for cell in cells)
            # One word may be a note, such as "pending", unless it is at the top or set apart.
            enough = len({*cells}) > 1 or row.after_gap or row is body[0]
            steps, usual = ({*map(abs, _steps(each))} for each in (cells, years))
            spaced = bool(steps) and steps in ({Decimal(1)}, usual)
            second = echoes or (words and enough) or spaced or bool(years and row.after_gap)
        if second:
            raise SetupError(
                f"{path}, line {row.line} ({', '.join(_filled(row))[:60]}) looks like a second "
                "header. Keep one line of column names, and no title as wide as the table. If it "
                "is data, empty any text among numbers, and add a word to names such as '36'."
            )


def _steps(cells: Iterable[str]) -> list[Decimal]:
    """How far each number is from the one before."""
    values = (number(cell.replace(",", "."), ".") for cell in cells)
    return [after - before for before, after in pairwise(v for v in values if v is not None)]


def _take_footer(body: list[Row], header: Row) -> list[Row]:
    """Remove the remarks from the end of `body`. Empty cells alone do not make a row a remark."""
    width, end = len(_filled(header)), len(body)
    for index in reversed(range(1, len(body))):
        row, (first, *others) = body[index], _filled(body[index])
        alone = width > 1 and not others and not is_number(first)
        marked = _FOOTNOTE.match(first) and (alone or ":" in first)
        if not (alone or marked or len(row.cells) < width):
            break
        if row.after_gap or marked or (alone and len(row.cells) == 1):
            end = index
    if sum(any(map(is_number, row.cells)) for row in body[end:]) > end:
        return []  # more figures than the table has: these are no remarks
    footer, body[end:] = body[end:], []
    return footer


def _column_names(header: Row, body: list[Row]) -> dict[int, str]:
    """The columns in use, by place. A name that is blank or repeated is told apart by its place."""
    count, names = Counter(header.cells), {}
    for place, name in enumerate(header.cells):
        if name:
            names[place] = name if count[name] == 1 else f"{name} (column {place + 1})"
        elif any(any(row.cells[place : place + 1]) for row in body):
            # Data frames leave the name of their first column blank.
            names[place] = f"column {place + 1}" if names or "row" in count else "row"
    return names


def _check_widths(path: Path, header: Row, body: list[Row], width: int) -> None:
    """Refuse a row whose values may stand in the wrong columns."""
    lengths = Counter(len(row.cells) for row in body)
    usual = max(len(header.cells), max(sorted(lengths), key=lengths.__getitem__))
    for row in body:
        # An unquoted 1,200 makes one cell too many, even if that last cell is empty.
        split = row.cells[usual:] and re.search(r"\b\d{1,3}\n\d{3}\b", "\n".join(row.cells))
        if len(row.cells) < width or any(row.cells[width:]) or split:
            raise SetupError(
                f"{path}, line {row.line} has {len(row.cells)} cells, but the table has {width} "
                "columns. Add the missing cells, or put quotes around a value that contains the "
                "separator."
            )


def _decimal_marks(
    path: Path, rows: dict[int, dict[str, str]], separator: str, given: str | None
) -> dict[str, str]:
    """The mark of each column that is at least half numbers. Its own cells decide, or the rest."""
    shown: dict[str, Counter[str]] = {}
    in_file: set[str] = set()
    for column in next(iter(rows.values())):
        cells = [row[column] for row in rows.values() if not MISSING.fullmatch(row[column])]
        # 15.02 may be a date or a time, and 01.02 can be nothing else.
        timed = all(map(_DATE_OR_TIME.fullmatch, cells))
        if timed and any(re.match(r"0\d", cell) for cell in cells):
            continue
        if cells and 2 * sum(map(is_number, cells[:200])) >= len(cells[:200]):
            shown[column] = Counter(filter(None, map(_mark, set(cells))))
            quoted = separator == "," and any("," in "".join(row.values()) for row in rows.values())
            if not timed or quoted:
                in_file |= {*shown[column]} - ({"."} if separator == ";" else set())
    for column in (each for each in shown if not given and len(shown[each] or in_file) != 1):
        for line, row in rows.items():
            point, comma = number(row[column], "."), number(row[column], ",")
            if None not in (point, comma) and point != comma:
                raise SetupError(
                    f"{path}, line {line}: {row[column]} could mean {point} or {comma}. Say which "
                    'is the decimal mark, with decimal="." or decimal=",".'
                )
    return {
        column: given or max(sorted(marks or in_file) or ".", key=marks.__getitem__)
        for column, marks in shown.items()
    }


def _mark(cell: str) -> str | None:
    """The decimal mark that one cell shows, if it shows one."""
    if re.fullmatch(r"[-(]?[$£¥₹] ?[-(]?[1-9]\d{0,2},\d{3}\)?", cell):  # nobody's $1,200 is $1.20
        return "."
    marks = [mark for mark in ".," if number(cell, mark) is not None]
    return marks[0] if len(marks) == 1 else None


def _tidy(rows: list[Row]) -> list[Row]:
    """With single spaces in each cell. In a file that is double spaced, no row is set apart."""
    spaced = all(row.after_gap for row in rows[1:])
    return [Row(r.line, [" ".join(c.split()) for c in r.cells], r.after_gap > spaced) for r in rows]


def _is_comment(row: Row) -> bool:
    """Whether a row starts with "#", unless that is the name of its first column."""
    return row.cells[0].startswith("#") and not (row.cells[0] == "#" and _filled(row)[1:])


def _filled(row: Row) -> list[str]:
    return [cell for cell in row.cells if cell]


def _size(row: Row) -> int:
    """How many columns a row would name. The first name may be blank."""
    return len(_filled(row)) + (not row.cells[0])
