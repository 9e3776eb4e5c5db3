"""Find the JSON in a model's text: in a code fence, after its thinking, or spelled as Python."""

import ast
import json
import re
from typing import Any

NOT_JSON: Any = object()
"""Returned for text that holds no JSON. `None` cannot be used, because `null` is JSON."""

FENCE = re.compile(r"```(?:[A-Za-z][\w-]*[^\S\n]*\n|json)?(.*)```", re.DOTALL | re.IGNORECASE)
THINKING = re.compile(r"<(/?)think(?:ing)?>")
MAX_PYTHON = 100_000
"""The longest text that is read as a Python literal. Python's parser needs much memory."""


def decode(text: str) -> Any:
    """The value that the whole text spells, with or without a code fence around it."""
    text = text.strip()
    if fenced := FENCE.fullmatch(text):
        text = fenced[1].strip()
    try:
        try:
            value = json.loads(text, strict=False)  # A string may hold a real line break.
        except ValueError:
            if not text.startswith(("[", "{", "(")) or len(text) > MAX_PYTHON:
                return NOT_JSON
            value = ast.literal_eval(text)  # Such as {'urgent': True,}. This runs no code.
        return json.loads(json.dumps(value, allow_nan=False))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return NOT_JSON


def decode_object(text: str) -> dict[str, Any] | None:
    """The object that the whole text spells, even if it was encoded twice."""
    value = decode(text)
    value = decode(value) if isinstance(value, str) else value
    return value if isinstance(value, dict) else None


def find_json(reply: str) -> Any:
    """The one JSON value in a reply. If there are two, neither is taken."""
    if (value := decode(reply)) is not NOT_JSON:
        return value
    reply = without_thinking(reply)
    candidates = [reply]
    if fenced := FENCE.search(reply):
        outside = reply[: fenced.start()] + reply[fenced.end() :]
        candidates.append("" if "{" in outside else fenced[0])
    before, brace, rest = reply.partition("{")
    if "[" not in before:  # Otherwise the object may be only an item of the answer.
        candidates.append(brace + rest[: rest.rfind("}") + 1])
    return next((each for each in map(decode, candidates) if each is not NOT_JSON), NOT_JSON)


def without_thinking(reply: str) -> str:
    """What follows a model's `<think>` blocks. Some servers leave out the first opening tag."""
    start, is_thinking = 0, False
    for tag in THINKING.finditer(reply):
        if not tag[1]:
            if not is_thinking and "{" in reply[start : tag.start()]:
                break  # The answer has begun, and this tag is a part of it.
            is_thinking = True
        elif is_thinking or start == 0:
            start, is_thinking = tag.end(), False
    return "" if is_thinking else reply[start:]
