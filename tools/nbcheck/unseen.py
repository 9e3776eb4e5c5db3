"""Tries a lesson's design on inputs that it was not tuned on.

tests/course/unseen/lessonNN.py has `CASES`, a function `judge(lesson, case)` that asserts what must
be true, and `RIGHT`, the number of cases that pass. `lesson` has the notebook's names as
attributes. The LLM's replies are in NN-unseen.json, beside that file.
"""

import os
import runpy
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

from agentkit import AgentKitError, SetupError
from agentkit.models.choose import stand_ins

FOLDER = Path(__file__).resolve().parents[2] / "tests/course/unseen"


def file_of(notebook: str) -> Path:
    return FOLDER / f"lesson{notebook[:2]}.py"


def evaluate(notebook: str, names: dict[str, Any]) -> None:
    """Run each case on the recorded LLM, and fail unless as many pass as the file says."""
    from exercises import _recorded

    if not file_of(notebook).exists():
        return
    spec, right, missing = runpy.run_path(str(file_of(notebook))), 0, list[object]()
    path = FOLDER / f"{notebook[:2]}-unseen.json"
    models = {}
    with suppress(SetupError):  # A lab's judge may need only the recording of its solution.
        models = {tier: _recorded.LessonModel(path, tier) for tier in _recorded.TIERS}
    with (
        mock.patch.dict(stand_ins, models),
        mock.patch.dict(os.environ, AGENTKIT_LESSONS="recorded"),
        mock.patch.object(_recorded, "_edit", missing.append),
    ):
        for case in spec["CASES"]:
            try:
                spec["judge"](SimpleNamespace(**names), case)
            except (AssertionError, AgentKitError) as error:
                print(f"  wrong: {case!r}: {error}")
            else:
                right += 1
    if missing:
        raise AssertionError(f"The design has changed, so record it again: {missing[0]}")
    if right != spec["RIGHT"]:
        raise AssertionError(f"{right} unseen inputs were right, and RIGHT is {spec['RIGHT']}.")
