"""Every lesson shows in a browser what it shows in its saved outputs."""

import pytest

from tests.course.notebooks import ROOT
from tests.site.lessons import differences

pytestmark = pytest.mark.site


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/[0-9]*.ipynb")), ids=lambda p: p.stem)
def test_a_lesson_gives_its_saved_answers(tab, path):
    found = list(differences(tab, path))
    assert not found, "\n\n".join(found)
