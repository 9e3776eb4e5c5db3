"""Record an LLM's replies to the lessons and to their unseen inputs, at temperature 0.

Only missing replies are asked for, so after an interrupt the same command goes on where it stopped.
No notebook is changed.
"""

import argparse
import os
import signal
import sys
from pathlib import Path
from queue import Empty
from unittest import mock

import nbformat

from agentkit import SetupError
from agentkit.models.build import build
from agentkit.models.catalog import identify
from agentkit.system.env import setting
from nbcheck.kernel import Kernel

TOOLS = Path(__file__).resolve().parent
NOTEBOOKS = TOOLS.parent / "notebooks"
NEEDS_VISION = "26_pictures_and_files.ipynb"
CELL_HOURS = 6  # One cell may put a whole test set to a slow model.
JOB = "get_ipython().recording_job"


def record(path: Path, model: str, cheap: str, afresh: bool, unseen: bool) -> bool:
    """Run one notebook, if it has recordings, and return whether they are now complete."""
    cells = [c for c in nbformat.read(path, as_version=4).cells if c.cell_type == "code"]
    if not any("record" in cell.source and "exercises" in cell.source for cell in cells):
        print(f"{path.name} has no recordings")
        return True
    if path.name == NEEDS_VISION and "image" in getattr(build(model), "unreadable", ()):
        print(f"{path.name} is left out: {model} cannot see. Use tools/record_vision_lesson.py.")
        return True
    print(path.name, flush=True)
    with mock.patch.dict(os.environ, AGENTKIT_MODEL="practice"):
        kernel = Kernel(path.parent, live=True)

    def ask(source: str) -> None:
        try:
            kernel.ask(source, CELL_HOURS * 3600)
        finally:
            print(*(each.get("text", "") for each in kernel.screen.outputs()), end="", flush=True)

    try:
        recorder = f"__import__('runpy').run_path({str(TOOLS / 'lesson_recorder.py')!r})"
        ask(f"{JOB} = {recorder}['Job']({path.name!r}, {model!r}, {cheap!r}, {afresh})")
        for number, cell in enumerate(cells):
            kernel.run(cell.source, CELL_HOURS * 3600)
            error = kernel.error
            ask(f"{JOB}.after('cell {number}')")
            if error and "raises-exception" not in cell.metadata.get("tags", []):
                raise AssertionError(f"Cell {number} raised {error}")
        if unseen:
            ask(f"get_ipython().nbcheck['try_unseen']({path.name!r})")
            ask(f"{JOB}.after('the unseen inputs')")
            ask(f"{JOB}.finish()")
    except (AssertionError, Empty) as problem:
        print(f"  FAILED. {str(problem) or 'A cell ran out of time.'}")
        return False
    finally:
        kernel.stop()
    return True


def check_model(model: str) -> None:
    """Refuse, before any notebook runs, what could not give a recording of an LLM."""
    if identify(model).provider == "practice":
        raise SetupError("The practice model is not an LLM. Name one, as in --model local.")
    if model.strip().lower() in ("cheap", "smart"):
        raise SetupError(f"Name the provider too, as in --model openai:{model}.")
    for name in ("AGENTKIT_RECORD", "AGENTKIT_REPLAY"):
        if setting(name):
            raise SetupError(f"{name} is set, and would change what the lessons do. Remove it.")
    build(model)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("paths", nargs="*", type=Path, help="notebooks or folders (default: all)")
    add("--model", default="local:8b", help="such as openai:smart (default: local:8b)")
    add("--cheap", help='the model of agents that ask for "cheap" (default: local:2b, or --model)')
    add("--draft", action="store_true", help="leave out the unseen inputs, and drop no old reply")
    add("--afresh", action="store_true", help="ask again for the replies that are already saved")
    given = parser.parse_args(arguments)
    paths: list[Path] = []
    for path in given.paths or [NOTEBOOKS]:
        if not (path.is_dir() or (path.is_file() and path.suffix == ".ipynb")):
            parser.error(f"{path} is not a notebook or a folder")
        paths += sorted(path.glob("*.ipynb")) if path.is_dir() else [path]
    cheap = given.cheap or ("local:2b" if given.model == "local:8b" else given.model)
    try:
        check_model(given.model)
        check_model(cheap)
    except SetupError as error:
        parser.error(str(error))

    try:
        job = given.model, cheap, given.afresh, not given.draft
        outcomes = [record(path.resolve(), *job) for path in paths]
        complete = all(outcomes)
    except KeyboardInterrupt:
        complete = False
    if complete:
        print("Now run tools/run_notebooks.py, and check that the lessons' text is still true.")
    else:
        print("Not complete. The replies so far are saved: to go on, run again without --afresh.")
    return int(not complete)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the kernel is stopped too.
    sys.exit(main())
