import os
import shutil
import subprocess
import sys

import bundle
import bundled_model
import pytest

from tests.course.notebooks import ROOT
from tests.setup.test_start import start

PINS = (ROOT / "constraints.txt").read_text()
THIS_PYTHON = "{}.{}".format(*sys.version_info)


def names(system):
    return {pin.split("==")[0] for pin in bundle.pins_for(PINS, bundle.SYSTEMS[system], "3.13.1")}


def test_each_system_gets_its_own_packages_whatever_this_one_is():
    assert {"pywin32", "pywinpty", "colorama"} <= names("windows") - names("linux")
    assert names("macos") - names("linux") == {"appnope"}
    assert "pexpect" in names("linux") - names("windows")


def test_every_patch_release_of_a_python_gets_its_pins_and_the_build_backend(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").write_text('[build-system]\nrequires = ["backend"]')
    (tmp_path / "constraints.txt").write_text(
        "# pins\n\nboth==1\nalready-here==2\nnever==1 ; python_full_version >= '3.12'\n"
        "split==1 ; python_full_version < '3.11.5'\nsplit==2 ; python_full_version >= '3.11.5'\n"
    )
    (tmp_path / "already_here-2-py3-none-any.whl").touch()
    asked = {}
    monkeypatch.setattr(
        bundle, "download", lambda pins, _, version, __: asked.update({version: pins})
    )
    bundle.download_packages(tmp_path, bundle.SYSTEMS["windows"], "3.11", tmp_path)
    assert asked == {
        "3.11.0": ["--no-deps", "both==1", "split==1"],
        "3.11.5": ["--no-deps", "split==2"],
        "3.11": ["backend", "editables"],
    }


def test_the_class_gets_the_course_and_none_of_the_instructors_keys_or_progress(tmp_path):
    shared = {".env.example", "samples/a/.env.example", "notebooks/00.ipynb", "notebooks/03.json"}
    private = {".env", ".env.old", "marks.csv", ".venv/x", "notebooks/.progress", "notebooks/.env"}
    private |= {"samples/a/.env.local", "samples/a/keys.env", "samples/a/chat.db"}
    project, copy = tmp_path / "project", tmp_path / "copy"
    for name in shared | private:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).touch()
    shutil.copy(ROOT / ".gitignore", project)
    bundle.copy_course(project, copy)
    copied = {path.relative_to(copy).as_posix() for path in copy.rglob("*") if path.is_file()}
    assert copied == shared | {".gitignore"}


@pytest.mark.parametrize(
    ("folder", "says"), [(ROOT / "docs", "exists"), (ROOT / "docs/new", "inside what is copied")]
)
def test_a_folder_that_would_be_harmed_is_refused(folder, says, capsys):
    with pytest.raises(SystemExit):
        bundle.main([str(folder)])
    assert says in capsys.readouterr().err


def test_a_failed_download_leaves_no_half_bundle(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    with pytest.raises(SystemExit, match="No bundle was made"):
        bundle.main([str(tmp_path / "course"), "--systems", "windows", "--pythons", "3.12"])
    assert not list(tmp_path.iterdir())


def test_a_packed_model_is_found_with_no_setting_and_a_partial_one_is_not(tmp_path):
    packed = tmp_path / "packed"
    (packed / "onnx").mkdir(parents=True)
    (packed / "commit.txt").write_text("a" * 40)
    (packed / "tokenizer.json").touch()
    env = os.environ | {"HF_HUB_CACHE": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    env.pop("AGENTKIT_PRACTICE_DIR", None)

    def python(*arguments):
        return subprocess.run([sys.executable, *arguments], env=env, capture_output=True, text=True)

    assert "Copy the whole folder again" in python(bundled_model.__file__, packed).stderr
    (packed / "onnx/model.onnx").write_text("weights")
    assert python(bundled_model.__file__, packed).returncode == 0
    assert python("-m", "agentkit.models.practice").returncode == 0


def test_a_computer_that_the_bundle_is_not_for_is_told_so(tmp_path):
    for name in ("start.py", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "offline/wheels").mkdir(parents=True)
    (tmp_path / "offline/made-for.txt").write_text("Python 3.99 on windows\n")
    done = start(tmp_path, "setup", PIP_FIND_LINKS="")
    assert done.returncode == 1
    assert f"is for Python 3.99 on windows. You have Python {THIS_PYTHON}" in done.stderr


@pytest.mark.install
def test_a_bundle_sets_itself_up_and_runs_a_lesson_with_no_index_hub_or_cache(tmp_path):
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform) or (
        "linux-arm" if os.uname().machine == "aarch64" else "linux"
    )
    bundle.main([str(tmp_path / "made"), "--systems", system, "--pythons", THIS_PYTHON])
    copy = (tmp_path / "made").rename(tmp_path / "my course")
    bare = {"PIP_CONFIG_FILE": os.devnull, "PIP_FIND_LINKS": "", "PIP_NO_CACHE_DIR": "1"}
    bare |= {"PIP_INDEX_URL": (tmp_path / "no-index").as_uri(), "PIP_EXTRA_INDEX_URL": ""}
    bare |= {"HF_HUB_CACHE": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    done = start(copy, "test", "notebooks/00_start_here.ipynb", **bare)
    assert done.returncode == 0, done.stdout + done.stderr
    shutil.rmtree(tmp_path)
