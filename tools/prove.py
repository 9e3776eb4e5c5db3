"""Prove a notebook's exercises: each starter is not attempted, and each solution is correct.

The notebook is run, but not changed.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path
from queue import Empty

import nbformat

from nbcheck.answers import answers_to
from nbcheck.kernel import CELL_TIMEOUT, Kernel

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"
STARTER = "Have the check `raise NotAttempted` when it is given the starter."


def prove(path: Path) -> None:
    """Print a line for each exercise, or raise `AssertionError` with what to mend."""
    from exercises.grading.course import Course
    from exercises.grading.marks import Status, shown_marks

    course = Course()
    lesson = next((each for each in course.lessons if each.published.name == path.name), None)
    if lesson is None:
        raise AssertionError(
            f"{path.name} checks no exercise of its own. Save it with a cell that imports one from "
            "a file in notebooks/exercises, and calls its `.check(...)`."
        )
    titles = Counter(each.title for each in course.exercises.values())
    saved = shown_marks(lesson.published, lesson)
    for each in lesson.exercises:
        if titles[each.title] > 1:
            raise AssertionError(f'Two exercises have the title "{each.title}". Change one.')
        if saved[each.key].status >= Status.NOT_YET:
            raise AssertionError(
                f"{each.key} is saved with an answer. Put the starter back, run all, and save."
            )

    kernel = Kernel(path.parent)
    try:
        code = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
        for number, cell in enumerate(code, 1):
            kernel.run(cell.source)
            if kernel.error and "raises-exception" not in cell.metadata.get("tags", []):
                raise AssertionError(f"Code cell {number} raised {kernel.error}")
            if ".check(" in cell.source:
                kernel.ask(f"await get_ipython().nbcheck['prove']({cell.source!r})")
        for each in lesson.exercises:
            missing = f"{each.key} was not proved. Call `{each.name}.check(...)` in a cell."
            kernel.ask(f"assert {each.key!r} in get_ipython().nbcheck['proved'], {missing!r}")
            answers = answers_to(each.key)
            right = len(each.solutions) + len(answers.also_right)
            print(f"{each.key}: the starter does not pass.", end=" ")
            print(f"Solutions that pass: {right}. Wrong answers refused: {len(answers.wrong)}.")
    except Empty:
        raise AssertionError(f"A cell took over {CELL_TIMEOUT} seconds.") from None
    finally:
        kernel.stop()


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebook", type=Path)
    path = parser.parse_args(arguments).notebook.resolve()
    if not (path.is_file() and path.suffix == ".ipynb" and path.parent == NOTEBOOKS):
        parser.error(f"Name a notebook in {NOTEBOOKS}.")
    sys.path.insert(0, str(NOTEBOOKS))
    try:
        prove(path)
    except AssertionError as problem:
        advice = f"\n{STARTER}" if "the starter must be" in str(problem) else ""
        sys.exit(f"Not proved. {problem}{advice}")


if __name__ == "__main__":
    main()
