"""Lesson 24's own cells send a run over OTLP to the real viewer, started as the lesson says."""

import json
import os
import re
import subprocess
import sys
import time

import httpx2
import nbformat
import psutil
import pytest

from tests.course.notebooks import ROOT

pytestmark = pytest.mark.viewer
NOTEBOOKS = ROOT / "notebooks"


@pytest.fixture(scope="module")
def viewer():
    """Its address, and its process."""
    options = ["--port", "0", "--folder", os.environ["AGENTKIT_TEST_VIEWER"]]
    command = [sys.executable, NOTEBOOKS / "viewer.py", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            said = next(line for line in process.stdout if "The viewer is at" in line)
            [phoenix] = psutil.Process(process.pid).children()
            yield re.search(r"http://\S+", said)[0], phoenix
        finally:
            process.terminate()
    assert not phoenix.is_running()


def test_the_viewer_listens_on_loopback_only(viewer):
    address, phoenix = viewer
    listening = [each.laddr for each in phoenix.net_connections() if each.status == "LISTEN"]
    assert [f"http://{ip}:{port}" for ip, port in listening] == [address]


def test_the_lessons_run_arrives_as_a_tree_that_the_viewer_understands(viewer, tmp_path):
    address, _ = viewer
    cells = nbformat.read(NOTEBOOKS / "24_running_it_for_real.ipynb", as_version=4).cells
    code = [each for each in cells if each.cell_type == "code" and not each.metadata.get("tags")]
    program = "\n".join(each.source for each in code).replace(
        'viewer = ""', f"viewer = {address!r}"
    )
    program = program.replace("instrument(tracing)", "instrument(tracing, content=True)")
    env = os.environ | {"PYTHONPATH": str(NOTEBOOKS), "PYTHONUTF8": "1", "no_proxy": "127.0.0.1"}
    command = [sys.executable, "-"]
    subprocess.run(command, input=program.encode(), cwd=tmp_path, env=env, check=True, timeout=120)

    spans, deadline = [], time.monotonic() + 60
    while len(spans) < 5 and time.monotonic() < deadline:  # Phoenix stores them a moment later.
        time.sleep(0.2)
        answer = httpx2.get(f"{address}/v1/projects/default/spans", trust_env=False, timeout=30)
        spans = answer.json()["data"]
    web, top, *under = sorted(spans, key=lambda span: span["start_time"])
    assert web["name"] == "POST /chat"
    assert [(s["name"].split()[0], s["span_kind"], s["status_code"]) for s in [top, *under]] == [
        ("invoke_agent", "AGENT", "UNSET"),
        ("chat", "LLM", "UNSET"),
        ("execute_tool", "TOOL", "ERROR"),
        ("chat", "LLM", "UNSET"),
    ]
    assert {span["parent_id"] for span in under} == {top["context"]["span_id"]}
    # Phoenix has its own names for these, and fills them in only if it could read ours.
    understood = under[0]["attributes"]
    assert understood["llm.token_count.prompt"] > 0
    messages = {name: value for name, value in understood.items() if "llm.input_messages" in name}
    assert "order #9999" in json.dumps(messages)
