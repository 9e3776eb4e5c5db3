"""What a human can say about a call that waits, and what is stored of that."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from datetime import datetime
from typing import Any


@dataclass(frozen=True)
class Approve:
    """A value for `decisions=` that lets the call run. `True` is short for `Approve()`."""

    arguments: dict[str, Any] | None = None
    """All the arguments to run it with, in place of the model's."""
    _: KW_ONLY
    by: str | None = None
    """Who decided."""


@dataclass(frozen=True)
class Deny:
    """A value for `decisions=` that refuses the call. `False` is short for `Deny()`."""

    reason: str | None = None
    """The model reads this."""
    _: KW_ONLY
    by: str | None = None
    """Who decided."""

    def __bool__(self) -> bool:
        return False


Decisions = Mapping[str, bool | Approve | Deny]


@dataclass(frozen=True)
class Decision:
    """An entry of `session.decisions`: who decided what, and when."""

    id: str
    tool: str
    arguments: dict[str, Any]
    """What was approved, after any edit, or what was denied."""
    approved: bool
    at: datetime
    by: str | None = None
    reason: str | None = None
    proposed: dict[str, Any] | None = None
    """The model's own arguments, if they were edited."""
