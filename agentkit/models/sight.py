"""Attachments for a model that cannot read them. It lists those kinds in `unreadable`."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from agentkit.attachments import Attachment
from agentkit.errors import SetupError
from agentkit.messages import Message, ToolCall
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
    return replace(request, messages=[without_files(m, unreadable) for m in request.messages])


def without_files(message: Message, kinds: Collection[str]) -> Message:
    """A copy with a note in place of each file of these kinds, also in its calls' results."""
    calls = [replace(call) for call in message.calls]
    for call in calls:
        call.result, call.attachments = _split(call.result, call, kinds)
    text, files = _split(message.text, message, kinds)
    return replace(message, text=text, calls=calls, attachments=files)


def _split(
    text: str, holder: Message | ToolCall, kinds: Collection[str]
) -> tuple[str, tuple[Attachment, ...]]:
    notes = [f"(You cannot see {f!r}. Say so.)" for f in holder.attachments if f.kind in kinds]
    return "\n".join([text, *notes]), tuple(f for f in holder.attachments if f.kind not in kinds)
