import json
import re
import sys

import pytest

from agentkit.cli import checks
from tests.cli.command import agentkit

KEY = "sk-test-0123456789abcdefghijklmnop"


@pytest.fixture
def env_file(tmp_path, monkeypatch):
    (tmp_path / ".env").touch()
    monkeypatch.setenv("AGENTKIT_ENV_FILE", str(tmp_path / ".env"))
    monkeypatch.setenv("JUPYTER_PREFER_ENV_PATH", "1")
    return tmp_path / ".env"


@pytest.fixture
def no_kernel_check(monkeypatch):
    monkeypatch.delitem(checks.CHECKS, "Kernel")  # It takes seconds.


def examine(*options):
    result = agentkit("doctor", *options)
    assert KEY not in result.output
    failures = dict(re.findall(r"^FAIL  (.+?)  +(.*)", result.output, re.MULTILINE))
    assert result.exit_code == bool(failures)
    return result.output, failures


def test_a_sound_set_up_passes_and_an_unused_key_is_pointed_out(env_file):
    env_file.write_text(f"OPENAI_API_KEY={KEY}")
    report, failures = examine()
    assert failures == {}
    assert f"read from {env_file}" in report
    assert "set AGENTKIT_MODEL=openai" in report


@pytest.mark.usefixtures("no_kernel_check")
@pytest.mark.parametrize(
    ("saved", "check", "fix"),
    [
        (b"AGENTKIT_MODEL=anthropic", "Model", "ANTHROPIC_API_KEY"),
        (f"AGENTKIT_MODEL={KEY}".encode(), "Model", "names no model"),
        (f"OPENAI_API_KEY={KEY}".encode("utf-16"), ".env", "UTF-8"),
        (b"AGENTKIT_PRACTICE_DIR=nowhere", "Practice model", "Point it at a copy"),
    ],
)
def test_each_failure_names_its_fix(env_file, monkeypatch, saved, check, fix):
    monkeypatch.delenv("AGENTKIT_PRACTICE_DIR", raising=False)
    env_file.write_bytes(saved)
    assert fix in examine()[1][check]


def test_a_kernel_that_does_not_start_is_found(env_file, tmp_path, monkeypatch):
    spec = tmp_path / "kernels/python3/kernel.json"
    spec.parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": [str(tmp_path / "gone")], "display_name": "Old"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    assert "ipykernel install" in examine()[1]["Kernel"]


@pytest.mark.usefixtures("no_kernel_check")
def test_missing_widgets_are_found(env_file, monkeypatch):
    monkeypatch.setitem(sys.modules, "ipywidgets", None)
    assert "[lessons]" in examine()[1]["Widgets"]


@pytest.mark.usefixtures("no_kernel_check")
def test_nothing_is_sent_unless_asked(env_file, hello_service):
    env_file.write_text(
        f"AGENTKIT_MODEL=compatible:tiny\nAGENTKIT_BASE_URL={hello_service.url}\nAGENTKIT_API_KEY={KEY}"
    )
    assert "compatible:tiny" in examine()[0]
    assert hello_service.requests == []
    assert "it answered" in examine("--try-model")[0]
    assert len(hello_service.requests) == 1


@pytest.mark.usefixtures("no_kernel_check")
def test_a_settings_file_that_notepad_renamed_is_found(env_file, monkeypatch):
    monkeypatch.chdir(env_file.parent)
    monkeypatch.delenv("AGENTKIT_ENV_FILE")
    env_file.rename(".env.txt")
    assert "Rename it to .env" in examine()[1][".env"]
