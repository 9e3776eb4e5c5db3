"""Every notebook is short, replays a real LLM, and was tried on unseen inputs.

nbval checks that the replays still match.
"""

import json
import re

import nbformat
import pytest

from nbcheck import unseen
from tests.course.notebooks import ROOT

NOTEBOOKS = sorted(p for p in ROOT.glob("notebooks/[0-9][0-9]_*.ipynb") if "-fresh" not in p.name)
every_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.name[:2])


def cells(path, kind):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == kind]


@every_notebook
def test_a_notebook_is_short(path):
    assert len(nbformat.read(path, 4).cells) <= 40
    assert sum(len(cell.source.split()) for cell in cells(path, "markdown")) <= 1300


@every_notebook
def test_a_notebook_shows_its_recording_and_never_leaves_it(path):
    code = cells(path, "code")
    source = "\n".join(cell.source for cell in code)
    assert re.search(rf'(use_recording|recorded)\("{path.name[:2]}-[\w-]+"', source)
    outputs = str([cell.outputs for cell in code])
    assert "a recording of " in outputs.lower()
    assert path.name.startswith("00") or "Not in the recording" not in outputs


@every_notebook
def test_a_notebook_has_unseen_inputs(path):
    assert unseen.file_of(path.name).is_file()


def test_every_recording_is_of_llms_and_is_named_by_its_lesson():
    helpers = "".join(path.read_text("utf-8") for path in ROOT.glob("notebooks/exercises/*.py"))
    for path in ROOT.glob("notebooks/recordings/*.json"):
        [lesson] = (each for each in NOTEBOOKS if each.name[:2] == path.name[:2])
        sources = "".join(cell.source for cell in cells(lesson, "code"))
        assert f'"{path.stem}"' in sources + helpers
        models = {each["model"] for each in json.loads(path.read_bytes())["exchanges"]}
        assert models and not models & {"practice", "script"}
