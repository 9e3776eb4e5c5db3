"""tools/record_lessons.py, on a stand-in service on loopback."""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

import pytest
import record_lessons
from lesson_recorder import Job

from agentkit import Agent, SetupError
from agentkit.models.choose import stand_ins
from exercises import _recorded, recorded, use_recording
from tests.course.notebooks import ROOT, cell, write

LESSON = """
from agentkit import Agent, Settings
from exercises import use_recording

use_recording("31-hello")
Agent("free", model="practice").run("Not recorded")
varied = Agent("a", settings=Settings(temperature=1))
print([Agent("a").run(text).text for text in ("one", "one", "two")])
print([varied.run("three").text for _ in range(2)])
"""


@pytest.fixture
def service(monkeypatch):
    """Numbers its replies, and refuses every request past `limit`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            refused = len(server.asked) >= server.limit
            if not refused:
                server.asked.append((body["messages"][-1]["content"], body["temperature"]))
            message = {"role": "assistant", "content": f"reply {len(server.asked)}"}
            self.send_response(404 if refused else 200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            reply = {"choices": [{"finish_reason": "stop", "message": message}]}
            self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.limit = [], 100
        monkeypatch.setenv("AGENTKIT_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def lesson(tmp_path):
    shutil.copytree(ROOT / "notebooks/exercises", tmp_path / "exercises")
    return write(tmp_path / "31_hello.ipynb", cell(LESSON))


def record(lesson, *options):
    return record_lessons.main([str(lesson), "--model", "compatible:first", *options])


def saved(lesson):
    text = (lesson.parent / "recordings/31-hello.json").read_text(encoding="utf-8")
    return [each["reply"]["text"] for each in json.loads(text)["exchanges"]]


def test_it_keeps_what_it_got_before_an_error_and_goes_on_from_there(lesson, service):
    service.limit = 1
    assert record(lesson) == 1
    assert saved(lesson) == ["reply 1"]
    service.limit = 100
    assert record(lesson) == 0
    assert service.asked == [("one", 0), ("two", 0), ("three", 1), ("three", 1)]


@pytest.fixture
def run_job(lesson, service, monkeypatch):
    """Do what the tool does in a lesson's kernel, without the kernel."""
    monkeypatch.setattr(_recorded, "FOLDER", lesson.parent / "recordings")
    monkeypatch.setattr(_recorded, "LessonModel", _recorded.LessonModel)  # A job replaces it.

    def run_job(*tasks, model="first", afresh=False, name="31-hello"):
        job = Job(lesson.name, f"compatible:{model}", "compatible:small", afresh)
        with recorded(name):
            for task in tasks:
                Agent("a").run(task)
        job.finish()

    return run_job


def test_each_tier_replays_its_own_model(lesson, service, monkeypatch):
    monkeypatch.setattr(_recorded, "FOLDER", lesson.parent / "recordings")
    agents = [Agent("a", model=tier) for tier in (None, "smart", "cheap")]
    with mock.patch.dict(stand_ins), mock.patch.object(_recorded, "choosers", []):
        with mock.patch.object(_recorded, "LessonModel"):  # Undoes what the job does to it.
            Job(lesson.name, "compatible:large", "compatible:small", False)
            use_recording("31-hello")
            first = [agent.run("one").text for agent in agents]
        use_recording("31-hello")
        results = [agent.run("one") for agent in agents]
    assert [each.text for each in results] == first and len(service.asked) == 3
    names = [each.trace.find("model")[0].name for each in results]
    assert names == ["compatible:large", "compatible:large", "compatible:small"]


def test_only_a_complete_run_drops_what_is_no_longer_used(lesson, service, run_job):
    run_job("one", "two")
    service.limit = 3
    with pytest.raises(SetupError, match="gave no reply"):
        run_job("one", "three", "four")
    assert saved(lesson) == ["reply 1", "reply 2", "reply 3"]
    run_job("one", "three")
    assert saved(lesson) == ["reply 1", "reply 3"]


@pytest.mark.parametrize("options", [{"afresh": True}, {"model": "second"}])
def test_starting_again_loses_nothing_until_the_llm_has_replied(lesson, service, run_job, options):
    run_job("one", "two")
    service.limit = 2
    with pytest.raises(SetupError, match="gave no reply"):
        run_job("one", "two", **options)
    assert saved(lesson) == ["reply 1", "reply 2"]
    service.limit = 100
    run_job("one", "two", **options)
    assert saved(lesson) == ["reply 3", "reply 4"]


@pytest.mark.parametrize("name", ["30-hello", "../31-hello"])
def test_a_lesson_records_only_to_files_of_its_own(run_job, service, name):
    with pytest.raises(SetupError, match="31-some-words"):
        run_job("one", name=name)
    assert service.asked == []


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["--model", "practice"], "not an LLM"),
        (["--model", "gpt"], "names no model"),
        (["--model", "openai"], "OPENAI_API_KEY"),
        (["missing.ipynb"], "not a notebook"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(arguments, says, capsys):
    with pytest.raises(SystemExit):
        record_lessons.main(arguments)
    assert says in capsys.readouterr().err


def test_the_lesson_on_pictures_is_left_out_on_a_model_that_cannot_see(monkeypatch, capsys):
    monkeypatch.setattr(record_lessons, "Kernel", None)  # No notebook may run.
    assert record_lessons.main([str(ROOT / "notebooks" / record_lessons.NEEDS_VISION)]) == 0
    assert "local:8b cannot see" in capsys.readouterr().out
