"""A conversation that lasts longer than one run."""

from __future__ import annotations

import copy
import uuid
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from typing import Any

from pydantic import BaseModel

from agentkit.errors import SetupError
from agentkit.messages import Message
from agentkit.result import Pending
from agentkit.sessions.conversation import Conversation, Summarizer
from agentkit.sessions.decisions import Decision
from agentkit.sessions.records import (
    Files,
    Log,
    Record,
    history_record,
    read_decisions,
    read_history,
)
from agentkit.sessions.state import State
from agentkit.sessions.state_editor import StateEditor
from agentkit.sessions.store import MemoryStore, Store
from agentkit.sessions.store_thread import StoreThread
from agentkit.system.display import HasView


class Session(HasView):
    """The history, the state and the active agent of one conversation.

    Args:
        id: The session's key in the store. By default, a new id is made.
        state: A JSON dict or a pydantic model to start from. Stored state overrides it.
        store: Where the session is kept. By default, it is kept in memory.
        history: Messages to start from. Stored history overrides them.
        max_turns: How many of the latest turns are sent. All of them are stored.
        summarizer: An agent that summarizes the turns before those. Its summary is sent too.
    """

    def __init__(
        self,
        id: str | None = None,
        *,
        state: BaseModel | dict[str, Any] | None = None,
        store: Store | None = None,
        history: Iterable[Message] = (),
        max_turns: int | None = None,
        summarizer: Summarizer | None = None,
    ) -> None:
        self._seed = copy.deepcopy(list(history))
        if id is not None and not (isinstance(id, str) and id and id.isprintable()):
            raise SetupError('A session\'s id must be one line of text, as in Session("table-12").')
        if store is not None and not isinstance(store, Store):
            raise SetupError('store= takes a Store, as in store=SQLiteStore("sessions.db").')
        if max_turns is not None and not (isinstance(max_turns, int) and max_turns > 0):
            raise SetupError(
                "max_turns must be a whole number, 1 or more, because it includes the current turn."
            )
        if summarizer is not None and not hasattr(summarizer, "run_async"):
            raise SetupError('summarizer= takes an agent, as in summarizer=Agent("summarizer").')
        if summarizer is not None and max_turns is None:
            raise SetupError("summarizer= needs max_turns=, the number of turns to send in full.")
        if not all(isinstance(message, Message) for message in self._seed) or (
            self._seed and not self._seed[0].starts_turn
        ):
            raise SetupError(
                'history= takes a list of Message objects, and the first must be Message("user", '
                "...)."
            )
        self.id = id or uuid.uuid4().hex
        self.max_turns = max_turns
        self.summarizer = summarizer
        self._store = MemoryStore() if store is None else store
        self._log = Log(self._store, f"history:{self.id}")
        self._state_log = Log(self._store, f"state:{self.id}")
        self._state = State({} if state is None else state, self._state_log)
        self._state.refresh()  # What cannot be opened is reported now, not in mid-run.
        self._read(turns=1)

    @property
    def state(self) -> Any:
        """What the tools have kept. A change made here is stored when the next run starts."""
        self._state.refresh()
        return self._state.value

    @property
    def history(self) -> list[Message]:
        """A copy of every message, oldest first."""
        return self._said()

    def recent_history(self, turns: int) -> list[Message]:
        """A copy of the last few turns. Older ones are not read from the store."""
        return self._said(turns)

    @property
    def summary(self) -> str | None:
        """The latest summary of the turns that have left the window, if one has been made."""
        summary = read_history(self._log, 1, summary=True).summary
        return summary.text if summary else None

    @property
    def pending(self) -> list[Pending]:
        """The calls that wait for a human."""
        return self._read(turns=1).pending

    @property
    def decisions(self) -> list[Decision]:
        """Every approval and denial, at any depth, with who decided and when. Oldest first."""
        return read_decisions(self._log)

    @property
    def active_agent(self) -> str | None:
        """The name of the agent that gets the next message. `None` means the one that you run."""
        return self._read(turns=1).active

    @active_agent.setter
    def active_agent(self, name: str | None) -> None:
        if not isinstance(name, str | None):
            raise SetupError("active_agent takes an agent's name, or None.")
        with self._locked() as conversation:
            conversation.active = name
            self._write(*history_record(conversation, "active"))

    def clear(self) -> None:
        """Start over: no history, summary or active agent, and the state that this was made with.

        The store keeps the old messages, but nothing reads them again. To erase them, use `delete`.
        """
        with self._store.lock(self.id):
            empty = Conversation(count=self._read(turns=1).count)
            self._write(*history_record(empty, "clear"))
            self._state.reset()
            self._seed = []

    def delete(self) -> None:
        """Erase the session from its store permanently. Using its id again starts a new one."""
        name, erase = type(self._store).__name__, getattr(self._store, "erase", None)
        if erase is None:
            raise SetupError(
                f"{name} cannot delete a session, and nothing was changed. Add a method "
                "erase(keys) to the store, which removes every record under those keys."
            )
        with self._store.lock(self.id):
            logs = [self._log, self._state_log, *Files(self._store, self.id).logs()]
            erase([log.key for log in logs])
            if any(True for log in logs for _ in self._store.load(log.key)):
                raise SetupError(
                    f"{name}.erase left records of this session behind. Fix that method so that it "
                    "removes every record under the keys that it is given."
                )
            self._state.forget()
            self._seed = []

    def __repr__(self) -> str:
        return f"<Session: {len(self.history)} messages, active agent {self.active_agent}>"

    def _write(self, record: Record, files: dict[str, bytes]) -> None:
        Files(self._store, self.id).keep(files)
        self._log.append(record)

    def _said(self, turns: int | None = None) -> list[Message]:
        try:
            conversation = self._read(turns, Files(self._store, self.id))
        except SetupError:  # A file is also missing if the session was deleted just now.
            if self._read(turns).messages:
                raise
            return []
        messages = conversation.window() if conversation.messages else ()
        return [message for message in messages if message.task is None]

    def _read(self, turns: int | None = None, files: Files | None = None) -> Conversation:
        conversation = read_history(self._log, turns, files=files)
        if conversation.count:
            self._seed = []  # What is stored wins, also once someone has deleted it.
        else:
            conversation.messages, conversation.count = copy.deepcopy(self._seed), len(self._seed)
        return conversation

    @contextmanager
    def _locked(self) -> Iterator[Conversation]:
        """Lock the session and load it. This waits for the store, both on entry and on exit."""
        with self._store.lock(self.id):
            self._state.refresh()
            files, summary = Files(self._store, self.id), bool(self.summarizer)
            conversation = read_history(self._log, self.max_turns, summary=summary, files=files)
            conversation.summarizer = self.summarizer
            if self._seed and not conversation.count:
                seed = copy.deepcopy(self._seed)
                conversation.messages, conversation.count = seed, len(seed)
                self._write(*history_record(conversation, "messages", messages=seed))
            self._seed = []
            self._state.in_use = True
            try:
                self._state.save()
                yield conversation
            finally:
                self._state.in_use = False

    @asynccontextmanager
    async def _hold(self) -> AsyncIterator[tuple[Conversation, StateEditor]]:
        """Hold the session for one run, and do all the waiting on a thread of its own."""
        thread, held = StoreThread(self._store), ExitStack()
        editor = StateEditor(self._state, thread)

        async def store(kind: str, path: tuple[int, ...], **change: Any) -> None:
            record, files = history_record(conversation, kind, path, **change)
            await thread.run(lambda: self._write(record, files))

        def take() -> Conversation:
            conversation = held.enter_context(self._locked())
            held.callback(editor.close)
            return conversation

        def let_go() -> None:
            try:
                held.close()
            finally:
                thread.stop()

        try:
            conversation = await thread.run(take)
            conversation.on_change = store
            yield conversation, editor
        finally:
            await thread.run(let_go)
