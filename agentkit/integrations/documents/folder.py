"""Find the files in a folder and read each one, or say why it cannot be read."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agentkit.errors import SetupError
from agentkit.integrations.documents.index import Index, is_index
from agentkit.integrations.documents.passages import Contents
from agentkit.integrations.documents.pdf import read_pdf
from agentkit.integrations.documents.text import read_markdown, read_plain, read_rows
from agentkit.integrations.documents.word import read_word
from agentkit.models.embedding import WIDTH, embed
from agentkit.system.progress import progress_bar

MAX_FILE_BYTES = 50_000_000
MAX_ENTRIES = 20_000  # files of any kind, and subfolders
MAX_PASSAGES = 100_000

READERS: dict[str, Callable[[Path], Contents]] = {
    ".pdf": read_pdf,
    ".docx": read_word,
    ".md": read_markdown,
    ".markdown": read_markdown,
    ".txt": read_plain,
    ".csv": read_rows,
}
NOT_SEARCHED = "It is a table. Open it with `Table`, or pass csv=True to search its rows."
LEFT_BY_THE_SYSTEM = ("thumbs.db", "desktop.ini", "__macosx")


def read_folder(folder: Path, index: Index | None, *, csv: bool) -> dict[str, Contents]:
    """Every file, by its path there. Nothing is embedded yet, so too large a folder fails early."""
    found = list(_walk(folder))
    files, passages = {}, 0
    with _progress(len(found), "Reading files", shown=bool(index) or len(found) > 20) as advance:
        for path, problem in found:
            name = path.relative_to(folder).as_posix()
            if path.suffix.lower() == ".csv" and not csv:
                problem = NOT_SEARCHED
            files[name] = Contents(left_out=problem) if problem else _read(path, index)
            if (passages := passages + len(files[name].passages)) > MAX_PASSAGES:
                raise SetupError(
                    f"{folder} holds more than the limit of {MAX_PASSAGES:,} passages. "
                    "Choose a smaller folder."
                )
            advance()
    return files


def embed_files(files: list[Contents], index: Index | None) -> NDArray[np.float32]:
    """A vector for every passage. Each file is saved when done, so an interruption loses little."""
    total = sum(len(file.passages) for file in files if file.vectors is None)
    vectors = []
    with _progress(total, "Indexing passages", shown=total > (0 if index else 200)) as advance:
        for file in files:
            if file.vectors is None:
                file.vectors = np.empty((len(file.passages), WIDTH), np.float32)
                for row, passage in enumerate(file.passages):
                    file.vectors[row] = embed([f"{passage.heading}. {passage.text}"])[0]
                    advance()
                if index and file.key:
                    index.save(file, file.vectors)
            vectors.append(file.vectors)
    return np.concatenate(vectors)


def _read(path: Path, index: Index | None) -> Contents:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise SetupError(f"It is over the limit of {MAX_FILE_BYTES:,} bytes. Split it up.")
        key = index.key(path) if index else ""
        file = (index and index.load(key)) or READERS[path.suffix.lower()](path)
    except SetupError as error:  # the file is named beside its cause
        return Contents(left_out=str(error).replace(str(path), "The file", 1))
    except OSError as error:
        return Contents(left_out=_cannot_open(error))
    empty = "" if file.passages else "It holds no text."
    return replace(file, key=key, left_out=file.left_out or empty)


def _walk(folder: Path) -> Iterator[tuple[Path, str]]:
    """Each file, and any reason not to open it, in the same order on every computer."""
    errors: list[OSError] = []
    count = 0
    for parent, folders, names in os.walk(folder, onerror=errors.append):
        folders[:] = sorted(name for name in folders if _is_visible(name) and not is_index(name))
        if (count := count + len(folders) + len(names)) > MAX_ENTRIES:
            raise SetupError(
                f"{folder} holds more than the limit of {MAX_ENTRIES:,} files and subfolders. "
                "Choose a smaller folder."
            )
        links = [name for name in folders if os.path.islink(Path(parent, name))]
        for name in [*sorted(filter(_is_visible, names)), *links]:
            if not os.path.isfile(path := Path(parent, name)):
                yield path, "It is a broken link, a link to a folder, or not an ordinary file."
            elif path.suffix.lower() not in READERS:
                yield path, "This kind of file is not read. Save it as PDF, .docx, .txt or .csv."
            else:
                yield path, ""
    for error in errors:
        yield Path(error.filename), _cannot_open(error)


def _is_visible(name: str) -> bool:
    """Word keeps a hidden file whose name starts with ~$ beside each open document."""
    return not name.startswith((".", "~$")) and name.lower() not in LEFT_BY_THE_SYSTEM


def _cannot_open(error: OSError) -> str:
    return f"It cannot be opened ({error.strerror}). Close it elsewhere, or check its permissions."


def _progress(
    total: int, label: str, *, shown: bool
) -> AbstractContextManager[Callable[[], object]]:
    return progress_bar(total, label) if shown else nullcontext(lambda: None)
