"""As much of a notebook as grading needs: its code, and the text that the code showed."""

import json
import re
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Cell:
    """A code cell and its saved outputs."""

    source: str
    shown: tuple[str, ...] = ()
    """The text of each object that it displayed."""
    printed: str = ""
    error: str = ""

    def uses(self, name: str, methods: str = "check") -> bool:
        """Whether it has a call such as `name.check(...)`, outside a comment."""
        call = rf"(?m)^[^#\n]*\b{name}\s*\.\s*(?:{methods})\s*\("
        return name in self.source and re.search(call, self.source) is not None


@dataclass(frozen=True)
class Notebook:
    """One file. Its `name` is only for people: nothing is concluded from it."""

    name: str
    heading: str
    cells: tuple[Cell, ...]


def parse(name: str, data: bytes) -> Notebook:
    """Read a notebook, or raise `ValueError`.

    nbformat would validate it too, which is slow, and refuses files that editors open.
    """
    try:
        cells = json.loads(data)["cells"]
        prose = (_text(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
        code = tuple(_cell(cell) for cell in cells if cell["cell_type"] == "code")
        return Notebook(name, next(prose, "").strip().partition("\n")[0].strip(), code)
    except (AttributeError, KeyError, RecursionError, TypeError) as error:
        raise ValueError(f"{name} is not a notebook.") from error


def _cell(cell: dict[str, Any]) -> Cell:
    outputs = cell.get("outputs") or []
    return Cell(
        source=_text(cell["source"]).strip(),
        shown=tuple(_text(each["data"].get("text/plain")) for each in outputs if "data" in each),
        printed="".join(_text(each.get("text")) for each in outputs),
        error="".join(f"{each['ename']}: {each['evalue']}" for each in outputs if "ename" in each),
    )


def _text(lines: str | list[str] | None) -> str:
    return "".join(lines or "").replace("\r\n", "\n")
