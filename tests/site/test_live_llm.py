"""The chooser reaches a model's service from the tab. The service is a strict stand-in."""

import zipfile
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.lab import button
from tests.servers import KEY, Server
from tests.site.lessons import says
from tests.site.tab import HOST

pytestmark = pytest.mark.site

MENU = {
    "compatible": "Another server (OpenAI-compatible)",
    "openai": "OpenAI",
    "anthropic": "Anthropic",
}
FORM = """
import os
from agentkit import Agent, Chat
from exercises import choose_model

os.environ.update(OPENAI_BASE_URL="{url}/v1", ANTHROPIC_BASE_URL="{url}")
choose_model()
"""
STORED = """async () => {
    const files = [{ ...localStorage }, { ...sessionStorage }]
    const storage = await jupyterapp.serviceManager.contents._defaultDrive.storage
    await storage.iterate(file => void files.push(file))
    return JSON.stringify(files)
}"""


def test_each_kind_of_service_answers_and_its_key_is_kept_nowhere(tab, tmp_path):
    page = tab.open("01_the_loop_by_hand.ipynb")
    origin = f"http://{urlsplit(tab.url).netloc}"
    with Server(lambda seen: f"Hello from {seen.protocol}.") as server:
        url = server.url.replace("127.0.0.1", HOST)
        tab.run(FORM.format(url=url))
        tab.command("@jupyter-widgets/jupyterlab-manager:saveWidgetState")
        form = page.locator(".ak-chooser")

        for protocol, label in MENU.items():
            form.locator("select").select_option(label=label)
            expect(form).not_to_contain_text("The model answered")
            if protocol == "compatible":
                form.get_by_label("Name").fill("granite")
                form.get_by_label("Address").fill(f"{url}/v1")
            form.get_by_label("API key").press_sequentially(KEY)
            if not server.origin:  # As with an Ollama that was started in the usual way.
                button(form, "Try and save").click()
                expect(form).to_contain_text(f"OLLAMA_ORIGINS={origin}")
                server.origin = origin
            button(form, "Try and save").click()
            expect(form).to_contain_text("Nothing was saved")
            assert says(tab, "print(Agent('a').run('Hi').text)") == f"Hello from {protocol}."
            assert server.requests[-1].headers.get("x-api-key", server.requests[-1].key) == KEY

        tab.run("Chat(Agent('desk'), suggestions=['Good morning'])")
        chat = page.locator(".ak-chat-frame")
        button(chat, "Good morning").click()
        expect(chat.locator(".bubble").last).to_contain_text("Hello from anthropic.")

    with zipfile.ZipFile(tab.download("Ada Example", tmp_path)) as work:
        (notebook,) = (work.read(name).decode() for name in work.namelist())
    for kept in (notebook, page.evaluate(STORED)):
        assert "Hello from openai." in kept and "DropdownModel" in kept
        assert KEY not in kept
