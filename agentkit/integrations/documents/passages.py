"""Turn the headings, paragraphs and lists that a reader finds into passages that can be cited."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

MAX_PASSAGE_LENGTH = 800  # characters: about as much as the embedding model reads at once
MAX_HEADING_LENGTH = 200  # a longer heading is read as a paragraph
MAX_LEAD_IN_LENGTH = 300  # a longer lead-in would leave too little room for its list


@dataclass(frozen=True)
class Passage:
    """A paragraph, and where it came from."""

    source: str
    """The file's path inside the folder, and the place in that file.

    For example "fares.md#2", "report.pdf#page3-1" or "plan.docx#Budget-2".
    """
    text: str
    heading: str = ""
    """The headings it stands under."""
    page: int | None = None
    """In a PDF file, its page. The first page is 1, whatever number is printed on it."""

    def __str__(self) -> str:
        return f"[{self.source}] {self.text}"


@dataclass
class Block:
    """A heading, a paragraph, an item of a list, a row of a table, or some code."""

    text: str
    level: int = 0
    """For a heading, 1 at the top and more below that. Otherwise 0."""
    is_item: bool = False
    """Items and rows make little sense alone, so they stay with the paragraph above them."""
    is_code: bool = False
    """So does code, which also keeps its spaces and line breaks."""


@dataclass
class Contents:
    """What a reader got out of one file."""

    passages: list[Passage] = field(default_factory=list)
    """So far each source is only a place, such as "page3". The file's name is added later."""
    left_out: str = ""
    """What could not be read, and why."""
    key: str = ""
    """Its entry in the index."""
    vectors: NDArray[np.float32] | None = None
    """One row for each passage, once they have been embedded."""


def to_passages(
    blocks: Iterable[Block], *, page: int | None = None, by_heading: bool = False
) -> list[Passage]:
    """All the text of the blocks, in order. It is cited by page, by heading, or by number alone."""
    passages = []
    for headings, paragraph, items in _paragraphs(blocks):
        place = f"page{page}" if page else ""
        if by_heading and headings:  # "Travel & hotels" gives "Travel-hotels"
            place = "-".join(re.findall(r"\w+", headings[-1]))[:40].rstrip("-")
        pieces = (re.sub(r"^\s", "", p) for p in _pieces(paragraph, items) if re.search(r"\w", p))
        passages += [Passage(place, piece, ": ".join(headings), page) for piece in pieces]
    return passages


def _paragraphs(blocks: Iterable[Block]) -> Iterator[tuple[list[str], str, list[str]]]:
    """Each paragraph, with the headings above it and the items below it.

    From here on, every text starts with the space or line break that joins it to the one before.
    """
    for headings, body in _sections(blocks):
        paragraph, items = "", list[str]()
        for before, block in pairwise([Block(""), *body]):
            text = ("\n" if block.is_code or before.is_code else " ") + block.text.rstrip()
            if block.is_item or block.is_code:
                items.append(text)
            elif paragraph.endswith(":") and not items:
                paragraph += text  # what a colon announces
            else:
                yield headings, paragraph, items
                paragraph, items = text, []
        yield headings, paragraph, items


def _sections(blocks: Iterable[Block]) -> Iterator[tuple[list[str], list[Block]]]:
    """The blocks under each heading. A heading with nothing under it becomes a paragraph."""
    headings: list[Block] = []
    body: list[Block] = []
    for block in [*blocks, Block("The end closes every section.", level=1)]:
        block = block if block.is_code else replace(block, text=" ".join(block.text.split()))
        if not re.search(r"\w", block.text):
            continue
        if block.level and len(block.text) <= MAX_HEADING_LENGTH:
            names = [heading.text for heading in headings]
            if headings and not body and block.level <= headings[-1].level:
                body = [Block(names.pop())]
            yield names, body
            headings = [*(above for above in headings if above.level < block.level), block]
            body = []
        else:
            body.append(block)


def _pieces(paragraph: str, items: list[str]) -> list[str]:
    """A paragraph and its items, cut up if too long. Each part repeats the words that lead in."""
    if len(whole := paragraph + "".join(items)) <= MAX_PASSAGE_LENGTH:
        return [whole]
    *opening, lead_in = re.split(r"(?<=[.!?])(?= )", paragraph)
    if not items or len(lead_in) > MAX_LEAD_IN_LENGTH:
        return _pack([*opening, lead_in, *items], MAX_PASSAGE_LENGTH)
    parts = _pack(items, MAX_PASSAGE_LENGTH - len(lead_in))
    return [*_pack(opening, MAX_PASSAGE_LENGTH), *(lead_in + part for part in parts)]


def _pack(texts: list[str], length: int) -> list[str]:
    """Join texts into pieces of at most `length`. A text is cut only if it is longer than that."""
    lines, sentences = r"\n?.*", r"(?s).+?(?:[.!?](?= )|\Z)"
    words = rf"(?s).{{1,{length}}}(?= |\Z)|.{{1,{length}}}"
    for unit in (lines, sentences, words):
        texts = [
            part for text in texts for part in (re.findall(unit, text) if text[length:] else [text])
        ]
    pieces = [""]
    for text in texts:
        if len(pieces[-1]) + len(text) > length:
            pieces.append("")
        pieces[-1] += text
    return pieces
