"""Find the values in a text, and keep count of the words that no argument has taken."""

import re
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any

from agentkit.models.embedding import similarity
from agentkit.models.practice import dates, numbers
from agentkit.models.practice.words import FILLER, LIMITS, WORD, words

MAX_VALUES = 50
QUOTED = r"""(?<!\w)(?:"[^"\n]+"|“[^”\n]+”|`[^`\n]+`|'\S[^\n]{0,200}?'(?!\w))"""
CURRENCIES = {"$": "USD", "dollar": "USD", "€": "EUR", "euro": "EUR", "£": "GBP", "pound": "GBP"}
CURRENCIES |= {"buck": "USD", "quid": "GBP"}
_CURRENCY = r"(?:dollars?|euros?|pounds?|bucks|quid|usd|eur|gbp|jpy|cad|aud|chf|cny|inr)\b"
_MAY_I = r"(?i)(^|[.,!?] |(?:hi|please|and) )may(?= (?:i|we)\b)"  # this "May" is no month
_NUMBER = r"\d{1,15}(?:,\d{3}){0,5}(?:\.\d{1,15})?"
# The first pattern to match claims the characters, so the 7 of "7pm" is never taken for a count.
PATTERNS = {
    "quote": QUOTED,
    "url": r"\b(?:https?://|www\.)[^\s<>\"']*[^\s<>\"'.,;:!?)]",
    "email": r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+",
    "file": r"(?<![\w./~-])[\w./~-]*[a-z_][\w-]\.[a-z]{2,4}\b(?!\.\w)",
    "date": dates.DATE,
    "time": dates.TIME,
    "phone": r"(?<![\w#-])(?:\+\d[\d ()-]{7,18}\d|\(?\d{3,5}\)?[ .-]\d{3,4}[ .-]?\d{3,4}"
    r"|\d{3}-\d{4})(?![\w-])",
    "address": r"(?-i:\b\d+\w? (?:[A-Z]\w+ ){1,3}(?:Street|St|Road|Rd|Avenue|Ave|Lane|Drive|Way"
    r"|Close|Place|Square|Court)\b(?:, [A-Z]\w+(?: [A-Z\d]\w+)*)?)",
    "money": rf"[$€£] ?{_NUMBER}\b|\b{_NUMBER}(?= ?{_CURRENCY})",
    "currency": rf"\b{_CURRENCY}",
    "code": r"#\w[\w-]*|(?-i:\b(?!ID|NO|AT|TO)[A-Z]{2} \d{3,4}\b)"
    r"|(?<![\w.-])(?=[\w-]*\d)(?:[a-z]\w*(?:-\w+)*|\d+(?:-\w*\d\w*)+"
    r"|\d+[a-z]+\d\w*|\d+(?-i:[A-Z])\b)",
    "number": rf"(?:(?<![\w-])-)?(?<![\d.]){_NUMBER}",
}
# A word is sorted by the company that it keeps among the vectors.
SORTS = {
    "person": "john|maria|ahmed|wei|priya|sarah|tom|smith|garcia|nguyen|kowalski|okoro|emily|kim"
    "|carlos|fatima|yuki|olga|lucia|patel|muller|rodriguez",
    "place": "london|tokyo|chicago|madrid|cairo|sydney|berlin|brazil|india|texas|oslo|toronto",
    "thing": "tired|late|ready|happy|vegan|italian|wife|friend|mum|boss|evening|christmas|birthday"
    "|water|account|whatever|nobody|unsure|stop|wait|ask|dinner|outside|home|work|meeting|nope|city",
}


@dataclass(frozen=True)
class Value:
    """Something that could be an argument. Its `value` is `None` if it cannot be read."""

    kind: str
    """A key of `PATTERNS`, "proper" for capitalised words, or "phrase" for any others."""
    value: Any
    start: int
    end: int


