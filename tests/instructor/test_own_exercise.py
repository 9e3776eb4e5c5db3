"""What an instructor can do in a copy from `agentkit init`."""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from agentkit.cli import course
from tests.cli.command import agentkit
from tests.course.notebooks import ROOT, cell, edit, shown, write
from tests.instructor.own_exercise import add_exercise, follow_the_page

CLONE_PATH = re.compile(r"(?<![\w/.-])(?:tools|tests|benchmarks|porting|\.ci)/[\w./-]*\w|start\.py")


@pytest.fixture
def copy(tmp_path, monkeypatch):
    monkeypatch.setattr(course, "trust_lessons", lambda: None)
    monkeypatch.setenv("AGENTKIT_PROGRESS_FILE", str(tmp_path / "progress"))
    assert agentkit("init", str(tmp_path / "my course")).exit_code == 0
    return tmp_path / "my course"


def test_the_page_works_as_it_is_written(copy):
    follow_the_page(copy, Path(sysconfig.get_path("scripts")))


def test_a_copy_has_every_file_of_the_course_that_its_pages_name_or_link_to(copy):
    wanted = set()
    for page in [*copy.glob("*.md"), *copy.glob("docs/*.md"), *copy.glob("notebooks/*.ipynb")]:
        text = page.read_text(encoding="utf-8")
        links = (page.parent / link for link in re.findall(r"\]\(([^)#:]+)[)#]", text))
        wanted |= {Path(os.path.relpath(link, copy)) for link in links}
        wanted |= set(map(Path, CLONE_PATH.findall(text)))
    assert {Path("start.py"), Path("tools/prove.py"), Path("agentkit/loop.py")} <= wanted
    assert [path for path in wanted if (ROOT / path).exists() and not (copy / path).exists()] == []
    assert os.access(copy / ".ci/run", os.X_OK)


def test_a_copy_has_all_that_git_tracks():
    tracked = subprocess.run(["git", "ls-files"], cwd=ROOT, capture_output=True, text=True).stdout
    names = tracked.splitlines() or ["start.py", "tests/sessions/sessions-v1.db"]  # No git here.
    assert set(map(Path, names)) - course.course_files().keys() == set()


def test_a_sample_from_a_copy_names_the_kit_once(copy, monkeypatch):
    needs = course.sample_files("support")[course.REQUIREMENTS]
    monkeypatch.setattr(course, "COURSE", copy)
    assert course.sample_files("support")[course.REQUIREMENTS] == needs


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ('"12" not in', '"13" not in', "solution 1 must be 'correct'"),
        ("raise NotAttempted", 'return "Fine."', "the starter must be 'not attempted'"),
        ("Sell the bread", "A team of your own", "Two exercises have the title"),
        ("def bread", "def loaf", "checks no exercise"),
    ],
)
def test_the_proof_refuses_a_broken_exercise(copy, old, new, says):
    module, notebook, _ = add_exercise(copy)
    edit(module, old, new)
    assert says in failed_proof(copy, notebook)


def test_the_proof_refuses_a_notebook_that_is_saved_as_solved(copy):
    _, notebook, (*start, check) = add_exercise(copy)
    write(notebook, *map(cell, start), cell(check, shown("✓ Correct: Sell the bread\nYes.")))
    assert "saved with an answer" in failed_proof(copy, notebook)


def failed_proof(copy, notebook):
    command = [sys.executable, "tools/prove.py", notebook]
    done = subprocess.run(command, cwd=copy, capture_output=True, errors="replace", timeout=300)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return done.stderr
