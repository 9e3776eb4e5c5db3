"""Where sessions are kept: lists of records, and a lock for each session."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol, runtime_checkable

from agentkit.errors import SessionBusy


@runtime_checkable
class Store(Protocol):
    """Three methods are all that a new store needs. They may be called from any thread.

    Three more are optional:

    - `keep_newest(key)` drops every record under a key but the newest. Without it, old copies of
      the state pile up.
    - `erase(keys)` removes every record under these keys, all or none. `Session.delete` needs it.
    - `waiting()` gives each ID whose newest record under "history:ID" has `"waiting": true`.
    """

    def load(self, key: str) -> Iterable[str]:
        """The records under a key, newest first, as they were at one moment.

        Fetch them lazily: most readers stop early.
        """
        ...

    def append(self, key: str, record: str) -> None:
        """Add one record, whole or not at all."""
        ...

    def lock(self, session_id: str) -> AbstractContextManager[object]:
        """Hold a session for one run, or raise `SessionBusy` at once.

        The lock must not outlive a process that dies.
        """
        ...


class MemoryStore:
    """The store of a session that was given none."""

    def __init__(self) -> None:
        self._records: dict[str, list[str]] = {}
        self._holders: dict[str, object] = {}

    def load(self, key: str) -> Iterator[str]:
        return reversed(self._records.get(key, []))

    def append(self, key: str, record: str) -> None:
        self._records.setdefault(key, []).append(record)

    def keep_newest(self, key: str) -> None:
        self._records[key] = self._records.get(key, [])[-1:]

    def erase(self, keys: Sequence[str]) -> None:
        for key in keys:
            self._records.pop(key, None)

    @contextmanager
    def lock(self, session_id: str) -> Iterator[None]:
        holder = object()
        if self._holders.setdefault(session_id, holder) is not holder:  # One step, for any thread.
            raise busy()
        try:
            yield
        finally:
            del self._holders[session_id]


def busy() -> SessionBusy:
    return SessionBusy(
        "Another run is using this session. Wait until it ends, or give each conversation a "
        "Session with an id of its own."
    )
