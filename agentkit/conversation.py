"""The messages that one run works on, and how each change to them is saved."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from agentkit.messages import Message, ToolCall
from agentkit.records import Log


@dataclass
class Conversation:
    """With a log, every change is stored as it is made. A specialist's conversation has none."""

    messages: list[Message] = field(default_factory=list)
    count: int = 0
    """How many messages there have ever been, with those trimmed or cleared."""
    active: str | None = None
    """The agent that is on the line."""
    entry: str | None = None
    """The agent that was run."""
    had_context: bool = False
    """Whether the latest turn was given a context. The context itself is never stored."""
    log: Log | None = None
    max_turns: int | None = None
    prefix: str = ""
    """For a specialist: where its call stands in its parent's conversation."""
    can_pause: bool = False

    @classmethod
    def load(cls, log: Log, max_turns: int | None = None) -> Conversation:
        """Read back from the newest record, only as far as `max_turns` needs."""
        chat = cls(log=log, max_turns=max_turns)
        newer: dict[int, Any] = {}  # The latest version of each call of the next message back.
        turns = 0
        with log.reading():
            for number, record in enumerate(log.newest_first()):
                if number == 0:
                    chat.count = int(record["count"])
                    chat.active, chat.entry = record["active"], record["entry"]
                    chat.had_context = record["had_context"]
                if record["kind"] == "clear" or (max_turns and turns >= max_turns):
                    break
                if record["kind"] == "call":
                    newer.setdefault(record["position"], record["call"])
                elif record["kind"] != "active":
                    while newer:
                        position, call = newer.popitem()
                        record["messages"][-1]["calls"][position] = call
                    messages = _json(list[Message]).validate_python(record["messages"])
                    chat.messages += reversed(messages)
                    turns += sum(message.starts_turn for message in messages)
        chat.messages.reverse()
        return chat

    @property
    def calls(self) -> list[ToolCall]:
        """The calls of the latest step. No earlier call ever changes."""
        return self.messages[-1].calls if self.messages else []

    @property
    def unfinished(self) -> bool:
        """Whether the last turn still lacks its answer."""
        return bool(self.calls) or (bool(self.messages) and self.messages[-1].role == "user")

    def window(self) -> tuple[Message, ...]:
        """What is sent: the last `max_turns` turns, whole."""
        if self.max_turns is None:
            return tuple(self.messages)
        starts = [index for index, message in enumerate(self.messages) if message.starts_turn]
        return tuple(self.messages[starts[-self.max_turns :][0] :])

    def place(self, position: int, *, ahead: int = 0) -> str:
        """A name for a call of the latest step that is unique in the whole tree, for good."""
        return f"{self.prefix}{self.count + ahead}.{position + 1}"

    def add(self, *messages: Message) -> None:
        self.messages += messages
        self.count += len(messages)
        if self.log:
            self.record("messages", messages=_plain(list[Message], list(messages)))

    def save(self, position: int) -> None:
        """Store the new status and result of one call of the latest step."""
        if self.log:
            self.record("call", position=position, call=_plain(ToolCall, self.calls[position]))

    def record(self, kind: str, **fields: Any) -> None:
        # Each record says who is active, so a handoff and its result are saved as one.
        if self.log:
            where = {"count": self.count, "active": self.active, "entry": self.entry}
            self.log.append(kind=kind, **where, had_context=self.had_context, **fields)


@cache
def _json(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def _plain(shape: Any, value: Any) -> Any:
    return _json(shape).dump_python(value, exclude_defaults=True)
