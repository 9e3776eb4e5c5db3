"""Recording a model, and replaying it with no server and no key."""

import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from agentkit import (
    Agent,
    ModelError,
    RecordedModel,
    Request,
    ScriptedModel,
    Settings,
    SetupError,
    get_model,
    use_model,
)
from tests.models.asking import ask, user
from tests.servers import KEY, Call, Say, Status, use_first_tool

VERSION_1 = Path(__file__).with_name("recording-v1.json")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "takes" / "lesson.json"


def lookup(order: str) -> str:
    """Find an order."""
    return f"{order}: shipped"


def desk(instructions="Be exact."):
    billing = Agent("billing", instructions=instructions, tools=[lookup], model="smart")
    return Agent("desk", tools=[billing], model="cheap")


def test_a_run_replays_with_the_same_answer_and_bill(server, model, path):
    server.respond = use_first_tool
    with use_model(RecordedModel(path, model)):
        live = desk().run("Zoë's order")
    events = []
    with use_model(RecordedModel(path)) as replay:
        again = desk().run("Zoë's order", on_event=events.append)
    assert (again.text, again.usage) == ("Zoë's order: shipped", live.usage)
    assert [event.text for event in events if event.text] == ["Zoë's ", "order: ", "shipped"]
    assert (replay.name, replay.priced) == (model.name, model.priced)
    assert len(server.requests) == 4
    assert '"text": "Zoë\'s order"' in path.read_text(encoding="utf-8")


def test_parallel_requests_replay_in_any_order(server, path):
    async def answers(model, words):
        asked = (model.respond(Request(messages=[user(word)])) for word in words)
        return "".join(reply.text for reply in await asyncio.gather(*asked))

    server.respond = lambda seen: seen.task.upper()
    assert asyncio.run(answers(RecordedModel(path, server.model()), "abcdef")) == "ABCDEF"
    assert asyncio.run(answers(RecordedModel(path), "fbdace")) == "FBDACE"


def test_recorders_that_share_a_file_lose_nothing(server, path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: ask(RecordedModel(path, server.model()), user(n)), "abcdefgh"))
    assert [ask(RecordedModel(path), user(n)).text for n in "abcdefgh"] == ["ok"] * 8
    assert list(path.parent.iterdir()) == [path]


def test_a_repeated_request_gets_its_replies_in_turn(server, path):
    recorder = RecordedModel(path, server.script("Heads", "Tails").model())
    ask(recorder), ask(recorder)
    replay = RecordedModel(path)
    assert [ask(replay).text for _ in range(3)] == ["Heads", "Tails", "Heads"]


def test_recording_again_replaces_only_what_is_asked_again(server, path):
    server.script("old", "kept", "new")
    for text in "aba":
        ask(RecordedModel(path, server.model()), user(text))
    replay = RecordedModel(path)
    assert [ask(replay, user(text)).text for text in "aab"] == ["new", "new", "kept"]


def test_a_failure_replays_unless_a_later_try_worked(server, path):
    recorder = RecordedModel(path, server.script(Status(400, "Too long."), "Fine.").model())
    for model in (lambda: recorder, lambda: RecordedModel(path)):
        with pytest.raises(ModelError, match="Too long") as caught:
            ask(model())
        assert caught.value.status == 400
    ask(recorder)
    assert ask(RecordedModel(path)).text == "Fine."


def test_a_cut_or_broken_reply_replays_as_it_was(server, path):
    server.script(Say("\ud83d", [Call("f", '{"a":')], stop="length"))
    ask(RecordedModel(path, server.model()), user("\ud83d"))
    reply = ask(RecordedModel(path), user("\ud83d"))
    assert (reply.stop, reply.calls[0].malformed) == ("length", '{"a":')


def test_a_changed_request_stops_the_whole_run_with_the_difference(server, path):
    server.respond, preamble = use_first_tool, "Some words. " * 50
    with use_model(RecordedModel(path, server.model())):
        desk(preamble + "Be exact.").run("4471")
    with use_model(RecordedModel(path)), pytest.raises(SetupError) as caught:
        desk(preamble + "Be vague.").run("4471")
    _, field, recorded, now, fix = str(caught.value).splitlines()
    assert (field.strip(), recorded[-10:], now[-10:]) == (
        "instructions",
        "Be exact.'",
        "Be vague.'",
    )
    assert "record again" in fix


@pytest.mark.parametrize(
    "change", [{"temperature": 0}, {"max_tokens": 50}, {"extra": {"top_p": 1}}]
)
def test_a_changed_setting_is_a_changed_request_but_a_time_out_is_not(server, path, change):
    ask(RecordedModel(path, server.model()))
    assert ask(RecordedModel(path), settings=Settings(timeout=5)).text == "ok"
    with pytest.raises(SetupError, match=next(iter(change))):
        ask(RecordedModel(path), settings=Settings(**change))


