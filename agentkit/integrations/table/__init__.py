"""Answer questions about a CSV file with five fixed operations.

A model chooses an operation and some columns from lists. Nothing it writes is ever run as code.
`layout.py` finds the rows, `totals.py` those that only sum up others, and `conditions.py` filters.
"""

import os
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Literal, TypeVar, get_args

from agentkit.errors import SetupError
from agentkit.integrations.table.cells import CURRENCY, MISSING, YEAR, check_units, number
from agentkit.integrations.table.choices import MAX_LISTED, choose, listed
from agentkit.integrations.table.conditions import Values
from agentkit.integrations.table.layout import read_layout
from agentkit.integrations.table.tool import table_tool
from agentkit.integrations.table.totals import find_totals
from agentkit.tools import Tool

__all__ = ["Table"]

Operation = Literal["total", "average", "highest", "lowest", "count_rows"]
Key = TypeVar("Key")
MAX_LABELS = 12  # columns that the tool offers to group and filter by


class Table:
    """A CSV file. Pass `decimal` if it is unclear whether 1,234 in it means 1234 or 1.234."""

    def __init__(
        self, path: str | os.PathLike[str], *, decimal: Literal[".", ","] | None = None
    ) -> None:
        if decimal not in (None, ".", ","):
            raise SetupError(f'decimal must be "." or ",", not {decimal!r}.')
        self.path = Path(path).expanduser()
        self._layout = layout = read_layout(self.path, decimal)
        self._totals = find_totals(layout.rows, layout.decimals)
        self._rows = {n: row for n, row in layout.rows.items() if n not in self._totals.certain}
        self.rows = list(self._rows.values())
        """Each row as written in the file, by column name."""
        self.columns = list(self.rows[0])
        self._labels = [column for column in self.columns if self._is_label(column)][:MAX_LABELS]

    def __repr__(self) -> str:
        return f"<Table {self.path.name}: {len(self.rows)} rows of {', '.join(self.columns)}>"

    def analyse(
        self,
        operation: Operation = "total",
        column: str | None = None,
        *,
        group_by: str | None = None,
        where: Mapping[str, str] | None = None,
    ) -> str:
        """Work out one figure, or one for each group, and say it in a sentence.

        With `group_by`, "highest" and "lowest" compare the groups' totals. A request that cannot
        be answered is a `ValueError` that lists the choices, so a model can try again.

        Each entry of `where` is a value or a condition: "May", "May or June", "other than May",
        "before May", "March to May", "over 100".
        """
        kind = choose("operation", operation, get_args(Operation))
        if kind != "count_rows":
            if column in self.columns and column not in self._layout.decimals:
                self._numbers(column, list(self._rows))  # names a cell that is not a number
            column = choose("column of numbers", column, self._layout.decimals)
            return self._answer(kind, column, group_by, where or {})
        answer = self._answer("total", None, group_by, where or {})
        if column and (column := choose("column", column, self.columns)):
            answer += f" This counts rows, whatever they hold for {column}."
        return answer

    def as_tool(self, name: str = "analyse_table", description: str | None = None) -> Tool:
        """`analyse` as a tool, whose schema lists this table's own columns and values."""
        about = f"Calculate figures from the table {self.path.name}: {listed(self.columns)}."
        labels = {each: list(self._values(each).spellings.values()) for each in self._labels}
        numeric = list(self._layout.decimals)
        return table_tool(name, description or about, self._answer, self.columns, numeric, labels)

    def _answer(
        self, kind: str, column: str | None, group_by: str | None, where: Mapping[str, str]
    ) -> str:
        """With no column, the rows are counted."""
        group_by = choose("column", group_by, self.columns) if group_by else None
        if not column and (kind == "average" or (kind != "total" and not group_by)):
            raise ValueError(f"Rows have no {kind}. Name a column of numbers, or use total.")
        lines, scope, notes = self._filter(where)
        values = self._numbers(column, lines) if column else dict.fromkeys(lines, Decimal(1))
        if empty := len(lines) - len(values):
            notes.append(f"Left out {_rows(empty)} with no value for {column}.")
        notes += self._doubts(list(values), column, group_by)
        subject = f"for {column}{scope}" if column else f"number of rows{scope}"
        if not column and not (group_by and lines):
            answer = f"The {subject} is {len(lines):,}."
        elif not values:
            answer = f"No row has a value {subject}."
        elif group_by:
            answer = self._by_group(kind, subject, values, group_by)
        elif kind in ("total", "average"):
            figure = _show(_combine(kind, list(values.values())))
            answer = f"The {kind} {subject} is {figure}, over {_rows(len(values))}."
        else:
            best, (line, *tied) = _extreme(kind, values)
            place = ", ".join(f"{each} {self._rows[line][each]}" for each in self._labels[:4])
            ties = f", tied with {_rows(len(tied))}" if tied else ""
            answer = (
                f"The {kind} value {subject} is {_show(best)} ({place or f'line {line}'}){ties}."
            )
        return " ".join([f"[{self.path.name}]", answer, *notes])

    def _by_group(self, kind: str, subject: str, values: dict[int, Decimal], column: str) -> str:
        names = self._values(column).spellings
        groups: dict[str, list[Decimal]] = {}
        for line, value in values.items():
            name = names.get(self._rows[line][column].casefold(), "(blank)")
            groups.setdefault(name, []).append(value)
        figures = {name: _combine(kind, members) for name, members in groups.items()}
        if kind in ("highest", "lowest"):
            best, winners = _extreme(kind, figures)
            winner = f"{listed(winners)}, {'tied ' if winners[1:] else ''}with {_show(best)}"
            alone = f" No other {column} was compared." if len(groups) == 1 else ""
            return f"The {column} with the {kind} total {subject} is {winner}.{alone}"
        order = list(figures)
        if order[MAX_LISTED:]:  # not all can be shown, so show those that matter most
            order.sort(key=lambda name: -figures[name])
        each = listed([f"{name}: {_show(figures[name])}" for name in order], "; ")
        answer = f"The {kind} {subject}, by {column}, is {each}."
        if len(set(figures.values())) > 2:
            for end in ("highest", "lowest"):
                answer += f" It is {end} for {listed(_extreme(end, figures)[1])}."
        return answer

    def _filter(self, where: Mapping[str, str]) -> tuple[list[int], str, list[str]]:
        """The lines that pass the filters, the filters in words, and notes about them."""
        lines, said, notes = list(self._rows), [], list[str]()
        for name, wanted in where.items():
            column = choose("column", name, self.columns)
            values = self._values(column)
            kept, words = values.select(" ".join(str(wanted).split()))
            notes += values.assumed
            lines = [line for line in lines if self._rows[line][column].casefold() in kept]
            said.append(f"{column} is {words}")
            # Merged cells are saved as empty ones.
            if "" not in kept and (blank := sum(not row[column] for row in self.rows)):
                notes.append(f"The filter leaves out {_rows(blank)} with no value for {column}.")
        return lines, f" where {' and '.join(said)}" if said else "", notes

    def _numbers(self, column: str, lines: list[int]) -> dict[int, Decimal]:
        """A column's numbers. One cell that is not a number stops the sum: it would be wrong."""
        decimal, values = self._layout.decimals.get(column, "."), {}
        check_units(column, (self._rows[line][column] for line in lines), decimal)
        for line in lines:
            if (value := number(cell := self._rows[line][column], decimal)) is not None:
                values[line] = value
            elif not MISSING.fullmatch(cell):
                raise ValueError(
                    f"{self.path.name}, line {line}: {cell[:50]!r} in {column} is not a number "
                    f"like 1234{decimal}5. Correct that cell or empty it."
                )
        return values

    def _doubts(self, lines: list[int], column: str | None, group_by: str | None) -> list[str]:
        """Stop at a row that may be a total. Then say what was left out, and what stands out."""
        unclear = self._show_lines(self._totals.unclear.intersection(lines))
        if unclear and lines[1:]:  # one row by itself is counted only once, whatever it is
            raise ValueError(
                f"{self.path.name}: cannot tell whether to count {unclear} as data. If it is a "
                "summary, delete it or filter it out. If it is data, rename it, or delete the "
                "total above it."
            )
        notes = list(self._layout.notes)
        if totals := self._show_lines(self._totals.certain):
            verb = "sums" if len(self._totals.certain) == 1 else "sum"
            notes.append(f"Left out {totals}, which {verb} up other rows.")
        if odd := self._show_lines(self._totals.odd.intersection(lines)):
            notes.append(f"Counted {odd} as data, though it could be a summary.")
        if remarks := [str(r.line) for r in self._layout.footer if not column or any(r.cells[1:])]:
            notes.append(f"Left out line {listed(remarks)}, below the table.")
        for each in self._labels if column else []:
            units = {self._rows[line][each] for line in lines} - {""}
            if len(units) > 1 and each != group_by and all(map(CURRENCY.fullmatch, units)):
                mixed = " and ".join(sorted(units))
                notes.append(f"These rows mix {mixed}. For money, group or filter by {each}.")
        return notes

    def _is_label(self, column: str) -> bool:
        """Whether a column says what a row is about: text, years, or a few repeated numbers."""
        cells = {row[column] for row in self.rows} - {""}
        few = 1 < len(cells) <= min(MAX_LISTED, len(self.rows) // 3)
        is_text = column not in self._layout.decimals
        return bool(cells) and (is_text or few or all(map(YEAR.fullmatch, cells)))

    def _values(self, column: str) -> Values:
        return Values(column, (row[column] for row in self.rows), self._layout.decimals.get(column))

    def _show_lines(self, lines: set[int]) -> str:
        """The first few lines, each with its cells: "line 4 (Total, 30)"."""
        cells = {n: ", ".join(filter(None, self._layout.rows[n].values())) for n in sorted(lines)}
        shown = listed([f"{line} ({text[:60]})" for line, text in cells.items()], most=6)
        return shown and f"line{'s' * (len(lines) > 1)} {shown}"


def _combine(kind: str, values: list[Decimal]) -> Decimal:
    return sum(values, Decimal(0)) / (len(values) if kind == "average" else 1)


def _extreme(kind: str, figures: dict[Key, Decimal]) -> tuple[Decimal, list[Key]]:
    """The highest or lowest figure, and all that have it."""
    best = max(figures.values()) if kind == "highest" else min(figures.values())
    return best, [key for key, figure in figures.items() if figure == best]


def _show(value: Decimal) -> str:
    """A figure in full, or rounded and marked so if it has a long fraction."""
    value = value.normalize()
    if len(f"{value:f}".partition(".")[2]) <= 6:
        return f"{value:,f}"
    return f"about {value:,.{max(2, 2 - value.adjusted())}f}"


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"
