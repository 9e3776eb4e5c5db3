"""Every lesson shows in a browser what it shows in its saved outputs, and can be solved there."""

import pytest

from tests.course.notebooks import ROOT
from tests.site.lessons import differences, refused_solutions

pytestmark = pytest.mark.site


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/[0-9]*.ipynb")), ids=lambda p: p.stem)
def test_a_lesson_gives_its_saved_answers_and_passes_its_solutions(tab, path):
    found = [*differences(tab, path), *refused_solutions(tab, path)]
    assert not found, "\n\n".join(found)
