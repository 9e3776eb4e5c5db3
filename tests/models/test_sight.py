"""A model that cannot read a file says so, also from inside a fallback or a recording."""

import json

import pytest

from agentkit import (
    Agent,
    Attachment,
    FallbackModel,
    ModelError,
    RecordedModel,
    ScriptedModel,
    Session,
    SetupError,
    ToolCall,
)

PHOTO, PDF = Attachment(b"\x89PNG\r\n\x1a\n pixels"), Attachment(b"%PDF-1.7 a bill")
DOWN = ModelError("Overloaded.", status=529)


def blind(*replies):
    model = ScriptedModel(replies)
    model.unreadable = ("image", "pdf")
    return model


@pytest.mark.parametrize(
    ("model", "file"),
    [("practice", PHOTO), ("practice", PDF), ("local", PHOTO), ("local", PDF), ("ollama:m", PDF)],
)
def test_a_task_with_a_file_is_refused_by_a_model_that_cannot_read_it(configured, model, file):
    with pytest.raises(SetupError, match=f"cannot see <{file.kind} "):
        Agent("a", model=model).run("Total?", attachments=[file])
    assert not configured.requests


def test_a_file_does_not_go_to_a_backup_while_the_first_model_is_up():
    backup = ScriptedModel(["12"])
    with pytest.raises(SetupError, match="cannot see"):
        Agent("a", model=FallbackModel(blind(), backup)).run("Total?", attachments=[PHOTO])
    assert not backup.requests


def test_a_blind_backup_is_passed_over_for_a_task_with_a_file():
    model = FallbackModel(ScriptedModel([DOWN]), blind(), ScriptedModel(["12"]))
    assert Agent("a", model=model).run("Total?", attachments=[PHOTO]).text == "12"
    with pytest.raises(ModelError, match="cannot see") as caught:
        Agent("a", model=FallbackModel(ScriptedModel([DOWN]), blind())).run("", attachments=[PDF])
    assert (caught.value.status, caught.value.outage) == (529, True)


def test_a_blind_backup_answers_a_later_turn_and_is_told_of_the_file():
    backup, session = blind("Bye."), Session()
    agent = Agent("a", model=FallbackModel(ScriptedModel(["12", DOWN]), backup))
    agent.run("Total?", attachments=[PHOTO], session=session)
    assert agent.run("Thanks", session=session).text == "Bye."
    assert "cannot see" in backup.requests[0].messages[0].text
    assert not backup.requests[0].attachments


def test_a_recording_of_a_blind_model_refuses_a_task_and_replays_a_tools_file(tmp_path):
    path, model = tmp_path / "take.json", blind(ToolCall("scan"), "I cannot see it.")

    def scan() -> Attachment:
        """Scan the receipt."""
        return PHOTO

    agent = Agent("a", tools=[scan], model=RecordedModel(path, model))
    with pytest.raises(SetupError, match="cannot see"):
        agent.run("Total?", attachments=[PHOTO])
    agent.run("Scan it")
    assert "cannot see" in model.requests[1].messages[1].calls[0].result
    assert agent.replace(model=RecordedModel(path)).run("Scan it").text == "I cannot see it."
    assert json.loads(path.read_bytes())["version"] == 2


def test_a_replay_finds_a_file_by_its_digest_and_holds_none_of_it(tmp_path):
    path = tmp_path / "take.json"
    agent = Agent("a", model=RecordedModel(path, ScriptedModel(["A photo.", "A bill."])))
    for file in (PHOTO, PDF):
        agent.run("What is it?", attachments=[file])
    agent = agent.replace(model=RecordedModel(path))
    assert agent.run("What is it?", attachments=[Attachment(PDF.data)]).text == "A bill."
    for files in ([], [Attachment(PHOTO.data + b"!")]):
        with pytest.raises(SetupError, match=r"messages\[0\].attachments"):
            agent.run("What is it?", attachments=files)
    assert json.loads(path.read_bytes())["exchanges"][0]["request"]["messages"] == [
        {"role": "user", "text": "What is it?", "attachments": [PHOTO.digest]}
    ]
