"""A session's state: facts that tools keep, apart from what the model remembers."""

import copy
import inspect
import json
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, JsonValue, TypeAdapter, ValidationError

from agentkit.errors import SetupError, problems
from agentkit.records import Log

R = TypeVar("R")


class State:
    """The live value, and the last copy of it that the store has seen."""

    def __init__(self, initial: BaseModel | dict[str, Any], log: Log) -> None:
        if not isinstance(initial, BaseModel | dict):
            raise SetupError("state= takes a dict or an instance of a pydantic model: Guest().")
        self.lock = threading.RLock()
        self.value: Any = copy.deepcopy(initial)  # Two sessions must not share one object.
        self._class = type(initial) if isinstance(initial, BaseModel) else None
        self._log = log
        self._initial = self._dump()
        self._stored: str | None = None

    def refresh(self) -> None:
        """Take what is stored, if someone else has changed it since we last looked."""
        with self.lock:
            with self._log.reading():
                newest = next(self._log.newest_first(), None)
                stored = None if newest is None else json.dumps(dict(newest["state"]))
            if stored is not None and stored != self._stored:
                try:
                    self.value = self._load(stored)
                except ValueError as error:
                    raise SetupError(
                        f"The stored state no longer fits {type(self.value).__name__} ({error}). "
                        "Nothing was changed: keep the old fields and give new ones a default, or "
                        "open the session without state= to read it as a dict."
                    ) from None
                self._stored = stored

    def save(self) -> None:
        """Store the value if it has changed. If it cannot be stored, undo the change."""
        with self.lock:
            try:
                text = self._dump()
            except SetupError:
                self.undo()
                raise
            if text != self._stored:
                self._log.append(state=json.loads(text))
                self._stored = text

    def undo(self) -> None:
        self.value = self._load(self._stored or self._initial)

    def reset(self) -> None:
        with self.lock:
            self.value = self._load(self._initial)
            self._stored = None
            self.save()

    def _dump(self) -> str:
        """The value as JSON, checked: we store nothing that we could not open again."""
        try:
            if self._class is None:
                return json.dumps(_json_dict().validate_python(self.value), allow_nan=False)
            text = json.dumps(_plain(self.value))
            self._load(text)
            return text
        except ValueError as error:
            raise SetupError(
                f"The state cannot be stored ({_short(error)}). A dict may hold only JSON: text, "
                "numbers, lists and dicts. A pydantic model may hold what its fields allow."
            ) from None

    def _load(self, text: str) -> Any:
        if self._class is None:
            return json.loads(text)
        try:
            value = self._class.model_validate_json(text, by_name=True, by_alias=False)
        except ValidationError as error:
            raise ValueError(problems(error)) from None
        if lost := _dropped(json.loads(text), _plain(value)):
            raise ValueError(f"it has no field {', '.join(lost)}")
        return value


@dataclass
class StateWriter:
    """One run's right to change the state. It ends when the run lets go of the session."""

    state: State
    open: bool = True

    def update(self, change: Callable[[Any], R]) -> R:
        if inspect.iscoroutinefunction(change):
            raise SetupError("ctx.update takes a plain function. Await first, then update.")
        with self.state.lock:
            if not self.open:
                raise SetupError("The run has ended, so its tools can no longer change the state.")
            self.state.save()
            try:
                returned = change(self.state.value)
            except BaseException:
                self.state.undo()
                raise
            self.state.save()
            return returned

    def save(self) -> None:
        """Store what a tool changed without `update`."""
        if self.state.lock.acquire(blocking=False):  # If an update has it, that will save.
            try:
                self.state.save()
            finally:
                self.state.lock.release()


@cache
def _json_dict() -> TypeAdapter[dict[str, JsonValue]]:
    return TypeAdapter(dict[str, JsonValue])


def _plain(model: BaseModel) -> Any:
    return model.model_dump(mode="json", by_alias=False, round_trip=True, warnings=False)


def _short(error: ValueError) -> str:
    return problems(error) if isinstance(error, ValidationError) else str(error)


def _dropped(stored: Any, kept: Any) -> list[str]:
    """The stored fields that the class would silently throw away."""
    if isinstance(stored, dict) and isinstance(kept, dict):
        inner = (_dropped(stored[key], kept[key]) if key in kept else [key] for key in stored)
    elif isinstance(stored, list) and isinstance(kept, list):
        inner = (_dropped(a, b) for a, b in zip(stored, kept, strict=False))
    else:
        return []
    return sorted({name for names in inner for name in names})
