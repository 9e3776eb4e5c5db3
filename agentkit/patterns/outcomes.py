"""A member's outcome as JSON and back, so that a pattern can go on without running it again."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from agentkit.errors import AgentKitError
from agentkit.result import Result
from agentkit.run.scope import Scope
from agentkit.tracing.span import Span

Saved = dict[str, Any]
CLASS = "$class"


def save_outcome(span: Span) -> Saved:
    """What a `solve` can learn from a member's run, without the requests and calls that it made."""
    saved: Saved = {"kind": span.kind, "name": span.name, "status": span.status}
    if span.result:
        saved["result"] = [span.result.text, encode(span.result.output), span.result.last_agent]
    if error := span.error:
        ours = vars(error).items() if isinstance(error, AgentKitError) else ()
        fields = {name: value for name, value in ours if name != "result"}
        saved["error"] = [_full_name(type(error)), str(error), encode(fields)]
    if span.kind == "pattern":
        saved["details"] = encode(span.details)
        saved["parts"] = [save_outcome(child) for child in span.children]
    return saved


def restore_outcome(saved: Saved, parent: Scope, task: Any = None) -> Span:
    """Put a saved outcome in the trace, marked as restored, and return its span."""
    under = parent.but(path=(*parent.path, saved["name"]))
    with under.open(saved["kind"], saved["name"], task) as scope:
        span = scope.span
        span.details = {**decode(saved.get("details", {})), "restored": True}
        for part in saved.get("parts", ()):
            restore_outcome(part, scope)
        if "result" in saved:
            text, output, last_agent = saved["result"]
            span.result, span.output = Result(span, text, decode(output), last_agent), text
        if "error" in saved:
            name, span.output, fields = saved["error"]
            kind = next(_classes_named(name, Exception), AgentKitError)
            span.error = kind.__new__(kind, span.output)  # Its `__init__` may take anything.
            vars(span.error).update(decode(fields), result=span.result)
        span.status = saved["status"]
    return span


def encode(value: Any) -> Any:
    """JSON, in which each value of another class, such as a pydantic model, names that class."""
    if value is None or type(value) in (str, int, float, bool):
        return value
    if type(value) is list:
        return [encode(item) for item in value]
    if type(value) is dict and CLASS not in value and all(type(key) is str for key in value):
        return {key: encode(item) for key, item in value.items()}
    if type(value) in (dict, tuple, set):
        items = value.items() if isinstance(value, dict) else value
        return {CLASS: _full_name(type(value)), "value": [encode(item) for item in items]}
    try:  # To read an iterator would use it up.
        whole = str(value) if isinstance(value, Iterator) else value
        plain = to_jsonable_python(whole, by_alias=False, fallback=str, inf_nan_mode="strings")
    except ValueError:
        plain = str(value)
    return {CLASS: _full_name(type(value)), "value": plain}


def decode(data: Any) -> Any:
    """What `encode` was given. If pydantic cannot make that class here, its JSON has to do."""
    if isinstance(data, list):
        return [decode(item) for item in data]
    if not isinstance(data, dict):
        return data
    if CLASS not in data:
        return {key: decode(item) for key, item in data.items()}
    for kind in _classes_named(data[CLASS], object):
        if kind in (dict, tuple, set):
            return kind(decode(data["value"]))
        with suppress(Exception):
            text = TypeAdapter[Any](Any).dump_json(data["value"])
            return TypeAdapter[Any](kind).validate_json(text, by_name=True, by_alias=False)
    return data["value"]


def _full_name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def _classes_named(name: str, base: type) -> Iterator[Any]:
    """Classes that this process has defined already, the newest first. Nothing is imported."""
    waiting, seen = [base], set()
    while waiting:
        kind = waiting.pop()
        if id(kind) not in seen:
            seen.add(id(kind))
            if _full_name(kind) == name:
                yield kind
            waiting += type.__subclasses__(kind)
