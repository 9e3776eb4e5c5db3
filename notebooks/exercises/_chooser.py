"""Lesson 00's form for choosing a model. It writes `.env`, and does nothing else."""

import html
from typing import Any

import ipywidgets as widgets

from agentkit import SetupError
from agentkit.env import save_setting, setting
from agentkit.models.catalog import identify

CHOICES = {
    "Practice model (no key)": "practice",
    "OpenAI": "openai",
    "Anthropic": "anthropic",
    "Ollama (a local LLM)": "ollama",
}
KEYS = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}


def status() -> str:
    """Which model the lessons will use, and what is still missing. It never quotes a key."""
    try:
        provider = identify(None).provider
        chosen = setting("AGENTKIT_MODEL")
        with_key = [name for name, variable in KEYS.items() if setting(variable)]
    except SetupError as error:
        return str(error)
    if not chosen and with_key:
        return (
            f"{KEYS[with_key[0]]} is set, but no model is chosen, so you are on the practice "
            "model. A key never starts spending by itself: choose its provider and press Save."
        )
    if provider == "practice":
        return "You are on the practice model. It is free, and it is not an LLM."
    if provider in KEYS and provider not in with_key:
        return f"You chose {chosen}, but {KEYS[provider]} is not set. Paste a key and press Save."
    billed = " Each run is billed to your key." if provider in KEYS else ""
    return f"You are on {chosen}.{billed}"


class ModelChooser:
    """A menu of providers, a password field and a Save button."""

    def __init__(self) -> None:
        self._held_key = ""
        self.provider = widgets.Dropdown(options=CHOICES, description="Model", value=_current())
        self.key = widgets.Password(description="API key", continuous_update=False)
        self.name = widgets.Text(description="Name", placeholder="as `ollama list` shows it")
        self.save = widgets.Button(description="Save", button_style="primary")
        self.message = widgets.HTML()
        self._form = widgets.VBox([self.provider, self.key, self.name, self.save, self.message])
        self.provider.observe(self._show_fields, "value")
        self.key.observe(self._take_key, "value")
        self.save.on_click(self._save)
        self._show_fields()

    def __repr__(self) -> str:
        return f"{status()}\n(Run this cell in JupyterLab to get the form.)"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        return {**self._form._repr_mimebundle_(**options), "text/plain": repr(self)}

    def _show_fields(self, change: object = None) -> None:
        self._hold("")  # A key for one provider must not be saved as another's.
        self.key.layout.display = None if self.provider.value in KEYS else "none"
        self.name.layout.display = None if self.provider.value == "ollama" else "none"
        self._say(status())

    def _take_key(self, change: object) -> None:
        # JupyterLab can save what widgets hold into the notebook, passwords included. So the key
        # leaves the field as soon as it arrives, and waits in the kernel for Save.
        if key := self.key.value:
            self.key.value = ""
            self._hold(key.strip())

    def _hold(self, key: str) -> None:
        self._held_key = key
        self.key.placeholder = "Got it. Now press Save." if key else "Paste your key here"

    def _save(self, button: object) -> None:
        try:
            self._say(_write(self.provider.value, self._held_key, self.name.value.strip()))
        except SetupError as error:
            self._say(f"Not saved. {error}")
        else:
            self._hold("")

    def _say(self, text: str) -> None:
        self.message.value = f'<div style="line-height:1.5">{html.escape(text)}</div>'


def _current() -> str:
    try:
        provider = identify(None).provider
    except SetupError:  # The form must still open, because it is the way to mend this.
        return "practice"
    return provider if provider in CHOICES.values() else "practice"


def _write(provider: str, key: str, name: str) -> str:
    """Save a choice, and say where things stand now."""
    if provider in KEYS and not (key or setting(KEYS[provider])):
        raise SetupError("Paste your API key first.")
    if provider == "ollama" and not name:
        raise SetupError("Give the name of a model that you have pulled with Ollama.")
    model = f"ollama:{name}" if provider == "ollama" else provider
    identify(model)
    values = ({KEYS[provider]: key} if key else {}) | {"AGENTKIT_MODEL": model}
    for variable, value in values.items():
        path = save_setting(variable, value)
    if hidden := [variable for variable, value in values.items() if setting(variable) != value]:
        return (
            f"Saved to {path}, but your environment also sets {' and '.join(hidden)}, and the "
            "environment wins. Remove it there, then start JupyterLab again."
        )
    return f"Saved to {path}. {status()}"
