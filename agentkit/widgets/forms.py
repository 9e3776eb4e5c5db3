"""What a user fills in: the files of a message, and the card of a call that waits."""

import json
from base64 import b64decode
from contextlib import suppress
from typing import Any

from agentkit.attachments import Attachment
from agentkit.errors import SetupError
from agentkit.result import Pending
from agentkit.sessions.decisions import Approve, Deny
from agentkit.views import words


def uploads(files: Any, max_bytes: int) -> tuple[Attachment, ...]:
    """The front end has checked them too, but a page's word is not enough."""
    try:
        attachments = tuple(Attachment(b64decode(each["data"])) for each in files)
        for attachment, sent in zip(attachments, files, strict=True):
            attachment.name = words.harmless(words.brief(sent["name"], 100)) or attachment.name
    except (AttributeError, KeyError, TypeError, ValueError):
        raise SetupError("Each file needs a name, and its data in base64.") from None
    if sum(len(each.data) for each in attachments) > max_bytes:
        raise SetupError(f"The files of one message may have {max_bytes:,} bytes in all.")
    return attachments


def card(call: Pending, html: str) -> dict[str, Any]:
    """A field holds text as it is, and any other value as JSON."""
    fields = [[words.harmless(words.as_text(x)) for x in pair] for pair in call.arguments.items()]
    return {"approval_id": call.id, "html": html, "fields": fields}


def decision(call: Pending, action: dict[str, Any], by: str | None) -> tuple[Approve | Deny, str]:
    """What a card's button decided, and a note that says so. The run validates an edit."""
    reason, edits = action.get("reason", ""), action.get("edits", {})
    if not isinstance(reason, str) or not isinstance(edits, dict):
        raise SetupError("A reason is text, and edits are texts by the argument's name.")
    if not action["approved"]:
        note = f"You denied {words.call(call.tool, call.arguments, 80)}. {reason}"
        return Deny(reason.strip() or None, by=by), note.strip()
    arguments = call.arguments | edits
    for name, text in edits.items():
        if not isinstance(call.arguments.get(name), str):
            with suppress(TypeError, ValueError):  # It stays text, which the tool may refuse.
                arguments[name] = json.loads(text)
    note = f"You {'edited and ' * bool(edits)}approved {words.call(call.tool, arguments, 80)}."
    return Approve(arguments if edits else None, by=by), note
