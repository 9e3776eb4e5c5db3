"""A request in the form that a recording holds, and how it differs from one that is there."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from hashlib import sha256
from typing import Any

from agentkit.messages import Message, ToolCall
from agentkit.models.protocol import Request
from agentkit.system.keys import redact, redactor

ONCE_A_KEY = re.compile(r"(?:\b|(?<=\\[nrt]))sk-[\w-]{20,}")
"""Earlier releases saved all such text as "[key]", whether it was a key or not."""
NOTHING = "(nothing)"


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


def differences(then: Any, now: Any, exact: bool, name: str = "") -> Iterator[tuple[str, str, str]]:
    """Each field in which a request differs from a recorded one: its name and both values."""
    if then == now or (not exact and _says_only_more(then, now, name)):
        return
    old, new = _parts(then), _parts(now)
    if not (old or new) or (type(then) is not type(now) and NOTHING not in (then, now)):
        was, has = (NOTHING if each is NOTHING else repr(each) for each in (then, now))
        if "[key]" not in was + has or redact(was) != ONCE_A_KEY.sub("[key]", has):
            yield name.lstrip("."), was, has
        return
    for key in new | old:
        is_extra = not exact and name.endswith(".properties") and key not in old
        if not is_extra or ".default" in _parts(new[key]):  # The rest is for *args and **kwargs.
            yield from differences(old.get(key, NOTHING), new.get(key, NOTHING), exact, name + key)


def _says_only_more(then: Any, now: Any, name: str) -> bool:
    """The first release dropped parts of docstrings and annotations, and printed some results."""
    if name.startswith((".tools", ".output_schema")):
        *_, above, last = name.split(".")
        if above == "properties":  # A parameter of a class's `__init__` had no type.
            is_untyped = isinstance(then, dict) and then.keys() <= {"description", "default"}
            kept = is_untyped and isinstance(now, dict) and {k: now.get(k) for k in then}
            return kept is not False and not any(differences(then, kept, False, ".tools"))
        if last == "description":
            return then is NOTHING or _lines(then) <= _lines(now)
        return last == "additionalProperties" and then is False
    with suppress(TypeError, ValueError, RecursionError):
        return name.endswith("].result") and _was_printed(json.loads(then), json.loads(now))
    return False


def _was_printed(then: Any, now: Any) -> bool:
    """Whether two results are the same, except that `then` has text where `now` has values."""
    if isinstance(then, str) and not isinstance(now, str):
        forms = ("<na>", "nat") if now is None else (str(now).lower(),)
        return isinstance(now, list | dict) or then.lower() in forms
    old, new = _parts(then), _parts(now)
    if old and old.keys() == new.keys():
        return all(_was_printed(old[key], new[key]) for key in old)
    return json.dumps(now) == json.dumps(then)


def _parts(value: Any) -> dict[str, Any]:
    if isinstance(value, list):
        return {f"[{index}]": item for index, item in enumerate(value)}
    return {f".{key}": item for key, item in value.items()} if isinstance(value, dict) else {}


def _lines(text: Any) -> set[str]:
    return {line.strip() for line in str(text).splitlines()} - {""}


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
