"""A conversation as plain data, in a form that belongs to no provider.

Providers send a tool call and its result as two messages, and reject a history that has one
without the other. Here the result is a field of the call, so nothing can separate the two.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

CallStatus = Literal["unknown", "ok", "error", "pending", "denied"]
UNKNOWN = "This call was interrupted, outcome unknown. Check before you try it again."
REMOVED = "(Removed by a guardrail.)"


@dataclass
class Message:
    """One thing that was said: by the user, or by a model together with the calls that it made."""

    role: Literal["user", "assistant"]
    text: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    agent: str | None = None
    """The agent that wrote it. A "user" message has one only if the loop wrote it, to ask that
    agent's model for a correction."""
    private: dict[str, Any] | None = field(default=None, repr=False)
    """JSON that only the provider that wrote it understands, such as signed reasoning."""

    @property
    def starts_turn(self) -> bool:
        """Whether the user wrote this. A turn is such a message, and all that is done about it."""
        return self.role == "user" and self.agent is None

    def withdrawn(self) -> Message:
        """A copy that shows who spoke and which tools ran, but nothing of what was said."""
        calls = [
            ToolCall(
                call.name, dict.fromkeys(call.arguments, REMOVED), call.id, REMOVED, call.status
            )
            for call in self.calls
        ]
        return replace(self, text=self.text and REMOVED, calls=calls, private=None)


@dataclass
class ToolCall:
    """A model's request to run a tool, and the result."""

    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    id: str = ""
    result: str = UNKNOWN
    """What the model reads."""
    status: CallStatus = "unknown"
    """A call is stored as "unknown" before it runs, because the program may die while it does."""
    malformed: str | None = None
    """What the model sent as arguments, when that was not a JSON object."""
    approval_id: str | None = None
    """While the call waits for approval: the id to decide it by."""
    paused: list[Message] = field(default_factory=list)
    """While a specialist that this call started waits for approval: its conversation so far."""

    def settle(self, status: CallStatus, result: str) -> None:
        """Record how the call went."""
        self.status, self.result = status, result
        self.approval_id, self.paused = None, []

    def defer(self, *, approval_id: str | None = None, paused: Sequence[Message] = ()) -> None:
        """Defer the call: until a human decides, or, for a handoff, until the others are done.

        Stored sessions spell both as the status "pending". In code, ask the two properties below.
        """
        self.settle("pending", "This call has not run yet.")
        self.approval_id, self.paused = approval_id, list(paused)

    @property
    def is_deferred(self) -> bool:
        """Whether the call has been deferred, for any reason."""
        return self.status == "pending"

    @property
    def is_pending(self) -> bool:
        """Whether the call waits for a human, either itself or inside a specialist."""
        return bool(self.approval_id or self.paused)
