"""The package with no extra. Its optional libraries are hidden from a new process."""

import subprocess
import sys
import tomllib

import pytest

from agentkit import SetupError
from agentkit.system.origin import needs_extra
from tests.course.notebooks import ROOT

EXTRAS = """
    anywidget click dateutil huggingface_hub ipykernel ipywidgets jupyterlab markdown_it mcp
    numpy onnxruntime opentelemetry.sdk platformdirs psutil pypdfium2 tqdm
    xllamacpp
"""
HIDE = f"import sys; sys.modules.update(dict.fromkeys({EXTRAS.split()}))\n"

EVERYDAY = """
from pathlib import Path
from agentkit import *
from agentkit.evaluation import load_cases
from agentkit.integrations.table import Table

Path("sales.csv").write_text("shop,spend\\nA,1\\nB,2")
print(Table("sales.csv").analyse("total", "spend"))
Path("cases.csv").write_text("message,says\\nHello,Hi")
agent = Agent("a", model=ScriptedModel(["Hi"]))
assert evaluate_agent(agent, load_cases("cases.csv")).pass_rate == 1
print(Agent("a", model=ScriptedModel(["Hi"])).run("Hello")._repr_html_())
"""


def run(program, folder=None):
    command = [sys.executable, "-c", HIDE + program]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_it_has_at_most_eleven_dependencies():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert len(project["dependencies"]) <= 11


@pytest.mark.parametrize(
    ("program", "printed"),
    [
        (EVERYDAY, "Hi"),
        ("import pydoc, agentkit; pydoc.doc(agentkit, output=sys.stdout)", "evaluate_routing"),
        ("from agentkit.cli import main; main(['sample'])", "support"),
    ],
    ids=["everyday", "help", "command"],
)
def test_it_works(program, printed, tmp_path):
    done = run(program, tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert printed in done.stdout


def test_doctor_does_not_count_an_unused_extra_as_a_failure():
    report = run("from agentkit.cli import main; main(['doctor'])").stdout
    assert "Only the lessons need it" in report
    assert "ok    Practice model  not installed" in report
    assert "ok    Local LLM       not in use" in report


@pytest.mark.parametrize(
    ("program", "extra"),
    [
        ("get_model('practice')", "practice"),
        ("get_model('local')", "local"),
        ("Chat(Agent('a', model=ScriptedModel([])))", "lessons"),
        ("import agentkit.integrations.mcp", "mcp"),
        ("import agentkit.integrations.documents", "documents"),
    ],
)
def test_a_missing_extra_is_named_with_its_install_line(program, extra):
    error = run(f"from agentkit import *; {program}").stderr.rpartition("SetupError: ")[2]
    assert "Traceback" not in error
    assert f'pip install "agentkit-workshop[{extra}]' in error


def test_a_library_that_windows_cannot_load_gets_its_own_fix():
    with pytest.raises(SetupError, match=r"Visual C\+\+"), needs_extra("practice"):
        raise ImportError("DLL load failed while importing onnxruntime")


def test_with_no_model_chosen_a_run_gives_the_three_ways_on(monkeypatch, tmp_path):
    monkeypatch.delenv("AGENTKIT_MODEL", raising=False)
    error = run("from agentkit import Agent; Agent('a').run('Hello')", tmp_path).stderr
    assert all(way in error for way in ("OPENAI_API_KEY", "[local]", "[practice]"))
