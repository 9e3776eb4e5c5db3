"""Keep each file's passages and vectors on disk, so that it is read and embedded only once.

The index is a folder with one entry for each file. An entry is named by a hash of the file's
bytes, so a changed file has no entry, whatever its date says. An entry ends with its own checksum,
so one that is damaged or half written is made again. That is why nothing here needs a lock.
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

CHECKSUM_BYTES = 32
# Another embedding model gives another vector for this text. It is long enough to be cut short.
PROBE = " ".join(f"The ferry sails at {hour}." for hour in range(60))


class Index:
    """The saved entries of one folder of documents."""

    def __init__(self, directory: Path, documents: Path) -> None:
        self._path = directory / f"index-{_hash(os.fsencode(documents.resolve())).hex()[:16]}"
        try:
            self._path.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds private text
        except OSError as error:
            raise self._cannot_write(error) from None
        # An entry is of no use to another model, or to another version of the readers.
        readers = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
        self._version = _hash(b"".join([embed([PROBE]).tobytes(), *readers]))

    def key(self, path: Path) -> str:
        """The name of the entry for a file as it is now."""
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").digest()
        return _hash(self._version + path.suffix.lower().encode() + digest).hex()

    def load(self, key: str) -> tuple[Contents, NDArray[np.float32]] | None:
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
        contents = Contents([Passage(**passage) for passage in passages], left_out)
        return contents, np.frombuffer(vectors, np.float32).reshape(len(passages), WIDTH)

    def save(self, key: str, contents: Contents, vectors: NDArray[np.float32]) -> None:
        text = json.dumps([[vars(passage) for passage in contents.passages], contents.left_out])
        body = text.encode() + b"\n" + vectors.tobytes()
        try:
            (self._path / key).write_bytes(body + _hash(key.encode() + body))
        except OSError as error:
            raise self._cannot_write(error) from None

    def keep_only(self, keys: set[str]) -> None:
        """Delete the entries of files that have changed or gone, and their text with them."""
        for path in self._path.iterdir():
            if path.name not in keys and re.fullmatch("[0-9a-f]{64}", path.name):
                with suppress(OSError):  # another program has it open, or was quicker
                    path.unlink()

    def _cannot_write(self, error: OSError) -> SetupError:
        return SetupError(
            f"Cannot save the index in {self._path.parent}: {error.strerror}. Free some disk "
            "space, or choose another folder for the index."
        )


def is_index(name: str) -> bool:
    """Whether a folder with this name is an index, which may lie among the documents."""
    return bool(re.fullmatch("index-[0-9a-f]{16}", name))


def _hash(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()
