"""Run a lesson in the browser, and compare what it shows with the saved notebook."""

import difflib
import re

import nbformat

from exercises.grading.course import Course
from exercises.grading.marks import worked_examples
from nbcheck.screen import WIDGET, sanitised

NEEDS_PYTHON = "# Needs an installed Python"


def shown(outputs):
    """A cell's outputs as lines, without what differs from run to run."""
    parts = []
    for output in outputs:
        if output["output_type"] == "stream":
            parts.append("".join(output["text"]))
        elif output["output_type"] == "error":
            # JupyterLite names an error as "<class 'module.Name'>".
            name = re.findall(r"\w+", output["ename"])[-1]
            parts.append(f"{name}: {output['evalue']}\n")
        else:
            texts = ["".join(output["data"][k]) for k in sorted(output["data"].keys() - {WIDGET})]
            parts += [text + "\n" for text in texts if text]  # A finished progress bar has none.
    return sanitised("".join(parts)).replace("><", ">\n<").splitlines()


def says(tab, source):
    """Run some code in a new cell, and return what it shows."""
    return "\n".join(shown(tab.run(source)))


def differences(tab, path):
    """Run every cell, and describe each one that fails or shows something else."""
    tab.open(path.name)
    for number, cell in enumerate(nbformat.read(path, as_version=4).cells):
        if cell.cell_type != "code":
            continue
        outputs = tab.run_cell(number)
        errors = [each for each in outputs if each["output_type"] == "error"]
        title = f"{path.name}, cell {number}: {cell.source.partition(chr(10))[0]}\n"
        if errors and "raises-exception" not in cell.metadata.get("tags", []):
            yield title + re.sub(r"\x1b\[[\d;]*m", "", "\n".join(errors[0]["traceback"]))[-2500:]
        elif NEEDS_PYTHON not in cell.source and shown(outputs) != shown(cell.outputs):
            lines = difflib.unified_diff(
                shown(cell.outputs), shown(outputs), "saved", "browser", n=0
            )
            yield title + "\n".join(line.rstrip()[:300] for line in lines)[:2500]


def refused_solutions(tab, path):
    """In a lesson that has been run, describe each exercise whose solution does not pass."""
    (lesson,) = (each for each in Course().lessons if each.published.name == path.name)
    cells = [cell for cell in lesson.published.cells if cell.source not in worked_examples(lesson)]
    for exercise in lesson.exercises:
        check = next(cell for cell in cells if cell.uses(exercise.name))
        # Only from the call on: the lines above it may hold a part of the starter.
        call = re.search(rf"(?ms)^[^\n#]*\b{exercise.name}\.check\(.*", check.source)[0]
        said = says(tab, exercise.solutions[0]) + says(tab, call)
        if f"✓ Correct: {exercise.title}" not in said:
            yield f"{exercise.key} refused its solution:\n{said[-1500:]}"
