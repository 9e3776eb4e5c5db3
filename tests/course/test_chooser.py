import json
import shutil
from pathlib import Path

import ipywidgets
import nbformat
import pytest

from agentkit.env import setting
from exercises._chooser import ModelChooser

KEY = "sk-made-up-0123456789"


@pytest.fixture(autouse=True)
def env_file(tmp_path, monkeypatch):
    path = tmp_path / ".env"
    path.write_text("OTHER=kept\n")
    monkeypatch.setenv("AGENTKIT_ENV_FILE", str(path))
    return path


def filled(provider, key="", name=""):
    form = ModelChooser()
    form.provider.value, form.key.value, form.name.value = provider, key, name
    return form


def test_save_writes_the_model_and_the_key_and_keeps_the_rest():
    form = filled("openai", f" {KEY} ")
    form.save.click()
    names = ["AGENTKIT_MODEL", "OPENAI_API_KEY", "OTHER"]
    assert [setting(name) for name in names] == ["openai", KEY, "kept"]
    assert "You are on openai" in form.message.value


def test_the_key_is_in_no_widget_and_no_output_before_or_after_saving():
    form = filled("anthropic", KEY)
    for _ in range(2):
        shown = json.dumps([ipywidgets.Widget.get_manager_state(), form._repr_mimebundle_()])
        assert "PasswordModel" in shown
        assert KEY not in shown
        form.save.click()
    assert setting("ANTHROPIC_API_KEY") == KEY


def test_a_key_with_no_chosen_model_gets_a_hint(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    form = ModelChooser()
    assert "ANTHROPIC_API_KEY is set, but no model is chosen" in form.message.value
    form.provider.value = "anthropic"
    form.save.click()
    assert setting("AGENTKIT_MODEL") == "anthropic"


@pytest.mark.parametrize(
    ("provider", "name", "says"),
    [("openai", "", "Paste your API key"), ("ollama", "", "name of"), ("ollama", KEY, "a key")],
)
def test_an_incomplete_choice_is_not_saved(env_file, provider, name, says):
    form = filled(provider, name=name)
    form.save.click()
    assert says in form.message.value
    assert env_file.read_text() == "OTHER=kept\n"


def test_a_key_is_not_saved_for_another_provider():
    form = filled("openai", KEY)
    form.provider.value = "anthropic"
    form.save.click()
    assert setting("ANTHROPIC_API_KEY") is None


def test_a_local_model_needs_only_its_name_which_stays_text():
    form = filled("ollama", name="<b>small")
    form.save.click()
    assert setting("AGENTKIT_MODEL") == "ollama:<b>small"
    assert "&lt;b&gt;small" in form.message.value


def test_it_says_when_the_environment_overrules_the_file(monkeypatch):
    monkeypatch.setenv("AGENTKIT_MODEL", "practice")
    form = filled("openai", KEY)
    form.save.click()
    assert "environment also sets AGENTKIT_MODEL" in form.message.value


def test_a_file_that_cannot_be_read_is_named_and_left_alone(env_file):
    env_file.write_text("OTHER=kept\n", encoding="utf-16")
    form = filled("openai", KEY)
    form.save.click()
    assert "UTF-16" in form.message.value
    assert env_file.read_text(encoding="utf-16") == "OTHER=kept\n"


@pytest.mark.browser
def test_a_notebook_saved_with_its_widget_state_holds_no_key(tmp_path, env_file):
    from tests.browser.lab import jupyter_lab

    shutil.copytree(Path(__file__).parents[2] / "notebooks/exercises", tmp_path / "exercises")
    cell = nbformat.v4.new_code_cell("from exercises._chooser import ModelChooser\nModelChooser()")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    path = tmp_path / "form.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata=kernel), path)
    with jupyter_lab(tmp_path, env={"AGENTKIT_ENV_FILE": str(env_file)}) as lab:

        def saved():
            lab.command("docmanager:save")
            assert "PasswordModel" in path.read_text()
            return path.read_text()

        page = lab.open(path.name)
        lab.command("@jupyter-widgets/jupyterlab-manager:saveWidgetState")
        lab.run_all()
        page.locator(".widget-dropdown select").select_option(label="OpenAI")
        page.locator("input[type=password]").press_sequentially(KEY)
        assert KEY not in saved()
        page.locator(".widget-button").click()
        page.get_by_text("You are on openai").wait_for()
        assert page.locator("input[type=password]").input_value() == ""
        assert KEY not in saved()
    assert setting("OPENAI_API_KEY") == KEY
