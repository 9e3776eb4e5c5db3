"""Find everything in a text that could be an argument.

The most distinctive kinds claim their characters first. That is why the 7 of "7pm" and the 6 of
"March 6" are never mistaken for a count.
"""

import re
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any

from text_to_num import alpha2digit  # type: ignore[import-untyped]

from agentkit.models.practice import dates
from agentkit.models.practice.embedding import similarity
from agentkit.models.practice.words import FILLER, WORD, words

MAX_VALUES = 200
QUOTED = re.compile(r"""(?<!\w)(?:"([^"\n]+)"|“([^”\n]+)”|`([^`\n]+)`|'(\S[^\n]{0,200}?)'(?!\w))""")
_NUMBER = r"\d{1,15}(?:,\d{3}){0,5}(?:\.\d{1,15})?"
_COMPANION = r"(?:me|myself|i|(?:my|a|our) (?:\d )?[a-z]+|\d [a-z]+)"
_PARTICLES = re.compile(r"(?: (?:von|der|de[ln]?|d[ai]|l[ae]|van der))+ [A-Z]")  # Rio de Janeiro
_CODES = {"dollar": "USD", "buck": "USD", "euro": "EUR", "pound": "GBP", "yen": "JPY"}
_CURRENCY = "s?|".join(_CODES) + "|usd|eur|gbp|jpy|cad|aud|chf|cny|inr"
PATTERNS = {
    "url": r"\b(?:https?://|www\.)[^\s<>\"']*[^\s<>\"'.,;:!?)]",
    "email": r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+",
    "file": r"(?<![\w./~-])[\w./~-]*[a-z_][\w-]\.[a-z]{2,4}\b(?!\.\w)",
    "date": dates.DATE,
    "time": dates.TIME,
    "phone": r"(?<![\w#-])(?:\+\d[\d ()-]{7,18}\d|(?:\(\d{2,5}\) ?|\d{3,5}[ .-])"
    r"\d{3,4}[ .-]?\d{3,4}|\d{3}-\d{4})(?![\w-])",
    "money": rf"[$€£] ?{_NUMBER}k?|\b{_NUMBER}(?= ?(?:{_CURRENCY})\b)",
    "currency": rf"(?<![a-z])(?:{_CURRENCY})\b",
    "code": r"#\w[\w-]*|(?<![\w.-])(?=[\w-]*\d)(?:[a-z]\w*(?:-\w+)*|\d+(?:-\d\w*)+"
    r"|\d+[a-z]+\d\w*|\d+(?-i:[A-Z])\b)",
    "people": rf"\b(?:just|only) (?:me|myself)\b(?! and)|\b(?:me|myself)(?:, {_COMPANION})*,? "
    rf"(?:and|plus) {_COMPANION}\b|\bmy [a-z]+ and (?:i|me)\b"
    r"|\b\d adults?,? (?:and|plus) (?:\d|a) (?:kid|child)\w*",
    "number": rf"(?:(?<![\w-])-)?(?<!\d){_NUMBER}(?!\d|st\b|nd\b|rd\b|th\b)(?:k\b)?",
}
# An unknown word is sorted by the company it keeps among the vectors.
SORTS = {
    "person": "john|maria|ahmed|wei|priya|sarah|tom|smith|garcia|nguyen|kowalski|okoro|emily|kim",
    "place": "london|tokyo|chicago|madrid|cairo|sydney|berlin|brazil|india|texas|city|toronto",
    "thing": "tired|late|ready|happy|sick|new|interested|retired|calling|unable|list|change|check"
    "|water|account|fruit|broken|work|cheap|tonight|two|send|outside|door|group|meeting",
}


@dataclass(frozen=True)
class Value:
    """A candidate for an argument, with the words on either side as clues to which."""

    kind: str
    """A key of `PATTERNS`, "proper" for capitalised words, or "phrase" for any others."""
    value: Any
    said: str
    start: int
    before: str
    after: str


