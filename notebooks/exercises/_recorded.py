"""A real LLM in a lesson, with no key: its replies were recorded, and are replayed here."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from IPython.core.getipython import get_ipython

from agentkit import Model, RecordedModel, Reply, Request, SetupError, use_model
from agentkit.models.build import build
from agentkit.models.choose import stand_ins
from agentkit.models.matching import NOTHING
from agentkit.models.protocol import name_of
from agentkit.models.recorded import first_difference
from agentkit.models.sight import as_seen_by
from agentkit.system.progress import Status, kernel_request
from agentkit.widgets import choosers

FOLDER = Path(__file__).resolve().parents[1] / "recordings"
TIERS = ("default", "cheap", "smart")
QUOTED = 600
NO_LLM = (
    "The practice model answers, and it is not an LLM. To get an LLM, run this in a new cell: "
    "from exercises import choose_model; choose_model()"
)
PARTS = {
    "tools": "a tool or a specialist",
    "output_schema": "the output type",
    "instructions": "an agent's instruction",
    "attachments": "an attachment",
    "calls": "a tool call or its result",
    "messages": "a message",
    "model": "an agent's model",
}
"""How to name a field of a request, such as `messages[2].calls[0].result`."""


class LessonModel(RecordedModel):
    """Replays a recording. A request that is not in it goes to the learner's own model."""

    def __init__(self, path: Path, tier: str = "default") -> None:
        if not path.is_file():
            raise SetupError(
                f"There is no recording named {path.stem!r}. Check the name against the files in "
                "notebooks/recordings, or make it with tools/record_lessons.py."
            )
        super().__init__(path)
        self._asked_for = tier
        self._told_in_cell: object = None

    @property
    def live(self) -> Model:
        """The learner's own model."""
        return build(None if self._asked_for == "default" else self._asked_for)

    async def respond(self, request: Request) -> Reply:
        if (model := self._model_for(request)) is self:
            return await super().respond(request)
        reply = await model.respond(as_seen_by(model, request))
        return replace(reply, model=reply.model or name_of(model))

    def _model_for(self, request: Request) -> Model:
        """Who answers. A run asks this first, so that its trace and its budget name that model."""
        if self._find(request):
            return self
        model, shell = self.live, get_ipython()
        cell = hasattr(shell, "kernel") and kernel_request(shell).get("header", {}).get("msg_id")
        if cell != self._told_in_cell and Status().is_shown:  # A chat labels its own replies.
            self._told_in_cell = cell
            who = f"{name_of(model)} answers." if name_of(model) != "practice" else NO_LLM
            print(f"Not in the recording: {_edit(self._changes(request))}\n{who}")
        return model


def _edit(changes: dict[str, tuple[str, str]]) -> str:
    """What differs from the closest recorded request, in a learner's words."""
    field, (old, new) = next(iter(changes.items()), ("model", ("", "")))
    part = next((words for name, words in PARTS.items() if name in field), "a setting")
    if old == NOTHING:
        return f"{part} is new."
    start = max(first_difference(old, new) - 100, 0) if len(old) > QUOTED else 0
    was = "..." * bool(start) + old[start : start + QUOTED] + "..." * (len(old) > start + QUOTED)
    return f"{part} is {'missing' if new == NOTHING else 'different'}. The recording has: {was}"


def use_recording(name: str) -> None:
    """Unless you have chosen an LLM, replay notebooks/recordings/NAME.json from here on.

    Tools still run for real. If you edit a prompt, a tool or a message, the recording has no reply
    to it. The cell then says so, and your own model answers.
    """
    stand_ins.update({tier: LessonModel(FOLDER / f"{name}.json", tier) for tier in TIERS})
    choosers[:] = [choose_model]


def choose_model(on_saved: Callable[[], object] = lambda: None) -> object:
    """End a cell with this to get the form for choosing an LLM."""
    from exercises._chooser import ModelChooser

    return ModelChooser(on_saved).widget


@contextmanager
def recorded(name: str, tier: str = "default") -> Iterator[Model]:
    """Replay a recording to every agent in the `with` block, even if you have chosen an LLM."""
    with use_model(LessonModel(FOLDER / f"{name}.json", tier)) as model:
        yield model
