"""A session's state: facts that tools keep, apart from what the model remembers."""

import copy
import json
from typing import Any

from pydantic import BaseModel

from agentkit.errors import SetupError
from agentkit.sessions.records import Log
from agentkit.sessions.state_json import dump_state, load_state
from agentkit.system import threads


class State:
    """The live value, and the last copy of it that the store has seen."""

    def __init__(self, initial: BaseModel | dict[str, Any], log: Log) -> None:
        if not isinstance(initial, BaseModel | dict):
            raise SetupError(
                "state= takes a dict or an instance of a pydantic model, as in state=Guest()."
            )
        self.lock = threads.RLock()
        self._initial = self._checked = dump_state(initial)
        self.value: Any = copy.deepcopy(initial)  # Two sessions must not share one object.
        self._class = type(initial) if isinstance(initial, BaseModel) else None
        self._log = log
        self._stored: str | None = None
        self.in_use = False
        """Whether a run holds the session. Nobody else can change what is stored until it ends."""

    def refresh(self) -> None:
        """Take what is stored, if someone else has changed it since we last looked."""
        if self.in_use:
            return
        with self.lock:
            with self._log.reading():
                newest = next(self._log.newest_first(), None)
                if newest is None:
                    if self._stored is not None:  # It was deleted. Do not store it again.
                        self.forget()
                    return
                stored = json.dumps(newest["state"] if self._class else dict(newest["state"]))
            if stored != self._stored:
                try:
                    self.value = load_state(stored, self._class)
                except ValueError as error:
                    raise SetupError(
                        f"The stored state no longer fits {type(self.value).__name__} ({error}). "
                        "Nothing was changed. Keep the old fields in the class and give each new "
                        "field a default, or open the session without state= to read the state as "
                        "a dict."
                    ) from None
                self._stored = self._checked = stored

    def checkpoint(self) -> bool:
        """Accept the value as it is now, and return whether the store lacks it.

        If the value cannot be stored, undo the change and raise.
        """
        with self.lock:
            try:
                self._checked = dump_state(self.value)
            except SetupError:
                self.undo()
                raise
            return self._checked != self._stored

    def undo(self) -> None:
        """Go back to the latest checkpoint."""
        self.value = load_state(self._checked, self._class)

    def roll_back(self) -> None:
        """Go back to what the store has."""
        with self.lock:
            self._checked = self._stored or self._initial
            self.undo()

    def write(self) -> None:
        """Store the latest checkpoint, unless it is stored already. This may wait for the store."""
        if (text := self._checked) != self._stored:
            self._log.append({"state": json.loads(text)})
            self._stored = text
            self._log.keep_newest()

    def save(self) -> None:
        """Store the value as it is now."""
        self.checkpoint()
        self.write()

    def forget(self) -> None:
        """Go back to the value that the session was made with, as if nothing had been stored."""
        with self.lock:
            self._checked, self._stored = self._initial, None
            self.undo()

    def reset(self) -> None:
        """Go back to the value that the session was made with, and store that."""
        with self.lock:
            self.forget()
            self.write()
