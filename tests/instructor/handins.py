"""A made-up class of 24, whose notebooks hold what the real checks said of real answers.

To write it to a folder: PYTHONPATH=tools:notebooks python -m tests.instructor.handins FOLDER
"""

import copy
import json
import random
import sys
import zipfile
from functools import cache
from pathlib import Path
from textwrap import dedent

from exercises.grading.course import NOTEBOOKS, Course
from nbcheck.answers import answers_to
from nbcheck.kernel import Kernel

LESSONS = ("00", "03", "07", "17")
NAMES = [
    *("Ada Example", "Bo Sample", "Cy Madeup", "Di Fictional", "Zoë Beispiel", "例 太郎"),
    *("Gus Pretend", "Hal Invented", "Ivy Notreal", "Jo Specimen", "Kit Dummy", "Lu Imaginary"),
    *("Mo Placeholder", "Ngozi Sample", "Olga Примерова", "Pat O'Example", "Quin Madeup"),
    *("Rosalind Maximiliana Longname-Example", "Sam Pretend", "=Tam Formula", "Uma Fictional"),
    *("Vic Notreal", "Wen Specimen", "Xi Dummy"),
]
ANSWER = "# My answer\n"
RESULTS = {
    "right": "solved",
    "copied": "solved",
    "wrong": "not yet",
    "also wrong": "not yet",
    "peeked": "not attempted",
    "hinted": "not attempted",
    "skipped": "not attempted",
}
"""What a learner can do with an exercise, and the result that it must get."""


@cache
def lesson(number):
    return next(each for each in Course().lessons if each.label == number)


def published(number):
    return json.loads((NOTEBOOKS / lesson(number).published.name).read_bytes())


def code(source, outputs=()):
    cell = {"cell_type": "code", "metadata": {}, "execution_count": 1, "source": source}
    return cell | {"outputs": list(outputs)}


def checked_in(cell, exercise):
    return cell["cell_type"] == "code" and f"{exercise.name}.check(" in "".join(cell["source"])


@cache
def attempts(number):
    """By exercise, and by what a learner did, the cells that stand in place of its check."""
    found, kernel = {}, Kernel(NOTEBOOKS)

    def run(source):
        kernel.run(source)
        outputs = kernel.screen.outputs()
        for output in outputs:
            if output["output_type"] == "execute_result":
                output["execution_count"] = 1
        return code(source, outputs)

    def attempt(answer, check):
        kernel.ask("get_ipython().before = dict(globals())")
        cells = [run(ANSWER + dedent(answer)), run(check)]
        kernel.ask("globals().update(get_ipython().before)")
        return cells

    try:
        for cell in published(number)["cells"]:
            if cell["cell_type"] != "code":
                continue
            plain = run(source := "".join(cell["source"]))
            for each in (each for each in lesson(number).exercises if checked_in(cell, each)):
                wrong = answers_to(each.key).wrong
                hint, solution = run(f"{each.name}.hint()"), run(f"{each.name}.solution()")
                right = attempt(each.solutions[0], source)
                found[each.key] = {
                    "right": right,
                    "copied": [plain, solution, *right],
                    "wrong": attempt(wrong[0].source, source),
                    "also wrong": [*attempt(wrong[-1].source, source), hint],
                    "peeked": [plain, solution],
                    "hinted": [plain, hint],
                    "skipped": [plain],
                }
    finally:
        kernel.stop()
    return found


def worked(number, *deeds):
    """A lesson's notebook, after a learner did these things with its exercises, in order."""
    notebook = published(number)
    for each, deed in zip(lesson(number).exercises, deeds, strict=False):
        cells = notebook["cells"]
        at = next(at for at, cell in enumerate(cells) if checked_in(cell, each))
        cells[at : at + 1] = copy.deepcopy(attempts(number)[each.key][deed])
    for at, cell in enumerate(notebook["cells"]):
        cell["id"] = f"cell-{at}"
    return notebook


def cleared(notebook):
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
    return notebook


def as_bytes(content):
    if isinstance(content, bytes):
        return content
    return json.dumps(content, ensure_ascii=False, indent=1).encode()


def hand_in(path, files):
    """Write these notebooks, or bytes, as a folder or a zip file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, as_bytes(content))
        return path
    path.mkdir(exist_ok=True)
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(as_bytes(content))
    return path


def write_class(folder):
    """Write the 24 hand-ins. Return each learner's true results, but for lessons not handed in."""
    chance, truth = random.Random(0), {}
    for seat, name in enumerate(NAMES):
        files, results = {}, truth.setdefault(name, {})
        numbers = LESSONS[: 1 if seat == 8 else 4 - (seat % 5 == 4)]
        for place, number in enumerate(numbers):
            keys = [each.key for each in lesson(number).exercises]
            deeds = chance.choices(list(RESULTS), [14 - 3 * place, 1, 3, 1, 1, 1, 1], k=len(keys))
            if seat == 9:  # Handed in as it came.
                deeds = ["skipped"] * len(keys)
            notebook = published(number) if seat == 9 else worked(number, *deeds)
            found = {key: RESULTS[deed] for key, deed in zip(keys, deeds, strict=True)}
            if seat == 10 and number == "03":
                notebook, found = cleared(worked(number, "right")), dict.fromkeys(keys, "no result")
            elif seat == 11 and number == "07":  # The upload broke off.
                notebook, found = as_bytes(notebook)[:9000], {}
            files[lesson(number).published.name] = notebook
            results |= found
        _pack(folder, seat, name, files)
    return truth


def _pack(folder, seat, name, files):
    first = next(iter(files))
    if seat == 1:  # Zipped on a Mac.
        files = {f"my work/{file}": content for file, content in files.items()}
        files |= {f"__MACOSX/my work/._{first}": b"\0\5\26\7", "my work/.DS_Store": b"\0"}
    elif seat == 2:
        files[f".ipynb_checkpoints/{first}"] = worked("00", "right", "right")
    elif seat == 3:
        files = {f"Copy of {file[:-6]} (1).ipynb": content for file, content in files.items()}
    elif seat == 4:
        files = {f"Übung {at}.json": content for at, content in enumerate(files.values())}
    elif seat == 6:  # Saved by Notepad.
        files = {
            file: b"\xef\xbb\xbf" + as_bytes(content).replace(b"\n", b"\r\n")
            for file, content in files.items()
        }
    elif seat == 7:
        files["first try.ipynb"] = worked("00", "hinted")
    elif seat == 8:
        hand_in(folder, {f"{name}_{first}": files[first]})
        return
    elif seat == 13:  # From a browser, which hands in every lesson, and names its kernel so.
        rest = {path.name: path.read_bytes() for path in NOTEBOOKS.glob("[0-9][0-9]_*.ipynb")}
        for notebook in files.values():
            notebook["metadata"]["kernelspec"] = {"name": "python", "display_name": "Pyodide"}
        files = rest | files
    hand_in(folder / (f"{name}.zip" if seat % 2 else name), files)


if __name__ == "__main__":
    write_class(Path(sys.argv[1]))
