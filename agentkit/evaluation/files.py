"""Test sets in files: JSON Lines, or CSV as a spreadsheet saves it. One case to a row."""

from __future__ import annotations

import copy
import csv
import io
import json
import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from turbohtml.detect import Detection, detect

from agentkit.errors import SetupError
from agentkit.evaluation.cases import Case
from agentkit.evaluation.checks import Check
from agentkit.evaluation.judging import judge
from agentkit.evaluation.ready import called, called_before, never_says, not_called, says
from agentkit.sessions.session import Session

MAX_BYTES = 20_000_000
CHECKS = ["called", "arguments", "not_called", "called_before", "says", "never_says", "rubric"]
FIELDS = ["name", "message", *CHECKS, "context", "notes"]
Row = dict[str, Any]


def load_cases(
    path: str | os.PathLike[str],
    *,
    context: Any = None,
    session: Callable[[], Session] | None = None,
) -> list[Case]:
    """Read the cases of a .jsonl or .csv file. Each of them gets `context` and `session`."""
    path = Path(path)
    is_csv = path.suffix.lower() in (".csv", ".tsv")
    if not (is_csv or path.suffix.lower() in (".jsonl", ".ndjson")):
        raise SetupError(f"{str(path)!r:.200} is not a file of cases. Save them as .jsonl or .csv.")
    text = _read(path)
    cases: list[Case] = []
    line_of: dict[str, int] = {}
    for line, row in _csv_rows(text, path) if is_csv else _json_rows(text, path):
        try:
            case = _case(row, context, session)
        except SetupError as error:
            raise _bad_line(path, line, str(error)) from None
        if case.name and line_of.setdefault(case.name, line) != line:
            raise _bad_line(path, line, f"Line {line_of[case.name]} has this name too. Rename one.")
        cases.append(case)
    if not cases:
        raise SetupError(f"{path} has no cases. Write one case on each line.")
    return cases


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise SetupError(f"{path} is over the limit of {MAX_BYTES:,} bytes. Split it up.")
        data = path.read_bytes()
        # A short file holds little evidence of its encoding. The hint is for Western Europe.
        text = data.decode(detect(data, Detection(tld="uk")).codec or "utf-8")
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if "\0" in text:
        raise SetupError(f'{path} is not plain text. Save it as UTF-8, or as "CSV UTF-8".')
    return unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")))


def _json_rows(text: str, path: Path) -> Iterator[tuple[int, Row]]:
    def no_repeats(pairs: list[tuple[str, Any]]) -> Row:
        if len(row := dict(pairs)) < len(pairs):  # Or the first check would be lost.
            raise ValueError("a field is given twice")
        return row

    for line, written in enumerate(text.split("\n"), 1):
        if not written.strip():
            continue
        try:
            row = json.loads(written, object_pairs_hook=no_repeats)
        except (ValueError, RecursionError) as error:
            why = f"This is not valid JSON ({getattr(error, 'msg', error)})."
            raise _bad_line(path, line, f"{why} Write one whole object on each line.") from None
        if not isinstance(row, dict):
            raise _bad_line(path, line, 'Write one object on each line: {"message": ...}.')
        yield line, row


def _csv_rows(text: str, path: Path) -> Iterator[tuple[int, Row]]:
    lines = io.StringIO(text).readlines()
    top, separator = _find_header(lines, path)
    reader = csv.reader(lines[top:], delimiter=separator, skipinitialspace=True, strict=True)
    line = top + 1  # Where the present row begins. A cell can hold several lines.
    try:
        columns = [_field(cell) for cell in next(reader)]
        _check_fields([name for name in columns if name])
        line = top + reader.line_num + 1
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            if any(cells) and list(map(_field, cells)) != columns:
                filled = [position for position, cell in enumerate(cells) if cell]
                if not all(n < len(columns) and columns[n] for n in filled):
                    raise SetupError(
                        "A cell has no column name above it. Name the column, or put quotes around "
                        f"text that contains {separator!r}."
                    )
                yield line, {columns[n]: _cell(columns[n], cells[n]) for n in filled}
            line = top + reader.line_num + 1
    except csv.Error as error:
        why = f"This is not valid CSV ({error}). Look for a missing or extra quotation mark."
        raise _bad_line(path, line, why) from None
    except SetupError as error:
        raise _bad_line(path, line, str(error)) from None


def _find_header(lines: list[str], path: Path) -> tuple[int, str]:
    """The position of the line of column names, which may be below a title, and its separator."""
    for position, line in enumerate(lines[:20]):
        for separator in ",;\t|":
            if separator in line and "message" in map(_field, line.split(separator)):
                return position, separator
    raise _bad_line(path, 1, "The first row must name the columns, as in: message,called,says")


def _cell(column: str, text: str) -> Any:
    """A cell as the value that JSON Lines would have. A list is JSON, or one item to a line."""
    if (column in ("arguments", "context") and text.startswith("{")) or re.match(r'\[\s*"', text):
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            raise SetupError(f"The cell under {column} is not valid JSON. Check it.") from None
    if column in ("called", "not_called", "called_before"):
        return [name.strip() for name in re.split("[,;\n]", text) if name.strip()]
    return [line for line in text.split("\n") if line.strip()] if "says" in column else text


def _case(row: Row, context: Any, session: Callable[[], Session] | None) -> Case:
    _check_fields([_field(name) for name in row])
    row = {_field(name): value for name, value in row.items() if value not in (None, "", [])}
    if "message" not in row:
        raise SetupError('There is no message. Put what the user says in the "message" field.')
    if "context" in row:
        if context is not None:
            raise SetupError(
                "This row has a context, and load_cases was also given context=. Remove one of "
                "them."
            )
        context = partial(copy.deepcopy, row["context"])
    name = str(row["name"]) if "name" in row else None
    return Case(row["message"], checks=_checks(row), context=context, name=name, session=session)


def _checks(row: Row) -> list[Check]:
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
    checks += [not_called(tool) for tool in each("not_called")]
    checks += [called_before(*order)] if order else []
    checks += [says(text) for text in each("says")]
    checks += [never_says(text) for text in each("never_says")]
    checks += [judge(rubric) for rubric in each("rubric")]
    if not checks:
        raise SetupError(
            f"This case has no check. Fill in at least one of these fields: {', '.join(CHECKS)}."
        )
    return checks


def _field(written: str) -> str:
    """A field's name as we spell it: "Not called" is `not_called`."""
    name = re.sub(r"[\s_-]+", "_", written.strip().strip('"').strip().lower())
    return "message" if name == "messages" else name


def _check_fields(names: list[str]) -> None:
    for name in names:
        if name not in FIELDS:  # To skip it would drop a check whose name has a typing mistake.
            raise SetupError(
                f"A case has no {name!r:.60} field. The valid fields are: {', '.join(FIELDS)}."
            )
        if names.count(name) > 1:
            raise SetupError(f"{name} is given twice. Give it once, as a list.")


def _bad_line(path: Path, line: int, problem: str) -> SetupError:
    return SetupError(f"{path}, line {line}: {problem}")
