"""Search a folder of PDF, Word, Markdown and text files by meaning, and check what a report cites.

This file holds the search. `folder.py` finds the files and hands each to its reader, `passages.py`
cuts up what they read, and `index.py` keeps the result for next time.
"""

import os
import re
import unicodedata
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from agentkit.system.origin import needs_extra

with needs_extra("documents"):
    import numpy as np
    from numpy.typing import NDArray

from agentkit.errors import SetupError
from agentkit.integrations.documents.folder import NOT_SEARCHED, embed_files, read_folder
from agentkit.integrations.documents.index import Index
from agentkit.integrations.documents.passages import MAX_PASSAGE_LENGTH, Contents, Passage
from agentkit.integrations.table.choices import listed
from agentkit.models.embedding import embed
from agentkit.system import threads
from agentkit.tools import ToolFunction, tool

__all__ = ["NOT_FOUND", "Documents", "Passage"]

NOT_FOUND = "The library does not say: the search found no passage that answers this."
LABEL = r".+?\.\w+#[\w-]+"

# A score is a similarity of meaning, from 0 for unrelated to 1 for the same, plus a bonus.
WORD_BONUS = 0.2  # for a passage that holds all of the query's words, such as a name or a code
RELATED = 0.2  # a passage that scores less has nothing to do with the query


class Documents:
    """The files in a folder and its subfolders, as labelled passages.

    Args:
        folder: Where your files are. Nothing is written there.
        index: A folder in which to keep the index. Next time, only files that are new or have
            changed are read and embedded.
        csv: Whether to search the rows of CSV files too. For totals, use `Table`.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        index: str | os.PathLike[str] | None = None,
        csv: bool = False,
    ) -> None:
        self.folder = Path(folder).expanduser()
        if not os.path.isdir(self.folder):
            raise SetupError(
                f"{self.folder} is not a folder. Give the folder that holds your files."
            )
        saved = None if index is None else Index(Path(index).expanduser(), self.folder)
        files = read_folder(self.folder, saved, csv=csv)
        self._files = list(files.values())
        if saved:
            saved.keep_only({name: file.key for name, file in files.items() if file.key})
        self.files = [name for name, file in files.items() if file.passages]
        self.skipped = {name: file.left_out for name, file in files.items() if file.left_out}
        """Each file that was not read, or was read only in part, with the cause."""
        self.passages = list(_label(files))
        if not self.passages:
            raise SetupError(
                f"{self.folder} holds no text that can be read. Put PDF, Word, Markdown or text "
                f"files in it.{_list_causes(self.skipped)}"
            )
        if unread := {name: why for name, why in self.skipped.items() if why != NOT_SEARCHED}:
            warnings.warn(f"Skipped, in whole or in part:{_list_causes(unread)}", stacklevel=2)

        self._by_source = {passage.source: passage for passage in self.passages}
        self._holding: dict[str, list[int]] = defaultdict(list)  # each word's passages, by number
        for number, passage in enumerate(self.passages):
            for word in _words(f"{passage.heading} {passage.text}"):
                self._holding[word].append(number)
        # With no index to save, embedding can wait until the first search.
        self._vectors = embed_files(self._files, saved) if saved else None
        self._embedding = threads.RLock()

    def __repr__(self) -> str:
        return f"<Documents: {len(self.files)} files, {len(self.passages)} passages>"

    def search(self, query: str, limit: int = 3) -> list[Passage]:
        """The passages nearest to a query, best first. The list is empty if none is related.

        A near passage may not hold the answer. Whoever reads it must judge that.
        """
        with self._embedding:  # researchers who ask at once share the work of the first search
            if self._vectors is None:
                self._vectors = embed_files(self._files, None)
        if not query.strip():
            return []
        meaning = self._vectors @ embed([query])[0]
        bonus = WORD_BONUS * self._share_of(_words(query[:MAX_PASSAGE_LENGTH]))
        scores = (meaning.round(4) + bonus).round(4)
        best = np.argsort(-scores, kind="stable")
        return [self.passages[i] for i in best[: max(limit, 0)] if scores[i] >= RELATED]

    def passage(self, source: str) -> Passage | None:
        """The passage that a label such as "[fares.md#2]" points at, if there is one."""
        return self._by_source.get(source.strip().removeprefix("[").removesuffix("]"))

    def citations(self, report: str) -> dict[str, Passage | None]:
        """Each passage label in a report, with its passage, or `None` if it was made up."""
        sources = []
        for bracket in re.findall(r"\[([^\[\]\n]{1,500})\]", report):
            labels = [bracket] if self.passage(bracket) else re.findall(LABEL, bracket)
            sources += [label.strip(" ,;") for label in labels]
        return {source: self.passage(source) for source in sources}

    def as_tool(
        self, name: str = "search_documents", description: str | None = None, *, limit: int = 3
    ) -> ToolFunction[str]:
        """`search` as a tool. Each passage it returns starts with the label to cite it by."""

        def search(query: str) -> str:
            """Search the documents for facts. Each passage starts with the label to cite it by.

            Args:
                query: What you want to know, as a question or a sentence.
            """
            found = self.search(query, limit)
            return "\n\n".join(map(str, found)) or NOT_FOUND

        return tool(name=name, description=description)(search)

    def _share_of(self, words: set[str]) -> NDArray[np.float64]:
        """How much of `words` each passage holds, from 0 to 1. A rare word counts for more."""
        shares, total = np.zeros(len(self.passages)), 0.0
        for word in sorted(words):
            holding = self._holding.get(word, [])
            rarity = np.log((1 + len(self.passages)) / max(len(holding), 1))
            shares[holding] += rarity
            total += rarity
        return shares / (total or 1)


def _label(files: dict[str, Contents]) -> Iterator[Passage]:
    """Each passage, with its file's name and a number that no other passage there has."""
    counts: Counter[str] = Counter()
    for path, file in files.items():
        # As a model would type it. A bracket or a line break would end the label.
        name = unicodedata.normalize("NFC", path).replace("[", "(").replace("]", ")")
        name = _printable(name).lstrip(" ,;")
        for passage in file.passages:
            place = f"{name}#{passage.source}-" if passage.source else f"{name}#"
            counts[place] += 1
            yield replace(passage, source=f"{place}{counts[place]}")


def _list_causes(skipped: dict[str, str]) -> str:
    lines = [f"\n  {_printable(f'{name}: {cause}')}" for name, cause in skipped.items()]
    return listed(lines, " ", most=10)


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _words(text: str) -> set[str]:
    """Also without hyphens, since a PDF file may have "manage-ment" at the end of a line."""
    return set(re.findall(r"\w+", f"{text} {text.replace('-', '')}".casefold()))
