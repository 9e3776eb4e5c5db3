"""A chat without a screen: the user's actions go in, and what to draw comes out.

It knows nothing of notebooks. All of it runs on one event loop, so nothing here needs a lock.
assets/chat.js is the other side, and lists the actions and the parts of the view.
"""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from agentkit.agent import Agent
from agentkit.attachments import MAX_BYTES, SIGNATURES
from agentkit.errors import AgentKitError, SetupError, describe
from agentkit.messages import Message
from agentkit.models.choose import get_model
from agentkit.models.protocol import Model, name_of
from agentkit.result import Pending, Result
from agentkit.runnable import Runnable
from agentkit.sessions.decisions import Decisions
from agentkit.sessions.session import Session
from agentkit.views import run, words
from agentkit.views.flow import members_of
from agentkit.views.page import Page, data_url
from agentkit.widgets import forms
from agentkit.widgets.markdown import markdown
from agentkit.widgets.turn import Line, Turn

EARLIER_TURNS, MAX_PICTURES = 50, 12
REDRAW_SECONDS = 0.05
REDRAW_CHARACTERS = 12_000
"""A turn is drawn whole, so one whose HTML is ten times this is drawn a tenth as often."""
USE_THE_BUTTONS = "Not sent. Press Approve or Deny first. A typed message cannot decide a call."
NOT_YOURS = "Not sent. A call waits for someone else's decision."
STILL_WORKING = "Not sent. Wait for the reply, or press Stop."


