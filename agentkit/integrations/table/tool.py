"""A table as a tool, whose schema lists the table's own columns and values."""

import asyncio
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from agentkit.integrations.table.choices import choose, listed
from agentkit.models.protocol import ToolSchema
from agentkit.tools import Tool

# Counting is a choice of column, not an operation. Offered "count", a small model takes it for
# every "How many trips?", and counts the rows where it should add up their trips.
ROWS = "number of rows"
OPERATIONS = ["total", "average", "highest", "lowest"]
MAX_ENUM = 1_000  # characters: a column with more is filtered by a value that the model writes
CONDITION = (
    "For rows that one value cannot pick: 'COLUMN other than A', 'COLUMN before A', "
    "'COLUMN after A', 'COLUMN A to B' or 'COLUMN A or B'. Optional."
)


def table_tool(
    name: str,
    description: str,
    answer: Callable[[str, str | None, str | None, dict[str, str]], str],
    columns: list[str],
    numeric: list[str],
    labels: dict[str, list[str]],
) -> Tool:
    """`labels` holds the values of the columns that say what a row is about."""
    properties = {
        "operation": _choice(
            "For 'how many' and 'how much', use total. It is the default.", OPERATIONS
        ),
        "column": _choice("The numbers to use.", dict.fromkeys([*numeric, ROWS])),
        "group_by": _choice("Compare the values of this column. Optional.", labels),
    }
    filters: dict[str, str] = {}
    for column, values in labels.items():
        key = "only_" + re.sub(r"\W+", "_", column.lower(), flags=re.ASCII)[:40].strip("_")
        key += str(len(filters)) * (key in filters)
        filters[key] = column
        about = f"Use only the rows with this {column}. Leave out to use all."
        properties[key] = _choice(about, values if len("".join(values)) <= MAX_ENUM else [])
    properties["condition"] = _choice(CONDITION, [])

    async def invoke(arguments: dict[str, Any], _: object) -> str:
        given = {choose("argument", key, properties): value for key, value in arguments.items()}
        given = {key: str(value) for key, value in given.items() if value not in (None, "")}
        where = {column: given[key] for key, column in filters.items() if key in given}
        for filtered, condition in _conditions(given.get("condition", ""), columns):
            if where.setdefault(filtered, condition).casefold() != condition.casefold():
                raise ValueError(
                    f"{filtered} has two filters, {where[filtered]!r} and {condition!r}. "
                    f"Give only one. A range is written '{filtered} A to B'."
                )
        operation = choose("operation", given.get("operation", "total"), OPERATIONS)
        column = choose("column of numbers", given.get("column"), [*numeric, ROWS])
        added = column if column in numeric else None
        return await asyncio.to_thread(answer, operation, added, given.get("group_by"), where)

    parameters = {"type": "object", "properties": properties, "required": ["column"]}
    return Tool(ToolSchema(name, description, parameters), invoke)


def _choice(description: str, options: Iterable[str]) -> dict[str, Any]:
    enum = list(options)
    return {"type": "string", "description": description} | ({"enum": enum} if enum else {})


def _conditions(text: str, columns: list[str]) -> Iterator[tuple[str, str]]:
    """Split "month before May and shop not Mill" into each column and its condition."""
    names = "|".join(map(re.escape, sorted(columns, key=len, reverse=True)))
    for part in re.split(rf"(?:[;,]| and )\s*(?=(?:{names})(?!\w))", text, flags=re.I):
        if found := re.fullmatch(rf"({names})(?!\w) ?(?:is |==?|:)?(.+)", part.strip(), re.I):
            yield choose("column", found[1], columns), found[2].strip()
        elif part.strip():
            raise ValueError(
                f"{part[:100]!r} is no condition. Leave `condition` out, or write a column and "
                f"then its values. The columns are: {listed(columns)}."
            )
