"""What a check is, and how its return value becomes a verdict.

A check is a plain or async function of a `Result`. It returns `True` to pass. To fail, it returns
`False` or the reason as text, or it raises `AssertionError`.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from agentkit.errors import AgentKitError, ModelError, SetupError, describe
from agentkit.result import Result
from agentkit.system import threads
from agentkit.tracing.span import Span

Check = Callable[..., Any]
Outcome = Literal["passed", "failed", "error"]
"""An "error" is a model's failure to answer. It counts as neither a pass nor a fail."""

HOW_TO_ANSWER = (
    "A check must return True to pass. To fail, it returns False or the reason as a string."
)


@dataclass(frozen=True)
class Verdict:
    """The outcome of one check on one result."""

    check: str
    status: Outcome
    reason: str = ""
    error: Exception | None = field(default=None, repr=False)
    """What the check raised, if it raised."""


class Reason(str):
    """Why a built-in check failed. It is falsy, so `assert`, `and` and `or` see a failure."""

    def __bool__(self) -> bool:
        return False


class ReasonToPass(Reason):
    """Why a judge passed an answer. It is truthy."""

    def __bool__(self) -> bool:
        return True


@dataclass(frozen=True, repr=False)
class ReadyCheck:
    """A check with the name that reports show for it."""

    name: str
    test: Callable[[Result], bool | Reason]
    forbids: str | None = None
    """The tool that must not be called. With a typing mistake here, the check could never fail."""

    def __call__(self, result: Result) -> bool | Reason:
        return self.test(result)

    def __repr__(self) -> str:
        return self.name


async def run_check(check: Check, result: Result, context: Any) -> Verdict:
    """Call one check. Whatever it raises becomes part of the verdict, except a `SetupError`."""
    name = check_name(check)
    arguments = [result, context] if _accepts(check, 2) and not _accepts(check, 1) else [result]
    try:
        value = await threads.call(check, *arguments)
    except SetupError:
        raise
    except AgentKitError as error:  # The check ran an agent, such as a judge, that gave no answer.
        return Verdict(name, "error", describe(error), error)
    except AssertionError as error:
        return Verdict(name, "failed", str(error), error)
    except Exception as error:
        return Verdict(name, "failed", f"The check raised {describe(error)}", error)
    if isinstance(value, str):
        status: Outcome = "passed" if isinstance(value, ReasonToPass) else "failed"
        return Verdict(name, status, "".join(value))  # As plain text, even if it is a `Reason`.
    if not _is_yes_or_no(value):
        returned = "None" if value is None else f"a {type(value).__name__}"
        return Verdict(name, "failed", f"The check returned {returned}. {HOW_TO_ANSWER}")
    return Verdict(name, "passed" if value else "failed")


def model_error_in(trace: Span) -> ModelError | None:
    """A model's error that ended a run at any depth, even if the run above it went on."""
    # On a request's own span an error may have been made good, by a fallback model.
    errors = (span.error for span in trace.walk() if span.kind != "model")
    return next((error for error in errors if isinstance(error, ModelError)), None)


def check_name(check: Check) -> str:
    """What a report calls a check."""
    if isinstance(check, ReadyCheck):
        return check.name
    if isinstance(check, partial):
        return check_name(check.func)
    return str(getattr(check, "__name__", type(check).__name__)).strip("<>")


def validate_check(check: Any) -> None:
    """Refuse what cannot be called as a check, before any request is paid for."""
    if not (callable(check) and (_accepts(check, 1) or _accepts(check, 2))):
        given = check_name(check) if callable(check) else f"{check!r:.100}"
        raise SetupError(
            f"A check must be a function that takes (result) or (result, context). {given} is not "
            "such a function."
        )


def _accepts(check: Check, count: int) -> bool:
    try:
        inspect.signature(check).bind(*[None] * count)
    except TypeError:
        return False
    except ValueError:  # Some built-in functions have no signature.
        return count == 1
    return True


def _is_yes_or_no(value: Any) -> bool:
    """A score of 0.1 and the pair `(False, "why")` are both true, but must not pass."""
    if isinstance(value, list):  # Such as the spans that `trace.find` found.
        return all(isinstance(each, Span) for each in value)
    is_numpy_bool = type(value).__name__ in ("bool", "bool_")
    return is_numpy_bool or isinstance(value, int | re.Match)
