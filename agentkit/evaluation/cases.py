"""One test of an agent: what the user says, and what must be true afterwards."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from agentkit.errors import SetupError
from agentkit.evaluation.checks import Check, accepts, check_name, is_text, require
from agentkit.sessions.session import Session
from agentkit.system.keys import redact

EXAMPLE = 'Case("Refund order 4471", checks=[called("refund")])'


@dataclass(frozen=True, eq=False, repr=False)
class Case:
    """A message or a conversation, and the checks that the result must pass."""

    messages: str | Sequence[str | bool | Sequence[str]] | Callable[..., Any]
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
        require(isinstance(self.checks, Iterable), f"checks= takes a list, as in {EXAMPLE}.")
        object.__setattr__(self, "checks", tuple(self.checks))
        for check in self.checks:
            form = "A check must be a function of (result) or (result, context)"
            require(accepts(check, 1) or accepts(check, 2), f"{form}, not {check!r:.100}.")
        require(self.name is None or is_text(self.name), "name= takes a non-empty string.")
        fix = "Each try needs its own session, so pass a function: session=lambda: Session(...)."
        require(self.session is None or callable(self.session), fix)
        if callable(self.messages):
            return
        require(self.checks, f"A case with no checks cannot fail. Add one, as in {EXAMPLE}.")
        require(
            self.steps and self.steps[0] not in (True, False), "A case must begin with a message."
        )
        for step in self.steps:
            texts = step if isinstance(step, list | tuple) and step else [step]
            if not (isinstance(step, bool) or all(map(is_text, texts))):
                raise SetupError(f"Each message must be a non-empty string, not {step!r:.100}.")

    @property
    def steps(self) -> list[Any]:
        """The messages, always as a list."""
        return list(self.messages) if isinstance(self.messages, list | tuple) else [self.messages]

    @property
    def label(self) -> str:
        """The name or, if it has none, the messages. Reports show it, so it holds no API key."""
        words = {"True": "(approve)", "False": "(deny)"}
        steps = (check_name(s) if callable(s) else words.get(repr(s), str(s)) for s in self.steps)
        return redact(self.name or " → ".join(steps))

    def __repr__(self) -> str:
        return f"<Case {self.label!r}: {', '.join(map(check_name, self.checks))}>"


def by_name(cases: Any) -> dict[str, Case]:
    """The cases under names that differ. Unnamed cases with the same messages are numbered."""
    named: dict[str, Case] = {}
    copies: Counter[str] = Counter()
    for case in cases if isinstance(cases, Iterable) else [cases]:
        require(isinstance(case, Case), f"Each case must be a Case, as in {EXAMPLE}.")
        name = label = case.label
        require(not (case.name and name in named), f"Two cases are named {name!r}. Rename one.")
        while name in named:
            copies[label] += 1
            name = f"{label} ({copies[label] + 1})"
        named[name] = case
    require(named, f"There are no cases. Pass some, as in [{EXAMPLE}].")
    return named
