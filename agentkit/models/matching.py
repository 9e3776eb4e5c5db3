"""A request in the form that a recording holds, and how to find it there."""

import json
import re
from collections.abc import Callable, Iterator
from hashlib import sha256
from typing import Any

from agentkit.messages import Message, ToolCall
from agentkit.models.protocol import Request
from agentkit.models.recorded_earlier import as_recorded
from agentkit.models.recording import Exchange
from agentkit.system.keys import redactor

ONCE_A_KEY = re.compile(r"(?:\b|(?<=\\[nrt]))sk-[\w-]{20,}")
"""Earlier releases saved all such text as "[key]", whether it was a key or not."""


def describe(request: Request) -> Any:
    """What decides a reply. Call ids, time-outs and providers' private data do not."""
    messages = []
    for each in request.messages:
        calls = [
            {"name": c.name, "arguments": c.arguments, "result": c.result, **_files(c)}
            for c in each.calls
        ]
        messages.append(_filled(role=each.role, text=each.text, calls=calls, **_files(each)))
    settings = request.settings
    extra = json.dumps(dict(settings.extra), sort_keys=True, default=str)
    fields = _filled(
        instructions=request.instructions,
        messages=messages,
        tools=[vars(tool) for tool in request.tools],
        output_schema=request.output_schema,
        temperature=settings.temperature,
        max_tokens=settings.max_tokens,
        effort=settings.effort,
        # Only a hash, because these fields may hold a secret.
        extra=sha256(extra.encode()).hexdigest()[:16] if settings.extra else None,
    )
    return without_keys(fields)


def without_keys(data: object) -> Any:
    """Plain JSON with keys blanked out, in case a user or a tool put one in the text."""
    text = json.dumps(data, ensure_ascii=False, default=str).encode(errors="replace")
    return _each_text(json.loads(text, parse_constant=str), redactor())


def find(asked: Any, exchanges: list[Exchange]) -> list[Exchange]:
    """Exchanges with this request, or else with the form that an earlier release gave it."""
    if found := [each for each in exchanges if each.request == asked]:
        return found
    earlier, redact = _each_text(asked, lambda text: ONCE_A_KEY.sub("[key]", text)), redactor()
    return [e for e in exchanges if _each_text(e.request, redact) == _as_for(e, earlier)]


def changes(asked: Any, model: str | None, exchanges: list[Exchange]) -> dict[str, tuple[str, str]]:
    """Each field in which a request differs from the closest one: as it was, and as it is."""

    def compare(each: Exchange) -> dict[str, tuple[str, str]]:
        then = dict(_fields({"model": model and each.asked_for, **each.request}))
        now = dict(_fields({"model": model, **_as_for(each, asked)}))
        pairs = {n: (then.get(n, "(nothing)"), now.get(n, "(nothing)")) for n in now | then}
        return {name: (old, new) for name, (old, new) in pairs.items() if old != new}

    def size(changed: dict[str, tuple[str, str]]) -> int:
        return sum(value != "(nothing)" for pair in changed.values() for value in pair)

    return min(map(compare, exchanges), key=size)


def _as_for(exchange: Exchange, asked: Any) -> Any:
    return asked if exchange.exact else as_recorded(asked, exchange.request)


def _files(holder: Message | ToolCall) -> dict[str, Any]:
    return _filled(attachments=[each.digest for each in holder.attachments])


def _filled(**fields: object) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value not in (None, "", [])}


def _each_text(data: Any, change: Callable[[str], str]) -> Any:
    if isinstance(data, dict):
        return {change(key): _each_text(item, change) for key, item in data.items()}
    if isinstance(data, list):
        return [_each_text(item, change) for item in data]
    return change(data) if isinstance(data, str) else data


def _fields(value: object, name: str = "") -> Iterator[tuple[str, str]]:
    """Nested data as pairs, such as ("messages[0].text", "'Hello'")."""
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from _fields(item, f"{name}.{key}".lstrip("."))
    elif isinstance(value, list) and value:
        for index, item in enumerate(value):
            yield from _fields(item, f"{name}[{index}]")
    elif (name, value) != ("model", None):
        yield name, repr(value)
