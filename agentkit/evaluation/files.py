"""Test sets in files: JSON Lines, or CSV as a spreadsheet saves it. One case to a row."""

import copy
import json
import os
import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

from agentkit.errors import SetupError
from agentkit.evaluation.cases import Case
from agentkit.evaluation.checks import Check, require
from agentkit.evaluation.judging import judge
from agentkit.evaluation.ready import called, called_before, never_says, not_called, says
from agentkit.sessions.session import Session
from agentkit.system.sheets import Row, read_sheet, read_text

MAX_BYTES = 20_000_000
CHECKS: dict[str, Callable[[Any], Check]] = {
    "called": called,
    "not_called": not_called,
    "called_before": lambda names: called_before(*names),
    "says": says,
    "never_says": never_says,
    "rubric": judge,
}
FIELDS = ["name", "message", *CHECKS, "arguments", "context", "notes"]


def load_cases(
    path: str | os.PathLike[str],
    *,
    context: Any = None,
    session: Callable[[], Session] | None = None,
) -> list[Case]:
    """Read the cases of a .jsonl or .csv file. Each of them gets `context` and `session`."""
    cases: list[Case] = []
    line_of: dict[str | None, int] = {}
    for line, read in _rows(Path(path)):
        try:
            cases.append(case := _case(read(), context, session))
            first = line_of.setdefault(case.name, line)
            require(first == line or not case.name, f"Line {first} has this name too. Rename one.")
        except SetupError as error:
            raise SetupError(f"{path}, line {line}: {error}") from None
    require(cases, f"{path} has no cases. Write one case on each line.")
    return cases


def _rows(path: Path) -> list[tuple[int, Callable[[], Any]]]:
    """The line of each row, and a function that reads its fields."""
    fix = f"{str(path)!r:.200} is not a file of cases. Save them as .jsonl or .csv."
    require(path.suffix.lower() in (".csv", ".tsv", ".jsonl", ".ndjson"), fix)
    text = read_text(path, MAX_BYTES)
    if "json" in path.suffix.lower():
        return [
            (n, partial(_json, row)) for n, row in enumerate(text.split("\n"), 1) if row.strip()
        ]
    require("message" in text.lower(), f"{path}: The first row must name the columns: message,says")
    sheet = read_sheet(path, MAX_BYTES, _header)
    return [(row.line, partial(_from_cells, sheet.header.cells, row.cells)) for row in sheet.rows]


def _header(rows: list[Row]) -> Row | None:
    """The row of column names, which may be below a title."""
    return next((r for r in rows if r.cells[1:] and "message" in map(_field, r.cells)), None)


def _from_cells(names: list[str], cells: list[str]) -> dict[str, Any]:
    filled = [(_field(name or ""), cell) for name, cell in zip_longest(names, cells) if cell]
    fix = "A cell has no column name above it. Name the column, or put the text in quotes."
    require(all(name for name, _ in filled), fix)
    return _once_each((name, _cell(name, cell)) for name, cell in filled)


def _cell(column: str, text: str) -> Any:
    """A cell as the value that JSON Lines would have. A list is JSON, or one item to a line."""
    is_list = re.match(r"\[\s*[\"'\u2018-\u201e]", text)  # With the wrong quotes, it is refused.
    if column in ("name", "notes"):
        return text
    if is_list or (column in ("arguments", "context") and text.startswith("{")):
        return _json(text)
    if "called" in column:
        return [name.strip() for name in re.split("[,;\n]", text) if name.strip()]
    if "says" in column and re.fullmatch(r"\d[.,]\d+E\+\d\d|#NAME\?", text):
        raise SetupError(f"A spreadsheet has changed a text into {text}. Format that cell as text.")
    return [line for line in text.split("\n") if line.strip()] if "says" in column else text


def _json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_once_each)
    except (ValueError, RecursionError):
        fix = 'Write it whole, on one line, with straight double quotes: ["a", "b"].'
        raise SetupError(f"This is not valid JSON: {text!r:.60}. {fix}") from None


def _once_each(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:  # A plain dict would lose the first of two checks.
        require(name not in fields, f"{name!r:.60} is given twice. Give it once, as a list.")
        fields[name] = value
    return fields


def _field(written: str) -> str:
    """A field's name as we spell it: "Not called" is `not_called`."""
    return re.sub(r"[\s_-]+", "_", written.strip().lower()).replace("messages", "message")


def _case(row: Any, context: Any, session: Callable[[], Session] | None) -> Case:
    require(isinstance(row, dict), 'Write one object on each line: {"message": ...}.')
    row = _once_each((_field(name), value) for name, value in row.items())
    for name in row:  # To skip it would drop a check with a typing mistake.
        require(name in FIELDS, f"A case has no {name!r:.60} field. It has: {', '.join(FIELDS)}.")
    row = {name: value for name, value in row.items() if value not in (None, "", [])}
    require("message" in row, 'There is no message. Put what the user says in "message".')
    if "context" in row:
        require(context is None, "This row has a context, and so has load_cases. Remove one.")
        context = partial(copy.deepcopy, row["context"])
    given = {name: each if isinstance(each, list) else [each] for name, each in row.items()}
    arguments, order = row.get("arguments", {}), given.get("called_before")
    is_for_one = isinstance(arguments, dict) and (
        not arguments or len(given.get("called", [])) == 1
    )
    require(is_for_one, '"arguments" must be a JSON object, for the one tool in "called".')
    require(not order or len(order) == 2, "called_before takes two names, the earlier one first.")
    given["called_before"] = [order] if order else []
    makers = CHECKS | {"called": lambda tool: called(tool, **arguments)}
    checks = [make(each) for field, make in makers.items() for each in given.get(field, ())]
    require(checks, f"This case has no check. Fill in one of these: {', '.join(CHECKS)}.")
    name = str(row["name"]) if "name" in row else None
    return Case(row["message"], checks=checks, context=context, name=name, session=session)
