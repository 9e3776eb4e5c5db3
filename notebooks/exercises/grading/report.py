"""The class's marks, for a terminal and for a spreadsheet."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from textwrap import fill

from wcwidth import wcswidth

from agentkit.system.keys import redact
from exercises.grading.course import Lesson
from exercises.grading.marks import Learner, Mark, Status

WIDTH = 79
NAME_WIDTH = 24
MOST_STUCK = 8
MOST_NAMES = 8
# ASCII, so that the columns line up in every terminal.
SIGNS = {
    Status.SOLVED: "#",
    Status.NOT_YET: "x",
    Status.NO_RESULT: "?",
    Status.NOT_ATTEMPTED: ".",
    Status.NOT_HANDED_IN: " ",
}
LEGEND = """\
# solved   s solved, with the solution open   x stuck   . not attempted
? no result, as when outputs were cleared     (blank) not handed in"""
COLUMNS = ["learner", "lesson", "exercise", "title", "solved", "result"]
COLUMNS += ["saw hint", "saw solution", "file", "message"]


def table(learners: list[Learner], lessons: list[Lesson]) -> str:
    """A row for each learner, and a sign for each exercise of the lessons that anyone began."""
    begun = [lesson for lesson in lessons if _signs_of_all(learners, lesson).strip(". ")]
    if not begun:
        return "Nobody has attempted an exercise."
    exercises = [each for lesson in begun for each in lesson.exercises]
    names = [_shortened(one_line(learner.name)) for learner in learners]
    width = max(map(wcswidth, ["Learner", *names]))
    starts = [f"{'Learner':{width}} Solved "]
    for name, learner in zip(names, learners, strict=True):
        solved = sum(learner.mark(each).status == Status.SOLVED for each in exercises)
        score = f"{solved}/{len(exercises)}"
        starts.append(f"{name}{' ' * (width - wcswidth(name))} {score:>6} ")
    blocks = [starts]
    for lesson in begun:
        column = [lesson.label, *(_signs(learner, lesson) for learner in learners)]
        wide = max(map(len, column))
        if len(blocks[-1][0]) + 1 + wide > WIDTH:
            blocks.append(starts)
        blocks[-1] = [f"{row} {new:{wide}}" for row, new in zip(blocks[-1], column, strict=True)]
    return "\n\n".join([*("\n".join(map(str.rstrip, block)) for block in blocks), LEGEND])


def _signs_of_all(learners: list[Learner], lesson: Lesson) -> str:
    return "".join(_signs(learner, lesson) for learner in learners)


def _signs(learner: Learner, lesson: Lesson) -> str:
    return "".join(_sign(learner.mark(each)) for each in lesson.exercises)


def _sign(mark: Mark) -> str:
    if mark.is_stuck:
        return SIGNS[Status.NOT_YET]
    return "s" if mark.saw_solution else SIGNS[mark.status]


def _shortened(name: str) -> str:
    """Keep both ends, since the names in a download often start alike or end alike."""
    short, kept = name, NAME_WIDTH // 2
    while wcswidth(short) > NAME_WIDTH:
        short, kept = f"{name[:kept]}~{name[1 - kept :]}", kept - 1
    return short


def stuck(learners: list[Learner], lessons: list[Lesson]) -> str:
    """The exercises that hold up the most people: who, and what their checks said most often."""
    found = [
        (lesson, each, who)
        for lesson in lessons
        for each in lesson.exercises
        if (who := [learner for learner in learners if learner.mark(each).is_stuck])
    ]
    found.sort(key=lambda item: -len(item[2]))
    lines = ["Where people are stuck"] if found else []
    for lesson, each, who in found[:MOST_STUCK]:
        solved = sum(learner.mark(each).status == Status.SOLVED for learner in learners)
        names = ", ".join(_shortened(one_line(learner.name)) for learner in who[:MOST_NAMES])
        more = f" and {len(who) - MOST_NAMES} more" if len(who) > MOST_NAMES else ""
        lines.append(wrapped(f"{lesson.label} {each.title}: {len(who)} stuck, {solved} solved", 2))
        lines.append(wrapped(names + more, 5))
        reasons = Counter(_reason(learner.mark(each)) for learner in who)
        lines += [wrapped(f"{n} x {reason}", 5, most=2) for reason, n in reasons.most_common(2)]
    if len(found) > MOST_STUCK:
        lines.append(f"  And {len(found) - MOST_STUCK} more exercises. --csv FILE has them all.")
    return "\n".join(lines)


def _reason(mark: Mark) -> str:
    if mark.status != Status.NOT_YET:
        return f"Opened {'the solution' if mark.saw_solution else 'a hint'}, and got no further."
    failed = re.search(r"(?m)^✗ (.*)", mark.message)  # A scorecard's first line is only a count.
    return f"Failed: {failed[1]}" if failed else mark.message


def notes(learners: list[Learner], general: list[str]) -> str:
    """What the instructor should follow up."""
    lines = [*general, *(f"{each.name}: {note}" for each in learners for note in each.notes)]
    return "\n".join(["Notes", *(wrapped(line, 2) for line in lines)]) if lines else ""


def wrapped(text: str, indent: int = 0, most: int = 6) -> str:
    """Text from anywhere, fitted to the terminal."""
    text, first, later = one_line(text), " " * indent, " " * (indent + 2)
    width = WIDTH - min(wcswidth(text) - len(text), WIDTH // 2)  # Some letters take two columns.
    return fill(
        text, min(width, WIDTH), initial_indent=first, subsequent_indent=later, max_lines=most
    )


@cache
def one_line(text: str) -> str:
    """Text with no key in it, and nothing that a terminal would obey."""
    text = " ".join(redact(text)[:2000].split())
    return text if text.isprintable() else "".join(c if c.isprintable() else "?" for c in text)


def write_csv(path: Path, learners: list[Learner], lessons: list[Lesson]) -> None:
    """A row for each learner and exercise, in the UTF-8 that Excel recognises."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([COLUMNS, *_rows(learners, lessons)])


def _rows(learners: list[Learner], lessons: list[Lesson]) -> Iterator[list[str | int]]:
    for learner in learners:
        for lesson in lessons:
            for each in lesson.exercises:
                mark = learner.mark(each)
                yield [
                    *map(_as_text, [learner.name, lesson.label, each.key, each.title]),
                    int(mark.status == Status.SOLVED),
                    mark.status.name.lower().replace("_", " "),
                    int(mark.saw_hint),
                    int(mark.saw_solution),
                    *map(_as_text, [mark.file, mark.message]),
                ]


def _as_text(text: str) -> str:
    """Keep a spreadsheet from seeing a formula, also in a country where it splits at `;`."""
    return re.sub(r"(^|;)(?=[\s\"]*[=+\-@])", r"\1'", one_line(text))
