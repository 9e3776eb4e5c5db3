"""Lesson 00's form, with no browser. The local LLM and its download are replaced."""

import json
import threading
import time

import ipywidgets
import pytest

from agentkit import ScriptedModel, SetupError
from agentkit.models.local import weights
from agentkit.system.env import setting
from exercises import _choice
from exercises._chooser import ModelChooser
from tests.servers import KEY, Hang, Server, Status

UNTOUCHED = "OTHER=kept\n"


@pytest.fixture(autouse=True)
def env_file(tmp_path, monkeypatch):
    path = tmp_path / ".env"
    path.write_text(UNTOUCHED)
    monkeypatch.setenv("AGENTKIT_ENV_FILE", str(path))
    return path


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with Server() as server:
        for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "OLLAMA_HOST"):
            monkeypatch.setenv(name, server.environ[name])
        yield server


class BuiltIn:
    """Stands in for the two models that need no server, and for the download."""

    def __init__(self):
        self.model = ScriptedModel(["Hello."])
        self.fetched, self.fetches = False, 0
        self.go_on, self.ended = threading.Event(), threading.Event()

    def fetch(self, on_progress, size):
        self.fetches, self.size = self.fetches + 1, size
        try:
            while not self.go_on.wait(0.01):
                on_progress(600_000_000, weights.SIZES[size].bytes)
            self.fetched = True
        finally:
            self.ended.set()


@pytest.fixture(autouse=True)
def built_in(monkeypatch):
    fake, build = BuiltIn(), _choice.build
    monkeypatch.setattr(weights, "is_fetched", lambda size: fake.fetched)
    monkeypatch.setattr(weights, "fetch", fake.fetch)
    monkeypatch.setattr(
        _choice,
        "build",
        lambda spec: fake.model if spec.startswith(("local", "practice")) else build(spec),
    )
    yield fake
    fake.go_on.set()


def filled(provider, key="", name="", address=""):
    form = ModelChooser()
    form.provider.value, form.name.value, form.address.value = provider, name, address
    form.key._handle_custom_msg({"key": key}, [])
    return form


def until(condition, form):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, form.message.value
        time.sleep(0.01)


def says(form, words):
    until(lambda: words in form.message.value, form)


def save(form, words="The model answered"):
    form.save.click()
    says(form, words)
    until(lambda: form.stop.layout.display == "none", form)


def all_that_a_notebook_could_hold(form):
    state = ipywidgets.Widget.get_manager_state()
    return json.dumps([state, form._repr_mimebundle_()], default=str)


@pytest.mark.parametrize(
    ("provider", "name", "spec", "variable"),
    [
        ("openai", "", "openai", "OPENAI_API_KEY"),
        ("anthropic", "smart", "anthropic:smart", "ANTHROPIC_API_KEY"),
        ("ollama", " small:2b ", "ollama:small:2b", None),
        ("compatible", "x", "compatible:x", "AGENTKIT_API_KEY"),
    ],
)
def test_a_served_model_is_tried_and_saved_and_its_key_is_never_shown(
    server, provider, name, spec, variable
):
    form = filled(provider, f" {KEY} ", name, f"{server.url}/v1")
    assert KEY not in all_that_a_notebook_could_hold(form)
    save(form)
    assert KEY not in all_that_a_notebook_could_hold(form)
    [request] = server.requests
    assert request.tools and (KEY in str(request.headers)) == bool(variable)
    assert [setting("AGENTKIT_MODEL"), setting("OTHER")] == [spec, "kept"]
    assert not variable or setting(variable) == KEY
    assert bool(setting("AGENTKIT_BASE_URL")) == (provider == "compatible")
    assert f"You are on {spec}" in form.current.value


@pytest.mark.parametrize(
    "spec", ["compatible:x", "ollama:a:b", "openai:smart", "local", "local:8b", "practice"]
)
def test_it_opens_on_the_current_setting_and_saving_keeps_it(env_file, server, built_in, spec):
    built_in.fetched = True
    lines = f"AGENTKIT_MODEL={spec}\nAGENTKIT_BASE_URL={server.url}/v1\nOPENAI_API_KEY={KEY}\n"
    env_file.write_text(lines)
    form = ModelChooser()
    form.provider.value, form.provider.value = "anthropic", form.provider.value
    assert f"{form.provider.value}:{form.name.value}".rstrip(":") == spec
    assert env_file.read_text() == lines
    save(form)
    assert setting("AGENTKIT_MODEL") == spec
    assert len(server.requests) + len(built_in.model.requests) == 1 and not built_in.fetches


@pytest.mark.parametrize(
    ("provider", "name", "words"),
    [
        ("openai", "", "Paste your API key"),
        ("ollama", " ", "name of"),
        ("compatible", "", "name of"),
        ("compatible", "x", "address in the Address field"),
    ],
)
def test_an_incomplete_choice_is_neither_tried_nor_saved(env_file, server, provider, name, words):
    save(filled(provider, name=name), words)
    assert env_file.read_text() == UNTOUCHED and not server.requests


