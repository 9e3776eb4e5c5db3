"""Test sets in files: JSON Lines, or CSV as a spreadsheet saves it. One case to a row."""

from __future__ import annotations

import copy
import json
import os
import re
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from agentkit.errors import SetupError
from agentkit.evaluation.cases import Case
from agentkit.evaluation.checks import Check
from agentkit.evaluation.judging import judge
from agentkit.evaluation.ready import called, called_before, never_says, not_called, says
from agentkit.sessions.session import Session
from agentkit.system.sheets import Row, read_sheet, read_text

MAX_BYTES = 20_000_000
CHECKS = ["called", "arguments", "not_called", "called_before", "says", "never_says", "rubric"]
FIELDS = ["name", "message", *CHECKS, "context", "notes"]
Fields = dict[str, Any]


def load_cases(
    path: str | os.PathLike[str],
    *,
    context: Any = None,
    session: Callable[[], Session] | None = None,
) -> list[Case]:
    """Read the cases of a .jsonl or .csv file. Each of them gets `context` and `session`."""
    path = Path(path)
    rows: list[tuple[int, Callable[[], Any]]]
    if path.suffix.lower() in (".csv", ".tsv"):
        if "message" not in read_text(path, MAX_BYTES).lower():
            raise SetupError(f"{path}: The first row must name the columns, as in: message,says")
        sheet = read_sheet(path, MAX_BYTES, _header)
        rows = [(row.line, partial(_from_cells, sheet.header, row)) for row in sheet.rows]
    elif path.suffix.lower() in (".jsonl", ".ndjson"):
        lines = enumerate(read_text(path, MAX_BYTES).split("\n"), 1)
        rows = [(line, partial(_json, text)) for line, text in lines if text.strip()]
    else:
        raise SetupError(f"{str(path)!r:.200} is not a file of cases. Save them as .jsonl or .csv.")
    cases: list[Case] = []
    line_of: dict[str, int] = {}
    for line, read in rows:
        try:
            cases.append(case := _case(read(), context, session))
            if case.name and line_of.setdefault(case.name, line) != line:
                raise SetupError(f"Line {line_of[case.name]} has this name too. Rename one.")
        except SetupError as error:
            raise SetupError(f"{path}, line {line}: {error}") from None
    if not cases:
        raise SetupError(f"{path} has no cases. Write one case on each line.")
    return cases


def _header(rows: list[Row]) -> Row | None:
    """The row of column names, which may be below a title."""
    named = [row for row in rows if row.cells[1:] and "message" in map(_field, row.cells)]
    return named[0] if named else None


def _from_cells(header: Row, row: Row) -> Fields:
    names = header.cells + [""] * len(row.cells)
    filled = [(name, cell) for name, cell in zip(names, row.cells, strict=False) if cell]
    if not all(name for name, _ in filled):
        raise SetupError(
            "A cell has no column name above it. Name the column, or put quotes around text that "
            "contains the separator."
        )
    return _once_each([(name, _cell(_field(name), cell)) for name, cell in filled])


def _cell(column: str, text: str) -> Any:
    """A cell as the value that JSON Lines would have. A list is JSON, or one item to a line."""
    is_list = re.match(r"\[\s*[\"'\u2018-\u201e]", text)  # With the wrong quotes, it is refused.
    if column in ("name", "notes"):
        return text
    if is_list or (column in ("arguments", "context") and text.startswith("{")):
        return _json(text)
    if column in ("called", "not_called", "called_before"):
        return [name.strip() for name in re.split("[,;\n]", text) if name.strip()]
    if "says" in column and re.fullmatch(r"\d[.,]\d+E\+\d\d|#NAME\?", text):
        raise SetupError(f"A spreadsheet has changed a text into {text}. Format that cell as text.")
    return [line for line in text.split("\n") if line.strip()] if "says" in column else text


def _json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_once_each)
    except (ValueError, RecursionError) as error:
        raise SetupError(
            f"This is not valid JSON ({getattr(error, 'msg', error)}): {text!r:.60}. Write each "
            'value whole, on one line, with straight double quotes: ["a", "b"].'
        ) from None


def _once_each(pairs: Iterable[tuple[str, Any]]) -> Fields:
    fields: Fields = {}
    for name, value in pairs:
        if name in fields:  # Or the first check would be lost.
            raise SetupError(f"{name!r:.60} is given twice. Give it once, as a list.")
        fields[name] = value
    return fields


def _field(written: str) -> str:
    """A field's name as we spell it: "Not called" is `not_called`."""
    name = re.sub(r"[\s_-]+", "_", written.strip().lower())
    return "message" if name == "messages" else name


def _case(row: Any, context: Any, session: Callable[[], Session] | None) -> Case:
    if not isinstance(row, dict):
        raise SetupError('Write one object on each line: {"message": ...}.')
    row = _once_each((_field(name), value) for name, value in row.items())
    if unknown := row.keys() - FIELDS:  # To skip it would drop a check with a typing mistake.
        valid = ", ".join(FIELDS)
        raise SetupError(f"A case has no {min(unknown)!r:.60} field. The fields are: {valid}.")
    row = {name: value for name, value in row.items() if value not in (None, "", [])}
    if "message" not in row:
        raise SetupError('There is no message. Put what the user says in the "message" field.')
    if "context" in row:
        if context is not None:
            raise SetupError("This row has a context, and so has load_cases. Remove one of them.")
        context = partial(copy.deepcopy, row["context"])
    name = str(row["name"]) if "name" in row else None
    return Case(row["message"], checks=_checks(row), context=context, name=name, session=session)


def _checks(row: Fields) -> list[Check]:
    def each(field: str) -> list[Any]:
        value = row.get(field, [])
        return value if isinstance(value, list) else [value]

    arguments, order = row.get("arguments", {}), each("called_before")
    if not isinstance(arguments, dict) or (arguments and len(each("called")) != 1):
        raise SetupError(
            '"arguments" must be a JSON object, such as {"id": 7}, and "called" must then name '
            "exactly one tool."
        )
    if order and len(order) != 2:
        raise SetupError("called_before takes the names of two tools, the earlier one first.")
    checks: list[Check] = [called(tool, **arguments) for tool in each("called")]
    checks += map(not_called, each("not_called"))
    checks += [called_before(*order)] if order else []
    checks += map(says, each("says"))
    checks += map(never_says, each("never_says"))
    checks += map(judge, each("rubric"))
    if not checks:
        raise SetupError(f"This case has no check. Fill in one of these: {', '.join(CHECKS)}.")
    return checks
