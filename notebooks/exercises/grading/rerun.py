"""Runs a learner's notebook again, against the instructor's checks."""

import ast
import json
from dataclasses import dataclass, field, replace
from threading import Event

from IPython.core.inputtransformer2 import TransformerManager

from agentkit import SetupError
from exercises.grading.course import Lesson
from exercises.grading.kernel import Kernel, Lost, fresh_kernel
from exercises.grading.marks import STATUS_OF, Mark, Status, saved_marks, worked_examples
from exercises.grading.notebook import Cell, Notebook

START_SECONDS = 120
MOST_KERNELS = 6


@dataclass
class Step:
    """A cell to run, and what came of it."""

    cell: Cell
    place: str
    verdicts: list[tuple[str, str, str]] = field(default_factory=list)
    """Each one's exercise, outcome and message."""
    error: str = ""
    lost: str = ""
    """How it lost a kernel, if it did. It is then left out."""


def rerun_marks(
    notebook: Notebook, lesson: Lesson, seconds: float, cancelled: Event
) -> dict[str, Mark]:
    """A mark for each exercise. After a cell hangs or crashes, a new kernel runs all the others."""
    steps = _steps(notebook, lesson)
    for _ in range(MOST_KERNELS):
        with fresh_kernel(cancelled) as kernel:
            if _run(kernel, steps, lesson, seconds):
                break
    marks = {}
    for key, saved in saved_marks(notebook, lesson).items():
        status, message = _result(key, steps)
        marks[key] = replace(saved, status=status, message=message)
    return marks


def _steps(notebook: Notebook, lesson: Lesson) -> list[Step]:
    """The learner's cells, with any check that they took out put back."""
    examples = worked_examples(lesson)
    steps = [
        Step(cell, f"Code cell {number}")
        for number, cell in enumerate(notebook.cells, 1)
        if cell.source not in examples
    ]
    for exercise in lesson.exercises:
        name, module = exercise.name, exercise.key.partition(".")[0]
        checks = (c for c in lesson.published.cells if c.uses(name) and c.source not in examples)
        if any(step.cell.uses(name) for step in steps) or not (check := next(checks, None)):
            continue
        asked = [at for at, step in enumerate(steps, 1) if step.cell.uses(name, "hint|solution")]
        if asked:  # They wrote `.hint()` over it. The rest of that cell may hold their answer.
            check = Cell(f"from exercises.{module} import {name}\n{_call_in(check, name)}")
        steps.insert(max(asked, default=len(steps)), Step(check, "The check"))
    return steps


def _call_in(check: Cell, name: str) -> str:
    nodes = ast.walk(ast.parse(TransformerManager().transform_cell(check.source)))
    calls = (ast.unparse(node) for node in nodes if isinstance(node, ast.Call))
    return next((call for call in calls if call.startswith(f"{name}.check(")), check.source)


def _run(kernel: Kernel, steps: list[Step], lesson: Lesson, seconds: float) -> bool:
    """Run the steps from the top, and return whether the kernel lasted."""
    keys, log = [each.key for each in lesson.exercises], kernel.scratch / "verdicts"
    log.touch()
    watch = (
        f"__import__('exercises.grading.inside').grading.inside.log_verdicts({keys}, {str(log)!r})"
    )
    try:
        problem = kernel.run(watch, START_SECONDS)
    except Lost as lost:
        problem = f"it {lost}"
    if problem:
        raise SetupError(f"A kernel would not start: {problem}. Run: agentkit doctor")
    with log.open(encoding="utf-8") as lines:
        for step in (step for step in steps if not step.lost):
            try:
                step.error = kernel.run(step.cell.source, seconds)
            except Lost as lost:
                step.lost = f"{step.place} {lost}."
            step.verdicts += [tuple(json.loads(line)) for line in lines if line.endswith("\n")]
            if step.lost:
                return False
    return True


def _result(key: str, steps: list[Step]) -> tuple[Status, str]:
    """The best that the exercise's checks found. Trouble since the check before is its own."""
    results, trouble = [], ""
    for step in steps:
        trouble = trouble or step.lost
        found = [(STATUS_OF[outcome], text) for each, outcome, text in step.verdicts if each == key]
        if not found and step.error and step.cell.uses(key.partition(".")[2]):
            found = [(Status.NOT_YET, f"The check's cell raised {step.error}")]
        results += found
        if trouble and (found or step.cell.uses(key.partition(".")[2])):
            results.append((Status.NOT_YET, trouble))
        if ".check(" in step.cell.source:
            trouble = ""
    nothing = Status.NO_RESULT, "The course's check was never run."
    return max(reversed(results), key=lambda result: result[0], default=nothing)
