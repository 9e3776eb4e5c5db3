"""Grades a class: finds the hand-ins, marks each notebook, and reports."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from agentkit import SetupError
from exercises.grading import report
from exercises.grading.course import NOTEBOOKS, Course, Lesson
from exercises.grading.handins import HandIn, by_learner
from exercises.grading.marks import (
    Learner,
    Mark,
    Status,
    has_same_code,
    is_untouched,
    saved_marks,
    verdict_titles,
)
from exercises.grading.notebook import Notebook

WARNING = """\
This runs the learners' code on this computer, as you. It is given no API keys,
but it can reach your files and the network. Each cell may take {:g} seconds."""


@dataclass(frozen=True)
class Work:
    """One learner's version of one lesson."""

    learner: Learner
    notebook: Notebook
    lesson: Lesson


def grade(folder: Path, csv: Path | None, run: bool, seconds: float) -> None:
    """Print the report, and write the CSV file if one is named."""
    if csv and (csv.suffix.lower() != ".csv" or not csv.parent.is_dir()):
        raise SetupError(f"Cannot write {csv}. Name a .csv file, in a folder that exists.")
    if csv and csv.exists():
        csv.open("a").close()  # If a spreadsheet has it open, say so before a long run.
    if run:
        _warn(seconds)
    course = Course()
    learners, work, notes = _collect(folder, course)
    if not work:
        print(report.notes(learners, notes))
        raise SetupError(
            f"No notebook of this course was found in {folder}. "
            "Put one folder or zip file there for each learner."
        )
    marks = [saved_marks(each.notebook, each.lesson) for each in work]
    if run:
        marks = _run_again(work, marks, seconds)
    for each, found in zip(work, marks, strict=True):
        each.learner.keep_best(found)

    source = "their code, run again" if run else "their saved outputs"
    parts = [
        report.wrapped(f"Learners: {len(learners)}. Marked from {source}.")
        + f"\nExercises: {NOTEBOOKS}",
        report.table(learners, course.lessons),
        report.stuck(learners, course.lessons),
        report.notes(learners, notes),
    ]
    print("\n\n".join(filter(None, parts)))
    if csv:
        report.write_csv(csv, learners, course.lessons)
        print(f"\nWrote {csv}")


def _warn(seconds: float) -> None:
    print(WARNING.format(seconds), flush=True)
    try:
        if sys.stdin.isatty() and input("Go on? [y/N] ").strip().lower() not in ("y", "yes"):
            raise EOFError
    except EOFError:
        raise SetupError("Nothing was run. Without --run, the saved outputs are read.") from None


def _collect(folder: Path, course: Course) -> tuple[list[Learner], list[Work], list[str]]:
    learners, work, notes = [], [], list(course.problems)
    files = [lesson.published.name for lesson in course.lessons]
    for name, paths in by_learner(folder, files).items():
        hand_in = HandIn()
        for path in paths:
            hand_in.add(path)
        if not (hand_in.notebooks or hand_in.problems or any(path.is_dir() for path in paths)):
            others = [path.name for path in paths if path.suffix.lower() not in (".zip", ".csv")]
            notes += [f"{each} was left out: it is no folder, zip or notebook." for each in others]
            if not any(path.suffix.lower() == ".zip" for path in paths):
                continue
        learners.append(learner := Learner(name, notes=hand_in.problems))
        if any(Path(file).stem in name for file in files):
            learner.notes.append("Whose is this? Put it in a folder with the learner's name.")
        work += _work_of(learner, hand_in.notebooks, course)
    if len(learners) == 1 and len(work) > len({each.lesson.published.name for each in work}):
        notes.append(f"If {learners[0].name} is the whole class, unzip it and grade that folder.")
    return learners, work, notes


def _work_of(learner: Learner, notebooks: list[Notebook], course: Course) -> list[Work]:
    work, titles = [], {each.title for each in course.exercises.values()}
    # An exact copy is no second version: `ada.zip` may have been unpacked beside itself.
    for notebook in {each.cells: each for each in notebooks}.values():
        work += [Work(learner, notebook, lesson) for lesson in course.lessons_in(notebook)]
        for title in sorted(verdict_titles(notebook) - titles):
            fix = "Run this command in the copy of the course that they were given."
            learner.notes.append(f'{notebook.name} has an unknown exercise, "{title}". {fix}')
    for lesson in course.lessons:
        versions = [each.notebook for each in work if each.lesson is lesson]
        edited = [each for each in versions if not is_untouched(each, lesson)]
        if len(edited) > 1:
            listed = ", ".join(each.name for each in edited)
            learner.notes.append(f"Of {len(edited)} versions, the best result counts: {listed}")
        for each in (each for each in edited if has_same_code(each, lesson)):
            learner.notes.append(f"{each.name} has the same answers as your own notebook.")
    if not (work or learner.notes):
        learner.notes.append("No notebook of this course was found.")
    return work


def _run_again(
    work: list[Work], saved: list[dict[str, Mark]], seconds: float
) -> list[dict[str, Mark]]:
    from agentkit.models.embedding import embed
    from exercises.grading.rerun import rerun_marks

    embed(["Does it load?"])  # If not, say so once, before anyone's answer is blamed.
    todo = [at for at, each in enumerate(work) if not is_untouched(each.notebook, each.lesson)]
    marks, cancelled = list(saved), Event()
    # Half of the cores, so that no cell runs out of time because of its neighbours.
    with ThreadPoolExecutor(max(1, min(4, (os.cpu_count() or 1) // 2))) as pool:
        try:
            jobs = {
                at: pool.submit(rerun_marks, work[at].notebook, work[at].lesson, seconds, cancelled)
                for at in todo
            }
            for number, (at, job) in enumerate(jobs.items(), 1):
                progress = f"Running {number} of {len(jobs)}: {work[at].notebook.name}"
                print(report.wrapped(progress), file=sys.stderr, flush=True)
                marks[at] = job.result()
                _note_differences(work[at], saved[at], marks[at])
        finally:
            cancelled.set()
            pool.shutdown(cancel_futures=True)
    return marks


def _note_differences(work: Work, saved: dict[str, Mark], now: dict[str, Mark]) -> None:
    for each in work.lesson.exercises:
        if saved[each.key].status == Status.SOLVED != now[each.key].status:
            note = f'"{each.title}" is saved as solved in {work.notebook.name}, but did not pass.'
            work.learner.notes.append(note)
