"""The answers that test an exercise's check. No learner is shown them, so they live in tests/."""

import runpy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / "tests/course/answers"


@dataclass(frozen=True)
class Wrong:
    """A plausible wrong answer, and words that its verdict must contain."""

    source: str
    says: str


@dataclass(frozen=True, kw_only=True)
class Answers:
    """What an exercise's check must refuse, and what it must accept besides the solutions."""

    wrong: Sequence[Wrong] = ()
    also_right: Sequence[str] = ()


def answers_in(module: str) -> dict[str, Answers]:
    """The answers for one module of exercises, by exercise. A copy without tests/ has none."""
    path = FOLDER / f"{module}.py"
    names = runpy.run_path(str(path)) if path.exists() else {}
    return {name: value for name, value in names.items() if isinstance(value, Answers)}


def answers_to(key: str) -> Answers:
    """The answers for the exercise with this key, such as `lesson03.brief`."""
    module, _, name = key.partition(".")
    return answers_in(module).get(name, Answers())
