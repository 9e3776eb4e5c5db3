"""What the chat widget has to show of one turn, worked out from events or from stored messages."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from agentkit.messages import Message, ToolCall
from agentkit.run.events import Event
from agentkit.safeguards.approval import Decisions


@dataclass
class Line:
    """One bubble or marker."""

    kind: Literal["you", "reply", "call", "handoff", "note", "error"]
    beginning: str = ""
    agent: str = ""
    call: ToolCall | None = None
    running: bool = False
    pieces: list[str] = field(default_factory=list)
    """The rest of a streamed reply. Adding each piece to one string would copy it every time."""

    @property
    def text(self) -> str:
        return self.beginning + "".join(self.pieces)


@dataclass
class ChatTurn:
    """The lines from one message to the next, or all that was said before the widget opened.

    A run that goes on after a decision or an error adds to the same turn.
    """

    lines: list[Line] = field(default_factory=list)
    decisions: Decisions = field(default_factory=dict)
    """Those that the latest run was given."""
    streamed: int = 0
    """How many characters have arrived as events."""

    @classmethod
    def stored(cls, messages: Iterable[Message]) -> "ChatTurn":
        """The lines of a history."""
        turn = cls()
        for message in messages:
            agent = message.agent or ""
            if message.starts_turn:
                turn.lines.append(Line("you", message.text))
            elif message.role == "assistant" and message.text.strip():
                turn.lines.append(Line("reply", message.text, agent))
            for call in message.calls:
                target = call.result.removeprefix("Transferred to ")
                if call.name.startswith("transfer_to_") and target != call.result:
                    turn.lines.append(Line("handoff", target.removesuffix("."), agent))
                else:
                    turn.lines.append(Line("call", agent=agent, call=call))
        return turn

    def take(self, event: Event) -> None:
        """Add what just happened. What specialists do inside a call is left to the run view."""
        if len(event.path) > 1:
            return
        self.streamed += len(event.text)
        last = self.lines[-1] if self.lines else Line("note")
        if event.kind == "text" and last.kind == "reply":
            last.pieces.append(event.text)
        elif event.kind == "text" and event.text.strip():
            self.lines.append(Line("reply", event.text.lstrip(), event.agent))
        elif event.kind == "handoff":
            self.lines.append(Line("handoff", event.to or "", event.agent))
        elif event.kind == "tool_call" and event.call:
            self._start_call(event.agent, event.call)
        elif event.kind == "tool_result" and event.call:
            self.update([event.call])
        elif event.result and event.result.text and last.kind != "reply":  # A pattern's answer.
            self.lines.append(Line("reply", event.result.text, event.agent))

    def update(self, calls: Iterable[ToolCall]) -> None:
        """Show what became of calls that were running or waiting."""
        unfinished = self._unfinished()
        for call in calls:
            if line := unfinished.get(call.id):
                line.call, line.running = call, False

    def _start_call(self, agent: str, call: ToolCall) -> None:
        line = self._unfinished().get(call.id)  # A call that was paused already has its line.
        if line is None:
            self.lines.append(line := Line("call", agent=agent))
        line.call = call
        line.running = call.approval_id is None or self.decisions.get(call.approval_id, False)

    def _unfinished(self) -> dict[str, Line]:
        return {
            line.call.id: line
            for line in self.lines
            if line.call and (line.running or line.call.is_deferred)
        }
