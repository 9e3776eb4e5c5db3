"""A chat with an agent, in a notebook.

No cell ever waits for it. A click only posts a job to the background loop that `run()` also uses,
and all the rest happens there: so the kernel stays free, and nothing here needs a lock.
"""

import asyncio
import contextvars
from collections.abc import Callable
from functools import partial
from typing import Any

from agentkit import threads
from agentkit.approval import pending_in
from agentkit.budget import Budget
from agentkit.errors import AgentKitError, SetupError
from agentkit.events import Event
from agentkit.result import Pending, Result
from agentkit.runnable import Runnable
from agentkit.scope import describe
from agentkit.session import Session
from agentkit.views import chat_html as html
from agentkit.views.chat_turn import Line, Turn

try:
    import ipywidgets as w
except ImportError:
    raise SetupError("Chat needs ipywidgets. Run `python -m pip install ipywidgets`.") from None

EARLIER_TURNS = 50
REDRAW_SECONDS = 0.05
ENTER_SECONDS = 0.3


class Chat:
    """End a cell with `Chat(agent)` to talk to it. The other arguments are those of `run`."""

    def __init__(
        self,
        agent: Runnable,
        *,
        session: Session | None = None,
        context: Any = None,
        budget: Budget | None = None,
    ) -> None:
        if not isinstance(agent, Runnable) or not isinstance(session, Session | None):
            raise SetupError("Chat takes an agent and a Session: Chat(triage, session=Session()).")
        self.session = session or Session()
        """The conversation. It is an ordinary session, so cells can read it."""
        self.results: list[Result] = []
        """The result of each run so far, with the partial ones of runs that failed."""
        self._name = agent.name
        self._run = partial(agent.run_async, session=self.session, context=context, budget=budget)
        self._variables = contextvars.copy_context()  # So that `use_model` outlasts its block.
        self._task: asyncio.Task[Result] | None = None
        self._active = agent.name
        self._unsent: str | None = None
        self._redraw: asyncio.TimerHandle | None = None
        self._entered: asyncio.TimerHandle | None = None

        self._head, self._state = _html("head"), _html("state")
        self._log, self._cards = _box("log"), _box("cards")
        self._input = w.Text(
            placeholder="Type a message, then press Enter", continuous_update=False
        )
        self._input.on_msg(self._later(self._on_enter))
        self._input.observe(self._later(self._on_typed), "value")
        self._send = _button("Send", self._later(self._submit), "primary")
        self._stop = _button("Stop", self._later(lambda: self._task and self._task.cancel()))
        self._retry = _button("Try again", self._later(lambda: self._start(self._unsent)), "retry")
        talk = _box("talk", _box("scroll", self._log), self._cards, self._retry)
        entry = _box("entry", self._input, self._send, self._stop)
        self.widget = _box("frame", self._head, _box("body", talk, self._state), entry)
        """The ipywidgets box, to place in a layout of your own."""
        self.widget.children += (_html("style", html.style()),)

        earlier = self.session._read(EARLIER_TURNS + 1).messages
        starts = [index for index, message in enumerate(earlier) if message.starts_turn]
        self._open(Turn.stored(earlier[starts[-EARLIER_TURNS:][0] :] if starts else []))
        if len(starts) > EARLIER_TURNS:
            self._turn.lines.insert(0, Line("note", "Older turns are in session.history."))
        self._settle(interrupted=True)

    def __repr__(self) -> str:
        return f"<Chat with {self._name}: run this cell in JupyterLab to talk>"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        return {**self.widget._repr_mimebundle_(**options), "text/plain": repr(self)}

    def _later(self, job: Callable[[], object]) -> Callable[..., object]:
        """A widget callback that has the background loop do the job."""
        post = threads._background().call_soon_threadsafe
        return lambda *_: post(job, context=self._variables.copy())

    # The browser reports Enter first, and only then the text, if that has changed. Sending the text
    # at each key instead would be worse: it lags, and Enter would send half a sentence.
    def _on_enter(self) -> None:
        self._entered = self._entered or _after(ENTER_SECONDS, self._submit)

    def _on_typed(self) -> None:
        if self._entered:
            self._submit()

    def _submit(self) -> None:
        if self._entered:
            self._entered.cancel()
        self._entered = None
        if (text := self._input.value.strip()) and not self._task:  # If busy, it stays in the box.
            self._input.value = ""
            self._start(text)

    def _decide(self, call: Pending, approved: bool) -> None:
        note = f"You {'approved' if approved else 'denied'} {call.tool}."
        if call in self._waiting:  # The second click of a double click finds it gone.
            self._start(None, Turn([Line("note", note)], decisions={call.id: approved}))

    def _start(self, text: str | None, turn: Turn | None = None) -> None:
        """Run one turn: on a message, on a decision, or on from where the last one stopped."""
        if self._task:
            return
        self._open(turn or Turn([Line("you", text)] if text else []))
        self._unsent = text
        run = self._run(text, decisions=self._turn.decisions, on_event=self._hear)
        self._task = asyncio.create_task(run)
        self._task.add_done_callback(self._finish)
        self._offer([], retry=False)
        self._draw()

    def _hear(self, event: Event) -> None:
        self._turn.take(event)
        if event.kind == "handoff" and len(event.path) == 1:
            self._active = event.to or self._active
        self._redraw = self._redraw or _after(REDRAW_SECONDS, self._draw)

    def _finish(self, task: asyncio.Task[Result]) -> None:
        self._task, result, turn = None, None, self._turn
        if task.cancelled():
            turn.lines.append(Line("note", "Stopped."))
        elif error := task.exception():
            turn.lines.append(_error(error))
            result = error.result if isinstance(error, AgentKitError) else None
        else:
            result = task.result()
        if turn.started:
            self._unsent = None
        self._settle(interrupted=task.cancelled() or bool(task.exception()))
        if result:
            self._log.children += (_html("run", html.run(result)),)
            self.results.append(result)

    def _settle(self, *, interrupted: bool) -> None:
        """Show where the session stands now that nothing is running."""
        self._active, waiting, unfinished = self._name, [], False
        try:
            chat = self.session._read(turns=1)
            self._active, waiting = chat.active or self._name, pending_in(chat.messages)
            self._turn.update(chat.calls)  # No event tells of a call that paused or was stopped.
            unfinished = interrupted and chat.unfinished and not waiting
        except AgentKitError as error:
            self._turn.lines.append(_error(error))
        self._offer(waiting, retry=unfinished or bool(self._unsent))
        self._draw()

    def _open(self, turn: Turn) -> None:
        # A widget for each turn, so that drawing this one never folds a run view that is open.
        self._turn, self._lines = turn, _html("turn")
        self._log.children += (self._lines,)

    def _offer(self, waiting: list[Pending], *, retry: bool) -> None:
        """Show the buttons that make sense now. The text box is left alone: it may be in use."""
        self._waiting, old = waiting, self._cards.children
        self._cards.children = [
            _box(
                "card",
                _html("ask", html.approval(call)),
                _button("Approve", self._later(partial(self._decide, call, True)), "primary"),
                _button("Deny", self._later(partial(self._decide, call, False))),
            )
            for call in waiting
        ]
        for card in old:
            for each in (*card.children, card):
                each.close()
        self._retry.layout.display = None if retry else "none"
        self._send.disabled, self._stop.disabled = bool(self._task), not self._task

    def _draw(self) -> None:
        if self._redraw:
            self._redraw.cancel()
        self._redraw, busy = None, bool(self._task)
        self._lines.value = html.turn(self._turn, busy=busy)
        self._head.value = html.head(self._active, busy=busy, waiting=bool(self._waiting))
        try:
            self._state.value = html.state(self.session.state)
        except AgentKitError as error:
            self._state.value = html.turn(Turn([_error(error)]), busy=False)
        self._state.layout.display = None if self._state.value else "none"


def _error(error: BaseException) -> Line:
    return Line("error", describe(error) if isinstance(error, Exception) else repr(error))


def _after(seconds: float, job: Callable[[], None]) -> asyncio.TimerHandle:
    return asyncio.get_running_loop().call_later(seconds, job)


def _html(part: str, value: str = "") -> Any:
    return w.HTML(value).add_class(f"ak-chat-{part}")


def _box(part: str, *children: Any) -> Any:
    return w.Box(children).add_class(f"ak-chat-{part}")


def _button(label: str, on_click: Callable[..., object], look: str = "plain") -> Any:
    button = w.Button(description=label).add_class(f"ak-chat-{look}")
    button.on_click(on_click)
    return button
