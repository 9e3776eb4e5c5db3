"""Split a docstring between a tool's description and its parameters, so that no text is lost."""

import re
from collections.abc import Mapping
from typing import Any

import docstring_parser

TITLE = r"(?:Args|Arguments|Params|Parameters|Other Parameters|Attributes)"
EMPTY_SECTION = re.compile(
    rf"^{TITLE}:[ \t]*$(?=\s*(?:^\S|\Z))"  # As Google writes it.
    rf"|^{TITLE}[ \t]*\n-+[ \t]*$(?=\s*(?:^\w.*\n-+$|\Z))",  # As NumPy writes it.
    re.MULTILINE,
)


def split_docstring(doc: str, hints: Mapping[str, Any]) -> tuple[str, list[tuple[str, str]]]:
    """Take out the entries of these parameters. Return the rest, and each name with its text."""
    rest, texts = doc, []
    for entry in docstring_parser.parse(doc).params:
        name = entry.arg_name.lstrip("\\*")
        if name not in hints or not entry.description:
            continue
        texts.append((name, entry.description))
        if _words(entry.type_name) - _words(hints[name]) - {"optional", "of", "or"}:
            texts.append((name, f"Type: {entry.type_name}"))  # It says more than the annotation.
        label = rf"(?:[:@]\w+ (?:[^:\n]* )?)?{re.escape(entry.arg_name)}\b.*?"
        words = r"\s+".join(map(re.escape, entry.description.split()))
        rest = re.sub(rf"(?m)^[ \t]*{label}\s*{words}[ \t]*$\n?", "", rest, count=1)
        if entry.type_name:
            rest = re.sub(rf"(?m)^[:@]type {re.escape(name)}:.*\n?", "", rest)
    if not texts:
        return doc, []
    return re.sub(r"\n{3,}", "\n\n", EMPTY_SECTION.sub("", rest)).strip(), texts


def _words(text: Any) -> set[str]:
    return set(re.findall(r"\w+", str(text or "").lower()))
