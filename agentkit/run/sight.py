"""Attachments for a model that cannot read them. It lists those kinds in `unreadable`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from agentkit.attachments import Attachment
from agentkit.errors import SetupError
from agentkit.messages import Message
from agentkit.models.protocol import Model


def check_readable(model: Model, attachments: Iterable[Attachment]) -> None:
    """Refuse a task that the model could answer only by guessing."""
    for each in attachments:
        if each.kind in getattr(model, "unreadable", ()):
            raise SetupError(
                f"The model {getattr(model, 'name', type(model).__name__)} cannot see {each!r}. "
                "Choose a model that reads such files, or give the details as text."
            )


def as_seen_by(model: Model, messages: Sequence[Message]) -> Sequence[Message]:
    """The messages, with a note in place of each earlier file that the model cannot read."""
    unreadable = getattr(model, "unreadable", ())
    check_readable(model, next((m.attachments for m in messages[::-1] if m.starts_turn), ()))

    def split(text: str, files: Sequence[Attachment]) -> tuple[str, tuple[Attachment, ...]]:
        notes = [f"(You cannot see {each!r}. Say so.)" for each in files if each.kind in unreadable]
        return "\n".join([text, *notes]), tuple(f for f in files if f.kind not in unreadable)

    seen = []
    for message in messages:
        calls = []
        for call in message.calls:
            result, files = split(call.result, call.attachments)
            calls.append(replace(call, result=result, attachments=files))
        text, files = split(message.text, message.attachments)
        seen.append(replace(message, text=text, calls=calls, attachments=files))
    return seen
