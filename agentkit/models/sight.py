"""Attachments for a model that cannot read them. It lists those kinds in `unreadable`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from agentkit.attachments import Attachment
from agentkit.errors import SetupError
from agentkit.models.protocol import Model, Request, name_of


def check_readable(model: Model, attachments: Iterable[Attachment]) -> None:
    """Refuse a task that the model could answer only by guessing."""
    for each in attachments:
        if each.kind in getattr(model, "unreadable", ()):
            raise SetupError(
                f"The model {name_of(model)} cannot see {each!r}. "
                "Choose a model that reads such files, or give the details as text."
            )


def as_seen_by(model: Model, request: Request) -> Request:
    """The request, with a note in place of each earlier file that the model cannot read."""
    if not (request.attachments and (unreadable := getattr(model, "unreadable", ()))):
        return request
    tasks = (message for message in reversed(request.messages) if message.starts_turn)
    check_readable(model, next((task.attachments for task in tasks), ()))

    def split(text: str, files: Sequence[Attachment]) -> tuple[str, tuple[Attachment, ...]]:
        notes = [f"(You cannot see {each!r}. Say so.)" for each in files if each.kind in unreadable]
        return "\n".join([text, *notes]), tuple(f for f in files if f.kind not in unreadable)

    seen = []
    for message in request.messages:
        calls = []
        for call in message.calls:
            result, files = split(call.result, call.attachments)
            calls.append(replace(call, result=result, attachments=files))
        text, files = split(message.text, message.attachments)
        seen.append(replace(message, text=text, calls=calls, attachments=files))
    return replace(request, messages=seen)