@pytest.mark.parametrize(
    ("provider", "code", "words"),
    [("openai", 401, "refused the API key"), ("ollama", 404, "ollama pull &lt;b&gt;x")],
)
def test_a_choice_that_does_not_answer_is_not_saved(env_file, server, provider, code, words):
    server.script(Status(code, f"Bad: {KEY}" if code == 401 else "No."))
    form = filled(provider, KEY, "<b>x")
    save(form, words)
    assert env_file.read_text() == UNTOUCHED
    assert KEY not in all_that_a_notebook_could_hold(form)


def test_a_trial_can_be_stopped(env_file, server):
    server.script(Hang())
    form = filled("ollama", name="x")
    form.save.click()
    until(lambda: server.requests, form)
    form.stop.click()
    says(form, "Stopped")
    assert env_file.read_text() == UNTOUCHED


def test_one_click_downloads_tries_and_saves_the_local_llm(env_file, built_in):
    form = ModelChooser()
    assert "1.5 GB" in form.use_local["2b"].description and not built_in.fetches
    form.use_local["2b"].click()
    form.use_local["2b"].click()
    says(form, "600 of 1,545 MB")
    assert env_file.read_text() == UNTOUCHED
    built_in.go_on.set()
    until(lambda: "You are on the local LLM" in form.current.value, form)
    assert [setting("AGENTKIT_MODEL"), setting("AGENTKIT_LESSONS")] == ["local", "recorded"]
    assert built_in.fetches == len(built_in.model.requests) == 1


@pytest.mark.parametrize("fits", [True, False])
def test_the_larger_is_advised_if_it_fits_and_is_offered_anyway(built_in, monkeypatch, fits):
    monkeypatch.setattr(weights, "fits", lambda size: fits)
    form = ModelChooser()
    larger = form.use_local["8b"]
    assert "4.9 GB" in larger.description
    assert ("advise the larger" in form.advice.value) == bool(larger.button_style) == fits
    built_in.go_on.set()
    form.replays.value = False
    larger.click()
    says(form, "Saved AGENTKIT_MODEL=local:8b")
    assert built_in.size == "8b" and not setting("AGENTKIT_LESSONS")


def test_a_hosted_model_runs_the_lessons_live_unless_the_box_is_ticked(env_file):
    env_file.write_text("AGENTKIT_MODEL=local\nAGENTKIT_LESSONS=recorded\n")
    assert ModelChooser().replays.value
    save(filled("openai", KEY))
    assert setting("AGENTKIT_LESSONS") == "live"
    form = ModelChooser()
    form.replays.value = True
    save(form)
    assert "Unchanged cells replay" in form.current.value


def test_stop_ends_the_download(env_file, built_in):
    form = filled("local")
    assert "1.5 GB" in form.save.description
    form.save.click()
    says(form, "600 of")
    form.stop.click()
    assert built_in.ended.wait(60)
    says(form, "Stopped")
    assert env_file.read_text() == UNTOUCHED and not built_in.fetched


@pytest.mark.parametrize(("module", "step"), [(_choice, "build"), (weights, "fetch")])
def test_a_local_llm_that_cannot_be_had_names_the_fix(
    env_file, built_in, monkeypatch, module, step
):
    def fail(*arguments):
        raise SetupError("Do this.")

    monkeypatch.setattr(module, step, fail)
    save(filled("local"), "Not saved. Do this.")
    assert env_file.read_text() == UNTOUCHED and not built_in.fetches


def test_a_key_with_no_chosen_model_gets_a_hint(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    form = ModelChooser()
    assert "ANTHROPIC_API_KEY is set, but no model is chosen" in form.current.value
    form.provider.value = "anthropic"
    save(form)
    assert setting("AGENTKIT_MODEL") == "anthropic"


def test_a_key_is_not_sent_to_another_provider_or_address(env_file, server):
    form = filled("openai", KEY)
    form.provider.value = "anthropic"
    save(form, "Paste your API key")
    env_file.write_text(f"AGENTKIT_BASE_URL={server.url}/old\nAGENTKIT_API_KEY={KEY}\n")
    save(filled("compatible", name="x", address=f"{server.url}/v1"), "another address")
    assert not server.requests


def test_a_secret_in_the_wrong_place_is_not_shown(env_file):
    env_file.write_text(
        "AGENTKIT_MODEL=openai:sk-hush\nAGENTKIT_BASE_URL=http://a:hush@b.example\n"
    )
    form = ModelChooser()
    assert "hush" not in all_that_a_notebook_could_hold(form)
    form.name.value = "sk-hush"
    assert "API key field" in form.message.value
    assert "hush" not in all_that_a_notebook_could_hold(form)


def test_it_says_when_the_environment_overrules_the_file(monkeypatch):
    monkeypatch.setenv("AGENTKIT_MODEL", "practice")
    save(filled("openai", KEY), "environment also sets AGENTKIT_MODEL")


def test_a_file_that_cannot_be_read_is_named_and_left_alone(env_file):
    env_file.write_text(UNTOUCHED, encoding="utf-16")
    save(filled("openai", KEY), "not saved as UTF-8")
    assert env_file.read_text(encoding="utf-16") == UNTOUCHED
