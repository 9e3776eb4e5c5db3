"""One test of an agent: what the user says, and what must be true afterwards."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from agentkit.errors import SetupError
from agentkit.evaluation.checks import Check, accepts, check_name
from agentkit.sessions.session import Session

Step = str | bool | Sequence[str]
"""A message, a decision on the calls that wait, or a list of tasks for a pattern such as `Map`."""


@dataclass(frozen=True, eq=False, repr=False)
class Case:
    """A message or a conversation, and the checks that the result must pass."""

    messages: str | Sequence[Step] | Callable[..., Any]
    """One text, or a list of them. In a list, `True` approves and `False` denies the calls that
    wait. For a conversation that depends on the answers, pass a function of `(say, context)`."""
    _: KW_ONLY
    checks: Sequence[Check]
    """Functions of the result, and of the context if they take a second argument."""
    context: Any = None
    """What the run gets as `context=`. A function is called for each try, to make a fresh one."""
    name: str | None = None
    """What reports call this case, and how two reports are matched. By default, its messages."""
    session: Callable[[], Session] | None = None
    """Makes the session for each try, if it needs a state or a history. By default it is empty."""

    def __post_init__(self) -> None:
        if not callable(self.messages):
            _validate_steps(self.steps)
        if isinstance(self.checks, str) or not isinstance(self.checks, Iterable):
            raise SetupError('checks= takes a list of functions, as in checks=[called("refund")].')
        object.__setattr__(self, "checks", tuple(self.checks))
        if not (self.checks or callable(self.messages)):
            raise SetupError('A case with no checks cannot fail. Add one, such as says("refund").')
        for check in self.checks:
            if not (accepts(check, 1) or accepts(check, 2)):
                raise SetupError(
                    "A check must be a function that takes (result) or (result, context). This "
                    f"one is not: {check!r:.100}"
                )
        if self.name is not None and not (isinstance(self.name, str) and self.name.strip()):
            raise SetupError(
                'A case\'s name must be a non-empty string, as in name="charged twice".'
            )
        if self.session is not None and not callable(self.session):
            raise SetupError(
                "session= must be a function, because each try needs its own session. Pass "
                "session=lambda: Session(...)."
            )

    @property
    def steps(self) -> list[Any]:
        """The messages, always as a list."""
        return list(self.messages) if isinstance(self.messages, list | tuple) else [self.messages]

    @property
    def label(self) -> str:
        """The name or, if it has none, the messages."""
        return self.name or " → ".join(map(_describe, self.steps))

    def __repr__(self) -> str:
        return f"<Case {self.label!r}: {', '.join(map(check_name, self.checks))}>"


def by_name(cases: Any) -> dict[str, Case]:
    """The cases under names that differ. Unnamed cases with the same messages are numbered."""
    named: dict[str, Case] = {}
    copies: dict[str, int] = {}
    for case in cases if isinstance(cases, Iterable) else [cases]:
        if not isinstance(case, Case):
            raise SetupError(
                'Each case must be a Case object, as in Case("Refund order 4471", '
                f'checks=[called("refund")]). This one is not: {case!r:.100}'
            )
        name = case.label
        if case.name and name in named:
            raise SetupError(
                f"Two cases are named {name!r}. Rename one. To run a case several times, use "
                "repeats=."
            )
        while name in named:
            copies[case.label] = copies.get(case.label, 1) + 1
            name = f"{case.label} ({copies[case.label]})"
        named[name] = case
    if not named:
        raise SetupError('There are no cases. Pass some, as in [Case("Hi", checks=[says("hi")])].')
    return named


def _validate_steps(steps: list[Any]) -> None:
    if not steps or isinstance(steps[0], bool):
        raise SetupError('A case must begin with a message, as in Case("Hello", checks=[...]).')
    for step in steps:
        texts = step if isinstance(step, list | tuple) and step else [step]
        if not (isinstance(step, bool) or all(isinstance(t, str) and t.strip() for t in texts)):
            raise SetupError(
                f"Each message of a case must be a non-empty string. This one is not: {step!r:.100}"
            )


def _describe(step: Any) -> str:
    if isinstance(step, bool):
        return "(approve)" if step else "(deny)"
    return check_name(step) if callable(step) else str(step)
