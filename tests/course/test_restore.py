"""`restore(3)` in each kind of copy of the course."""

import subprocess

import pytest

from agentkit import SetupError
from agentkit.cli import course
from exercises import _restore, restore


@pytest.fixture
def lesson(tmp_path, monkeypatch):
    """A course that is its own installation, as a clone or a download is."""
    (folder := tmp_path / "notebooks").mkdir()
    for module in (course, _restore):
        monkeypatch.setattr(module, "COURSE", tmp_path)
    monkeypatch.setattr(_restore, "HERE", folder)
    (folder / "03_desk.ipynb").write_text("original")
    return folder / "03_desk.ipynb"


def clone(root, monkeypatch):
    for command in ("init", "add .", "-c user.name=A -c user.email=a@b.example commit -m Add"):
        subprocess.run(["git", *command.split()], cwd=root, check=True, capture_output=True)


def download(root, monkeypatch):
    """Nothing but the files."""


def init(root, monkeypatch):
    course.write({"notebooks/03_desk.ipynb": b"original"}, root / "kit", force=False)
    for module in (course, _restore):
        monkeypatch.setattr(module, "COURSE", root / "kit")


@pytest.mark.parametrize("make", [clone, download, init])
def test_it_writes_the_original_and_overwrites_nothing(lesson, tmp_path, monkeypatch, make):
    make(tmp_path, monkeypatch)
    for edit in ("edited", "edited again"):
        course.keep_originals(tmp_path)  # As each `agentkit lab` does.
        for path in lesson.parent.glob("*.ipynb"):
            path.write_text(edit)
        restore(3)
    assert {path.name: path.read_text() for path in lesson.parent.glob("*.ipynb")} == {
        "03_desk.ipynb": "edited again",
        "03_desk-fresh1.ipynb": "edited again",
        "03_desk-fresh2.ipynb": "original",
    }
    assert (lesson.parent / course.ORIGINALS).exists() == (make is download)


@pytest.mark.parametrize("number", [3, 99, "../x"])
def test_with_no_original_it_says_what_to_do(lesson, number):
    with pytest.raises(SetupError, match=r"Check the number.*download the course again"):
        restore(number)
