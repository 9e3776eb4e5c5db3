"""Keep each file's passages and vectors on disk, so that it is read and embedded only once.

The index is a folder with one entry for each file. An entry is named by a hash of the file's
bytes, so a changed file has no entry, whatever its date says. An entry ends with its own checksum,
so one that is damaged or half written is made again. That is why nothing here needs a lock.

Each folder of documents also has a list of its files and their entries. An entry stays only while
a list names it for a file that still exists.
"""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agentkit.errors import SetupError
from agentkit.integrations.documents.passages import Contents, Passage
from agentkit.models.embedding import WIDTH, embed
from agentkit.system import sheets

FORMAT = 2  # Format 1 had a subfolder for each folder of documents, and no lists.
CHECKSUM_BYTES = 32
_SAVED = re.compile(r"/index-[0-9a-f]{16}/[0-9a-f]{64}(?:\.json)?$")  # nothing else is deleted
# Another embedding model gives another vector for this text. It is long enough to be cut short.
PROBE = " ".join(f"The ferry sails at {hour}." for hour in range(60))


class Index:
    """The saved entries, as one folder of documents uses them."""

    def __init__(self, directory: Path, documents: Path) -> None:
        self._documents, self._path = documents.resolve(), directory / f"index-{FORMAT:016x}"
        # An entry is of no use to another model, or to another version of the readers.
        here = Path(__file__).parent
        sources = [*here.glob("*.py"), *here.parent.glob("table/*.py"), Path(sheets.__file__)]
        readers = [path.read_bytes() for path in sorted(sources)]
        self._version = _hash(b"".join([embed([PROBE]).tobytes(), *readers]))

    def key(self, path: Path) -> str:
        """The name of the entry for a file as it is now."""
        return _hash(self._version + path.suffix.lower().encode() + _hash(path.read_bytes())).hex()

    def load(self, key: str) -> Contents | None:
        """What was saved under a key, if it is there and whole."""
        try:
            entry = (self._path / key).read_bytes()
        except OSError:
            return None
        body, checksum = entry[:-CHECKSUM_BYTES], entry[-CHECKSUM_BYTES:]
        if checksum != _hash(key.encode() + body):
            return None
        text, _, vectors = body.partition(b"\n")
        passages, left_out = json.loads(text)
        rows = np.frombuffer(vectors, np.float32).reshape(len(passages), WIDTH)
        return Contents([Passage(**passage) for passage in passages], left_out, key, rows)

    def save(self, file: Contents, vectors: NDArray[np.float32]) -> None:
        text = json.dumps([[vars(passage) for passage in file.passages], file.left_out])
        body = text.encode() + b"\n" + vectors.tobytes()
        self._write(file.key, body + _hash(file.key.encode() + body))

    def keep_only(self, keys: dict[str, str]) -> None:
        """Note this folder's entries, by file name. Delete the text of files that have gone."""
        own = json.dumps({str(self._documents / name): key for name, key in keys.items()})
        self._write(f"{_hash(os.fsencode(self._documents)).hex()}.json", own.encode())
        found = self._path.parent.glob("index-*/*")
        saved, wanted = {path for path in found if _SAVED.search(path.as_posix())}, set()
        for listing in (path for path in saved if path.suffix):
            # If a list is damaged, its entries are made again.
            with suppress(OSError, ValueError, AttributeError):
                for file, key in json.loads(listing.read_bytes()).items():
                    if os.path.isfile(file):
                        wanted |= {listing, self._path / str(key)}
        for path in saved - wanted:
            with suppress(OSError):  # another program has it open, or was quicker
                path.unlink()

    def _write(self, name: str, data: bytes) -> None:
        with suppress(OSError):  # so an index that is up to date may be read-only
            if (self._path / name).read_bytes() == data:
                return
        try:
            self._path.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds private text
            (self._path / name).write_bytes(data)
        except OSError as error:
            raise SetupError(
                f"Cannot save the index in {self._path.parent}: {error.strerror}. Free some disk "
                "space, or choose another folder for the index."
            ) from None


def is_index(name: str) -> bool:
    """Whether a folder with this name is an index, which may lie among the documents."""
    return bool(re.fullmatch("index-[0-9a-f]{16}", name))


def _hash(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()
