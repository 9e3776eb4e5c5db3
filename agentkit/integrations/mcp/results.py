"""An MCP tool's result as the text and the files that a model reads."""

import json
from base64 import b64decode
from contextlib import suppress
from typing import Any

from mcp import types

from agentkit.attachments import Attachment
from agentkit.errors import SetupError

WRAPPERS = ("result", "content")
"""Servers put a value that is not an object under one of these keys, to make it one."""


def result_value(result: types.CallToolResult) -> str | list[str | Attachment]:
    """The result's text, and then its structured data, unless the text is that data already."""
    blocks = [_read_block(block) for block in result.content]
    parts = [each for each in blocks if isinstance(each, str)]
    files = [each for each in blocks if isinstance(each, Attachment)]
    data = result.structured_content
    if data is not None and not _repeats(parts, data):
        parts = [*filter(None, parts), json.dumps(data, ensure_ascii=False)]
    return [*parts, *files] if files else "\n".join(parts)


def _read_block(block: types.ContentBlock) -> str | Attachment:
    """What is no text, image or PDF is named, so the model knows that it missed something."""
    item = block.resource if isinstance(block, types.EmbeddedResource) else block
    if isinstance(item, types.TextContent | types.TextResourceContents):
        return item.text
    if isinstance(item, types.ResourceLink):
        return f"{item.name}: {item.uri}"
    with suppress(SetupError, ValueError):
        is_blob = isinstance(item, types.BlobResourceContents)
        return Attachment(b64decode(getattr(item, "blob" if is_blob else "data")))
    return f"({item.mime_type or 'binary'} content, which cannot be shown)"


def _repeats(parts: list[str], data: Any) -> bool:
    """Whether the data is all there: in one part, or as a list with a part for each item."""
    if any(_spells(part, data) for part in parts):
        return True
    if isinstance(data, dict) and len(data) == 1:
        return any(_repeats(parts, data[key]) for key in WRAPPERS if key in data)
    return isinstance(data, list) and 0 < len(data) == len(parts) and all(map(_spells, parts, data))


def _spells(text: str, value: Any) -> bool:
    try:
        return bool(text == value or json.loads(text) == value)
    except (ValueError, RecursionError):
        return False
