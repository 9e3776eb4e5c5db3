"""One turn of a chat: the run that works on it, and the lines that show what happened."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from agentkit.attachments import Attachment
from agentkit.errors import AgentKitError, GuardrailTripped, describe
from agentkit.messages import Message, ToolCall
from agentkit.result import Pending, Result
from agentkit.run.events import Event
from agentkit.sessions.decisions import Decision, Decisions
from agentkit.views import words

OUTCOMES = {"ok": ", and it ran", "error": ", and it failed", "unknown": ", with unknown outcome"}


@dataclass
class Line:
    """One bubble or marker."""

    kind: Literal["you", "reply", "call", "handoff", "note", "late", "error"]
    text: list[str] = field(default_factory=list)
    """In pieces, because adding each piece of a stream to one string would copy it every time."""
    agent: str = ""
    call: ToolCall | None = None
    running: bool = False
    attachments: tuple[Attachment, ...] = ()
    models: str = ""
    """Who wrote a reply. It is known once the run has ended."""


@dataclass
class Turn:
    """From one message to the next. A decision or a retry adds another run to the same turn."""

    watchers: list[Callable[[Result | None], None]]
    """One for each chat that shows it. It is called at each change, and gets each run's result."""
    unsent: Message | None = None
    """A message that the session has not stored yet."""
    lines: list[Line] = field(default_factory=list)
    task: asyncio.Future[Result] | None = None
    active: str = ""
    working: str = ""
    """The active agent, or the specialist that it waits for."""
    decisions: Decisions = field(default_factory=dict)
    """What the latest run was started to carry out."""
    note: Line | None = None
    draft: str = ""
    """The text that came with files, if the run failed. A model may be unable to see them."""

    def add(self, message: Message) -> None:
        """Show a message that was stored outside this chat."""
        agent = message.agent or ""
        if message.starts_turn:
            self.lines.append(Line("you", [message.text], attachments=message.attachments))
        elif message.role == "assistant" and message.text.strip():
            self.lines.append(Line("reply", [message.text], agent))
        for call in message.calls:
            # A handoff that waits for the other calls gets its line when it happens.
            if not (call.name.startswith("transfer_to_") and call.status == "pending"):
                self.lines.append(Line("call", agent=agent, call=call))

    def start(self, run: Callable[..., Awaitable[Result]], decisions: Decisions, note: str) -> None:
        """Start a run. The note is shown once the session has accepted the run."""
        said, self.note = self.unsent or Message("user"), None
        self.decisions, self.draft = decisions, said.text if said.attachments else ""

        def on_event(event: Event) -> None:
            self.unsent, self.working = None, event.to or event.agent
            if note and not self.note:
                self.note = Line("note", [note])
                self.lines.append(self.note)
            if len(event.path) == 1:  # What specialists do inside a call is left to the trace.
                self._take(event)
            for watcher in self.watchers:
                watcher(None)

        self.working = self.active
        options = {"attachments": said.attachments, "decisions": decisions, "on_event": on_event}
        self.task = asyncio.ensure_future(run(said.text or None, **options))
        self.task.add_done_callback(partial(self._finish, len(self.lines)))

    def update(self, calls: Iterable[ToolCall]) -> None:
        """Show what became of calls that were running or waiting."""
        unfinished = self._unfinished()
        for call in calls:
            if line := unfinished.get(call.id):
                line.call, line.running = call, False

    def forget_unused(self, waiting: list[Pending]) -> None:
        """A decision was not made after all if its call still waits, as after a refused edit."""
        if any(call.id in self.decisions for call in waiting):
            self.lines = [line for line in self.lines if line is not self.note]

    def outcome_of(self, id: str, stored: list[Decision]) -> str:
        """What became of a call that no longer waits."""
        if not (made := next((each for each in stored if each.id == id), None)):
            return "The conversation has moved on, and that call no longer waits."
        calls = (line.call for line in reversed(self.lines) if line.call)
        same = (c.status for c in calls if (c.name, c.arguments) == (made.tool, made.arguments))
        then = OUTCOMES.get(next(same, ""), "") if made.approved else ", and it did not run"
        how = ("approved" if made.approved else "denied") + (f" by {made.by}" if made.by else "")
        return f"{words.call(made.tool, made.arguments, 80)} was already {how}{then}."

    def _take(self, event: Event) -> None:
        last = self.lines[-1] if self.lines else Line("note")
        if event.kind == "text" and last.kind == "reply":
            last.text.append(event.text)
        elif event.kind == "text" and event.text.strip():
            self.lines.append(Line("reply", [event.text.lstrip()], event.agent))
        elif event.kind == "retry" and last.kind == "reply":
            self.lines.pop()
        elif event.to:
            self.active = event.to
            self.lines.append(Line("handoff", [event.to], event.agent))
        elif event.kind == "tool_call" and (call := event.call):
            if not (line := self._unfinished().get(call.id)):  # A paused call has its line.
                self.lines.append(line := Line("call", agent=event.agent))
            line.call = call
            line.running = not call.approval_id or bool(self.decisions.get(call.approval_id))
        elif event.kind == "tool_result" and event.call:
            self.update([event.call])
        elif event.result and event.result.text and last.kind != "reply":  # A pattern's answer.
            self.lines.append(Line("reply", [event.result.text], event.agent))

    def _unfinished(self) -> dict[str, Line]:
        return {
            line.call.id: line
            for line in self.lines
            if line.call and (line.running or line.call.status in ("pending", "unknown"))
        }

    def _finish(self, first_line: int, task: asyncio.Future[Result]) -> None:
        self.task, result, draft, self.draft = None, None, self.draft, ""
        if task.cancelled():
            self.lines.append(Line("note", ["Stopped."]))
        elif error := task.exception():
            text = describe(error) if isinstance(error, Exception) else repr(error)
            self.lines.append(Line("error", [text]))
            self.draft = draft
            if isinstance(error, GuardrailTripped):
                self.unsent = None  # A blocked message is not offered again.
            result = error.result if isinstance(error, AgentKitError) else None
        else:
            result = task.result()
        for line in self.lines[first_line:]:
            line.models = words.models(result.trace) if result else ""
        for watcher in self.watchers:
            watcher(result)