def test_the_file_holds_no_key_and_nothing_private(server, model, path):
    pasted = "sk-" + "p" * 30
    server.script(Say(f"Your key is {KEY}", think=True))
    fields = {"settings": Settings(extra={"metadata": {"token": "hush"}})}
    ask(RecordedModel(path, model), user(f"Mine:\n{pasted}"), **fields)
    text = path.read_text(encoding="utf-8")
    assert not any(word in text for word in (KEY, pasted, "hush", "signed-", "sealed-", server.url))
    assert ask(RecordedModel(path), user(f"Mine:\n{pasted}"), **fields).text == "Your key is [key]"


def test_one_setting_records_every_agent_and_another_replays_them(configured, path, monkeypatch):
    def notebook():
        tiers = [Agent("a", model=tier).run("Who?").text for tier in ("cheap", "smart", None)]
        pinned = Agent("b", model=ScriptedModel(["From the script."])).run("Hi").text
        return [desk().run("4471").text, pinned, *tiers]

    configured.respond = lambda seen: use_first_tool(seen) if seen.tools else seen.body["model"]
    monkeypatch.setenv("AGENTKIT_MODEL", "anthropic")
    monkeypatch.setenv("AGENTKIT_RECORD", str(path))
    live = notebook()
    assert live[2] != live[3]
    assert "From the script." not in path.read_text(encoding="utf-8")

    for name in ("AGENTKIT_MODEL", "AGENTKIT_RECORD", *configured.environ):
        monkeypatch.delenv(name)
    practice = get_model("practice")
    monkeypatch.setenv("AGENTKIT_REPLAY", str(path))
    assert notebook() == notebook() == live
    assert get_model("practice") is practice
    assert len(configured.requests) == 7
    with pytest.raises(SetupError, match=r"now: +'openai'"):
        Agent("a", model="openai").run("Who?")


def test_recording_and_replaying_at_once_is_refused(path, monkeypatch):
    monkeypatch.setenv("AGENTKIT_RECORD", str(path))
    monkeypatch.setenv("AGENTKIT_REPLAY", str(path))
    with pytest.raises(SetupError, match="Remove one"):
        get_model()


def test_a_missing_recording_says_how_to_make_one(path):
    with pytest.raises(SetupError, match="AGENTKIT_RECORD"):
        RecordedModel(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_version_1_recording_still_replays_however_an_editor_saved_it(tmp_path, encoding):
    copy = tmp_path / "copy.json"
    copy.write_text(VERSION_1.read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")
    agent = Agent("billing", instructions="Be exact.", tools=[lookup], model=RecordedModel(copy))
    result = agent.run("4471")
    assert (result.text, result.usage.tokens) == ("4471: shipped", 240)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text.replace('"version": 1', '"version": 3'), "newer agentkit .version"),
        (lambda text: json.dumps({"cells": []}), "not a recording.*format"),
        (lambda text: "My notes", "not a recording"),
        (lambda text: text[:-40], "damaged"),
        (lambda text: text.replace('"reply"', '"answer"'), "damaged.*exchanges.0"),
    ],
)
def test_a_newer_foreign_or_damaged_file_is_refused_and_untouched(server, tmp_path, spoil, cause):
    file, text = tmp_path / "file.json", spoil(VERSION_1.read_text(encoding="utf-8"))
    file.write_text(text, encoding="utf-8")
    for model in (None, server.model()):
        with pytest.raises(SetupError, match=cause):
            RecordedModel(file, model)
    assert file.read_text(encoding="utf-8") == text


def test_text_that_only_begins_like_a_key_replays_unchanged(path):
    slug = "sk-learn-pipeline-tutorial-2030"
    ask(RecordedModel(path, ScriptedModel([f"Read {slug}."])), user(slug))
    assert ask(RecordedModel(path), user(slug)).text == f"Read {slug}."
    with pytest.raises(SetupError, match="2031"):
        ask(RecordedModel(path), user(slug.replace("2030", "2031")))


def test_a_recording_in_which_such_text_was_saved_as_a_key_still_replays(path):
    ask(RecordedModel(path, ScriptedModel(["Found."])), user("Find [key]."))
    assert ask(RecordedModel(path), user("Find sk-learn-pipeline-tutorial-2030.")).text == "Found."


def test_a_replay_loads_no_http_library_and_an_import_no_catalog(path):
    ask(RecordedModel(path, ScriptedModel(["Hello."])))
    program = f"""
import os, sys, agentkit
print([n for n in ("catalog", "fallback", "service") if "agentkit.models." + n in sys.modules])
os.environ["AGENTKIT_REPLAY"] = {str(path)!r}
print(agentkit.Agent("a", model="openai").run("Hi").text, "httpx2" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.split() == ["[]", "Hello.", "False"], done.stderr