class Controller:
    """One conversation. `send` gets each change to the view, and `options` go to every run.

    Without `can_decide`, waiting calls are only shown. `by` is stored with each decision.
    `max_bytes` limits the files of one message. Each of `suggestions` is offered until it is sent.
    `has_chooser` says that the page can answer the action "choose" with a form to choose an LLM.
    """

    def __init__(
        self,
        agent: Runnable,
        session: Session,
        send: Callable[[dict[str, Any]], None],
        *,
        can_decide: bool = True,
        by: str | None = None,
        max_bytes: int = MAX_BYTES,
        suggestions: Sequence[str] = (),
        has_chooser: bool = False,
        **options: Any,
    ) -> None:
        self.agent, self.session, self._send, self._options = agent, session, send, options
        self._can_decide, self._by, self._limit = can_decide, by, min(max_bytes, MAX_BYTES)
        self._suggestions = [each.strip() for each in suggestions]
        self._has_chooser = has_chooser
        self.view: dict[str, Any] = {"log": []}
        self.results: list[Result] = []
        self.turn = Turn([self._on_change], active=agent.name)
        self._earlier: list[str] = []  # The HTML of the turns before this one, and of their traces.
        self._traces: list[str] = []
        self._known: list[tuple[str, list[str]]] = []  # What the session held when last read.
        self._page = Page(has_script=True)
        self._waiting: list[Pending] = []
        self._redraw: asyncio.TimerHandle | None = None
        if sum(m.starts_turn for m in session.recent_history(EARLIER_TURNS + 1)) > EARLIER_TURNS:
            self.turn.lines.append(Line("note", ["Older turns are in session.history."]))
        self._read_session()
        self._update_view()
        self._pictures_sent = len(self._page.pictures)  # A page gets these when it opens.

    def handle(self, action: dict[str, Any]) -> None:
        """Carry out what the user did. The answer has a "refusal", which may be empty."""
        self._read_session()  # A cell or another chat may have used it since the last turn.
        if action == {"kind": "open"}:
            self.view, self._pictures_sent = {"log": []}, 0
            return self._draw()
        try:
            refusal = self._carry_out(action)
        except SetupError as error:
            refusal = f"Not sent. {error}"
        self._draw(refusal=refusal or "")

    def refresh(self, running: Turn | None = None) -> None:
        """Show what others have done with the session, and a turn that another chat runs on it."""
        self._read_session()
        if running and running.task:
            if running.unsent:  # Otherwise it takes the place of what the session has stored of it.
                self._next_turn()
            self.turn = running
            running.watchers.append(self._on_change)
        self._draw()

    def stop(self) -> None:
        """Cancel the running turn, unless a newer chat has joined it."""
        if self.turn.task and self.turn.watchers[-1] == self._on_change:
            self.turn.task.cancel()

    def _carry_out(self, action: dict[str, Any]) -> str | None:
        """Do it, or return why not."""
        match action:
            case {"kind": "stop"} if self.turn.task:
                self.turn.task.cancel()
            case _ if self.turn.task:
                return STILL_WORKING
            case {"kind": "decide"} if not self._can_decide:
                return NOT_YOURS
            case {"kind": "decide", "id": str(id), "approved": bool()}:
                self._decide(id, action)
            case {"kind": "send"} if self._waiting:
                return USE_THE_BUTTONS if self._can_decide else NOT_YOURS
            case {"kind": "send", "text": str(text)}:
                files = forms.uploads(action.get("files", []), self._limit)
                if text.strip() or files:
                    self._next_turn()
                    self.turn.unsent = Message("user", text.strip(), attachments=files)
                    self.turn.add(self.turn.unsent)
                    self._start({})
            case {"kind": "retry"} if self._can_retry:
                self._start({})
        return None

    def _decide(self, id: str, action: dict[str, Any]) -> None:
        if call := next((each for each in self._waiting if each.id == id), None):
            decision, note = forms.decision(call, action, self._by)
            self.turn.unsent = None
            self._start({id: decision}, note)
            return
        late = f"Your {'approval' if action['approved'] else 'denial'} came too late"
        try:
            outcome = self.turn.outcome_of(id, self.session.decisions)
        except Exception as error:
            outcome = describe(error)
        self.turn.lines.append(Line("late", [f"{late}, and changed nothing.\n{outcome}"]))

    def _start(self, decisions: Decisions, note: str = "") -> None:
        job = partial(self.agent.run_async, session=self.session, **self._options)
        self.turn.start(job, decisions, note)

    def _on_change(self, result: Result | None) -> None:
        """Draw soon while the turn runs, and at once when it has ended."""
        if not self.turn.task:
            if result:
                trace = run.html(result, replace(self._page, colours={}))
                summary = f"<summary>{self._html('bill', result=result)}</summary>"
                self._traces.append(f'<details class="ak-chat-run">{summary}{trace}</details>')
            self._read_session(shown=True)
            self.turn.forget_unused(self._waiting)
            self._draw(draft=self.turn.draft)
            self.results += [result] if result else []
        elif not self._redraw:
            size = len("".join(self.view["log"][len(self._earlier) :][:1]))
            delay = REDRAW_SECONDS * max(1, size / REDRAW_CHARACTERS)
            self._redraw = asyncio.get_running_loop().call_later(delay, self._draw)

    def _next_turn(self) -> None:
        self._earlier += self._pieces()
        self.turn.watchers.remove(self._on_change)
        self.turn = Turn([self._on_change], self.turn.unsent, active=self.turn.active)
        self._traces = []

    def _read_session(self, *, shown: bool = False) -> None:
        """Catch up with the session. `shown` says that events have shown its new messages."""
        if self.turn.task:
            return
        self._without_llm = _without_llm(self.agent)
        try:
            messages = self.session.recent_history(EARLIER_TURNS)
            active, self._waiting = self.session.active_agent, self.session.pending
        except Exception as error:  # A store may raise anything, and the action needs its answer.
            self.turn.lines.append(Line("error", [describe(error)]))
            self._can_retry = bool(self.turn.unsent)
            return
        before, self._known = self._known, [(m.text, [c.id for c in m.calls]) for m in messages]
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
        unanswered = any(last.role == "user" or last.calls for last in messages[-1:])
        self._can_retry = bool(unanswered or self.turn.unsent) and not self._waiting
        self.turn.active = active or self.agent.name

    def _html(self, part: str, **values: Any) -> str:
        return self._page.render("chat", ["session"], part=part, **values)

    def _pieces(self) -> list[str]:
        """The turn and its traces stand apart, so that drawing one never folds another."""
        lines = self._html("turn", lines=self.turn.lines, busy=self.turn.task, markdown=markdown)
        return [lines if self.turn.lines else "", *self._traces]

    def _notice(self) -> str:
        """What a chat with no live LLM can answer. `prepare` may hide tools from this user."""
        agent, tools = self.agent, []
        if isinstance(agent, Agent) and not agent.prepare:
            tools = [*agent.tools_by_name, *(getattr(a, "name", a) for a in agent.handoffs)]
        return self._html(
            "practice",
            tools=tools,
            is_recording=any(hasattr(model, "live") for model in self._without_llm),
            has_chooser=self._has_chooser,
            folded=self.turn.task or self.results,
        )

    def _update_view(self) -> dict[str, Any]:
        """Work out the whole view, and return the parts that changed."""
        busy, html = bool(self.turn.task), self._html
        waiting = [] if busy else self._waiting
        unsaid = [each for each in self._suggestions if (each, []) not in self._known]
        try:
            state = words.plain(self.session.state)
        except Exception as error:
            state = describe(error)
        view = {
            "head": html("head", active=self.turn.active, busy=busy, waiting=waiting),
            "notice": self._notice() if self._without_llm else "",
            "choose": self._has_chooser and bool(self._without_llm) and not busy,
            "state": html("state", state=state) if state else "",
            "working": words.harmless(words.brief(self.turn.working, 60)) if busy else "",
            "cards": [forms.card(call, html("approval", call=call)) for call in waiting],
            "suggestions": [] if busy or waiting else unsaid,
            "retry": self._can_retry and not busy,
            "can_decide": self._can_decide,
            "accepts": {"starts": [s.decode() for s in SIGNATURES.values()], "bytes": self._limit},
        }
        changes = {name: part for name, part in view.items() if part != self.view.get(name)}
        old, log = self.view["log"], self._earlier + self._pieces()
        changes["log"] = {n: piece for n, piece in enumerate(log) if [piece] != old[n : n + 1]}
        self.view.update(view, log=log)
        return changes

    def _draw(self, **answer: str) -> None:
        if self._redraw:
            self._redraw.cancel()
        self._redraw, changes = None, self._update_view()
        new = list(self._page.pictures.values())[self._pictures_sent :][-MAX_PICTURES:]
        self._pictures_sent = len(self._page.pictures)
        self._send(changes | answer | {"pictures": {each.digest: data_url(each) for each in new}})


def _without_llm(runnable: Runnable) -> list[Model]:
    """The models of this agent or pattern that would leave a new message to the practice model."""
    if not isinstance(runnable, Agent):
        return [model for member in members_of(runnable) for model in _without_llm(member)]
    try:
        model = get_model(runnable.model)
        return [model] if name_of(getattr(model, "live", model)) == "practice" else []
    except AgentKitError:  # Such as a missing key. The first message shows that error.
        return []
