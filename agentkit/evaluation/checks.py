"""What a check is, and how its return value becomes a verdict.

A check is a plain or async function of a `Result`. It returns `True` to pass. To fail, it returns
`False` or the reason as text, or it raises `AssertionError`.
"""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from agentkit.conversion.callables import Layers
from agentkit.errors import AgentKitError, SetupError, describe
from agentkit.result import Result
from agentkit.system import threads
from agentkit.tracing.span import Span

Check = Callable[..., Any]
Outcome = Literal["passed", "failed", "error"]
"""An "error", such as a model's failure to answer, counts as neither a pass nor a fail."""


@dataclass(frozen=True)
class Verdict:
    """The outcome of one check on one result."""

    check: str
    status: Outcome
    reason: str = ""
    error: Exception | None = field(default=None, repr=False)
    """What the check raised, if it raised."""


class Reason(str):
    """Why a ready check failed. It is falsy, so `assert`, `and` and `or` see a failure."""

    passed = False  # Only a judge gives its reason for a pass too.

    def __bool__(self) -> bool:
        return self.passed


@dataclass(frozen=True, repr=False)
class ReadyCheck:
    """A check with the name that reports show for it."""

    name: str
    test: Callable[[Result], bool | Reason]
    harm: Callable[[Result], bool | Reason] = lambda result: True
    """The part of the test that nothing later in the run could have made good."""
    expects: str | None = None
    forbids: str | None = None
    """These two name the tool that must run, and the one that must not be called."""

    def __call__(self, result: Result) -> bool | Reason:
        return self.test(result)

    def __repr__(self) -> str:
        return self.name


async def run_check(check: Check, result: Result | None, context: Any) -> Verdict:
    """Call one check. Whatever it raises becomes part of the verdict, except a `SetupError`."""
    name = check_name(check)
    try:
        value = await threads.call(check, *([result] if accepts(check, 1) else [result, context]))
    except SetupError:
        raise
    except AgentKitError as error:  # The check ran an agent, such as a judge, that gave no answer.
        return Verdict(name, "error", describe(error), error)
    except AssertionError as error:
        return Verdict(name, "failed", str(error), error)
    except Exception as error:
        return Verdict(name, "failed", f"The check raised {describe(error)}", error)
    if isinstance(value, str):
        passed = isinstance(value, Reason) and value.passed
        return Verdict(name, "passed" if passed else "failed", "".join(value))  # As plain text.
    if not _is_yes_or_no(value):
        returned = "None" if value is None else f"a {type(value).__name__}"
        how = "A check must return True to pass. To fail, it returns False or the reason as text."
        return Verdict(name, "failed", f"The check returned {returned}. {how}")
    return Verdict(name, "passed" if value else "failed")


async def find_harm(check: Check, result: Result, context: Any, changed: bool) -> Verdict | None:
    """After a model's error: the check's failure, if it is due to what the run did or said.

    A failure for what the run never got to do says nothing about the agent. `changed` is whether
    a tool may have changed anything.
    """
    if isinstance(check, ReadyCheck):
        check = replace(check, test=check.harm)  # This part passes on an empty run.
    verdict = await run_check(check, result, context)
    if verdict.status != "failed":
        return None
    empty_run = Result(Span("agent", result.trace.name, result.trace.path))
    if (await run_check(check, empty_run, context)).status == "passed":
        return verdict
    # With no result at all, only a check on the world outside, such as a database, still works.
    needs_result = isinstance((await run_check(check, None, context)).error, AttributeError)
    return verdict if changed and not (needs_result and accepts(check, 1)) else None


def check_name(check: Check) -> str:
    """What a report calls a check."""
    if isinstance(check, ReadyCheck):
        return check.name
    return Layers(check).name.strip("<>")


def accepts(function: Any, count: int) -> bool:
    """Whether this can be called with so many arguments."""
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError:
        return False
    except ValueError:  # Some built-in functions have no signature.
        return count == 1
    return True


def require(condition: object, fix: str) -> None:
    """Refuse a mistake in a test set, before it can give a wrong score."""
    if not condition:
        raise SetupError(fix)


def is_text(value: Any) -> bool:
    """Whether this is a string that is not blank."""
    return isinstance(value, str) and bool(value.strip())


def _is_yes_or_no(value: Any) -> bool:
    """A score of 0.1, the -1 of `text.find` and `(False, "why")` are true, but must not pass."""
    if isinstance(value, list):  # Such as the spans that `trace.find` found.
        return all(isinstance(each, Span) for each in value)
    is_numpy_bool = type(value).__name__ in ("bool", "bool_")
    return is_numpy_bool or isinstance(value, re.Match) or (isinstance(value, int) and value >= 0)
