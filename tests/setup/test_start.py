import ast
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import time
import tomllib
from contextlib import suppress
from urllib.error import URLError
from urllib.request import ProxyHandler, build_opener

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.course.notebooks import ROOT
from tests.setup.project import fresh_copy

NO_NETWORK = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "", "HF_HUB_OFFLINE": "1"}


def start(folder, *arguments, **env):
    command = [sys.executable, folder / "start.py", *arguments]
    return subprocess.run(command, env=os.environ | env, capture_output=True, errors="replace")


@pytest.fixture
def bare(tmp_path):
    for name in ("start.py", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    return tmp_path


def test_an_old_python_is_told_what_to_install(bare):
    ast.parse((bare / "start.py").read_text(), feature_version=(3, 6))
    pretend = "import sys; sys.version_info = (3, 10, 4); exec(open('start.py').read())"
    done = subprocess.run([sys.executable, "-c", pretend], cwd=bare, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("The course needs Python 3.11 or later")


@pytest.mark.parametrize(("argument", "code"), [("--help", 0), ("tset", 2)])
def test_help_and_a_mistyped_command_install_nothing(bare, argument, code):
    done = start(bare, argument)
    assert done.returncode == code
    assert "python start.py test" in done.stdout + done.stderr
    assert not (bare / ".venv").exists()


def test_a_half_made_venv_is_mended_and_no_network_is_named(bare):
    python = bare / (".venv/Scripts/python.exe" if os.name == "nt" else ".venv/bin/python")
    python.parent.mkdir(parents=True)
    python.touch()
    (bare / ".venv/installed.txt").write_bytes(b"\xff")
    done = start(bare, "setup", **NO_NETWORK)
    assert done.returncode == 1
    assert done.stderr.rstrip().endswith("set HTTPS_PROXY) and run this again.")
    assert (bare / ".venv/pyvenv.cfg").is_file()
    assert not (bare / ".venv/installed.txt").exists()


def test_every_requirement_has_a_pin_that_fits_and_names_no_host():
    text = (ROOT / "constraints.txt").read_text()
    assert "://" not in text
    pins = re.findall(r"^([\w.-]+)==(\S+)", text, re.MULTILINE)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for group in (project["dependencies"], *project["optional-dependencies"].values()):
        for wanted in map(Requirement, group):
            if wanted.name != project["name"]:
                own = [pin for name, pin in pins if name == canonicalize_name(wanted.name)]
                assert any(wanted.specifier.filter(own)), f"{wanted}: run python tools/pin.py"


def fetch_once_listening(url):
    """JupyterLab prints its address a moment before it listens there."""
    for _ in range(300):
        with suppress(URLError), build_opener(ProxyHandler({})).open(url) as reply:
            return json.load(reply)
        time.sleep(0.2)
    raise AssertionError("JupyterLab never answered.")


@pytest.mark.install
def test_a_fresh_clone_sets_itself_up_and_then_opens_with_no_network(tmp_path):
    clone = fresh_copy(tmp_path / "my course")
    done = start(clone, "test", "notebooks/00_start_here.ipynb")
    assert done.returncode == 0, done.stdout + done.stderr

    env = os.environ | NO_NETWORK | {"JUPYTER_DATA_DIR": str(tmp_path / "jupyter")}
    command = [sys.executable, clone / "start.py", "--no-browser", "--ip=127.0.0.1", "--port=0"]
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, errors="replace") as server:
        try:
            address = re.compile(r"(http://127\.0\.0\.1:\d+)(\S*)\?token=(\w+)")
            host, page, token = next(filter(None, map(address.search, server.stderr))).groups()
            assert page == "/lab/tree/notebooks/00_start_here.ipynb"
            url = f"{host}/api/contents/notebooks/00_start_here.ipynb?token={token}"
            cells = fetch_once_listening(url)["content"]["cells"]
            assert all(each["metadata"]["trusted"] for each in cells if "outputs" in each)
        finally:
            server.terminate()
    shutil.rmtree(clone)


@pytest.fixture
def script():
    spec = importlib.util.spec_from_file_location("start", ROOT / "start.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


@pytest.mark.parametrize(
    ("built_for", "machine", "length", "hint"),
    [
        ("win-amd64", "AMD64", 40, ""),
        ("win-amd64", "ARM64", 40, ""),
        ("win-amd64", "AMD64", 120, "path may be too long"),
        ("win-arm64", "ARM64", 40, "64-bit"),
        ("win32", "AMD64", 40, "64-bit"),
        ("macosx-10.13-universal2", "x86_64", 40, "Intel Macs"),
        ("macosx-10.13-universal2", "arm64", 120, ""),
        ("linux-x86_64", "x86_64", 120, ""),
    ],
)
def test_a_failed_install_names_what_is_particular_to_the_computer(
    script, built_for, machine, length, hint
):
    found = script.hints(built_for, machine, "x" * length)
    assert [hint in each for each in found] == [True] * bool(hint)


def test_on_windows_the_kit_is_found_in_a_folder_with_any_letters(script, tmp_path, monkeypatch):
    course = tmp_path / "José Łódź"
    pointer = course / ".venv/Lib/site-packages/_agentkit_workshop.pth"
    pointer.parent.mkdir(parents=True)
    pointer.write_text(str(course), encoding="utf-8")
    monkeypatch.setattr(script, "ROOT", course)
    monkeypatch.setattr(script, "VENV", course / ".venv")
    monkeypatch.setattr(script, "python", lambda *words: 0)
    script.install()
    assert (pointer.parent / pointer.read_text(encoding="cp1252")).samefile(course)


def test_the_local_option_chooses_the_local_llm_before_it_opens_jupyterlab(script, monkeypatch):
    commands, codes = [], [0, 1]
    monkeypatch.setattr(script, "set_up", lambda: None)
    monkeypatch.setattr(script, "python", lambda *words: commands.append(words) or codes.pop(0))
    monkeypatch.setattr(script, "hand_over", lambda *words: commands.append(words))
    script.main(["--local", "--no-browser"])
    assert [words[2:] for words in commands] == [("local", "use"), ("lab", "--no-browser")]
    assert script.main(["--local", "8b"]) == 1  # If that fails, JupyterLab does not open.
    assert commands[-1][2:] == ("local", "use", "8b")
