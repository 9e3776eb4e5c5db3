"""A conversation as plain data that belongs to no provider.

Providers send a tool call and its result as two messages, and reject a history that holds one
without the other. Here a call owns its result, so nothing can separate the two.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

CallStatus = Literal["unknown", "ok", "error", "pending", "denied"]
UNKNOWN = "This call was interrupted, outcome unknown. Check before you try it again."


@dataclass
class ToolCall:
    """A model's request to run a tool, and what came of it."""

    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    id: str = ""
    result: str = UNKNOWN
    """What the model reads. Until the tool has finished, all we know is that we don't know."""
    status: CallStatus = "unknown"
    malformed: str | None = None
    """What the model sent as arguments, when that was not a JSON object."""
    approval_id: str | None = None
    """While the call waits for a human: the id to decide it by."""
    paused: list[Message] = field(default_factory=list)
    """While a specialist started by this call waits for a human: its conversation so far."""

    def settle(self, status: CallStatus, result: str) -> None:
        """Record where the call stands now."""
        self.status, self.result = status, result
        self.approval_id, self.paused = None, []


@dataclass
class Message:
    """One thing said: by the user, or by a model, together with the calls it made."""

    role: Literal["user", "assistant"]
    text: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    agent: str | None = None
    """The agent that wrote it. On a user message: the agent whose loop asks for a correction."""
    private: dict[str, Any] | None = field(default=None, repr=False)
    """JSON that only the provider that wrote it understands, such as signed reasoning."""

    @property
    def starts_turn(self) -> bool:
        """Whether the user wrote this, which begins a new turn."""
        return self.role == "user" and self.agent is None
