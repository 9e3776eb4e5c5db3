"""The file that a `RecordedModel` writes and reads. docs/recordings.md describes its format."""

import json
from pathlib import Path
from tempfile import gettempdir
from typing import Any, Literal, Self
from zlib import crc32

from pydantic import BaseModel, ValidationError, model_validator

from agentkit.errors import SetupError, list_problems
from agentkit.system.locks import file_lock

REPLAYED = "Replayed from a recording: nothing was sent or spent."
"""The note on every reply that comes out of a recording. The views know one by it."""


class SavedCall(BaseModel):
    """A tool call in a reply."""

    name: str
    arguments: dict[str, Any]
    id: str = ""
    malformed: str | None = None


class SavedReply(BaseModel):
    """A reply, without what was private to its provider."""

    text: str = ""
    calls: list[SavedCall] = []
    stop: Literal["done", "length", "refusal"] = "done"
    input_tokens: int
    output_tokens: int
    cached_tokens: int = 0
    cost: float | None = None
    estimated: bool = False
    notes: list[str] = []
    scores: dict[str, float] = {}


class SavedError(BaseModel):
    """A `ModelError`. A run may go on after one, so a replay needs it too."""

    message: str
    status: int | None = None
    outage: bool | None = None


class Exchange(BaseModel):
    """One request and what came of it."""

    model: str
    asked_for: str | None = None
    request: dict[str, Any]
    reply: SavedReply | None = None
    error: SavedError | None = None
    exact: bool = False
    """Whether only the very same request matches. Without it, see matching.py."""

    @property
    def version(self) -> Literal[1, 2]:
        """The first version of the format that can hold this. A file gets no higher one."""
        parts = (p for m in self.request.get("messages", ()) for p in (m, *m.get("calls", ())))
        has_files = any("attachments" in part for part in parts)
        return 2 if has_files or (self.reply and self.reply.cached_tokens) else 1

    @model_validator(mode="after")
    def _has_one_outcome(self) -> Self:
        if (self.reply is None) == (self.error is None):
            raise ValueError("it needs a reply or an error")
        return self


class Contents(BaseModel):
    """The whole file."""

    format: Literal["agentkit-recording"]
    version: Literal[1, 2]
    exchanges: list[Exchange]


class Recording:
    """A file of exchanges, read again whenever it has changed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._cached: tuple[object, list[Exchange]] = None, []
        self._added: set[str] = set()

    def read(self) -> list[Exchange]:
        """What the file holds now. A missing or empty file holds nothing."""
        try:
            stat = self.path.stat()
            if (version := (stat.st_mtime_ns, stat.st_size, stat.st_ino)) != self._cached[0]:
                data = self.path.read_bytes()
                exchanges = Contents.model_validate(json.loads(data)).exchanges if data else []
                self._cached = version, exchanges
        except FileNotFoundError:
            return []
        except (OSError, ValueError, RecursionError) as error:
            why = list_problems(error) if isinstance(error, ValidationError) else str(error)
            raise SetupError(
                f"{self.path} is damaged, is not a recording, or is from a newer agentkit "
                f"({why[:200]}). It was left as it is. Restore it, upgrade, or name another file."
            ) from None
        return self._cached[1]

    def add(self, new: Exchange) -> None:
        """Save an exchange, in place of what an earlier recording got for the same request."""
        asked = new.asked_for, new.request
        key = json.dumps(asked, sort_keys=True)

        def stays(old: Exchange) -> bool:
            return (old.asked_for, old.request) != asked or bool(key in self._added and old.reply)

        with file_lock(Path(gettempdir(), f"agentkit-{crc32(bytes(self.path)):x}.lock")):
            self.write([*filter(stays, self.read()), new])
            self._added.add(key)

    def write(self, exchanges: list[Exchange]) -> None:
        """Save these exchanges, in place of all that the file holds."""
        version: Any = max((each.version for each in exchanges), default=1)
        contents = Contents(format="agentkit-recording", version=version, exchanges=[*exchanges])
        text = contents.model_dump_json(indent=2, exclude_defaults=True)
        draft = Path(f"{self.path}.part")  # So that a crash cannot leave half a file.
        try:
            draft.parent.mkdir(parents=True, exist_ok=True)
            draft.write_text(text + "\n", encoding="utf-8", newline="\n")
            stat = draft.replace(self.path).stat()
        except OSError as error:
            raise SetupError(f"Cannot write {self.path}: {error.strerror}. Name another.") from None
        self._cached = (stat.st_mtime_ns, stat.st_size, stat.st_ino), contents.exchanges
