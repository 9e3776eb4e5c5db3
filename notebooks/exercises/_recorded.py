"""A real LLM in a lesson, with no key: its replies were recorded, and are replayed here."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from textwrap import shorten

from IPython.core.getipython import get_ipython

from agentkit import Model, RecordedModel, Reply, Request, SetupError, use_model
from agentkit.models.build import build
from agentkit.models.catalog import identify
from agentkit.models.choose import stand_ins
from agentkit.models.protocol import name_of
from agentkit.models.recorded import first_difference
from agentkit.models.sight import as_seen_by
from agentkit.system.env import setting

FOLDER = Path(__file__).resolve().parents[1] / "recordings"
TIERS = ("default", "cheap", "smart")
PARTS = {
    "tools": "a tool or a specialist",
    "output_schema": "the output type",
    "instructions": "an agent's instruction",
    "attachments": "an attachment",
    "calls": "a tool call or its result",
    "messages": "a message",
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

    async def respond(self, request: Request) -> Reply:
        if self._find(request):
            return self._replay(request)
        model = build(None if self._asked_for == "default" else self._asked_for)
        self._say_so(request, name_of(model))
        reply = await model.respond(as_seen_by(model, request))
        return replace(reply, model=reply.model or name_of(model))

    def _say_so(self, request: Request, name: str) -> None:
        """Tell the learner, once in a cell, that the answer is not the recorded one."""
        cell = getattr(get_ipython(), "execution_count", 0)
        if cell != self._told_in_cell:
            self._told_in_cell = cell
            who = "The practice model, which is not an LLM," if name == "practice" else name
            print(f"Not in the recording: {_edit(self._changes(request))}. {who} answers.")


def _edit(changes: dict[str, tuple[str, str]]) -> str:
    """What differs from the closest recorded request, in a learner's words."""
    field, (old, new) = next(iter(changes.items()), ("model", ("", "")))
    part = next((words for name, words in PARTS.items() if name in field), "a setting")
    if "(nothing)" in (old, new):
        return f"{part} was added or removed"
    same = first_difference(old, new)
    start = new.rfind(" ", 0, max(same - 20, 0))  # A few whole words before the edit.
    near_the_edit = f"...{new[start:]}" if start > 0 else new
    return f"{part} has changed: {shorten(near_the_edit, 100, placeholder='...')}"


def use_recording(name: str) -> None:
    """Unless you have chosen an LLM, replay notebooks/recordings/NAME.json from here on.

    Tools still run for real. If you edit a prompt, a tool or a message, the recording has no reply
    to it. The cell then says so, and your own model answers.
    """
    stand_ins.clear()
    if identify(None).provider == "practice" or setting("AGENTKIT_LESSONS") == "recorded":
        stand_ins.update({tier: LessonModel(FOLDER / f"{name}.json", tier) for tier in TIERS})


@contextmanager
def recorded(name: str, tier: str = "default") -> Iterator[Model]:
    """Replay a recording to every agent in the `with` block, even if you have chosen an LLM."""
    with use_model(LessonModel(FOLDER / f"{name}.json", tier)) as model:
        yield model
