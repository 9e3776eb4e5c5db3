"""What may pass from the documents to the writer.

Anyone may have written a document, and it can hold orders for a model. So the researcher's answer
is not passed on. Code looks up each quotation, and passes on the document's own sentence.
"""

import re

from pydantic import BaseModel, Field

from agentkit.integrations.documents import Passage

MATCH = 0.7  # the share of a quotation's words that a sentence must hold: models copy loosely


class Findings(BaseModel):
    sentences: list[str] = Field(description="Whole sentences from the passages, word for word.")


def look_up(findings: Findings, passages: list[Passage]) -> list[tuple[str, Passage]]:
    """The sentences that were quoted, each with its passage. The rest is dropped."""
    known = [
        (line, each) for each in passages for line in sentences(f"{each.heading}\n{each.text}")
    ]
    quoted = "\n".join(findings.sentences)
    for passage in sorted(passages, key=lambda each: -len(each.source)):  # "#12" before "#1"
        quoted = quoted.replace(passage.source, "")
    if not words(quoted):  # A small model may give only labels. Then it means the whole passages.
        labels = {each.strip("[] ") for each in findings.sentences}
        return [(line, passage) for line, passage in known if passage.source in labels]
    chosen: set[str] = set()
    for wanted in filter(None, map(words, sentences(quoted))):
        shares = {line: len(wanted & words(line)) / len(wanted) for line, _ in known}
        best = max([MATCH, *shares.values()])
        chosen |= {line for line, share in shares.items() if share == best}
    return [(line, passage) for line, passage in dict.fromkeys(known) if line in chosen]


def sentences(text: str) -> list[str]:
    """A sentence ends with its line, or at a stop. "Dr. Ames" and "approx. 40" stay whole."""
    parts = re.split(r"\n|(?<=[.!?])(?<!\b[A-Z][a-z]\.)(?<!\b[A-Z]\.) +(?![a-z\d ])", text)
    return [part.strip() for part in parts if part.strip()]


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
