"""What can go wrong, sorted by who can fix it."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

    from agentkit.result import Result


class AgentKitError(Exception):
    """The base of every agentkit error. The message names the fix."""

    result: Result | None = None
    """What the run had done so far, if the error was raised during a run."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of a page of frames from inside the package.
        return [f"{type(self).__name__}: {self}"]


class SetupError(AgentKitError):
    """A mistake in the program or its settings. No model can fix it, so the whole run stops."""


class ModelError(AgentKitError):
    """A model could not be reached, or would not answer."""

    def __init__(
        self,
        message: str,
        *,
        status: int | None = None,
        retry_after: float | None = None,
        outage: bool | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        """The HTTP status, if the service sent one."""
        self.retry_after = retry_after
        """The seconds that the service asked us to wait, if it said."""
        if outage is None:
            outage = status is None or status in (408, 429) or status >= 500
        self.outage = outage
        """Whether the model was down, too slow or rate-limited, so that another might answer."""


class NoAnswer(ModelError):
    """A model replied with no text and no tool call."""


class LimitExceeded(AgentKitError):
    """A run was stopped at a limit before it had an answer."""

    def __init__(self, message: str, *, limit: str = "") -> None:
        super().__init__(message)
        self.limit = limit
        """Which one: "max_steps", "max_tokens", a field of `Budget`, or a limit of a pattern."""

    def _render_traceback_(self) -> list[str]:
        hint = "To see the run so far, run this in a new cell: import sys; sys.last_value.result"
        return [*super()._render_traceback_(), *([hint] if self.result else [])]


class GuardrailTripped(AgentKitError):
    """A guardrail blocked an agent's input or its output.

    A reason may quote the blocked text, so it is not in the message, which models and users read.
    """

    def __init__(
        self, message: str, *, guardrail: str = "", reason: str = "", side: str = ""
    ) -> None:
        super().__init__(message)
        self.guardrail = guardrail
        """The name of the function that blocked it."""
        self.reason = reason
        """What that function returned."""
        self.side = side
        """What it blocked: "input" or "output"."""
        self.add_note(f"Reason: {reason}")  # Only a traceback shows a note.

    def _render_traceback_(self) -> list[str]:
        return [*super()._render_traceback_(), *self.__notes__]


class SessionBusy(AgentKitError):
    """Another run is using this session."""


NOT_STORED = "The session's store failed to add a record. Fix the store, and run again."
"""A note on an error of a user's own store. That error keeps its class, which they may catch."""


def is_store_failure(error: Exception) -> bool:
    """Whether a store raised this error when it was given a record."""
    return NOT_STORED in getattr(error, "__notes__", ())


def describe(error: Exception) -> str:
    """Write an error as one piece of text, for a model or a person to read."""
    return str(error) if isinstance(error, AgentKitError) else f"{type(error).__name__}: {error}"


def list_problems(error: ValidationError) -> str:
    """Say what was wrong, field by field, without repeating the values."""
    found = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:10])
    return "; ".join(each.removeprefix(": ") for each in found)
