"""Read a user's text file or CSV file as it was saved, or say what is wrong with it."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from agentkit.errors import SetupError
from agentkit.system.browser import IN_BROWSER

_SAMPLE = 500  # rows in which the header and the separator are looked for
_INVISIBLE = "\u200b\u200e\u200f"  # pasted in from web pages
_SAVE_AGAIN = 'Save it again as UTF-8 (in a spreadsheet, as "CSV UTF-8").'


@dataclass(frozen=True)
class Row:
    """A row that is not blank."""

    line: int
    """The line on which it starts. A cell can hold several lines."""
    cells: list[str]
    """As many as were written, without the spaces around them."""
    after_gap: bool
    """Whether there is a blank row above it."""


@dataclass(frozen=True)
class Sheet:
    """The rows of a CSV file, as text."""

    above: list[Row]
    """A title or comments."""
    header: Row
    rows: list[Row]
    """Everything below the header, except repeats of it."""
    separator: str


def read_sheet(path: Path, max_bytes: int, find_header: Callable[[list[Row]], Row | None]) -> Sheet:
    """Read a CSV file. `find_header` picks the row of column names from the first rows."""
    text = read_text(path, max_bytes)
    # In a single column of numbers, a comma is part of the number.
    separators = ";" if re.fullmatch(r"[^,;|\t\n]+\n[-\d,.\s]+", text) else "\t;,|"
    tries = []
    for separator in separators:
        top = list(islice(_rows(path, text, separator, strict=False), _SAMPLE))
        header = find_header(top)
        start = sum(row.line < header.line for row in top) if header else 0
        widths = Counter(len(row.cells) for row in top[start:] if row.cells[1:])
        fit = bool(header and header.cells[1:]), max(widths.values(), default=0)
        tries.append((fit, separator, top[:start], header))
    _, separator, above, header = max(tries, key=lambda each: each[0])
    if header is None:
        raise SetupError(
            f"{path} has no line that names every column. Add one above the data, with a name for "
            "each column. If a name is only a number, add a word to it: write 'size 36', not '36'."
        )
    header, *below = _rows(path, text, separator, strict=True, skip=header.line - 1)
    return Sheet(above, header, [row for row in below if row.cells != header.cells], separator)


def _rows(path: Path, text: str, separator: str, *, strict: bool, skip: int = 0) -> Iterator[Row]:
    lines = islice(io.StringIO(text), skip, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line, after_gap = skip + 1, False
    try:
        for written in reader:
            cells = [cell.strip().strip(_INVISIBLE).strip() for cell in written]
            if any(cells):
                yield Row(line, cells, after_gap)
            line, after_gap = skip + reader.line_num + 1, not any(cells)
    except csv.Error as error:
        if strict:
            raise SetupError(
                f"{path}, line {line}: This is not valid CSV ({error}). "
                "Look for a missing or extra quotation mark."
            ) from None


def read_text(path: Path, max_bytes: int) -> str:
    """The text of a file of at most `max_bytes`, with every line ending as a newline."""
    try:
        if path.stat().st_size > max_bytes:
            raise SetupError(f"{path} is over the limit of {max_bytes:,} bytes. Split it up.")
        data = path.read_bytes()
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    codec = _codec(path, data)
    text = data.decode(codec)
    if "\0" in text:
        raise SetupError(f"{path} is not plain text. {_SAVE_AGAIN}")
    if "utf-16" not in codec:
        _refuse_two_encodings(path, data, western="1252" in codec or "utf-8" in codec)
    return unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", text.replace("\ufeff", "")))


def _codec(path: Path, data: bytes) -> str:
    # Most files are UTF-8. UTF-16 and ISO-2022 can pass for it, but have one of these two bytes.
    if b"\0" not in data and b"\x1b" not in data and data.decode(errors="ignore").encode() == data:
        return "utf-8"
    if IN_BROWSER:
        raise SetupError(f"In a browser, {path} must be UTF-8. {_SAVE_AGAIN}")
    from turbohtml.detect import Detection, detect  # Importing it registers codecs.

    # A short file holds little evidence. Without this hint of Western Europe, "£3" is read as "Ł3".
    return detect(data, Detection(tld="uk")).codec or "utf-8"


def _refuse_two_encodings(path: Path, data: bytes, *, western: bool) -> None:
    """A file that two programs wrote to has no right reading: Zürich would be two towns."""
    utf8: list[int] = []
    other: list[int] = []
    for number, line in enumerate(data.splitlines(), start=1):
        if not line.isascii():
            (utf8 if line.decode(errors="ignore").encode() == line else other).append(number)
    # In other alphabets, a short line is now and then valid UTF-8 by chance.
    if utf8 and other and (western or len(utf8) >= len(other)):
        raise SetupError(
            f"{path} mixes two encodings: line {utf8[0]} is UTF-8, and line {other[0]} is not. "
            f"Correct the letters that look wrong. {_SAVE_AGAIN}"
        )
