"""Find the secrets in a diff, and hide them before a model sees it.

The Kingfisher scanner knows the keys of hundreds of services by their shape. A password has no
shape, so passwords.py finds those by the name that they are given.
"""

import re
from bisect import bisect
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, takewhile
from typing import Any

from diffs import DiffError, File, Hunk
from passwords import named_secrets

HIDDEN = "[hidden]"
SHAPES = [
    r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b",
    r"\b(sk-(?=[\w-]{0,40}\d)[\w-]{20,})",
    r"""://[^\s:/@"']{0,128}:(?![$<{%])([^\s/@"']{1,256})@""",
    r"\b(?:Bearer|Basic) ((?=[\w.+/-]{0,40}\d)[\w.+/=-]{12,})",
]
"""What the scanner lets pass: an AWS key id alone, any sk- key, and logins in URLs and headers."""


def redact(files: list[File]) -> str:
    """The diff for a model to read. A hunk's heading is left out: it may be part of a secret."""
    rows: list[str] = []
    for file in files:
        rows += file.about
        for hunk in file.hunks:
            rows += [hunk.header, *scan(hunk, file.path)[0]]
    return "".join(f"{row}\n" for row in rows)


def scan(hunk: Hunk, path: str) -> tuple[list[str], set[int]]:
    """The rows, each hidden from its first secret on, and which rows surely hold a secret."""
    # A notebook keeps code in JSON strings, with \" for ".
    rows = [row.replace('\\"', "'") if path.endswith(".ipynb") else row for row in hunk.rows]
    kept, sure = [len(row) for row in rows], set()
    old = [index for index, row in enumerate(rows) if row[0] != "+"]
    new = [index for index, row in enumerate(rows) if row[0] != "-"]
    first = list(takewhile(lambda index: rows[index][0] == " ", old))
    # A secret can span lines, or start in the heading, so each side is scanned as one text.
    for code, indexes in [("", old), ("", new), (f"{hunk.heading}\n", first)]:
        starts = list(accumulate((len(rows[index]) for index in indexes), initial=len(code)))
        code += "".join(f"{rows[index][1:]}\n" for index in indexes)
        for start, end, is_sure in [*_shaped_secrets(code), *named_secrets(code, path)]:
            for line in range(max(bisect(starts, start) - 1, 0), bisect(starts[:-1], end - 1)):
                index = indexes[line]
                kept[index] = min(kept[index], max(start - starts[line], 0) + 1)
                sure |= {index} if is_sure else set()
    return [row[:n] + HIDDEN * (n < len(row)) for row, n in zip(rows, kept, strict=True)], sure


def _shaped_secrets(code: str) -> Iterator[tuple[int, int, bool]]:
    # In ASCII, the scanner's byte offsets are also positions in `code`. It takes NULs for UTF-16.
    for finding in _scanner().scan(code.replace("\0", " ").encode("ascii", errors="replace")):
        if finding.visible:  # The others are only context, such as the name of an account.
            yield finding.location["start_offset"], finding.location["end_offset"], True
    # The scanner needs both ends of a private key, and a hunk may show only one.
    part_of_a_key = [r"([A-Za-z0-9+/]{40,}=*|[A-Za-z0-9+/]{8,}=+(?=\s*-----END))"]
    for shape in SHAPES + (part_of_a_key if "PRIVATE KEY" in code else []):
        yield from ((*match.span(1), True) for match in re.finditer(shape, code))


@cache
def _scanner() -> Any:
    """Scanning makes no network call. Only the library's `Validator` would, and it is not used."""
    try:
        from kingfisher_sdk import Rules, Scanner
    except ImportError:  # A traceback would exit with 1, which says that a rule is broken.
        raise DiffError("The secret scanner is missing: pip install -r requirements.txt") from None
    return Scanner(Rules(confidence="low"))
