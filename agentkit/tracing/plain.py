"""Any value of a trace as plain JSON data with no API key in it, fit to leave the program."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from pydantic_core import to_jsonable_python

from agentkit.messages import Message, ToolCall
from agentkit.models.protocol import Reply, Request
from agentkit.models.settings import Settings
from agentkit.system.keys import redactor

MAX_DEPTH = 100
"""How many lists and objects may lie inside each other."""


def plain(value: Any) -> Any:
    """The value as dicts, lists, text and numbers. Each API key in it becomes "[key]"."""
    without_keys = redactor()

    def convert(value: Any, inside: tuple[int, ...]) -> Any:
        if isinstance(value, str):
            return without_keys(value)
        if isinstance(value, float):
            return value if math.isfinite(value) else str(value)  # JSON has no infinity.
        if value is None or isinstance(value, int):
            return value
        if id(value) in inside or len(inside) >= MAX_DEPTH:
            return "(nested too deeply to keep)"
        inside = (*inside, id(value))
        if is_dataclass(value):
            value = _public_fields(value)
        if isinstance(value, Mapping):
            return {convert(str(key), ()): convert(item, inside) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [convert(item, inside) for item in value]
        return convert(_simplified(value), inside)

    return convert(value, ())


def _public_fields(value: Any) -> dict[str, Any]:
    """The fields of a dataclass, without those that are a provider's or may hold a secret."""
    data = {each.name: getattr(value, each.name, None) for each in fields(value)}
    match value:
        case Settings():
            data["extra"] = dict.fromkeys(value.extra)  # Only the names.
        case Message() | Reply() if value.private:
            data["private"] = {"left_out": True}
        case Request():
            del data["on_text"]
        case ToolCall() if not isinstance(value.arguments, dict):  # As a model may send them.
            data |= {"arguments": {}, "malformed": str(value.arguments)}
    return data


def _simplified(value: Any) -> Any:
    """A pydantic model, a date or the like, as simpler data. Failing that, the name of its type."""
    try:
        return to_jsonable_python(value, fallback=_as_text, bytes_mode="base64")
    except ValueError:
        return f"<{type(value).__name__}>"


def _as_text(value: Any) -> str:
    text = str(value)
    return f"<{type(value).__name__}>" if " at 0x" in text else text
