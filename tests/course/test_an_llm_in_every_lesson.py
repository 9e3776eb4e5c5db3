"""Every notebook replays a real LLM, and says so. nbval checks that the replays still match."""

import json
import re

import nbformat
import pytest

from tests.course.notebooks import ROOT

NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
USE = re.compile(r'recorded\("([^"]+)"\)')


def code_cells(path):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.name[:2])
def test_a_notebook_shows_a_recording_and_names_its_model(path):
    cells = [cell for cell in code_cells(path) if USE.search(cell.source)]
    assert any(cell.outputs for cell in cells)
    for cell in filter(lambda cell: cell.outputs, cells):
        recording = ROOT / f"notebooks/recordings/{USE.search(cell.source)[1]}.json"
        exchanges = json.loads(recording.read_text(encoding="utf-8"))["exchanges"]
        (model,) = {exchange["model"] for exchange in exchanges}
        assert model not in ("practice", "script")
        assert f"a recording of {model}".lower() in str(cell.outputs).lower(), cell.source


def test_every_recording_is_used():
    sources = "\n".join(cell.source for path in NOTEBOOKS for cell in code_cells(path))
    saved = {path.stem for path in ROOT.glob("notebooks/recordings/*.json")}
    assert saved == set(USE.findall(sources))
