"""An MCP tool's result as the text that a model reads."""

import json
from typing import Any

from mcp import types

WRAPPERS = ("result", "content")
"""Servers put a value that is not an object under one of these keys, to make it one."""


def result_text(result: types.CallToolResult) -> str:
    """The result's text, and then its structured data, unless the text is that data already."""
    parts = [_block_text(block) for block in result.content]
    data = result.structured_content
    if data is not None and not _repeats(parts, data):
        parts = [*filter(None, parts), json.dumps(data, ensure_ascii=False)]
    return "\n".join(parts)


def _block_text(block: types.ContentBlock) -> str:
    """What is not text is named, so the model knows that it missed something."""
    item = block.resource if isinstance(block, types.EmbeddedResource) else block
    if isinstance(item, types.TextContent | types.TextResourceContents):
        return item.text
    if isinstance(item, types.ResourceLink):
        return f"{item.name}: {item.uri}"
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
