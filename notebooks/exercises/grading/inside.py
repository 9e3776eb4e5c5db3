"""Runs in the kernel before a learner's first cell, and logs what the course's checks find."""

import json
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest import mock

from exercises._checking import Exercise, Verdict


def log_verdicts(keys: list[str], log: str) -> None:
    """Watch these very exercises. One that a notebook defines, of the same name, is not logged."""
    for key in keys:
        module, _, name = key.partition(".")
        _watch(getattr(import_module(f"exercises.{module}"), name), Path(log))


def _watch(exercise: Exercise, log: Path) -> None:
    check = exercise.check

    def logged(*answer: Any, **named: Any) -> Verdict:
        verdict = check(*answer, **named)
        with log.open("a", encoding="utf-8") as file:
            print(json.dumps([exercise.key, verdict.outcome, verdict.message]), file=file)
        return verdict

    mock.patch.object(exercise, "check", logged).start()
