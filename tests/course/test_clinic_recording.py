"""The clinic records copies of two cases, so that a learner's fix does not break the replay."""

import nbformat
import pytest

from agentkit.scenarios.lido import Lido
from exercises import clinic, recorded
from tests.course.notebooks import ROOT


@pytest.mark.parametrize(
    ("system", "message"),
    [
        ("till", "Please top up card C-17 with $25."),
        ("survey", "Lovely warm water, and spotless changing rooms."),
    ],
)
def test_a_recorded_copy_behaves_like_the_case_in_the_notebook(system, message):
    names = {}
    for cell in nbformat.read(ROOT / "notebooks/20_clinic.ipynb", 4).cells:
        if "def examine(" in cell.source or f"def build_{system}(" in cell.source:
            exec(cell.source, names)
    case, copy = Lido(), Lido()
    with recorded("20-originals"):
        names[f"build_{system}"](case).run(message)
        getattr(clinic, f"original_{system}")(copy).run(message)
    assert case == copy != Lido()
