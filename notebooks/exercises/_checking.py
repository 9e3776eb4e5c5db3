"""An exercise: a function that judges an answer, with hints and solutions."""

import asyncio
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from textwrap import dedent
from types import SimpleNamespace
from typing import Literal

from agentkit import AgentKitError, Result, SetupError, use_model
from exercises._cards import AMBER, GREEN, GREY, Card
from exercises._demo import Demo
from exercises._solved import mark_solved

Difficulty = Literal["easy", "medium", "hard"]
Outcome = Literal["not attempted", "not checked", "not yet", "correct"]
LOOKS = {
    "not attempted": ("○ Not attempted", GREY),
    "not checked": ("○ Not checked", GREY),
    "not yet": ("✗ Not yet", AMBER),
    "correct": ("✓ Correct", GREEN),
}


class NotAttempted(Exception):
    """Raised by a judge that was handed the starter."""


class NotYet(Exception):
    """Raised by a judge to say what happened. Pass the run as `result`, and it is shown too."""

    def __init__(self, message: str, result: Result | None = None) -> None:
        super().__init__(message)
        self.result = result


@dataclass(frozen=True, repr=False)
class Verdict(Card):
    """What a check found."""

    outcome: Outcome = "not attempted"


@dataclass(repr=False)
class Exercise:
    """Try `.check(your_answer)`, then `.hint()`, and at last `.solution()`."""

    judge: Callable[..., str]
    title: str
    minutes: int
    difficulty: Difficulty
    hints: Sequence[str]
    solutions: Sequence[str]
    on_llm: Demo | None = None
    _hints_given: int = field(default=0, init=False)
    _revealed: bool = field(default=False, init=False)

    @property
    def name(self) -> str:
        """What a notebook calls it, such as `blind_specialist`."""
        return self.judge.__name__

    @property
    def key(self) -> str:
        """Its name in the record of progress, such as `lesson03.blind_specialist`."""
        return f"{self.judge.__module__.rpartition('.')[2]}.{self.judge.__name__}"

    def __repr__(self) -> str:
        return f"Exercise: {self.title} ({self.minutes} min, {self.difficulty})"

    def check(self, *answer: object, **named: object) -> Verdict:
        """Run your answer and say what happened. It costs nothing, whatever model you chose."""
        outcome, message, result = self._judge(answer, named)
        if outcome == "not yet" and (problem := _practice_model_problem()):
            outcome, result = "not checked", None
            message = f"Checks need the practice model. Your answer was not judged. {problem}"
        if outcome == "correct":
            try:
                mark_solved(self.key)
            except OSError as error:
                message += f"\nYour progress could not be saved: {error}"
        heading, colour = LOOKS[outcome]
        below = self._reveal() if outcome == "correct" else None
        return Verdict(
            heading, self.title, message, colour, result=result, below=below, outcome=outcome
        )

    def hint(self) -> Card:
        """Give the next hint. Run it again for the one after."""
        number = self._hints_given % len(self.hints) + 1
        self._hints_given += 1
        message = self.hints[number - 1]
        if number == len(self.hints):
            message += f"\nThat is the last hint. `{self.judge.__name__}.solution()` has an answer."
        return Card(f"Hint {number} of {len(self.hints)}", self.title, message)

    def solution(self, number: int = 1) -> Card:
        """Show a right answer. Some exercises have several."""
        count = len(self.solutions)
        if number not in range(1, count + 1):
            return Card("Solution", self.title, f"Ask for a number from 1 to {count}.")
        message = "This is one right answer. Yours may differ and still pass."
        if number < count:
            message += f" `{self.judge.__name__}.solution({number + 1})` shows another."
        below = self._reveal() if number == 1 else None
        return Card("Solution", self.title, message, code=self.solutions[number - 1], below=below)

    def demo(self) -> Card:
        """Watch the first solution at work on a recorded LLM. This does not give it away."""
        if self.on_llm is None:
            return Card("No demo", self.title, "Only the labs and the clinic have one.")
        return self.on_llm.show(self.solutions[0], traces=self._revealed)

    def solution_names(self) -> SimpleNamespace:
        """What the first solution defines, for an exercise that has a demo."""
        assert self.on_llm, "Only the labs and the clinic have a demo."
        return self.on_llm.load(self.solutions[0])

    def _reveal(self) -> Card | None:
        self._revealed = True
        try:
            return self.demo() if self.on_llm else None
        except AgentKitError as error:  # A lost recording must not hide a verdict or a solution.
            return Card("No demo", self.title, str(error), GREY)

    def _judge(
        self, answer: tuple[object, ...], named: dict[str, object]
    ) -> tuple[Outcome, str, Result | None]:
        signature = inspect.signature(self.judge)
        try:
            signature.bind(*answer, **named)
        except TypeError:
            call = f"{self.judge.__name__}.check({', '.join(signature.parameters)})"
            return "not attempted", f"Pass your answer to the check: `{call}`.", None
        try:
            if any(part is ... for part in (*answer, *named.values())):
                raise NotAttempted
            with use_model("practice"):
                return "correct", self.judge(*answer, **named), None
        except (NotAttempted, NotImplementedError) as starter:
            message = str(starter) or "Edit the starter and run it, then run this check again."
            return "not attempted", f"{message} Stuck? Try `{self.judge.__name__}.hint()`.", None
        except NotYet as miss:
            return "not yet", str(miss), miss.result
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            result = error.result if isinstance(error, AgentKitError) else None
            return "not yet", f"Running your answer raised {type(error).__name__}: {error}", result


def _practice_model_problem() -> str:
    """Why the practice model cannot run, if it cannot. A judge would blame the answer for that."""
    try:
        from agentkit.models.embedding import embed

        embed(["Does it load?"])
    except SetupError as error:
        return str(error)
    return ""


def exercise(
    *,
    title: str,
    minutes: int,
    difficulty: Difficulty,
    hints: Sequence[str],
    solution: str | Sequence[str],
    demo: Demo | None = None,
) -> Callable[[Callable[..., str]], Exercise]:
    """Make an exercise of a judge, which returns what went right or raises `NotYet`."""
    if not (hints and solution):
        raise ValueError(f"Give {title!r} at least one hint and one solution.")
    sources = [solution] if isinstance(solution, str) else solution
    solutions = [dedent(source).strip() for source in sources]
    return lambda judge: Exercise(judge, title, minutes, difficulty, hints, solutions, demo)


def scorecard(cases: Sequence[tuple[bool, str]], result: Result | None = None) -> str:
    """Judge many cases at once, a line each. Raises `NotYet` unless all of them passed."""
    passed = sum(ok for ok, _ in cases)
    lines = [f"{'✓' if ok else '✗'} {what_happened}" for ok, what_happened in cases]
    card = "\n".join([f"{passed} of {len(cases)} passed.", *lines])
    if passed < len(cases):
        raise NotYet(card, result)
    return card
