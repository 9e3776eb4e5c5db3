"""A chat without a screen: the user's actions go in, and what to draw comes out.

It knows nothing of notebooks. All of it runs on one event loop, so nothing here needs a lock.
assets/chat.js is the other side, and lists the actions and the parts of the view.
"""

import asyncio
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from agentkit.agent import Agent
from agentkit.errors import AgentKitError, describe
from agentkit.messages import Message, ToolCall
from agentkit.models.choose import get_model
from agentkit.result import Pending, Result
from agentkit.runnable import Runnable
from agentkit.sessions.session import Session
from agentkit.views import words
from agentkit.views.flow import members_of
from agentkit.views.page import render
from agentkit.views.run import result_html
from agentkit.widgets.markdown import markdown
from agentkit.widgets.turn import Line, Turn

EARLIER_TURNS = 50
REDRAW_SECONDS = 0.05
REDRAW_CHARACTERS = 12_000
"""A turn is drawn whole, so one whose HTML is ten times this is drawn a tenth as often."""
USE_THE_BUTTONS = (
    "Not sent. Press Approve or Deny first. A typed message cannot approve or deny a call."
)
STILL_WORKING = "Not sent. Wait for the reply, or press Stop."
OUTCOMES = {
    "ok": "It was already approved, and it ran.",
    "error": "It was already approved, and it failed.",
    "unknown": "It was already approved. Its outcome is unknown.",
    "denied": "It was already denied, and it did not run.",
    "pending": "The session has changed since it was asked for.",
}