class Reading:
    """A text from which arguments are taken, until it shows what is left over."""

    def __init__(self, text: str, today: date) -> None:
        self.text = self.rest = _with_digits(text)
        self._values: list[Value] = []
        self._wording = self.text  # the text with its values blanked out
        past = bool(re.search(r"\b(?:was|were|did|since)\b", text, re.I))
        for kind, pattern in PATTERNS.items():
            for match in list(re.finditer(pattern, self._wording, re.I))[:MAX_VALUES]:
                value = _read(kind, match[0], self.text, today, past)
                self._values.append(Value(kind, value, *match.span()))
                self._wording = _blank(self._wording, *match.span())

    def take(self, start: int, end: int) -> None:
        """Mark some characters as used."""
        self.rest, self._wording = _blank(self.rest, start, end), _blank(self._wording, start, end)

    def values(self, *kinds: str) -> list[Value]:
        """The unused values of these kinds, or of every kind, in the order they were said."""
        unused = [each for each in self._values if self.rest[each.start] != "\0"]
        return sorted((v for v in unused if v.kind in kinds or not kinds), key=lambda v: v.start)

    def words(self) -> list[re.Match[str]]:
        """The unused words, apart from filler."""
        found = list(WORD.finditer(self._wording))[: 4 * MAX_VALUES]
        return [m for m in found if m[0].lower() not in FILLER or self._is_name(m)]

    def phrases(self, known: set[int]) -> list[Value]:
        """The runs of unused words, leaving out the words that start at a `known` position."""
        runs: list[Value] = []
        for match in self.words():
            start, kind = match.start(), "proper" if match[0][0].isupper() else "phrase"
            if (match[0].lower() in LIMITS and not self._is_name(match)) or start in known:
                continue
            gap = self.text[runs[-1].end : start] if runs and runs[-1].kind == kind else ""
            titled = gap == ". " and runs[-1].value in ("Dr", "Mr", "Ms", "Mrs")
            if (
                gap in (" ", "-")
                or titled
                or (kind == "proper" and gap in (" of ", " of the ", " the ", " in the ", " a "))
            ):
                start = runs.pop().start
            runs.append(Value(kind, self.text[start : match.end()], start, match.end()))
        return runs

    def _is_name(self, word: re.Match[str]) -> bool:
        """Whether a word has a capital in the middle of a sentence, as in "New York"."""
        return word[0].istitle() and len(word[0]) > 1 and bool(self.before(word.start()).strip())

    def before(self, position: int) -> str:
        """The few words before a position, in the same clause and in lower case."""
        return re.split(r"[.!?;,]\s|\n", self.text[max(0, position - 40) : position])[-1].lower()

    def after(self, position: int) -> str:
        """The word after a position, if nothing but a space or a hyphen comes between."""
        return "".join(re.findall(r"^[ -]?([a-z%]+)", self._wording[position:][:30].lower()))


@lru_cache(maxsize=1024)
def sort_of(phrase: str) -> str:
    """Whether a phrase is most like a "person", a "place" or any other "thing"."""
    phrase = " ".join(words(phrase))
    return max(SORTS, key=lambda sort: sum(sorted(similarity(phrase, SORTS[sort].split("|")))[-2:]))


def _read(kind: str, said: str, text: str, today: date, past: bool) -> Any:
    if kind == "date":
        return dates.read_date(said, today, past=past)
    if kind == "time":
        return dates.read_time(said, text)
    if kind in ("money", "number"):
        return float(re.sub(r"[^\d.-]", "", said))
    if kind == "currency":
        return CURRENCIES.get(said.lower().removesuffix("s"), said.upper())
    return said[1:-1] if kind == "quote" else said.lstrip("#")


def _blank(text: str, start: int, end: int) -> str:
    return text[:start] + "\0" * (end - start) + text[end:]


@lru_cache(maxsize=256)
def _with_digits(text: str) -> str:
    """Turn "five" into "5", but not within a quotation, nor the "one" of "that one"."""
    kept = rf"({QUOTED}|\b(?:[Tt]he|[Tt]his|[Tt]hat|[Ww]hich|new|other|same) one\b)"
    pieces = re.split(kept, text.encode(errors="replace").decode().replace("\0", " "))
    pieces[::2] = [numbers.with_digits(piece) for piece in pieces[::2]]
    pieces[::2] = [re.sub(_MAY_I, r"\1can", piece) for piece in pieces[::2]]
    return "".join(pieces)
