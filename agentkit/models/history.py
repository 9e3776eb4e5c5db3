"""From any history to one that every provider accepts.

A history may hold what a model made up, what another provider wrote, or what an interrupt left
behind. It is repaired on the way out, the same way every time. What is stored never changes.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from secrets import token_hex
from typing import Any

from agentkit.attachments import Attachment
from agentkit.messages import REMOVED, Message, ToolCall

JSON = dict[str, Any]

LEGAL_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_-]")
NUDGE = "Go on."
"""Stands in for the user where a model would have nothing to answer."""
FILE_MARK = token_hex(16)
"""Marks where a file goes in a request. It is random so that no text can pass for it."""


@dataclass
class Call:
    """A tool call with a legal name, a unique id and a JSON object for arguments."""

    id: str
    name: str
    arguments: str
    result: str
    failed: bool
    denied: bool = False
    files: Sequence[Attachment] = field(default=(), repr=False)


@dataclass
class OutgoingMessage:
    """A message that is safe to send."""

    role: str
    text: str
    calls: list[Call] = field(default_factory=list)
    private: JSON | None = None
    """What the provider left on this message, if it may still go back."""
    files: Sequence[Attachment] = ()


def repair_history(messages: Sequence[Message]) -> list[OutgoingMessage]:
    """Messages that are never empty, in which the model only speaks after the user or a tool."""
    history: list[OutgoingMessage] = []
    ids: set[str] = set()
    for message in messages:
        text = message.text if message.text.strip() else ""
        if message.role == "assistant" and (text or message.calls):
            _await_reply(history)
            calls = [_repair_call(call, ids) for call in message.calls]
            # The reasoning behind a call that a guardrail blocked may repeat the blocked text.
            blocked = any(
                c.status == "error" and REMOVED in c.arguments.values() for c in message.calls
            )
            private = None if blocked else message.private
            history.append(OutgoingMessage("assistant", text, calls, private))
        elif (text or message.attachments) and history and history[-1].role == "user":
            history[-1].text = "\n\n".join(filter(None, (history[-1].text, text)))
            history[-1].files = (*history[-1].files, *message.attachments)
        elif text or message.attachments:
            history.append(OutgoingMessage("user", text, files=message.attachments))
    _await_reply(history)
    return history


def _await_reply(history: list[OutgoingMessage]) -> None:
    if not history or (history[-1].role == "assistant" and not history[-1].calls):
        history.append(OutgoingMessage("user", NUDGE))


def _repair_call(call: ToolCall, ids: set[str]) -> Call:
    id, number = call.id, len(ids)
    while id in ids or not LEGAL_ID.fullmatch(id):
        id, number = f"call_{number}", number + 1
    ids.add(id)
    try:
        arguments = json.dumps(call.arguments, ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError):
        arguments = "{}"
    name = NOT_IN_A_NAME.sub("_", call.name)[:64] or "unnamed"
    failed, denied = call.status != "ok", call.status == "denied"
    return Call(id, name, arguments, call.result, failed, denied, call.attachments)


def expire_private(
    history: Sequence[OutgoingMessage], setup: object, origin: str | None = None
) -> str:
    """Drop the private data that is no longer valid, and return a hash of the conversation.

    A provider signs its reasoning together with all that came before: instructions, tools and
    messages. So each reply is stamped with a running hash of those. A handoff, a trim or another
    provider's reply breaks the chain, and everything before the last break is always left out.

    Other servers insist on getting back what they sent, whatever has changed since. Their data is
    marked with its `origin`, and is kept if the request is going there.
    """
    running = sha256(ascii(setup).encode())
    valid: list[OutgoingMessage] = []
    for entry in history:
        if entry.role == "assistant":
            valid.append(entry)
            expected = stamp(running.hexdigest(), entry.text, len(entry.calls))
            if not entry.private or entry.private.get("stamp") != expected:
                for stale in valid:
                    if origin is None or (stale.private or {}).get("origin") != origin:
                        stale.private = None
                valid.clear()
        running.update(ascii((entry.role, entry.text, entry.calls)).encode())
        for file in (*entry.files, *(file for call in entry.calls for file in call.files)):
            running.update(file.digest.encode())
    return running.hexdigest()


def stamp(conversation: str, text: str, calls: int) -> str:
    """The mark of one reply at one point in one conversation."""
    return sha256(ascii((conversation, text.strip(), calls)).encode()).hexdigest()[:24]


def base64_of(file: Attachment) -> str:
    """Stands for a file's content in a body. To write megabytes as JSON each time would be slow."""
    return FILE_MARK + file.digest


def with_files(body: bytes, files: Sequence[Attachment]) -> bytes:
    """A body with each file's content in its place."""
    content = {file.digest.encode(): file.base64 for file in files}
    mark = f"{FILE_MARK}(.{{64}})".encode()
    return re.sub(mark, lambda found: content[found[1]], body) if files else body


def read_call(name: str | None, arguments: object, id: str | None) -> ToolCall:
    """A call as a provider sent it. Arguments may be JSON text or already parsed."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    try:
        parsed = json.loads(text.strip() or "{}")
        json.dumps(parsed, allow_nan=False)  # Python reads NaN and 1e999, which JSON cannot hold.
    except (ValueError, RecursionError):
        parsed = None
    if isinstance(parsed, dict):
        return ToolCall(name or "", parsed, id or "")
    return ToolCall(name or "", {}, id or "", malformed=text)
