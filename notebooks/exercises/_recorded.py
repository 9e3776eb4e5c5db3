"""A real LLM in a lesson, with no key: its replies were recorded, and are replayed here."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import replace
from pathlib import Path
from textwrap import shorten

from agentkit import Model, RecordedModel, Reply, Request, SetupError, get_model, use_model
from agentkit.models.recorded import first_difference
from agentkit.models.sight import as_seen_by

FOLDER = Path(__file__).resolve().parents[1] / "recordings"
PARTS = {
    "tools": "a tool or a specialist",
    "output_schema": "the output type",
    "instructions": "an agent's instruction",
    "attachments": "an attachment",
    "calls": "a tool call or its result",
    "messages": "a message",
}
"""How to name a field of a request, such as `messages[2].calls[0].result`."""


class NotRecorded(SetupError):
    """An edit has led to a request that the recording has no reply to."""


class LessonModel(RecordedModel):
    """Replays a recording. From the first request that is not in it, the learner's LLM answers."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise SetupError(
                f"There is no recording named {path.stem!r}. Check the name against the files in "
                "notebooks/recordings, or make it with tools/record_lessons.py."
            )
        super().__init__(path)
        self.error: SetupError | None = None
        """Why the cell had to stop, if it had to."""
        self._outside = copy_context()  # Here, `get_model` still gives the learner's own choice.

    async def respond(self, request: Request) -> Reply:
        if self._model is None:
            if self._find(request):
                return self._replay(request)
            self._model = self._go_live(request)
        reply = await self._model.respond(as_seen_by(self._model, request))
        return replace(reply, model=reply.model or self.name)

    def _go_live(self, request: Request) -> Model:
        left = f"This run has left the recording, because {_edit(self._changes(request))}."
        try:
            model = self._outside.copy().run(get_model)
            name = getattr(model, "name", type(model).__name__)
            if name == "practice":
                raise SetupError(
                    "Undo your edit (Ctrl+Z) and rerun the cells, or choose an LLM in lesson 00."
                )
        except SetupError as error:
            self.error = self.error or NotRecorded(f"{left} {error}")
            raise self.error from None
        print(f"{left} From here on, {name} answers live.")
        return model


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


@contextmanager
def recorded(name: str) -> Iterator[Model]:
    """Give every agent in the `with` block the replies in notebooks/recordings/NAME.json.

    Tools still run for real. If you edit a prompt, a tool or a task, the recording has no reply to
    it. The cell then says so, and goes on with your own LLM if you have chosen one.
    """
    model = LessonModel(FOLDER / f"{name}.json")
    try:
        with use_model(model):
            yield model
    except Exception:
        if model.error is None:
            raise
    if model.error:  # Also if code in the block caught it, or raised another error because of it.
        raise model.error from None
