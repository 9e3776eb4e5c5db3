"""A conversation that lasts longer than one run."""

import copy
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import BaseModel

from agentkit.approval import pending_in
from agentkit.conversation import Conversation
from agentkit.errors import SetupError
from agentkit.messages import Message
from agentkit.records import Log
from agentkit.result import Pending
from agentkit.state import State, StateWriter
from agentkit.store import MemoryStore, Store


class Session:
    """The history, the state and the active agent of one conversation.

    Args:
        id: What to find it by in the store. With none, a new one is made.
        state: A JSON dict or a pydantic model to start from. Stored state wins over it.
        store: Where it is kept. With none, it lives in memory.
        history: Messages to start from. Stored history wins over them.
        max_turns: How many of the latest turns are sent. All of them are stored.
    """

    def __init__(
        self,
        id: str | None = None,
        *,
        state: BaseModel | dict[str, Any] | None = None,
        store: Store | None = None,
        history: Iterable[Message] = (),
        max_turns: int | None = None,
    ) -> None:
        self._seed = copy.deepcopy(list(history))
        if id is not None and not (isinstance(id, str) and id and id.isprintable()):
            raise SetupError('A session\'s id is one line of text, as in Session("table-12").')
        if store is not None and not isinstance(store, Store):
            raise SetupError('store= takes a Store, as in store=SQLiteStore("sessions.db").')
        if max_turns is not None and not (isinstance(max_turns, int) and max_turns > 0):
            raise SetupError("max_turns counts the present turn too, so it must be 1 or more.")
        if not all(isinstance(message, Message) for message in self._seed) or (
            self._seed and not self._seed[0].starts_turn
        ):
            raise SetupError('history= takes Messages, and the first must be Message("user", ...).')
        self.id = id or uuid.uuid4().hex
        self.max_turns = max_turns
        self._store = MemoryStore() if store is None else store
        self._log = Log(self._store, f"history:{self.id}")
        self._state = State({} if state is None else state, Log(self._store, f"state:{self.id}"))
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
        return self._read().messages

    @property
    def pending(self) -> list[Pending]:
        """The calls that wait for a human."""
        return pending_in(self._read(turns=1).messages)

    @property
    def active_agent(self) -> str | None:
        """The name of the agent on the line. Set it to `None` to go back to the one that is run."""
        return self._read(turns=1).active

    @active_agent.setter
    def active_agent(self, name: str | None) -> None:
        if not isinstance(name, str | None):
            raise SetupError("active_agent takes an agent's name, or None.")
        with self._use() as (chat, _):
            chat.active = name
            chat.record("active")

    def clear(self) -> None:
        """Start over: no history, no active agent, and the state that this was made with.

        The store keeps the old records, but nothing reads them again.
        """
        with self._store.lock(self.id):
            chat = Conversation(count=self._read(turns=1).count, log=self._log)
            chat.record("clear")
            self._state.reset()
            self._seed = []

    def __repr__(self) -> str:
        return f"<Session: {len(self.history)} messages, active agent {self.active_agent}>"

    def _repr_html_(self) -> str:
        from agentkit.views.session import session_html

        return session_html(self)

    def _read(self, turns: int | None = None) -> Conversation:
        chat = Conversation.load(self._log, turns)
        if not chat.count:
            chat.messages, chat.count = copy.deepcopy(self._seed), len(self._seed)
        return chat

    @contextmanager
    def _use(self) -> Iterator[tuple[Conversation, StateWriter]]:
        """Hold the session for one run."""
        with self._store.lock(self.id):
            self._state.refresh()
            chat = Conversation.load(self._log, self.max_turns)
            if self._seed and not chat.count:
                chat.add(*copy.deepcopy(self._seed))
            writer = StateWriter(self._state)
            writer.save()
            try:
                yield chat, writer
            finally:
                with self._state.lock:
                    writer.open = False
                    self._state.save()
