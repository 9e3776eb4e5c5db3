"""Printing into a pipe or a file on Windows, where the output is in the system's code page."""

import io
import os
import subprocess
import sys
from contextlib import redirect_stdout

import pytest

from tests.course.notebooks import ROOT
from tests.helpers import call, scripted

ANSWER = "Café €5 → 账单 😀"
PROGRAM = f"""
import codecs, sys
before = sys.stdout, sys.stdout.encoding, sys.stdout.errors
codecs.register_error = lambda name, handler: sys.exit("registered " + name)
from agentkit import Agent, Case, ScriptedModel, ToolCall, evaluate_agent, evaluate_routing
billing = Agent("billing", model=ScriptedModel([{ANSWER!a}]))
script = ScriptedModel([ToolCall("billing", dict(task="Why?")), *[{ANSWER!a}] * 3])
desk = Agent("desk", model=script, tools=[billing])
result = desk.run("Hello")
print(repr(result))
print(result.trace)
report = evaluate_agent(desk, [Case({ANSWER!a}, checks=[lambda result: False])])
print(report, report.compare(report), evaluate_routing(desk, {{{ANSWER!a}: "billing"}}))
assert str(result) == result.text == {ANSWER!a}
assert before == (sys.stdout, sys.stdout.encoding, sys.stdout.errors)
"""


def printed(encoding, *arguments):
    env = os.environ | {"PYTHONIOENCODING": encoding}
    done = subprocess.run([sys.executable, *arguments], env=env, cwd=ROOT, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode(encoding.partition(":")[0])


@pytest.mark.parametrize(
    ("encoding", "answer", "branch"),
    [
        ("cp1252", r"Café €5 -> \u8d26\u5355 \U0001f600", "|- billing"),
        ("gbk", r"Café \u20ac5 → 账单 \U0001f600", "├─ billing"),
        ("utf-8", ANSWER, "├─ billing"),
    ],
)
def test_views_print_in_any_code_page_and_leave_stdout_as_it_was(encoding, answer, branch):
    output = printed(encoding, "-c", PROGRAM)
    assert output.splitlines()[0] == answer
    assert output.count(branch) == 2


def test_a_trace_prints_to_a_stream_that_was_put_in_place_later():
    billing = scripted("billing", "Done.")
    result = scripted("desk", call("billing", task="Why?"), "Done.", tools=[billing]).run("Hello")
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "ascii")) as stream:
        print(result.trace, flush=True)
    assert b'|- billing <- "Why?"' in stream.buffer.getvalue()


def test_a_command_prints_a_path_that_the_code_page_lacks(tmp_path):
    output = printed("cp1252", "-m", "agentkit.cli", "sample", "support", tmp_path / "Łódź")
    assert r"\u0141ód\u017a" in output
