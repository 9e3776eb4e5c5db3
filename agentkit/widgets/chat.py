"""A chat with an agent, in a notebook.

No cell ever waits for it. A click only posts a job to the background loop that `run()` also uses,
and all the rest happens there: so the kernel stays free, and nothing here needs a lock.
"""

import asyncio
import contextvars
from typing import Any

from agentkit.agent import Agent
from agentkit.errors import AgentKitError, GuardrailTripped, SetupError, describe
from agentkit.models.choose import get_model
from agentkit.result import Pending, Result
from agentkit.run.budget import Budget
from agentkit.run.events import Event
from agentkit.runnable import Runnable
from agentkit.safeguards.approval import Decisions
from agentkit.sessions.conversation import is_unfinished
from agentkit.sessions.session import Session
from agentkit.system import progress, threads
from agentkit.views import words
from agentkit.views.flow import members_of
from agentkit.widgets import chat_html as html
from agentkit.widgets.chat_turn import ChatTurn, Line

EARLIER_TURNS = 50
REDRAW_SECONDS = 0.05
REDRAW_CHARACTERS = 10_000
"""A turn is drawn whole, so one that has streamed ten times this is drawn a tenth as often."""
USE_THE_BUTTONS = (
    "Not sent. Press Approve or Deny first. A typed message cannot approve or deny a call."
)
STILL_WORKING = "Not sent. Wait for the reply, or press Stop."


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
            raise SetupError(
                "Chat takes an agent and, optionally, a Session: Chat(triage, session=Session())."
            )
        try:  # Not at the top, so that `from agentkit import *` works without these packages.
            from agentkit.widgets.chat_frame import Frame
            from agentkit.widgets.chat_markdown import markdown
        except ModuleNotFoundError as error:
            install = "python -m pip install ipywidgets anywidget markdown-it-py"
            raise SetupError(f"Chat needs {error.name}. Run `{install}`.") from None
        self._markdown = markdown
        self.session = session or Session()
        """The conversation. It is an ordinary session, so cells can read it."""
        self.results: list[Result] = []
        """The result of each run so far, with the partial ones of runs that failed."""
        self._agent, self._context, self._budget = agent, context, budget
        self._variables = contextvars.copy_context()  # So that `use_model` outlasts its block.
        self._task: asyncio.Task[Result] | None = None
        self._redraw: asyncio.TimerHandle | None = None
        self._active = self._working = agent.name
        self._waiting: list[Pending] = []
        self._unsent: str | None = None  # A message that the session has not stored yet.
        self._can_retry = self._has_run = False
        self._frame = Frame(self._post)
        self.widget = self._frame.box
        """The ipywidgets box, to place in a layout of your own."""

        earlier = self.session.recent_history(EARLIER_TURNS + 1)
        starts = [index for index, message in enumerate(earlier) if message.starts_turn]
        self._turn = ChatTurn.stored(earlier[starts[-EARLIER_TURNS:][0] :] if starts else [])
        if len(starts) > EARLIER_TURNS:
            self._turn.lines.insert(0, Line("note", "Older turns are in session.history."))
        self._read_session()
        self._draw()

    def __repr__(self) -> str:
        return f"<Chat with {self._agent.name}: run this cell in JupyterLab to talk>"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        return {**self.widget._repr_mimebundle_(**options), "text/plain": repr(self)}

    def _post(self, action: dict[str, Any]) -> None:
        loop = threads.background_loop()
        loop.call_soon_threadsafe(self._handle, action, context=self._variables.copy())

    def _handle(self, action: dict[str, Any]) -> None:
        """Carry out what the user did in the browser, and tell the browser if it was refused."""
        refusal = ""
        if self._task and action["kind"] == "stop":
            self._task.cancel()
        elif self._task:
            refusal = STILL_WORKING
        else:
            self._read_session()  # A cell or another chat may have used it since the last turn.
            match action:
                case {"kind": "send"} if self._waiting:
                    refusal = USE_THE_BUTTONS
                case {"kind": "send", "text": str(text)} if text.strip():
                    self._send(text.strip())
                case {"kind": "decide", "id": id, "approved": bool(approved)}:
                    self._decide(id, approved)
                case {"kind": "retry"} if self._can_retry:
                    self._start({})
        self._draw()
        self._frame.acknowledge(refusal)

    def _send(self, text: str) -> None:
        self._draw()  # The last turn is about to be left as it is.
        self._frame.new_turn()
        self._turn, self._unsent = ChatTurn([Line("you", text)]), text
        self._start({})

    def _decide(self, id: str, approved: bool) -> None:
        if call := next((each for each in self._waiting if each.id == id), None):
            what = f"{call.tool}({words.brief(words.arguments(call.arguments), 80)})"
            note = f"You {'approved' if approved else 'denied'} {what}."
            self._turn.lines.append(Line("note", note))
            self._unsent = None
            self._start({id: approved})

    def _start(self, decisions: Decisions) -> None:
        """Start a run: on a message, on a decision, or on from where the last one stopped."""
        self._turn.decisions, self._working = decisions, self._active
        self._waiting, self._can_retry, self._has_run = [], False, True
        self._task = asyncio.create_task(self._run(decisions))
        self._task.add_done_callback(self._finish)

    async def _run(self, decisions: Decisions) -> Result:
        with progress.own_progress():
            return await self._agent.run_async(
                self._unsent,
                session=self.session,
                context=self._context,
                budget=self._budget,
                decisions=decisions,
                on_event=self._on_event,
            )

    def _on_event(self, event: Event) -> None:
        self._unsent, self._working = None, event.to or event.agent
        self._turn.take(event)
        if event.kind == "handoff" and len(event.path) == 1:
            self._active = self._working
        if not self._redraw:
            delay = REDRAW_SECONDS * max(1, self._turn.streamed / REDRAW_CHARACTERS)
            self._redraw = asyncio.get_running_loop().call_later(delay, self._draw)

    def _finish(self, task: asyncio.Task[Result]) -> None:
        self._task, result = None, None
        if task.cancelled():
            self._turn.lines.append(Line("note", "Stopped."))
        elif error := task.exception():
            self._turn.lines.append(_error(error))
            if isinstance(error, GuardrailTripped):
                self._unsent = None  # A blocked message is not offered again.
            result = error.result if isinstance(error, AgentKitError) else None
        else:
            result = task.result()
        if result:
            self._frame.add_trace(html.run(result))
        self._read_session()
        self._draw()
        if result:
            self.results.append(result)

    def _read_session(self) -> None:
        """Find out where the session stands while nothing is running."""
        self._on_practice = _on_practice_model(self._agent)
        self._active, self._waiting, unfinished = self._agent.name, [], False
        try:
            messages = self.session.recent_history(EARLIER_TURNS)
            self._active = self.session.active_agent or self._active
            self._waiting = self.session.pending
            # No event tells of a call that paused, was stopped, or was decided elsewhere.
            self._turn.update(call for message in messages for call in message.calls)
            unfinished = is_unfinished(messages)
        except AgentKitError as error:
            self._turn.lines.append(_error(error))
        self._can_retry = (unfinished or bool(self._unsent)) and not self._waiting

    def _draw(self) -> None:
        if self._redraw:
            self._redraw.cancel()
        self._redraw, busy = None, bool(self._task)
        try:
            state = html.state(self.session.state)
        except AgentKitError as error:
            state = html.turn(ChatTurn([_error(error)]), self._markdown, busy=False)
        self._frame.show(
            head=html.head(self._active, busy=busy, waiting=bool(self._waiting)),
            notice=html.practice_notice(folded=self._has_run) if self._on_practice else "",
            turn=html.turn(self._turn, self._markdown, busy=busy),
            state=state,
        )
        self._frame.offer(
            working=words.harmless(words.brief(self._working, 60)) if busy else "",
            approvals={call.id: html.approval(call) for call in self._waiting},
            retry=self._can_retry,
        )


def _on_practice_model(runnable: Runnable) -> bool:
    """Whether this agent, or a member of this pattern, would run on the practice model now."""
    if not isinstance(runnable, Agent):
        return any(map(_on_practice_model, members_of(runnable)))
    try:
        return getattr(get_model(runnable.model), "name", "") == "practice"
    except AgentKitError:  # Such as a missing key. The first message shows that error.
        return False


def _error(error: BaseException) -> Line:
    return Line("error", describe(error) if isinstance(error, Exception) else repr(error))
