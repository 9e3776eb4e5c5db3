"""All the exercises of the course, and how many are solved."""

import importlib
import re
from pathlib import Path

from exercises._cards import AMBER, BLUE, GREEN, Card
from exercises._checking import Exercise
from exercises._solved import solved


def by_lesson() -> dict[str, list[Exercise]]:
    """Every exercise by the name of its module, the lessons first."""
    names = [path.stem for path in Path(__file__).parent.glob("[!_]*.py")]
    found = {}
    for name in sorted(names, key=lambda name: (not name.startswith("lesson"), name)):
        members = vars(importlib.import_module(f"exercises.{name}")).values()
        if exercises := [member for member in members if isinstance(member, Exercise)]:
            found[name] = exercises
    return found


def progress() -> Card:
    """Show which exercises you have solved, in every lesson."""
    try:
        done = solved()
    except OSError as error:
        return Card("Progress", "unknown", f"The record could not be read: {error}", AMBER)
    lessons = by_lesson()
    lines = []
    for name, exercises in lessons.items():
        label = re.sub(r"_|(?<=[a-z])(?=\d)", " ", name).capitalize()
        marks = [f"{'✓' if each.key in done else '○'} {each.title}" for each in exercises]
        lines.append(f"{label}:  {'   '.join(marks)}")
    keys = {each.key for exercises in lessons.values() for each in exercises}
    score = f"{len(keys & done)} of {len(keys)} exercises solved"
    return Card("Progress", score, "\n".join(lines), GREEN if keys <= done else BLUE)