@lru_cache(maxsize=256)
def scan(text: str, today: date) -> tuple[Value, ...]:
    """The values in a text, in the order they were said."""
    text = rest = dates.spell_out_ranges(_digits(text))
    past = bool(re.search(r"\b(?:was|were|did|since|spent|paid|bought|happened)\b", text, re.I))
    found: list[Value] = []

    def add(kind: str, value: Any, start: int, end: int) -> None:
        before = re.split(r"[.!?;,]\s|\n", text[max(0, start - 40) : start])[-1]
        after = re.split(r"[.!?;,:\n\0]", rest[end : end + 30])[0]
        found.append(Value(kind, value, text[start:end], start, before.lower(), after.lower()))

    for kind, pattern in PATTERNS.items():
        for match in list(re.finditer(pattern, rest, re.I))[:MAX_VALUES]:
            start, end = match.span()
            value: Any = match[0]
            if kind == "date":
                # "From May 3 to the 5th": the second date counts from the first.
                ranged = re.search(
                    r"(?:to|until|till|through|back|return\w*|out)( on)? $", text[:start]
                )
                follows = ranged and found and found[-1].kind == "date" and found[-1].value
                if follows and re.match(r"the |(?!to|yes)\w+day", value, re.I):
                    value = dates.read_date(value, found[-1].value)
                else:
                    value = dates.read_date(value, today, past=past and "next" not in value)
            elif kind == "time":
                value = dates.read_time(value, text)
            elif kind == "people":
                parts = re.split(r",? (?:and|plus) |, ", value)
                value = sum(int(next(iter(re.findall(r"\d", part)), 1)) for part in parts)
            elif kind in ("money", "number"):
                value = float(re.sub(r"[^\d.-]", "", value)) * (1000 if value[-1] == "k" else 1)
            elif kind == "currency":
                value = _CODES.get(value.lower().removesuffix("s"), value.upper())
            elif kind == "code":
                value = value.lstrip("#")
            if value is not None:
                add(kind, value, start, end)
            rest = rest[:start] + "\0" * (end - start) + rest[end:]

    runs: list[tuple[str, int, int]] = []
    for match in list(WORD.finditer(rest))[: MAX_VALUES * 3]:
        if match[0].lower() in FILLER or _PARTICLES.match(rest, max(match.start() - 1, 0)):
            continue
        kind = "proper" if match[0][0].isupper() else "phrase"
        opens = re.search(r"(?:^|[.!?\n])\s*$", rest[max(0, match.start() - 3) : match.start()])
        if opens and kind == "proper" and len(runs) < 20 and sort_of(match[0]) == "thing":
            kind = "opening"  # capitalised only because it starts the sentence
        gap = rest[runs[-1][2] : match.start()] if runs else ""
        titled = gap == ". " and rest[: match.start()].endswith(("Dr. ", "Mr. ", "Ms. ", "Mrs. "))
        titled = titled or bool(gap and _PARTICLES.match(rest, runs[-1][2], match.start() + 1))
        if titled or (gap == " " and runs[-1][0] == kind):
            runs[-1] = ("proper" if titled else kind, runs[-1][1], match.end())
        else:
            runs.append((kind, match.start(), match.end()))
    for kind, start, end in runs:
        add(kind.replace("opening", "phrase"), text[start:end], start, end)
    return tuple(sorted(found, key=lambda value: value.start))


def quotations(text: str) -> list[str]:
    """Whatever stands in quotation marks."""
    return [match[match.lastindex or 0] for match in QUOTED.finditer(text)]


@lru_cache(maxsize=1024)
def sort_of(phrase: str) -> str:
    """Whether a phrase is most like a "person", a "place" or any other "thing"."""

    def nearness(sort: str) -> float:
        return sum(sorted(similarity(phrase.lower(), SORTS[sort].split("|")))[-2:])

    return max(SORTS, key=nearness)


def introduced(value: Value) -> str | None:
    """The name, if the words before this value announce a person: "I'm Ada", "under lee"."""
    if value.kind not in ("proper", "phrase"):
        return None
    sure = re.search(r"\b(?:name(?: is|'s| of|:)?|call me|under) $", value.before)
    likely = re.search(r"\b(?:i'm|im|i am|this is|it's|under|named|called) $", value.before)
    first, *others = value.said.split()
    if value.kind == "proper":
        return value.said if sure or (likely and sort_of(first) != "thing") else None
    if (sure and "under" not in sure[0]) or (likely and sort_of(first) != "thing"):
        return " ".join([first, *(word for word in others[:1] if sort_of(word) != "thing")])
    return None


def subject(text: str, today: date) -> set[str]:
    """The words of a text that are neither filler nor part of a value."""
    phrases = [v.said for v in scan(text, today) if v.kind == "phrase" and not introduced(v)]
    return set(words(" ".join(phrases)))


def _digits(text: str) -> str:
    # The "one" of "that one" counts nothing, so it is hidden from the conversion.
    pronoun = r"\b(the|this|that|which|no|any|each|\w+est|first|last|next|new|other|same) one\b"
    text = re.sub(pronoun, "\\1 \1", text.encode(errors="replace").decode(), flags=re.I)
    text = re.sub(r"\b(for|in) an? (?=(?:minute|hour|day|night|week|month|year)\b)", r"\1 1 ", text)
    text = re.sub(r"\ba couple(?: of)?\b", "2", re.sub(r"\ba dozen\b", "12", text))
    return str(alpha2digit(text, "en", threshold=0)).replace("\1", "one")