class Controller:
    """One conversation. `send` gets each change to `view`, and `options` go to every run."""

    def __init__(
        self,
        agent: Runnable,
        session: Session,
        send: Callable[[dict[str, Any]], None],
        **options: Any,
    ) -> None:
        self.agent, self.session, self._send, self._options = agent, session, send, options
        self.view: dict[str, Any] = {"log": []}
        self.results: list[Result] = []
        self.turn = Turn([self._on_change], active=agent.name)
        self._earlier: list[str] = []  # The HTML of the turns before this one, and of their traces.
        self._traces: list[str] = []
        self._known: list[object] = []  # What the session held when it was last read.
        self._asked: dict[str, tuple[ToolCall, Line]] = {}  # Each card that was ever shown, by id.
        self._redraw: asyncio.TimerHandle | None = None
        if sum(m.starts_turn for m in session.recent_history(EARLIER_TURNS + 1)) > EARLIER_TURNS:
            self.turn.lines.append(Line("note", ["Older turns are in session.history."]))
        self._read_session()
        self._draw()

    def join(self, turn: Turn) -> None:
        """Show a turn that another chat is running on this session. Either chat can stop it."""
        self._read_session()
        if turn.task:
            if turn.unsent:  # Otherwise it takes the place of what the session has stored of it.
                self._next_turn()
            self.turn = turn
            turn.watchers.append(self._on_change)
        self._draw()

    def stop(self) -> None:
        """Cancel the running turn, unless a newer chat has joined it."""
        if self.turn.task and self.turn.watchers[-1] == self._on_change:
            self.turn.task.cancel()

    def handle(self, action: dict[str, Any]) -> None:
        """Carry out what the user did. The answer has a "refusal", which may be empty."""
        refusal, shown = "", self._waiting
        if not self.turn.task:
            self._read_session()  # A cell or another chat may have used it since the last turn.
        match action:
            case {"kind": "open"}:
                self._draw()
                return self._send(self.view | {"log": dict(enumerate(self.view["log"]))})
            case {"kind": "stop"} if self.turn.task:
                self.turn.task.cancel()
            case _ if self.turn.task:
                refusal = STILL_WORKING
            case {"kind": "send"} if self._waiting:
                refusal = USE_THE_BUTTONS
            case {"kind": "send", "text": str(text)} if text.strip():
                self._next_turn()
                self.turn.unsent = text.strip()
                self.turn.add(Message("user", text.strip()))
                self._start({})
            case {"kind": "decide", "id": str(id), "approved": bool(approved)}:
                self._decide(id, approved, [call for call in self._waiting if call in shown])
            case {"kind": "retry"} if self._can_retry:
                self._start({})
        self._draw(refusal=refusal)

    def _decide(self, id: str, approved: bool, cards: list[Pending]) -> None:
        if call := next((each for each in cards if each.id == id), None):
            self.turn.unsent, self.turn.approved = None, id if approved else None
            what = words.call(call.tool, call.arguments, 80)
            self._start({id: approved}, f"You {'approved' if approved else 'denied'} {what}.")
        else:
            late = (
                f"Your {'approval' if approved else 'denial'} came too late, and changed nothing."
            )
            self.turn.lines.append(Line("late", [late, "\n", self._outcome(id)]))

    def _outcome(self, id: str) -> str:
        """What became of a call that no longer waits."""
        if id not in self._asked:
            return OUTCOMES["pending"]
        asked, line = self._asked[id]
        what, now = words.call(asked.name, asked.arguments, 80), list(_calls_in(line.call))
        if same := [call for call in now if (call.id, call.name) == (asked.id, asked.name)]:
            return f"{what}: {OUTCOMES[same[0].status]}"
        # Once a specialist has finished, the session keeps only its report.
        report = words.brief(now[0].result, 300)
        return f"{what}: It was already decided. The result of {now[0].name}: {report}"

    def _start(self, decisions: dict[str, bool], note: str = "") -> None:
        run = partial(self.agent.run_async, session=self.session, **self._options)
        self.turn.start(partial(run, self.turn.unsent, decisions=decisions), note)

    def _on_change(self, result: Result | None) -> None:
        """Draw soon while the turn runs, and at once when it has ended."""
        if not self.turn.task:
            if result:
                summary = _html("bill", result=result)
                self._traces.append(
                    f'<details class="ak-chat-run"><summary>{summary}</summary>'
                    f"{result_html(result)}</details>"
                )
            self._read_session(shown=True)
            self._draw()
            self.results += [result] if result else []
        elif not self._redraw:
            size = len(self.view["log"][len(self._earlier)])
            delay = REDRAW_SECONDS * max(1, size / REDRAW_CHARACTERS)
            self._redraw = asyncio.get_running_loop().call_later(delay, self._draw)

    def _next_turn(self) -> None:
        self._earlier += self._pieces()
        self.turn.watchers.remove(self._on_change)
        self.turn = Turn([self._on_change], self.turn.unsent, active=self.turn.active)
        self._traces = []

    def _read_session(self, *, shown: bool = False) -> None:
        """Catch up with the session. `shown` says that events have shown its new messages."""
        self._on_practice = _on_practice_model(self.agent)
        try:
            messages = self.session.recent_history(EARLIER_TURNS)
            active, self._waiting = self.session.active_agent, self.session.pending
        except Exception as error:  # A store may raise anything, and the action needs its answer.
            self.turn.lines.append(Line("error", [describe(error)]))
            self._waiting, self._can_retry = [], bool(self.turn.unsent)
            return
        before = self._known
        self._known = [(m.text, [(c.id, c.arguments) for c in m.calls]) for m in messages]
        # Older messages may have left the window, so find where the two lists overlap.
        overlaps = (n for n in range(len(before), 0, -1) if before[-n:] == self._known[:n])
        known = len(messages) if shown else next(overlaps, 0)
        if before and not known and not shown:
            self._next_turn()
            self.turn.lines.append(Line("note", ["The session was cleared or changed elsewhere."]))
        # No event tells of a call that paused, was stopped, or was decided elsewhere.
        self.turn.update(call for message in messages[:known] for call in message.calls)
        for message in messages[known:]:
            if message.starts_turn:
                self._next_turn()
            self.turn.add(message)
        for line in self.turn.lines:
            for call in _calls_in(line.call):
                if call.approval_id:
                    self._asked.setdefault(call.approval_id, (call, line))
        unanswered = any(last.role == "user" or last.calls for last in messages[-1:])
        self._can_retry = bool(unanswered or self.turn.unsent) and not self._waiting
        self.turn.active = active or self.agent.name

    def _pieces(self) -> list[str]:
        """The turn and its traces stand apart, so that drawing one never folds another."""
        lines = _html("turn", lines=self.turn.lines, busy=self.turn.task, markdown=markdown)
        return [lines if self.turn.lines else "", *self._traces]

    def _draw(self, **answer: str) -> None:
        """Work out the whole view, and send the parts that changed."""
        if self._redraw:
            self._redraw.cancel()
        self._redraw, busy = None, bool(self.turn.task)
        waiting = [] if busy else self._waiting
        try:
            state = words.plain(self.session.state)
        except Exception as error:
            state = describe(error)
        has_run = busy or bool(self.results)
        view = {
            "head": _html("head", active=self.turn.active, busy=busy, waiting=waiting),
            "notice": _html("practice", folded=has_run) if self._on_practice else "",
            "state": _html("state", state=state) if state else "",
            "working": words.harmless(words.brief(self.turn.working, 60)) if busy else "",
            "cards": [{"approval_id": c.id, "html": _html("approval", call=c)} for c in waiting],
            "retry": self._can_retry and not busy,
        }
        changes = {name: part for name, part in view.items() if part != self.view.get(name)}
        old, log = self.view["log"], self._earlier + self._pieces()
        changes["log"] = {n: piece for n, piece in enumerate(log) if [piece] != old[n : n + 1]}
        self.view.update(view, log=log)
        self._send(changes | answer)


def _html(part: str, **values: Any) -> str:
    return render("chat", ["session"], part=part, **values)


def _calls_in(call: ToolCall | None) -> Iterator[ToolCall]:
    """A call, and the calls of a specialist that is paused inside it, at any depth."""
    if call:
        yield call
        for inner in (each for message in call.inner for each in message.calls):
            yield from _calls_in(inner)


def _on_practice_model(runnable: Runnable) -> bool:
    """Whether this agent, or a member of this pattern, would run on the practice model now."""
    if not isinstance(runnable, Agent):
        return any(map(_on_practice_model, members_of(runnable)))
    try:
        return getattr(get_model(runnable.model), "name", "") == "practice"
    except AgentKitError:  # Such as a missing key. The first message shows that error.
        return False
