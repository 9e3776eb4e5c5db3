"""The instructor's course: its lessons as published, and the exercises in each."""

import re
from dataclasses import dataclass
from pathlib import Path

from exercises._checking import Exercise
from exercises._overview import by_lesson
from exercises.grading.notebook import Notebook, parse

NOTEBOOKS = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Lesson:
    """A notebook of the course, and the exercises that it checks."""

    published: Notebook
    exercises: list[Exercise]

    @property
    def label(self) -> str:
        """Its number, such as `03`, or else the start of its name."""
        return re.split(r"[_. -]", self.published.name)[0][:12]


class Course:
    """The notebooks beside the `exercises` folder that was imported."""

    def __init__(self) -> None:
        self.exercises = {each.key: each for found in by_lesson().values() for each in found}
        self.lessons: list[Lesson] = []
        self.problems: list[str] = []
        left = dict(self.exercises)
        for path in sorted(NOTEBOOKS.glob("*.ipynb"), key=_originals_first):
            try:
                notebook = parse(path.name, path.read_bytes())
            except ValueError:
                self.problems.append(f"Your own {path.name} is damaged, so it is not graded.")
                continue
            if new := [left.pop(each.key) for each in self.used_in(notebook) if each.key in left]:
                self.lessons.append(Lesson(notebook, new))
        self.lessons.sort(key=lambda lesson: lesson.published.name)

    def used_in(self, notebook: Notebook) -> list[Exercise]:
        """The exercises that a notebook imports and uses."""
        modules = set(re.findall(r"\w+", " ".join(_imports(notebook))))
        return [
            each
            for key, each in self.exercises.items()
            if key.partition(".")[0] in modules
            and any(cell.uses(each.name, "check|hint|solution") for cell in notebook.cells)
        ]

    def lessons_in(self, notebook: Notebook) -> list[Lesson]:
        """Which lesson this is, by its exercises or its heading. People also paste two into one."""
        used = {each.key for each in self.used_in(notebook)}
        return [
            lesson
            for lesson in self.lessons
            if any(each.key in used for each in lesson.exercises)
            or (notebook.heading and notebook.heading == lesson.published.heading)
        ]


def _originals_first(path: Path) -> tuple[bool, int, str]:
    """`03_agents_as_tools` comes before `03_agents_as_tools-fresh1`, and before `mine`."""
    return not re.match(r"\d+_", path.name), len(path.name), path.name


def _imports(notebook: Notebook) -> list[str]:
    return [line for cell in notebook.cells for line in re.findall(r"exercises.*", cell.source)]
