"""A conversation as plain data, in a form that belongs to no provider.

Providers send a tool call and its result as two messages, and reject a history that has one
without the other. Here the result is a field of the call, so nothing can separate the two.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, Field

from agentkit.attachments import Attachment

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
    attachments: tuple[Attachment, ...] = field(default=(), repr=False)
    checked: dict[str, bool] = field(default_factory=dict, repr=False, compare=False)
    """On a user's message: whether each agent's input guardrails passed it, by the agent's name."""
    task: Any = field(default=None, repr=False)
    """Set on a pattern's work so far, whose calls are its members' runs. No history shows it."""

    @property
    def starts_turn(self) -> bool:
        """Whether the user wrote this. A turn is such a message, and all that is done about it."""
        return self.role == "user" and self.agent is None

    def withdrawn(self) -> Message:
        """A copy that shows who spoke and which tools ran, but nothing of what was said."""
        if self.task is not None:  # The pattern still needs its work, and nothing else reads it.
            return self
        calls = [
            ToolCall(each.name, blanked(each.arguments), each.id, REMOVED, each.status)
            for each in self.calls
        ]
        text = REMOVED if self.text or self.attachments else ""
        return replace(self, text=text, calls=calls, private=None, attachments=())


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
    attachments: tuple[Attachment, ...] = field(default=(), repr=False)
    """The pictures and files that the tool returned."""
    to: str | None = field(default=None, repr=False)
    """For a handoff that was carried out: the agent that took over."""
    approval_id: str | None = field(default=None, repr=False)
    """While the call waits for approval: the id to decide it by."""
    inner: Annotated[list[Message], Field(validation_alias=AliasChoices("inner", "paused"))] = (
        field(default_factory=list, repr=False)
    )
    """The conversation of a specialist that has paused, or of a member, until it has ended."""
    unchecked: bool = field(default=False, repr=False, compare=False)
    """Whether a guardrail may yet block the arguments. If the call is cut off, they are blanked."""
    outcome: dict[str, Any] | None = field(default=None, repr=False)
    """For a pattern's member that has ended: what its run gave."""

    def settle(self, status: CallStatus, result: str) -> None:
        """Record how the call went."""
        if self.unchecked and status in ("error", "denied"):  # No guardrail will pass them now.
            self.arguments = blanked(self.arguments)
        self.unchecked &= status != "ok"
        self.status, self.result = status, result
        self.approval_id, self.inner = None, []

    def defer(self, *, approval_id: str | None = None, inner: Sequence[Message] = ()) -> None:
        """Defer the call: until a human decides, or, for a handoff, until the others are done."""
        self.settle("pending", "This call has not run yet.")
        self.approval_id, self.inner = approval_id, list(inner)

    @property
    def is_deferred(self) -> bool:
        """Whether the call will run later, for either of those reasons."""
        return self.status == "pending"


def blanked(arguments: dict[str, Any]) -> dict[str, Any]:
    """A call's arguments without their values, which a guardrail has blocked."""
    return dict.fromkeys(arguments, REMOVED)
