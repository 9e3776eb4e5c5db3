"""The kit in a clean environment, away from any clone."""

import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from agentkit.cli.course import course_files
from tests.cli.samples import NO_SERVICE, SAMPLES, passes_its_tests, run
from tests.cli.test_plain_install import EVERYDAY
from tests.course.notebooks import ROOT
from tests.instructor.own_exercise import follow_the_page
from tests.setup.project import fresh_copy

pytestmark = pytest.mark.install


def built_wheel(project, folder):
    (project / "samples/support/.env").write_text("OPENAI_API_KEY=mine")
    (project / "notebooks/.progress").write_text("lesson00.mine")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", folder, project)
    shutil.rmtree(project)
    wheel = next(folder.glob("*.whl"))
    with zipfile.ZipFile(wheel) as archive:
        assert not [name for name in archive.namelist() if name.endswith((".env", ".progress"))]
        assert all(name.startswith(("agentkit/", "agentkit_")) for name in archive.namelist())
    return wheel.as_uri()


def git_url(project, folder):
    git = ["git", "-C", project, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "-m", "The kit")
    return f"git+{project.as_uri()}@{run(*git, 'rev-parse', 'HEAD').strip()}"


def installed(publish, tmp_path, monkeypatch):
    """Install the kit in a new environment. Return its scripts, pip's command and the kit's URL."""
    url = publish(fresh_copy(tmp_path / "project"), tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))
    run(sys.executable, "-m", "venv", "env")
    scripts = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    monkeypatch.setenv("PATH", str(scripts), prepend=os.pathsep)
    install = [scripts / "python", "-m", "pip", "install", "--no-compile"]
    install += ["-c", ROOT / "constraints.txt"]
    run(*install, url)
    return scripts, install, url.replace("git+file:///", "git+file://localhost/")


def copy_and_test(name, scripts, install, url):
    run(scripts / "agentkit", "sample", name, name)
    assert f"] @ {url}\n" in Path(name, "requirements.txt").read_text()
    run(*install, "-r", f"{name}/requirements.txt")
    passes_its_tests(scripts / "python", Path(name), NO_SERVICE)


def check_plain(scripts):
    files = [path for path in scripts.parent.rglob("*") if path.is_file() and not path.is_symlink()]
    assert sum(path.stat().st_size for path in files) < 150e6
    assert "Hi" in run(scripts / "python", "-c", EVERYDAY)
    hosted = "import os; os.environ.update(OPENAI_API_KEY='k', ANTHROPIC_API_KEY='k')\n"
    hosted += "from agentkit import get_model; get_model('openai'); get_model('anthropic')"
    run(scripts / "python", "-c", hosted)


def check_lessons(scripts, install, url):
    run(*install, f"agentkit-workshop[lessons] @ {url}")
    run(scripts / "agentkit", "init", "course")
    copied = {path.relative_to("course") for path in Path("course").rglob("*") if path.is_file()}
    assert copied == course_files().keys()
    run(scripts / "agentkit", "doctor")
    lesson = next(Path.cwd().glob("course/notebooks/03_*.ipynb"))
    run(scripts / "jupyter", "execute", "--inplace", lesson)
    assert "Not attempted" in lesson.read_text(encoding="utf-8")
    follow_the_page(Path("course").resolve(), scripts)
    run(scripts / "python", "-m", "pytest", "notebooks/01_the_loop_by_hand.ipynb", cwd="course")
    shutil.rmtree(scripts.parent)


def test_the_library_a_sample_and_a_lesson_work_from_a_git_url(tmp_path, monkeypatch):
    scripts, install, url = installed(git_url, tmp_path, monkeypatch)
    check_plain(scripts)
    copy_and_test("support", scripts, install, url)
    check_lessons(scripts, install, url)


def test_the_library_every_sample_and_a_lesson_work_from_a_wheel(tmp_path, monkeypatch):
    scripts, install, url = installed(built_wheel, tmp_path, monkeypatch)
    check_plain(scripts)
    listed = run(scripts / "agentkit", "sample")
    # Those that ask for least go first, so that they cannot lean on what another has installed.
    needs = {name: (ROOT / "samples" / name / "requirements.txt").read_text() for name in SAMPLES}
    for name in sorted(SAMPLES, key=lambda name: len(needs[name])):
        assert name in listed
        copy_and_test(name, scripts, install, url)
    check_lessons(scripts, install, url)
