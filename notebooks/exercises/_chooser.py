"""Lesson 00's form for choosing a model. It tries the choice, and only then writes `.env`.

The download and the trial run on agentkit's background loop, so the kernel stays free.
"""

import asyncio
import html
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import ipywidgets as widgets
import traitlets
from anywidget import AnyWidget

from agentkit import SetupError
from agentkit.errors import describe
from agentkit.models.catalog import identify
from agentkit.system import progress, threads
from agentkit.system.browser import IN_BROWSER
from agentkit.widgets.kernel_notice import KernelNotice
from exercises._choice import HELLO, HOSTED, TAKES_A_KEY, Choice, may_be_secret, status

CHOICES = {
    "Practice model (not an LLM)": "practice",
    "Local LLM (no key)": "local",
    "OpenAI": "openai",
    "Anthropic": "anthropic",
    "Ollama": "ollama",
    "Another server (OpenAI-compatible)": "compatible",
}
LOCAL = {"2b": "Use the local LLM", "8b": "Use the larger local LLM"}
if IN_BROWSER:  # The local LLM needs a process of its own.
    del CHOICES["Local LLM (no key)"]
    LOCAL.clear()
else:
    import psutil

    from agentkit.models.local import weights
IN_A_TAB = (
    "A key stays in this tab's memory and is never saved, so each lesson asks for it. For your "
    "instructor's Ollama, choose Another server, with an address like http://HOST:11434/v1"
)
REPLAYING = ("practice", "local")
"""With these in the menu, the box starts ticked: a whole lesson takes long on a local LLM."""
SPEEDS = (
    "On two cores, a small team answers in about 15 seconds on the local LLM (2B). The larger one "
    "(8B), which the lessons were recorded on, writes better and takes about a minute."
)
NAME_HINTS = {
    "local": "Optional: 2b or 8b",
    "openai": "Optional: cheap, smart or a model's id",
    "anthropic": "Optional: cheap, smart or a model's id",
    "ollama": "As `ollama list` shows it",
    "compatible": "The model's id on that server",
}


class KeyField(AnyWidget):
    """A password field whose text is no part of the widget's state.

    JupyterLab can save the state of widgets into the notebook, an ipywidgets `Password` included.
    """

    _esm = Path(__file__).with_name("_chooser.js")
    _css = Path(__file__).with_name("_chooser.css")
    placeholder = traitlets.Unicode().tag(sync=True)

    def __init__(self) -> None:
        super().__init__()
        self.typed = ""
        self.on_msg(lambda widget, text, buffers: setattr(self, "typed", text["key"].strip()))

    def clear(self) -> None:
        self.typed = ""
        self.send({"clear": True})


