"""A member's outcome as JSON and back, so that a pattern can go on without running it again.

A value comes back equal, or not at all. So an object is stored field by field, with the name of its
class, and is put together again without its validators.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any

from pydantic import BaseModel, TypeAdapter

from agentkit.attachments import Attachment
from agentkit.errors import AgentKitError, SetupError
from agentkit.result import Result
from agentkit.run.scope import Scope
from agentkit.tracing.span import Span

Saved = dict[str, Any]
COLLECTIONS = (dict, list, tuple, set, frozenset)


class NotStorable(Exception):
    """A value would not come back as it is."""


def save_outcome(span: Span, files: list[Attachment]) -> Saved:
    """What `solve` can learn from a member's run, without the requests and calls that it made."""
    saved: Saved = {"kind": span.kind, "name": span.name, "status": span.status}
    if span.kind == "pattern":
        saved["parts"] = [save_outcome(child, files) for child in span.children]
        with suppress(NotStorable):
            saved["details"] = encode(span.details, files)
    if error := span.error:
        ours = vars(error).items() if isinstance(error, AgentKitError) else ()
        plain = {name: value for name, value in ours if isinstance(value, str | int | None)}
        saved["error"] = [_name_of(type(error)), str(error), plain]
    if result := span.result:
        try:
            saved["result"] = [result.text, encode(result.output, files), result.last_agent]
        except NotStorable as problem:
            saved["lost"] = str(problem)
    return saved


def check_whole(saved: Saved) -> None:
    """Refuse to go on with an outcome whose output could not be stored."""
    if "lost" in saved:
        raise SetupError(
            f"The pattern cannot pause or go on, because the output of {saved['name']} cannot be "
            f"stored ({saved['lost']}). Return text, JSON data, a dataclass or a pydantic model, "
            "and pass secrets in context=."
        )
    for part in saved.get("parts", ()):
        check_whole(part)


def restore_outcome(saved: Saved, files: Sequence[Attachment], parent: Scope, task: Any) -> Span:
    """Put a saved outcome in the trace, marked as restored, and return its span."""
    check_whole(saved)
    under = parent.but(path=(*parent.path, saved["name"]))
    with under.open(saved["kind"], saved["name"], task) as scope:
        span = scope.span
        span.details = {**(decode(saved.get("details"), files) or {}), "restored": True}
        for part in saved.get("parts", ()):
            restore_outcome(part, files, scope, None)
        if "result" in saved:
            text, output, last_agent = saved["result"]
            span.result, span.output = Result(span, text, decode(output, files), last_agent), text
        if "error" in saved:
            name, span.output, plain = saved["error"]
            kind = next(_classes_named(name, Exception), AgentKitError)
            span.error = kind.__new__(kind, span.output)  # Its `__init__` may take anything.
            vars(span.error).update(plain, result=span.result)
        span.status = saved["status"]
    return span


def encode(value: Any, files: list[Attachment]) -> Any:
    """A JSON value as it is, and any other as a pair of its class and its contents.

    Attachments are added to `files`. A value that would not come back equal is `NotStorable`.
    """
    kind: Any = type(value)
    if value is None or kind in (str, int, bool) or (kind is float and math.isfinite(value)):
        return value
    contents: Any
    try:
        if isinstance(value, Attachment):
            files.append(value)
            contents = len(files) - 1
        elif isinstance(value, Enum):
            contents = encode(value.value, files)
        elif isinstance(value, BaseModel):
            contents = encode(value.__getstate__(), files)
        elif is_dataclass(value):
            contents = encode(
                {each.name: getattr(value, each.name) for each in fields(value)}, files
            )
        elif isinstance(value, COLLECTIONS) and not hasattr(value, "default_factory"):
            items = value.items() if isinstance(value, dict) else value
            contents = [encode(item, files) for item in items]
        elif kind in (float, bytes):
            contents = value.hex()
        else:  # Pydantic knows dates, decimals, paths and the like.
            adapter = TypeAdapter[Any](kind)
            contents = adapter.dump_python(value, mode="json")
            if adapter.validate_python(contents) != value:
                raise TypeError
    except NotStorable:
        raise
    except Exception:
        raise NotStorable(f"it holds a {kind.__name__}") from None
    return [_name_of(kind), contents]


def decode(data: Any, files: Sequence[Attachment]) -> Any:
    """What `encode` was given."""
    if not isinstance(data, list):
        return data
    name, contents = data
    kind = next(_classes_named(name, object), None)
    if kind is None:
        raise SetupError(f"The paused pattern holds a {name}. Define or import that class again.")
    if kind is Attachment:
        return files[contents]
    if issubclass(kind, Enum):
        return kind(decode(contents, files))
    if issubclass(kind, BaseModel):
        model = kind.__new__(kind)
        model.__setstate__(decode(contents, files))
        return model
    if is_dataclass(kind):
        instance = object.__new__(kind)  # type: ignore[arg-type]
        for field, value in decode(contents, files).items():
            object.__setattr__(instance, field, value)
        return instance
    if issubclass(kind, COLLECTIONS):
        items = [decode(item, files) for item in contents]
        return getattr(kind, "_make", kind)(dict(items) if issubclass(kind, dict) else items)
    if kind in (float, bytes):
        return kind.fromhex(contents)
    return TypeAdapter(kind).validate_python(contents)


def _name_of(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def _classes_named(name: str, base: type) -> Iterator[Any]:
    """Classes that this process has defined already, the newest first. Nothing is imported."""
    module, _, qualname = name.partition(":")
    yield from (kind for kind in COLLECTIONS if _name_of(kind) == name and base is object)
    waiting, seen, elsewhere = [base], set(), []
    while waiting:
        kind = waiting.pop()
        if id(kind) not in seen:
            seen.add(id(kind))
            waiting += type.__subclasses__(kind)
            if kind.__qualname__ == qualname and kind.__module__ == module:
                yield kind
            elif kind.__qualname__ == qualname and "__main__" in (module, kind.__module__):
                elsewhere.append(kind)  # One process ran the file, and the other imported it.
    yield from elsewhere
