"""The instructor's pages agree with the notebooks."""

import re
from itertools import pairwise

import nbformat
import pytest

from tests.course.notebooks import ROOT

TEACHING = (ROOT / "docs/teaching.md").read_text(encoding="utf-8")
NOTES = (ROOT / "docs/lesson-notes.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def stated():
    """The minutes that each notebook states, by its title."""
    found = {}
    for path in ROOT.glob("notebooks/*.ipynb"):
        text = "\n".join(cell.source for cell in nbformat.read(path, as_version=4).cells)
        found[re.match(r"# (.*)", text)[1]] = int(re.search(r"About (\d+) minutes", text)[1])
    return found


def section(text, heading):
    return re.split(r"\n##+ ", text.split(f"\n### {heading}", 1)[1])[0]


def rows(plan):
    found = re.findall(r"^\| (\d+):(\d+) \| ?(\d*) \| (.*) \|$", section(TEACHING, plan), re.M)
    return [(int(h) * 60 + int(m), int(minutes or 0), what) for h, m, minutes, what in found]


@pytest.mark.parametrize(
    ("plan", "total"), [("90 minutes", 90), ("Half a day", 240), ("A day", 510)]
)
def test_a_plan_adds_up_and_gives_each_notebook_the_minutes_it_states(plan, total, stated):
    assert sum(minutes for _, minutes, _ in rows(plan)) == total
    for (start, minutes, what), (end, _, _) in pairwise(rows(plan)):
        assert start + minutes == end, what
        if what[0].isdigit():
            assert minutes == stated[what], what


def test_the_cost_is_of_the_notebooks_in_the_days_plan():
    numbers = sorted(what[:2] for _, _, what in rows("A day") if what[0].isdigit())
    assert f"tools/course_cost.py {' '.join(numbers)}\n" in TEACHING


def test_every_notebook_has_its_notes(stated):
    for title in stated:
        notes = section(NOTES, f"[{title}]")
        for part in (
            "**The point.**",
            "**Mistakes to expect**",
            "**Discuss.**",
            "*A good answer:*",
        ):
            assert part in notes, (title, part)
