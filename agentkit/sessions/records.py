"""The stored format: one JSON object a record, each with a version. See docs/sessions.md."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from agentkit.errors import NOT_STORED, SetupError
from agentkit.messages import Message, ToolCall, blanked
from agentkit.sessions.conversation import (
    Conversation,
    Summary,
    extend,
    pending_in,
    withdraw,
)
from agentkit.sessions.decisions import Decision
from agentkit.sessions.store import Store

VERSION = 3
Record = dict[str, Any]


@dataclass
class Change:
    """The part of a history's record that depends on its kind."""

    messages: list[Message] = field(default_factory=list)
    position: int | None = None
    call: ToolCall | None = None
    decision: Decision | None = None
    checked: dict[str, bool] | None = None
    summary: Summary | None = None


@dataclass(frozen=True)
class Log:
    """One list of records in a store, such as a session's history."""

    store: Store
    key: str

    def append(self, fields: Record) -> None:
        record = json.dumps({"version": VERSION, **fields}, default=str)
        try:
            self.store.append(self.key, record)
        except Exception as error:
            error.add_note(NOT_STORED)
            raise

    def keep_newest(self) -> None:
        """Drop the older records, if the store can. If that fails, they only take up room."""
        if keep_newest := getattr(self.store, "keep_newest", None):
            with suppress(Exception):
                keep_newest(self.key)

    def newest_first(self) -> Iterator[Record]:
        for text in self.store.load(self.key):
            record = json.loads(text)
            if record["version"] > VERSION:
                raise SetupError(
                    f"{self.key!r} was stored by a newer agentkit. Upgrade to open this session."
                )
            yield record

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Report a record that does not have the shape we wrote."""
        try:
            yield
        except (ValueError, LookupError, TypeError) as error:
            raise SetupError(
                f"A record of {self.key!r} in the store is damaged. Nothing was changed: restore "
                "a copy of the store, or use another session id."
            ) from error


class Files(dict[str, bytes]):
    """The bytes of a session's attachments, by digest. Each is fetched when it is first needed."""

    def __init__(self, store: Store, id: str) -> None:
        self._index, self._id = Log(store, f"files:{id}"), id

    def __missing__(self, digest: str) -> bytes:
        for record in self._log(digest).newest_first():
            return self.setdefault(digest, b64decode(record["data"]))
        raise KeyError(digest)

    def keep(self, files: dict[str, bytes]) -> None:
        """Store those that are not stored yet."""
        for digest, data in files.items():
            if not any(self._log(digest).newest_first()):
                self._index.append({"digest": digest})  # First, so that `delete` can find it.
                self._log(digest).append({"data": b64encode(data).decode()})

    def logs(self) -> list[Log]:
        """Every list of records that these files take up."""
        return [self._index, *(self._log(each["digest"]) for each in self._index.newest_first())]

    def _log(self, digest: str) -> Log:
        return Log(self._index.store, f"file:{digest}:{self._id}")


def history_record(
    top: Conversation, kind: str, path: tuple[int, ...] = (), **change: Any
) -> tuple[Record, dict[str, bytes]]:
    """A record of one change, and the files that it names.

    Each record names the active agent, so a handoff is stored in one write.
    """
    files: dict[str, bytes] = {}
    record = {name: getattr(top, name) for name in ("count", "active", "entry", "had_context")}
    record |= {"kind": kind, "waiting": any(pending_in(top.messages))}
    record |= _changes().dump_python(Change(**change), exclude_defaults=True, context=files)
    if path or (kind == "call" and top.messages[-1].task is not None):
        record["path"] = path
    return record, files


def read_history(
    log: Log, max_turns: int | None = None, *, summary: bool = False, files: Files | None = None
) -> Conversation:
    """Rebuild a conversation, only as far back as `max_turns` needs.

    With `summary`, also read the latest summary, and every message that it does not cover. Without
    `files`, attachments come without their bytes.
    """
    conversation = Conversation(max_turns=max_turns)
    with log.reading():
        for record in reversed(_needed(log, max_turns, summary)):
            conversation.count = int(record["count"])
            conversation.active, conversation.entry = record["active"], record["entry"]
            conversation.had_context = record["had_context"]
            _apply(record, _changes().validate_python(record, context=files), conversation)
    _blank_unchecked(conversation.messages)
    return conversation


def read_decisions(log: Log) -> list[Decision]:
    """Every decision that was ever stored, oldest first."""
    with log.reading():
        stored = [record["decision"] for record in log.newest_first() if "decision" in record]
        return TypeAdapter(list[Decision]).validate_python(stored[::-1])


def _needed(log: Log, max_turns: int | None, summary: bool) -> list[Record]:
    """The records from the newest back to the start of the first turn that is needed."""
    records: list[Record] = []
    turns, covers, has_next_message = 0, None, False
    for record in log.newest_first():
        if "path" in record:
            if not has_next_message:  # Inner runs and a pattern's work matter only until then.
                records.append(record)
            continue
        records.append(record)
        if record["kind"] == "clear":
            break
        if record["kind"] == "summary" and covers is None:
            covers = record["summary"]["covers"]
        if added := record.get("messages"):
            has_next_message = True
            starts = sum(each["role"] == "user" and not each.get("agent") for each in added)
            turns += starts
            has_gap = summary and (covers is None or record["count"] - len(added) > covers)
            if starts and max_turns and turns >= max_turns and not has_gap:
                break
    return records


def _apply(record: Record, change: Change, conversation: Conversation) -> None:
    messages, position = conversation.messages, change.position or 0
    for step in record.get("path", ()):
        messages = messages[-1].calls[step].inner
    match record["kind"]:
        case "messages":
            extend(messages, change.messages)
        case "call" if change.call:
            messages[-1].calls[position : position + 1] = [change.call]
        case "withdraw":
            withdraw(messages)
        case "checked" if position >= conversation.offset:
            messages[position - conversation.offset].checked = change.checked or {}
        case "summary":
            conversation.summary = change.summary
        case kind if kind not in ("checked", "active", "clear"):
            raise ValueError(kind)


def _blank_unchecked(messages: list[Message]) -> None:
    """Text whose check was cut off is treated as blocked."""
    for call in (call for message in messages for call in message.calls):
        if call.inner:
            _blank_unchecked(call.inner)
        elif call.unchecked and call.status == "unknown":
            call.arguments = blanked(call.arguments)


@cache
def _changes() -> TypeAdapter[Change]:
    return TypeAdapter(Change)