class ModelChooser:
    """A button for each size of the local LLM, and a menu with fields for every other model."""

    def __init__(self, on_saved: Callable[[], object] = lambda: None) -> None:
        self._on_saved = on_saved
        now = Choice.current()
        provider = now.provider if now.provider in CHOICES.values() else "practice"
        self._names = {provider: now.name}  # What the Name field held for each provider.
        self._task: asyncio.Task[None] | None = None

        self.current, self.message = widgets.HTML(), widgets.HTML()
        self.use_local = {size: widgets.Button() for size in LOCAL}
        self.advice = widgets.HTML(IN_A_TAB if IN_BROWSER else self._advise_a_size())
        self.replays = widgets.Checkbox(now.replays or provider == "practice", indent=False)
        self.replays.description = "Replay unchanged cells. The LLM answers only my edits and chats"
        self.provider = widgets.Dropdown(options=CHOICES, description="Model", value=provider)
        self.name = widgets.Text(now.name, description="Name", continuous_update=False)
        self.address = widgets.Text(now.address, description="Address", continuous_update=False)
        self.address.placeholder = "Such as http://localhost:8000/v1"
        self.key = KeyField()
        self.save, self.stop = widgets.Button(), widgets.Button(description="Stop")
        buttons = widgets.HBox([self.save, self.stop])
        fields = [self.advice, widgets.HBox([*self.use_local.values()]), self.replays]
        fields += [self.provider, self.name, self.address, self.key, buttons]
        self._fields = widgets.VBox(fields).add_class("ak-needs-kernel")
        self.widget = widgets.VBox([self.current, self._fields, self.message, KernelNotice()])
        self.widget.add_class("ak-chooser")

        self.provider.observe(self._on_provider, "value")
        self.name.observe(self._refuse_secret, "value")
        self.address.observe(self._refuse_secret, "value")
        self.name.observe(lambda _: self._draw(), "value")
        for size, button in self.use_local.items():
            local = Choice("local", "" if size == "2b" else size)
            button.on_click(lambda _, choice=local: _post(self._start, choice))
        self.save.on_click(lambda _: _post(self._start, self._choice()))
        self.stop.on_click(lambda _: _post(lambda: self._task and self._task.cancel()))
        self._draw()

    def __repr__(self) -> str:
        return f"{status()}\n(Run this cell in JupyterLab to get the form.)"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        return {**self.widget._repr_mimebundle_(**options), "text/plain": repr(self)}

    def _advise_a_size(self) -> str:
        """Mark the button of the local LLM that suits this computer, and say why."""
        advised, memory = "8b" if weights.fits("8b") else "2b", psutil.virtual_memory().total
        self.use_local[advised].button_style = "primary"
        return f"{SPEEDS} This computer has {memory / 2**30:.0f} GB of memory, so we advise " + (
            "the larger one." if advised == "8b" else "the 2B: the larger one alone takes 7 GB."
        )

    def _on_provider(self, change: Any) -> None:
        self._names[change.old] = self.name.value
        self.name.value = self._names.get(change.new, "")
        if (change.old in REPLAYING) != (change.new in REPLAYING):
            self.replays.value = change.new in REPLAYING
        self.key.clear()  # A key for one provider must not be sent to another.
        if not self._task:
            self.message.value = ""
        self._draw()

    def _refuse_secret(self, change: Any) -> None:
        if may_be_secret(change.new):
            change.owner.value = ""
            self._say("That may hold a key, so it was removed. A key goes in the API key field.")

    def _choice(self) -> Choice:
        provider = self.provider.value
        return Choice(
            provider,
            name=self.name.value.strip() if provider in NAME_HINTS else "",
            address=self.address.value.strip() if provider == "compatible" else "",
            key=self.key.typed if provider in TAKES_A_KEY else "",
        )

    def _start(self, choice: Choice) -> None:
        if not self._task:
            self.provider.value = choice.provider
            self.name.value, choice = choice.name, replace(choice, replays=self.replays.value)
            self._task = asyncio.create_task(self._try_and_save(choice))
            self._task.add_done_callback(self._finish)
            self._draw()

    async def _try_and_save(self, choice: Choice) -> None:
        model = choice.model()  # First, so that nobody downloads what they cannot run.
        wait = ""
        if choice.provider == "local":
            wait = " Its first answer can take a minute."
            if not weights.is_fetched(size := identify(choice.spec).id):
                await self._download(size)
        self._say(f"Trying {choice.spec}…{wait}", "<progress></progress>")
        with progress.own_progress():
            await model.respond(HELLO)
        self._say(choice.save())
        self._on_saved()
        self.key.clear()

    async def _download(self, size: str) -> None:
        ended, shown = threading.Event(), -1

        def on_progress(done: int, total: int) -> None:
            nonlocal shown
            if ended.is_set():  # A thread cannot be cancelled, so it has to stop itself.
                raise asyncio.CancelledError
            if (step := 500 * done // total) != shown:  # Jupyter limits the rate of updates.
                shown = step
                text = f"Downloading the local LLM: {done / 1e6:,.0f} of {total / 1e6:,.0f} MB"
                self._say(text, f'<progress value="{done}" max="{total}"></progress>')

        on_progress(0, weights.SIZES[size].bytes)
        try:
            await threads.call(weights.fetch, on_progress, size)
        finally:
            ended.set()

    def _finish(self, task: asyncio.Task[None]) -> None:
        self._task = None
        self._draw()
        if task.cancelled():
            self._say("Stopped. Nothing was saved.")
        elif isinstance(error := task.exception(), Exception):
            self._say(f"Not saved. {describe(error)}")

    def _draw(self) -> None:
        provider, size = self.provider.value, "8b" if "8" in self.name.value else "2b"
        self.current.value = f"<b>{html.escape(status())}</b>"
        for each, button in self.use_local.items():
            button.description = LOCAL[each] + _download_size(each)
        self.save.description = f"Try and save{_download_size(size) if provider == 'local' else ''}"
        self.name.placeholder = NAME_HINTS.get(provider, "")
        self.key.placeholder = (
            "Paste it, unless it is saved already" if provider in HOSTED else "Optional"
        )
        for widget, shown in {
            self.name: provider in NAME_HINTS,
            self.address: provider == "compatible",
            self.key: provider in TAKES_A_KEY,
            self.stop: bool(self._task),
        }.items():
            widget.layout.display = None if shown else "none"
        # Greyed by a class: a disabled button would drop the focus, and the notebook take the keys.
        for button in (*self.use_local.values(), self.save):
            (button.add_class if self._task else button.remove_class)("ak-busy")

    def _say(self, text: str, bar: str = "") -> None:
        self.message.value = f'<p class="mathjax_ignore" role="status">{html.escape(text)}</p>{bar}'


def _download_size(size: str) -> str:
    """For a button's label: the size of the local LLM, if it has still to be downloaded."""
    with suppress(SetupError):  # `.env` cannot be read, which the form's first line reports.
        if weights.is_fetched(size):
            return ""
    return f" ({weights.gigabytes(weights.SIZES[size].bytes)} download)"


def _post(job: Callable[..., object], *arguments: object) -> None:
    threads.background_loop().call_soon_threadsafe(job, *arguments)
