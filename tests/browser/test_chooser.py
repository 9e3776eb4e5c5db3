"""Lesson 00's form in real JupyterLab. The local LLM and its download are replaced."""

import pytest
from playwright.sync_api import expect

from tests.browser.lab import button
from tests.servers import KEY, Server, Status

pytestmark = pytest.mark.browser

SET_UP = """
import os, time
from pathlib import Path
from agentkit import ScriptedModel
from agentkit.models.local import weights
from exercises import _choice
from exercises._chooser import ModelChooser

def fetch(on_progress, size):
    while not Path("fetched").exists():
        on_progress(600_000_000, weights.SIZES[size].bytes)
        time.sleep(0.05)

os.environ["AGENTKIT_ENV_FILE"] = "chooser.env"
weights.fetch, weights.is_fetched = fetch, lambda size: Path("fetched").exists()
_choice.build = lambda spec: ScriptedModel(["Hello."])
"""


def test_a_choice_is_tried_and_saved_and_no_key_reaches_the_notebook(lab, folder):
    env_file, before = folder / "chooser.env", "AGENTKIT_MODEL=compatible:x\n"
    env_file.write_text(before)
    lab.run_new("chooser.ipynb", [SET_UP, "ModelChooser()", "print(6 * 7)"])
    lab.command("@jupyter-widgets/jupyterlab-manager:saveWidgetState")
    form = lab.page.locator(".ak-chooser")
    menu, key = form.locator("select"), form.get_by_label("API key")

    def saved_notebook():
        lab.command("docmanager:save")
        text = (folder / "chooser.ipynb").read_text(encoding="utf-8")
        assert "DropdownModel" in text
        return text

    expect(form.get_by_label("Name")).to_have_value("x")
    menu.select_option(label="Ollama")
    expect(form.get_by_label("Name")).to_have_value("")
    button(form, "Try and save").click()
    expect(form).to_contain_text("Not saved. Give the name")

    menu.select_option(label="Another server (OpenAI-compatible)")
    with Server() as server:
        server.script(Status(401))
        form.get_by_label("Address").fill(f"{server.url}/v1")
        key.press_sequentially(KEY)
        assert KEY not in saved_notebook()
        button(form, "Try and save").click()
        expect(form).to_contain_text("refused the API key")
        assert env_file.read_text() == before
        button(form, "Try and save").click()
        expect(form).to_contain_text("Saved AGENTKIT_MODEL=compatible:x")
    expect(key).to_have_value("")
    assert KEY in env_file.read_text() and KEY not in saved_notebook()

    button(form, "Use the local LLM (1.5 GB download)").click()
    expect(form).to_contain_text("600 of 1,545 MB")
    lab.start_cell(2)  # The download leaves the kernel free.
    expect(lab.cells.nth(2).locator(".jp-InputPrompt")).to_have_text("[4]:")
    (folder / "fetched").touch()
    expect(form).to_contain_text("You are on the local LLM")

    lab.restart()
    expect(form).to_contain_text("run this cell again")


LESSON = """
from agentkit import Agent, Chat, RecordedModel
from exercises import _recorded, use_recording

os.environ["AGENTKIT_ENV_FILE"], _recorded.FOLDER = "lesson.env", Path()
Path("lesson.env").touch()
desk = Agent("desk", tools=[Agent("billing")])
llm = ScriptedModel(["As recorded."])
llm.name = "granite"
desk.replace(model=RecordedModel("desk.json", llm)).run("<b>Hello</b>")
use_recording("desk")
Chat(desk, suggestions=["<b>Hello</b>", "Goodbye"])
"""


def test_a_chat_offers_messages_and_then_an_llm(lab):
    lab.run_new("lesson.ipynb", [SET_UP, LESSON])
    chat, form = lab.page.locator(".ak-chat-frame"), lab.page.locator(".ak-chooser")
    expect(chat).to_contain_text("New messages go to the practice model")
    button(chat, "<b>Hello</b>").press("Enter")
    expect(chat.locator(".bubble").last).to_contain_text("a recording of granite")
    expect(chat.get_by_label("Message")).to_be_focused()
    button(chat, "Goodbye").click()
    expect(chat.locator(".bubble").last).to_contain_text("practice model (not an LLM)")

    button(chat, "Get an LLM, to chat freely").click()
    expect(form).to_be_in_viewport()
    form.locator("select").select_option(label="Another server (OpenAI-compatible)")
    with Server() as server:
        form.get_by_label("Name").fill("x")
        form.get_by_label("Address").fill(f"{server.url}/v1")
        button(form, "Try and save").click()
        expect(chat.locator(".ak-chat-notice")).to_be_hidden()
        chat.get_by_label("Message").press_sequentially("How are you?\n")
        expect(chat.locator(".bubble").last).to_contain_text("compatible:x")
    expect(lab.page.locator(".jp-OutputArea").get_by_text("Not in the recording")).to_have_count(0)
