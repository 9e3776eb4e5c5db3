"""`exercises.recorded`: a lesson replays a real LLM, and says so when an edit leaves it."""

import json

import pytest

from agentkit import (
    Agent,
    Attachment,
    Budget,
    ModelError,
    Parallel,
    RecordedModel,
    Reply,
    SetupError,
    Usage,
    evaluate_routing,
    use_model,
)
from agentkit.cli.course import course_files
from agentkit.models.choose import stand_ins
from agentkit.widgets import choosers
from exercises import _recorded, recorded, use_recording
from tests.course.notebooks import ROOT
from tests.helpers import Rule, call
from tests.servers import Server
from tests.views.helpers import PNG, both
from tests.widgets.test_chat import User

billing = Agent("billing", instructions="Be exact.")
desk = Agent("desk", tools=[billing])
edited = billing.replace(instructions="Be exact. Be kind.")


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
    monkeypatch.delenv("AGENTKIT_MODEL", raising=False)
    (tmp_path / ".env").touch()
    monkeypatch.setenv("AGENTKIT_ENV_FILE", str(tmp_path / ".env"))
    with use_model(RecordedModel(tmp_path / "greeting.json", llm("granite"))):
        Agent("other", instructions="Speak French.").run("Hello")
        desk.run("Hello")
        billing.run("Read this", attachments=[Attachment(PNG)])
    use_recording("greeting")
    yield
    stand_ins.clear()
    choosers.clear()


@pytest.fixture
def server(monkeypatch):
    with Server() as server:
        for name, value in server.environ.items():
            monkeypatch.setenv(name, value)
        yield server


def test_a_replay_says_once_that_it_is_a_recording_and_of_what(capsys):
    result = desk.run("Hello")
    assert result.text == "granite says hello"
    assert all("a recording of granite" in view for view in both(result))
    assert "Replayed" not in repr(result)
    assert capsys.readouterr().out == ""


def test_an_attachment_replays_and_another_does_not(capsys):
    assert billing.run("Read this", attachments=[Attachment(PNG)]).text == "granite says hello"
    with pytest.raises(SetupError, match="cannot see"):
        billing.run("Read this", attachments=[Attachment(PNG + b"x")])
    assert "an attachment is different" in capsys.readouterr().out


@pytest.mark.parametrize(
    "run",
    [
        lambda: edited.run("Hello"),
        lambda: desk.replace(tools=[edited]).run("Hello"),
        lambda: Parallel([desk, edited]).run("Hello"),
        lambda: evaluate_routing(edited, {"Hello": None}),
    ],
)
def test_an_edit_stops_nothing_and_the_cell_gives_the_original_text_once(run, capsys):
    run()
    what, who = capsys.readouterr().out.splitlines()
    assert what.endswith("instruction is different. The recording has: 'Be exact.'")
    assert "not an LLM" in who


def test_a_new_message_is_told_how_to_get_an_llm(capsys):
    desk.run("Where is my parcel?")
    said = capsys.readouterr().out
    assert "a message is different. The recording has: 'Hello'" in said
    assert "from exercises import choose_model; choose_model()" in said


def test_after_an_edit_the_label_and_the_cost_are_those_of_who_answered(monkeypatch, capsys):
    mine = Rule(lambda request: "")
    mine.name = "mine"

    async def respond(request):
        return Reply("Mine", usage=Usage(1, 10, 10, cost=0.5))

    mine.respond = respond
    monkeypatch.setattr(_recorded, "build", lambda spec: mine)
    result = desk.replace(tools=[edited]).run("Hello")
    requests = result.trace.find("model")
    assert [span.name for span in requests] == ["granite", "mine", "mine"]
    assert [span.usage.cost for span in requests[1:]] == [0.5, 0.5]
    assert repr(result).endswith("a recording of granite, mine")
    assert capsys.readouterr().out.endswith("\nmine answers.\n")
    assert edited.run("Hello", budget=Budget(cost=1)).usage.cost == 0.5


def test_a_live_request_that_fails_is_not_blamed_on_the_recorded_model(monkeypatch):
    monkeypatch.setattr(_recorded, "build", lambda spec: Rule(lambda request: 1 / 0))
    with pytest.raises(ModelError) as raised:
        edited.run("Hello")
    assert "granite" not in repr(raised.value.result)


def test_a_choice_takes_effect_at_once_and_a_pinned_cell_replays_anyway(server, monkeypatch):
    monkeypatch.setenv("AGENTKIT_MODEL", "compatible:x")
    assert repr(billing.run("Hello")).endswith("compatible:x")
    with recorded("greeting"):
        assert billing.run("Hello").text == "granite says hello"
    monkeypatch.setenv("AGENTKIT_LESSONS", "recorded")
    assert billing.run("Hello").text == "granite says hello"
    assert edited.run("Hello").trace.find("model")[0].name == "compatible:x"


def test_the_learners_llm_is_not_needed_until_they_edit(monkeypatch):
    monkeypatch.setenv("AGENTKIT_MODEL", "openai")  # With no key.
    with recorded("greeting"):
        assert desk.run("Hello").text == "granite says hello"
        with pytest.raises(SetupError, match="OPENAI_API_KEY"):
            edited.run("Hello")


def test_a_chat_labels_each_reply_prints_nothing_and_gets_an_llm_by_its_button(server, capsys):
    user = User(billing, suggestions=["Hello"])
    assert "New messages go to the practice model" in user.page and user.view["choose"]
    for count, text in enumerate(["Hello", "How are you?"], 1):
        user.say(text)
        user.ran(count)
    assert "billing · a recording of granitegranite says hello" in user.page
    assert "billing · practice model (not an LLM)" in user.page

    for _ in range(2):
        click = {"start": 0, "piece": json.dumps({"kind": "choose"}), "is_last": True}
        user.front._handle_custom_msg(click, [])
    _, _, form = user.chat.widget.children
    fields = {getattr(each, "description", ""): each for each in form.children[1].children}
    fields["Model"].value, fields["Name"].value = "compatible", "x"
    form.children[1].children[-1].children[0].click()
    user.until(lambda: not user.view["notice"] and not user.view["choose"])
    user.say("And now?")
    user.ran(3)
    assert "billing · compatible:x" in user.page
    assert capsys.readouterr().out == ""


def test_a_wrong_name_is_refused():
    with pytest.raises(SetupError, match="no recording named 'greting'"):
        use_recording("greting")


def test_a_copy_of_the_course_has_every_recording():
    recordings = {path.relative_to(ROOT) for path in ROOT.glob("notebooks/recordings/*")}
    assert recordings
    assert recordings <= course_files().keys()
