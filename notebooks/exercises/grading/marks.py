"""What a notebook's saved outputs say about each exercise."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum

from exercises._checking import LOOKS, Exercise
from exercises.grading.course import Lesson
from exercises.grading.notebook import Cell, Notebook


class Status(IntEnum):
    """From the least to the most. Of two results for one exercise, the greater counts."""

    NOT_HANDED_IN = 0
    NOT_ATTEMPTED = 1
    NO_RESULT = 2
    NOT_YET = 3
    SOLVED = 4


STATUS_OF = {
    "not attempted": Status.NOT_ATTEMPTED,
    "not checked": Status.NO_RESULT,
    "not yet": Status.NOT_YET,
    "correct": Status.SOLVED,
}
HEADINGS = {heading: STATUS_OF[outcome] for outcome, (heading, _) in LOOKS.items()}
CARD = re.compile(rf"(?m)^({'|'.join(HEADINGS)}|Hint \d+ of \d+|Solution): (.*)\n?")
"""The first line of a card as text, such as `✓ Correct: A team of your own`."""


@dataclass(frozen=True)
class Mark:
    """How far one learner got with one exercise."""

    status: Status = Status.NOT_HANDED_IN
    message: str = ""
    file: str = ""
    saw_hint: bool = False
    saw_solution: bool = False

    @property
    def is_stuck(self) -> bool:
        """Whether they tried it, or asked for help, and have not solved it."""
        asked = self.saw_hint or self.saw_solution
        return self.status == Status.NOT_YET or (asked and self.status != Status.SOLVED)


@dataclass
class Learner:
    """One row of the table."""

    name: str
    marks: dict[str, Mark] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def mark(self, exercise: Exercise) -> Mark:
        return self.marks.get(exercise.key, Mark())

    def keep_best(self, marks: dict[str, Mark]) -> None:
        """Take in the marks from one more notebook."""
        for key, new in marks.items():
            old = self.marks.get(key, Mark())
            self.marks[key] = replace(
                new if new.status > old.status else old,
                saw_hint=old.saw_hint or new.saw_hint,
                saw_solution=old.saw_solution or new.saw_solution,
            )


def has_same_code(notebook: Notebook, lesson: Lesson) -> bool:
    """Whether all of its code is in the instructor's notebook too."""
    published = {cell.source for cell in lesson.published.cells}
    return all(cell.source in published for cell in notebook.cells if cell.source)


def is_untouched(notebook: Notebook, lesson: Lesson) -> bool:
    """Whether it holds only starters. The instructor's own notebook may hold answers."""
    return has_same_code(notebook, lesson) and all(
        mark.status < Status.NOT_YET for mark in shown_marks(lesson.published, lesson).values()
    )


def worked_examples(lesson: Lesson) -> set[str]:
    """The cells in which the lesson itself answers a check that another cell leaves to do."""
    examples = set()
    for exercise in lesson.exercises:
        checks = [cell for cell in lesson.published.cells if cell.uses(exercise.name)]
        found = [(cell.source, _read(exercise, [cell]).status) for cell in checks]
        to_do = {source for source, status in found if status == Status.NOT_ATTEMPTED}
        if to_do:
            examples |= {source for source, status in found if status > Status.NO_RESULT} - to_do
    return examples


def saved_marks(notebook: Notebook, lesson: Lesson) -> dict[str, Mark]:
    """A mark for each exercise of the lesson."""
    if is_untouched(notebook, lesson):
        return {
            each.key: Mark(Status.NOT_ATTEMPTED, "", notebook.name) for each in lesson.exercises
        }
    return shown_marks(notebook, lesson)


def shown_marks(notebook: Notebook, lesson: Lesson) -> dict[str, Mark]:
    """What the outputs say, apart from those of worked examples."""
    examples = worked_examples(lesson)
    cells = [cell for cell in notebook.cells if cell.source not in examples]
    return {each.key: replace(_read(each, cells), file=notebook.name) for each in lesson.exercises}


def verdict_titles(notebook: Notebook) -> set[str]:
    """The title of each exercise that has a saved verdict."""
    cards = (card for cell in notebook.cells for card in _cards(cell))
    return {title for heading, title, _ in cards if heading in HEADINGS}


def _read(exercise: Exercise, cells: Iterable[Cell]) -> Mark:
    """The best that these cells show for one exercise. Of equals, the last counts."""
    results, headings = [], set()
    for cell in cells:
        if cell.error and cell.uses(exercise.name):
            results.append((Status.NOT_YET, f"The check's cell raised {cell.error}"))
        for heading, title, message in _cards(cell):
            if title == exercise.title:
                headings.add(heading.split()[0])
                if heading in HEADINGS:
                    results.append((HEADINGS[heading], message))
    nothing = Status.NO_RESULT, "The check has no saved output."
    status, message = max(reversed(results), key=lambda result: result[0], default=nothing)
    return Mark(status, message, saw_hint="Hint" in headings, saw_solution="Solution" in headings)


def _cards(cell: Cell) -> Iterator[tuple[str, str, str]]:
    """Each card's heading, title and message. What a card or a model only quotes is no card."""
    found = [CARD.match(text) for text in cell.shown]
    if re.search(r"print\(.*\.(check|hint|solution)\(", cell.source):
        found += CARD.finditer(cell.printed)
    for card in filter(None, found):
        # After a blank line comes our own solution's demo.
        yield card[1], card[2], card.string[card.end() :].partition("\n\n")[0].strip()
