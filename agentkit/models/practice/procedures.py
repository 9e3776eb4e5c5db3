"""Tell "ask A, then B", which wants both, from "send this to A and that to B", which wants one."""

import re
from collections.abc import Sequence

from agentkit.models.practice.words import mention, sentences

_CHOICE = re.compile(
    r"(?i)\b(?:if|when|unless|never|or|before|route|forward|right|appropriate|choose|pick"
    r"|go(?:es)? to|(?:questions|problems|issues|requests)\b.* to)\b|->|→"
)
_ORDER = re.compile(r"(?i)^\d[.)] |\b(?:then|next|finally|after(?:wards)?|both|in order|in turn)\b")
_GATHERS = re.compile(  # whoever writes something up wants to hear from everyone
    r"(?i)\b(?:writer|combine|merge|(?:ask|consult) (?:the )?\w+ (?:and|for)"
    r"|(?:writ|draft|compos|produc|prepar)\w* (?:\S+ ){0,3}"
    r"(?:up|(?:report|brief|briefing|article|essay|memo|feature|piece|post|plan)s?))\b"
)


def steps_in(text: str, tools: Sequence[str]) -> list[str]:
    """The tools that a text names as steps, in its order."""
    steps: list[str] = []
    ordered = bool(_GATHERS.search(text))
    for line in sentences(text)[:100]:
        if (names := _named(line, tools)) and not _CHOICE.search(line):
            steps += [name for name in names if name not in steps]
            ordered = ordered or bool(_ORDER.search(line))
    return steps if ordered else []


def prerequisite(line: str, tools: Sequence[str]) -> tuple[str, str] | None:
    """The two tools of "A before B", "before B, A" or "B only after A", as (A, B)."""
    names, word = _named(line, tools), re.search(r"(?i)\b(?:(before)|after)\b", line)
    if len(names) != 2 or not word:
        return None
    first, second = names
    between = bool(_named(line[: word.start()], tools))
    return (first, second) if between == bool(word[1]) else (second, first)


def _named(line: str, tools: Sequence[str]) -> list[str]:
    places = {name: hit.start() for name in tools if (hit := mention(name, line))}
    return sorted(places, key=lambda name: places[name])
