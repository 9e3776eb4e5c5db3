"""Any value of a trace as plain JSON data with no API key in it, fit to leave the program."""

import math
from typing import Any

from agentkit.attachments import Attachment
from agentkit.conversion.results import to_data
from agentkit.messages import Message, ToolCall
from agentkit.models.protocol import Reply, Request
from agentkit.models.settings import Settings
from agentkit.system.keys import redactor


def plain(value: Any, files: dict[str, Attachment] | None = None) -> Any:
    """The value as dicts, lists, text and numbers, without what is secret or a provider's own.

    An attachment becomes a label, and is put into `files` under its digest.
    """
    without_keys = redactor()

    def public(part: Any) -> Any:
        match part:
            case str():
                return without_keys(str.__str__(part))
            case float() if not math.isfinite(part):  # JSON has no infinity.
                return str(part)
            case Attachment():
                if files is not None:
                    files[part.digest] = part
                return {name: getattr(part, name) for name in ("media_type", "digest", "name")}
            case Settings():
                return vars(part) | {"extra": dict.fromkeys(part.extra)}  # Only the names.
            case Message() | Reply() if part.private:
                return vars(part) | {"private": {"left_out": True}}
            case Request():
                return {name: each for name, each in vars(part).items() if name != "on_text"}
            case ToolCall() if not isinstance(part.arguments, dict):  # As a model may send them.
                return vars(part) | {"arguments": {}, "malformed": str(part.arguments)}
        return part

    return to_data(value, edit=public)
