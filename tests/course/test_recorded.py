"""`exercises.recorded`: a lesson replays a real LLM, and says so when an edit leaves it."""

import json
import re

import pytest

from agentkit import (
    Agent,
    Case,
    Parallel,
    RecordedModel,
    SetupError,
    evaluate_agent,
    evaluate_routing,
    use_model,
)
from agentkit.cli.course import course_files
from agentkit.evaluation import says
from exercises import _recorded, recorded
from exercises.lesson00 import side_by_side
from tests.course.notebooks import ROOT
from tests.helpers import Rule, call
from tests.views.helpers import both

billing = Agent("billing", instructions="Be exact.")
desk = Agent("desk", tools=[billing])
edited = billing.replace(instructions="Be kind.")


def llm(name):
    def decide(request):
        if request.tools and not request.messages[-1].calls:
            return [call("billing", task="Hello")]
        return f"{name} says hello"

    model = Rule(decide)
    model.name = name
    return model


@pytest.fixture(autouse=True)
def greeting(tmp_path, monkeypatch):
    monkeypatch.setattr(_recorded, "FOLDER", tmp_path)
    with use_model(RecordedModel(tmp_path / "greeting.json", llm("granite"))):
        desk.run("Hello")


def test_a_replay_says_once_that_it_is_a_recording_and_of_what(capsys):
    with recorded("greeting"):
        result = desk.run("Hello")
    assert result.text == "granite says hello"
    assert repr(result).endswith("a recording of granite")
    assert str(result.trace).endswith("a recording of granite")
    assert "<small>a recording of granite</small>" in result._repr_html_()
    assert "Replayed" not in repr(result)
    assert capsys.readouterr().out == ""


def swallowing():
    try:
        edited.run("Hello")
    except SetupError:
        return


def wrapping():
    try:
        edited.run("Hello")
    except SetupError as error:
        raise KeyError("something else") from error


@pytest.mark.parametrize(
    "run",
    [
        lambda: edited.run("Hello"),
        lambda: desk.replace(tools=[edited]).run("Hello"),
        lambda: Parallel([desk, edited]).run("Hello"),
        lambda: evaluate_routing(edited, {"Hello": None}),
        lambda: evaluate_agent(edited, [Case("Hello", checks=[says("hello")])]),
        lambda: desk.replace(input_guardrails=[lambda text: edited.run(text).text]).run("Hello"),
        swallowing,
        wrapping,
    ],
)
def test_with_no_llm_an_edit_stops_the_cell_with_one_line(run):
    with pytest.raises(_recorded.NotRecorded) as raised, recorded("greeting"):
        run()
    [line] = raised.value._render_traceback_()
    assert "\n" not in line
    assert "instruction has changed: 'Be kind.'" in line
    assert "choose an LLM" in line


def test_an_edited_message_is_quoted_and_not_named_by_its_index():
    with pytest.raises(_recorded.NotRecorded) as raised, recorded("greeting"):
        desk.run("Hi")
    assert "a message has changed: 'Hi'" in str(raised.value)


def test_with_an_llm_an_edit_goes_on_live_and_the_view_names_both(capsys, tmp_path):
    before = (tmp_path / "greeting.json").read_bytes()
    with use_model(llm("mine")), recorded("greeting"):
        result = desk.replace(tools=[edited]).run("Hello")
    assert result.text == "mine says hello"
    assert [span.name for span in result.trace.find("model")] == ["granite", "mine", "mine"]
    assert repr(result).endswith("a recording of granite, mine")
    [line] = capsys.readouterr().out.splitlines()
    assert "left the recording" in line
    assert "mine answers live" in line
    assert (tmp_path / "greeting.json").read_bytes() == before


def test_the_learners_llm_is_not_needed_until_they_edit(monkeypatch):
    monkeypatch.setenv("AGENTKIT_MODEL", "openai")  # With no key.
    with recorded("greeting"):
        assert desk.run("Hello").text == "granite says hello"
    no_key = pytest.raises(_recorded.NotRecorded, match=r"left the recording.*OPENAI_API_KEY")
    with no_key, recorded("greeting"):
        edited.run("Hello")


def test_the_blocks_own_error_is_left_alone():
    with pytest.raises(ZeroDivisionError), recorded("greeting"):
        print(1 / 0)


def test_a_wrong_name_is_refused():
    with pytest.raises(SetupError, match="no recording named 'greting'"), recorded("greting"):
        pass


def test_a_copy_of_the_course_has_every_recording():
    recordings = {path.relative_to(ROOT) for path in ROOT.glob("notebooks/recordings/*")}
    assert recordings
    assert recordings <= course_files().keys()


def test_every_recording_of_the_course_is_of_one_llm_and_is_used_by_its_lesson():
    for path in (ROOT / "notebooks/recordings").glob("*.json"):
        [lesson] = (ROOT / "notebooks").glob(f"{path.name[:2]}_*.ipynb")
        assert re.search(rf"\b{re.escape(path.stem)}\b", lesson.read_text(encoding="utf-8"))
        exchanges = json.loads(path.read_text(encoding="utf-8"))["exchanges"]
        [model] = {each["model"] for each in exchanges}
        assert model not in ("practice", "script")


def test_side_by_side_names_each_model_and_never_calls_the_practice_model_live():
    with use_model("practice"):
        practice = desk.run("Hello")
    with recorded("greeting"):
        recording = desk.run("Hello")
    with use_model(llm("<b>mine</b>")):
        live = desk.run("Hello")
    for view in both(side_by_side(practice, recording, live)):
        assert "practice model (not an LLM)" in view
        assert "a recording of granite" in view
        assert "billing: “Hello”" in view
        assert "<b>mine</b> says hello" in view
    for view in both(side_by_side(practice, recording, practice)):
        assert view.count("not an LLM") == 1
        assert "None chosen yet" in view
