"""Answer questions about a CSV file with five fixed operations.

A model chooses an operation and some columns from lists. Nothing it writes is ever run as code.
"""

import asyncio
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal, get_args

from agentkit.errors import SetupError
from agentkit.integrations import _numbers
from agentkit.integrations._choices import MAX_LISTED, choose, listed
from agentkit.integrations._conditions import Values
from agentkit.integrations._csv import read_sheet
from agentkit.models.protocol import ToolSchema
from agentkit.tools import Tool

__all__ = ["Table"]

Operation = Literal["total", "average", "highest", "lowest", "count_rows"]


class Table:
    """A CSV file. Pass `decimal` if it is unclear whether 1,234 in it means 1234 or 1.234."""

    def __init__(
        self, path: str | os.PathLike[str], *, decimal: Literal[".", ","] | None = None
    ) -> None:
        if decimal not in (None, ".", ","):
            raise SetupError(f'decimal must be "." or ",", not {decimal!r}.')
        self.path = Path(path).expanduser()
        self._sheet = read_sheet(self.path, decimal)
        self.columns = self._sheet.columns
        self.rows = list(self._sheet.rows.values())
        """Each row as written in the file, by column name."""
        self._numeric = list(self._sheet.decimals)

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
        lines, scope, filtered = self._matching(where or {})
        notes = self._blanks(filtered)
        if kind == "count_rows":
            column, values = "rows", dict.fromkeys(lines, Decimal(1))
        else:
            column = self._column_of_numbers(column)
            values = self._values(column, lines)
            if empty := len(lines) - len(values):
                notes.append(f"Left out {_rows(empty)} with no value for {column}.")
        group_by = choose("column", group_by, self.columns) if group_by else None
        if group_by in filtered and len(filtered[group_by]) < 2:
            group_by = None  # one group is no comparison
        if kind != "count_rows":
            notes += self._currencies(values, group_by)
        notes += self._left_out(counting=kind == "count_rows") + self._doubts(values)
        if kind == "count_rows" and not (group_by and lines):
            answer = f"The number of rows{scope} is {len(lines):,}."
        elif not values:
            answer = f"No row has a value for {column}{scope}."
        elif group_by:
            answer = self._by_group(kind, f"{column}{scope}", values, group_by)
        else:
            answer = self._overall(kind, f"{column}{scope}", values)
        return " ".join([f"[{self.path.name}]", answer, *notes])

    def as_tool(self, name: str = "analyse_table", description: str | None = None) -> Tool:
        """`analyse` as a tool, whose schema lists this table's own columns and values."""
        groups = self._groupable()
        filters: dict[str, str] = {}
        properties = {
            "operation": _choice("What to work out. The default is total.", get_args(Operation)),
            "column": _choice("The numbers to use.", self._numeric),
            "group_by": _choice("Compare the values of this column. Optional.", groups),
        }
        for column in groups:
            key = "only_" + re.sub(r"\W+", "_", column.lower(), flags=re.ASCII)[:40].strip("_")
            key += str(len(filters)) * (key in filters)
            filters[key] = column
            about = f"Use only the rows with this {column}. Leave out to use all."
            properties[key] = _choice(about, self._distinct(column).values())
        properties["condition"] = {
            "type": "string",
            "description": (
                "For rows that one value cannot pick: 'COLUMN other than A', 'COLUMN before A', "
                "'COLUMN after A', 'COLUMN A to B' or 'COLUMN A or B'. Optional."
            ),
        }
        properties = {key: each for key, each in properties.items() if each.get("enum") != []}

        async def invoke(arguments: dict[str, Any], _: object) -> str:
            given = {choose("argument", k, properties): v for k, v in arguments.items()}
            given = {key: str(value) for key, value in given.items() if value not in (None, "")}
            where = {column: given[key] for key, column in filters.items() if key in given}
            for column, condition in self._conditions(given.get("condition", "")):
                if where.setdefault(column, condition).casefold() != condition.casefold():
                    raise ValueError(
                        f"{column} has two filters, {where[column]!r} and {condition!r}. "
                        f"Give only one. A range is written '{column} A to B'."
                    )
            return await asyncio.to_thread(
                self.analyse,
                given.get("operation", "total" if self._numeric else "count_rows"),
                given.get("column"),
                group_by=given.get("group_by"),
                where=where,
            )

        about = f"Calculate figures from the table {self.path.name}: {', '.join(self.columns)}."
        required = ["column"] if self._numeric else []
        parameters = {"type": "object", "properties": properties, "required": required}
        return Tool(ToolSchema(name, description or about, parameters), invoke)

    def _overall(self, kind: str, subject: str, values: dict[int, Decimal]) -> str:
        if kind in ("total", "average"):
            figure = _show(_combine(kind, list(values.values())))
            return f"The {kind} for {subject} is {figure}, over {_rows(len(values))}."
        best, lines = _extreme(kind, values)
        row = self._sheet.rows[lines[0]]
        labels = [f"{column} {row[column]}" for column in self._groupable()[:4]]
        place = ", ".join(labels) or f"line {lines[0]}"
        ties = f", tied with {_rows(len(lines) - 1)}" if lines[1:] else ""
        return f"The {kind} value for {subject} is {_show(best)} ({place}){ties}."

    def _by_group(self, kind: str, subject: str, values: dict[int, Decimal], column: str) -> str:
        names = self._distinct(column)
        groups: dict[str, list[Decimal]] = {}
        for line, value in values.items():
            name = names.get(self._sheet.rows[line][column].casefold(), "(blank)")
            groups.setdefault(name, []).append(value)
        figures = {name: _combine(kind, members) for name, members in groups.items()}
        if kind in ("highest", "lowest"):
            best, winners = _extreme(kind, figures)
            winner = f"{listed(winners)}, {'tied ' if winners[1:] else ''}with {_show(best)}"
            return f"The {column} with the {kind} total for {subject} is {winner}."
        order = list(figures)
        if len(order) > MAX_LISTED:  # not all can be shown, so show those that matter most
            order.sort(key=lambda name: -figures[name])
        each = listed([f"{name}: {_show(figures[name])}" for name in order], "; ")
        figure = "number of" if kind == "count_rows" else f"{kind} for"
        answer = f"The {figure} {subject}, by {column}, is {each}."
        if len(set(figures.values())) > 2:
            for end in ("highest", "lowest"):
                answer += f" It is {end} for {listed(_extreme(end, figures)[1])}."
        return answer

    def _conditions(self, text: str) -> Iterator[tuple[str, str]]:
        """Split "month before May and shop not Mill" into each column and its condition."""
        names = "|".join(map(re.escape, sorted(self.columns, key=len, reverse=True)))
        for part in re.split(rf"(?:[;,]| and )\s*(?=(?:{names})(?!\w))", text, flags=re.I):
            if found := re.fullmatch(rf"({names})(?!\w) ?(?:is |==?|:)?(.+)", part.strip(), re.I):
                yield choose("column", found[1], self.columns), found[2].strip()
            elif part.strip():
                raise ValueError(
                    f"Start the condition {part[:100]!r} with its column. "
                    f"The choices are: {listed(self.columns)}."
                )

    def _matching(self, where: Mapping[str, str]) -> tuple[list[int], str, dict[str, set[str]]]:
        """The lines that pass the filters, the filters in words, and the values that each keeps."""
        rows, said, kept = self._sheet.rows, [], {}
        for name, wanted in where.items():
            column = choose("column", name, self.columns)
            values = Values(column, self._distinct(column), self._sheet.decimals.get(column))
            kept[column], words = values.select(str(wanted).strip())
            rows = {n: row for n, row in rows.items() if row[column].casefold() in kept[column]}
            said.append(f"{column} is {words}")
        return list(rows), f" where {' and '.join(said)}" if said else "", kept

    def _values(self, column: str, lines: list[int]) -> dict[int, Decimal]:
        """A column's numbers. One cell that is not a number stops the sum: it would be wrong."""
        cells = self._cells(column)
        cells = {line: cells[line] for line in lines if line in cells}
        decimal = self._sheet.decimals[column]
        _numbers.check_units(column, cells.values(), decimal)
        values = {}
        for line, cell in cells.items():
            if (value := _numbers.number(cell, decimal)) is None:
                raise ValueError(
                    f"{self.path.name}, line {line}: {cell[:50]!r} in {column} is not a number "
                    f"like 1234{decimal}5. Correct that cell or empty it."
                )
            values[line] = value
        return values

    def _cells(self, column: str) -> dict[int, str]:
        rows = self._sheet.rows.items()
        return {line: row[column] for line, row in rows if not _numbers.is_missing(row[column])}

    def _column_of_numbers(self, name: str | None) -> str:
        """The column with this name. If there is none, the error shows any likely cause."""
        try:
            return choose("column of numbers", name, self._numeric)
        except ValueError as error:
            for column in (c for c in self.columns if c.casefold() == str(name).casefold()):
                for line, cell in self._cells(column).items():
                    if not _numbers.is_number(cell):
                        example = f"Line {line} has {cell[:50]!r} there, which is not a number."
                        raise ValueError(f"{error} {example}") from None
            for line, row in self._sheet.rows.items():
                if name in row.values() and not any(map(_numbers.is_number, row.values())):
                    fix = f"If line {line} names the columns, delete the lines above it."
                    raise ValueError(f"{error} {fix}") from None
            raise

    def _left_out(self, *, counting: bool) -> list[str]:
        """Say which lines of the file were not taken as rows, if they could alter the answer."""
        notes = list(self._sheet.notes)
        if totals := self._sheet.totals:
            noun, verb = ("line", "sums") if len(totals) == 1 else ("lines", "sum")
            named = listed([f"{line} ({_label(row)})" for line, row in totals.items()])
            notes.append(f"Left out {noun} {named}, which {verb} up other rows.")
        footer = self._sheet.footer
        if remarks := [row.line for row in footer if counting or len(row.filled) > 1]:
            notes.append(f"Left out {_lines(remarks)}, below the table.")
        return notes

    def _doubts(self, counted: Iterable[int]) -> list[str]:
        """Name the rows behind a figure that may not be data."""
        reasons: dict[str, list[int]] = {}
        for line in counted:
            if reason := self._sheet.doubts.get(line):
                reasons.setdefault(reason, []).append(line)
        notes = []
        for reason, (line, *others) in reasons.items():
            label = _label(self._sheet.rows[line])
            also = f" The same goes for {_lines(others)}." if others else ""
            notes.append(f"Counted line {line} ({label}), which may not be data: {reason}.{also}")
        return notes

    def _blanks(self, filtered: Mapping[str, set[str]]) -> list[str]:
        """Say if a filter passed over empty cells, which is how merged cells are saved."""
        return [
            f"The filter leaves out {_rows(blank)} with no value for {column}."
            for column, kept in filtered.items()
            if "" not in kept and (blank := sum(not row[column] for row in self.rows))
        ]

    def _currencies(self, counted: Iterable[int], group_by: str | None) -> list[str]:
        """Warn if a column such as "currency" shows that the figures are in different money."""
        notes = []
        for column in self.columns:
            found = {self._sheet.rows[line][column] for line in counted} - {""}
            mixed = len(found) > 1 and all(map(_numbers.CURRENCY.fullmatch, found))
            if mixed and column != group_by:
                units = " and ".join(sorted(found))
                notes.append(f"These rows mix {units}. For money, group or filter by {column}.")
        return notes

    def _distinct(self, column: str) -> dict[str, str]:
        """A column's values as first spelt, by their lower case: "harbour" is "Harbour"."""
        spellings: dict[str, str] = {}
        for cell in filter(None, (row[column] for row in self.rows)):
            spellings.setdefault(cell.casefold(), cell)
        return spellings

    def _groupable(self) -> list[str]:
        """Columns of text, and columns of a few numbers that repeat, such as years."""
        few = min(MAX_LISTED, len(self.rows) // 3)
        return [c for c in self.columns if c not in self._numeric or len(self._distinct(c)) <= few]


def _choice(description: str, choices: Iterable[str]) -> dict[str, Any]:
    options = list(choices)
    short = len(options) <= 2 * MAX_LISTED and all(len(option) <= 100 for option in options)
    return {"type": "string", "description": description} | ({"enum": options} if short else {})


def _combine(kind: str, values: list[Decimal]) -> Decimal:
    return sum(values, Decimal(0)) / (len(values) if kind == "average" else 1)


def _extreme(kind: str, figures: Mapping[Any, Decimal]) -> tuple[Decimal, list[Any]]:
    """The highest or lowest figure, and everything that has it."""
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


def _label(row: dict[str, str]) -> str:
    return ", ".join(filter(None, row.values()))[:60]


def _lines(lines: list[int]) -> str:
    return f"line{'s' * (len(lines) != 1)} {listed([str(line) for line in lines])}"
