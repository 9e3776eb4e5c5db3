"""All the exercises of the course, and how many are solved."""

import importlib
import re
from pathlib import Path

from exercises._cards import AMBER, BLUE, GREEN, Card, Checklist
from exercises._checking import Exercise
from exercises._solved import solved

LABS = {"lab1": 17, "lab2": 18, "lab3": 19, "clinic": 20}
"""The notebook of each module that does not have its number in its name."""


def by_lesson() -> dict[str, list[Exercise]]:
    """Every exercise by the name of its module, in the order of the course."""
    names = [path.stem for path in Path(__file__).parent.glob("[!_]*.py")]
    found = {}
    for name in sorted(names, key=_notebook_number):
        members = vars(importlib.import_module(f"exercises.{name}")).values()
        if exercises := [member for member in members if isinstance(member, Exercise)]:
            found[name] = exercises
    return found


def _notebook_number(module: str) -> int:
    digits = module.removeprefix("lesson")
    return int(digits) if digits.isdecimal() else LABS.get(module, 100)


def progress(lesson: int | None = None) -> Card:
    """Show which exercises you have solved: in every lesson, or in the one with this number."""
    try:
        done = solved()
    except OSError as error:
        return Card("Progress", "unknown", f"Your saved progress could not be read: {error}", AMBER)
    lessons, message = by_lesson(), ""
    if lesson is not None:
        total = sum(each.key in done for exercises in lessons.values() for each in exercises)
        message = f"In the whole course you have solved {total}. `progress()` lists every lesson."
        lessons = {name: each for name, each in lessons.items() if _notebook_number(name) == lesson}
        if not lessons:
            advice = (
                "Pass a notebook's number, as in `progress(3)`, or call `progress()` to see every "
                "lesson."
            )
            return Card("Progress", f"there is no lesson {lesson!r}", advice, AMBER)
    rows = {}
    for name, exercises in lessons.items():
        label = re.sub(r"_|(?<=[a-z])(?=\d)", " ", name).capitalize()
        if name in LABS:  # By its notebook's number, like a lesson.
            label = f"{label.split()[0]} {LABS[name]}"
        rows[label] = [(each.key in done, each.title) for each in exercises]
    marks = [mark for row in rows.values() for mark, _ in row]
    score = f"{sum(marks)} of {len(marks)} exercises solved"
    return Checklist("Progress", score, message, GREEN if all(marks) else BLUE, rows=rows)
