"""`--live`, against a model on loopback."""

import os

import pytest

from tests.course.notebooks import cell, printed, write

ASK = """
    from agentkit import Agent
    for _ in range(2):
        print(Agent("a").run("Hi").text)
"""


@pytest.fixture
def lessons(tmp_path):
    return [write(tmp_path / f"{n}.ipynb", cell(ASK, printed("Other words\n"))) for n in "ab"]


def on(model, hello_service):
    urls = dict.fromkeys(["AGENTKIT_BASE_URL", "OPENAI_BASE_URL"], hello_service.url)
    return os.environ | urls | {"AGENTKIT_MODEL": model, "OPENAI_API_KEY": "test"}


def test_wording_is_not_compared_and_the_cap_is_printed_first(validate, lessons, hello_service):
    code, report = validate(lessons[0], "--live", env=on("compatible:tiny", hello_service))
    assert code == 0, report
    assert report.startswith("Live on compatible:tiny. The cap for this whole command: 1500 req")
    assert "Used 2 requests." in report


def test_a_lesson_runs_live_even_if_its_recording_is_chosen(validate, tmp_path, hello_service):
    recording = 'from agentkit.models.choose import stand_ins; stand_ins["default"] = 0'
    lesson = write(tmp_path / "lesson.ipynb", cell(recording), cell(ASK))
    env = on("compatible:tiny", hello_service) | {"AGENTKIT_LESSONS": "recorded"}
    assert "Used 2 requests." in validate(lesson, "--live", env=env)[1]


def test_a_cell_that_crashes_on_the_answer_fails(validate, tmp_path, hello_service):
    crash = cell('from agentkit import Agent; Agent("a").run("Hi").trace.children[9]')
    lesson = write(tmp_path / "crash.ipynb", crash)
    code, report = validate(lesson, "--live", env=on("compatible:tiny", hello_service))
    assert code == 1
    assert "IndexError" in report


@pytest.mark.parametrize(
    ("model", "cap"), [("compatible:tiny", "--max-requests=3"), ("openai", "--max-dollars=0.025")]
)
def test_one_cap_holds_across_notebooks(validate, lessons, hello_service, model, cap):
    code, report = validate(*lessons, "--live", cap, env=on(model, hello_service))
    assert code == 1
    assert "the cap is reached" in report
    assert len(hello_service.requests) == 3  # With a price, each costs a cent.


def test_without_a_model_of_your_own_it_says_so(validate, lessons):
    code, report = validate(*lessons, "--live")
    assert code == pytest.ExitCode.USAGE_ERROR
    assert "Set AGENTKIT_MODEL" in report
