"""The format of a saved trace. See docs/tracing.md.

The spans are one flat list, in which each names its parent, so a run of any depth can be saved.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, NotRequired

from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError, field_validator
from typing_extensions import TypedDict

from agentkit import errors
from agentkit.errors import AgentKitError, SetupError, list_problems
from agentkit.models.protocol import Reply, Request
from agentkit.result import Pending, Result
from agentkit.tracing.kinds import Kind, Status
from agentkit.tracing.plain import MAX_DEPTH, plain

if TYPE_CHECKING:
    from agentkit.tracing.span import Span

FORMAT, VERSION = "agentkit-trace", 1
COPIED = ("kind", "name", "path", "input", "output", "status", "request", "reply", "details")
"""The fields that a span and its saved form have in common."""
ERROR_FIELDS = ("status", "retry_after", "outage", "limit", "guardrail", "reason")
NUMBERS = ("temperature", "timeout")
FIX = "Pass all of the text that result.trace.to_json() returned."
LARGEST_NUMBER = 1e18

Seconds = Annotated[FiniteFloat, Field(ge=-LARGEST_NUMBER, le=LARGEST_NUMBER)]


class SavedResult(BaseModel):
    text: str
    output: Any
    last_agent: str
    pending: list[Pending]


class SavedError(BaseModel):
    type: str = Field(pattern=r"^[^\x00]+$")
    message: str
    notes: list[str]
    fields: dict[str, Any]


class SavedSpan(BaseModel):
    parent: int | None
    """The position of its parent in the list."""
    kind: Kind
    name: str
    path: tuple[str, ...] = Field(min_length=1)
    input: Any
    output: str
    status: Status
    request: Request | None
    reply: Reply | None
    details: dict[str, Any]
    result: SavedResult | None
    error: SavedError | None
    start: Seconds
    end: Seconds
    """These two count from the start of the first span."""

    @field_validator("request", mode="wrap")
    @classmethod
    def keep_whole_numbers(cls, data: Any, validate: Callable[[Any], Request | None]) -> Any:
        """Or the view would show `temperature=0` as `temperature=0.0`."""
        if (request := validate(data)) is None:
            return None
        written = data.get("settings", {})
        whole = {name: written[name] for name in NUMBERS if type(written.get(name)) is int}
        return replace(request, settings=replace(request.settings, **whole))


class Link(TypedDict):
    source: str
    target: str
    label: NotRequired[str | None]
    status: NotRequired[str]


class Hop(Link):
    note: Any


class Diagram(BaseModel):
    """The `details` from which the view draws a pattern."""

    members: list[str]
    edges: list[Link] = []
    path: list[Hop] = []
    winner: str | int | None = None


SPANS = TypeAdapter(Annotated[list[SavedSpan], Field(min_length=1, fail_fast=True)])


def write(top: Span) -> str:
    """A span and all under it, as JSON."""
    parents: dict[Span, int] = {}
    saved = []
    for position, span in enumerate(top.walk()):
        parents |= dict.fromkeys(span.children, position)
        start = span.start - top.start
        saved.append(
            {
                "parent": parents.get(span),
                **{name: getattr(span, name) for name in COPIED},
                "result": span.result and _saved_result(span.result),
                "error": None if span.error is None else _saved_error(span.error),
                "start": start,
                "end": start + span.seconds if span.end is None else span.end - top.start,
            }
        )
    return json.dumps(plain({"format": FORMAT, "version": VERSION, "spans": saved}))


def read(text: str | bytes, new_span: type[Span]) -> Span:
    """The tree of spans that `write` saved."""
    data = _parse(text)
    spans: list[Span] = []
    try:
        _check_limits(data)
        for saved in SPANS.validate_python(data.get("spans")):
            _check_span(saved, len(spans))
            span = new_span(**{name: getattr(saved, name) for name in COPIED})
            span.start, span.end = saved.start, saved.end
            span.result = Result(span, **dict(saved.result)) if saved.result else None
            span.error = _restored_error(saved.error, span.result) if saved.error else None
            if saved.parent is not None:
                spans[saved.parent].children.append(span)
            spans.append(span)
    except (ValueError, SetupError) as error:
        problem = list_problems(error) if isinstance(error, ValidationError) else str(error)
        damaged = (
            f"This trace is damaged at span {len(spans)}" if spans else "This trace is damaged"
        )
        raise SetupError(f"{damaged} ({ascii(problem[:300])[1:-1]}). {FIX}") from None
    return spans[0]


def _saved_result(result: Result) -> dict[str, Any]:
    return {name: getattr(result, name) for name in SavedResult.model_fields}


def _saved_error(error: Exception) -> dict[str, Any]:
    ours = vars(error) if isinstance(error, AgentKitError) else {}
    fields = {name: ours[name] for name in ERROR_FIELDS if name in ours}
    notes = getattr(error, "__notes__", [])
    return {"type": type(error).__name__, "message": str(error), "notes": notes, "fields": fields}


def _restored_error(saved: SavedError, result: Result | None) -> Exception:
    """One of our errors as itself. Any other gets only its name: no file chooses what is run."""
    ours = getattr(errors, saved.type, None)
    is_ours = isinstance(ours, type) and issubclass(ours, AgentKitError)
    kind: Any = ours if is_ours else type(saved.type, (Exception,), {})
    error: Exception = kind(saved.message)
    fields = {name: value for name, value in saved.fields.items() if name in ERROR_FIELDS}
    vars(error).update(fields, result=result, __notes__=saved.notes)
    return error


def _parse(text: str | bytes) -> dict[str, Any]:
    """The JSON object in the text, if it is a trace that this release can read."""
    if not isinstance(text, str | bytes):
        raise SetupError(
            f"Span.from_json takes text, not a {type(text).__name__}. "
            "For a file, pass Path(name).read_bytes()."
        )
    try:
        data = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
    except RecursionError:
        raise SetupError(f"This text is nested too deeply to be a trace. {FIX}") from None
    except ValueError as error:
        raise SetupError(f"This text is not JSON, or was cut short ({error}). {FIX}") from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise SetupError(f"This JSON is not an agentkit trace. {FIX}")
    version = data.get("version")
    if type(version) is not int or version < 1:
        raise SetupError(f"This trace is damaged (it has no version). {FIX}")
    if version > VERSION:
        raise SetupError("This trace was saved by a newer agentkit. Upgrade to open it.")
    return data


def _check_limits(data: Any) -> None:
    level = [data]
    for _ in range(MAX_DEPTH + 1):
        level = [
            item
            for value in level
            if isinstance(value, dict | list)
            for item in (value.values() if isinstance(value, dict) else value)
        ]
    if level:
        raise ValueError(f"a value is nested too deeply: more than {MAX_DEPTH} levels")


def _check_span(saved: SavedSpan, position: int) -> None:
    """Check what the types alone do not say, so that whatever opens can also be shown."""
    if saved.parent not in (range(position) if position else [None]):
        raise ValueError("its parent must be an earlier span, and only the first span has none")
    if saved.kind == "tool" and not isinstance(saved.input, dict | None):
        raise ValueError("a tool's input must be an object")
    if saved.reply:
        used = saved.reply.usage
        numbers = used.requests, used.input_tokens, used.output_tokens, used.cost or 0
        if not all(abs(number) < LARGEST_NUMBER for number in numbers):
            raise ValueError("its usage is out of range")
    if "members" in saved.details:
        diagram = Diagram.model_validate(saved.details, strict=True)
        visited = {name for hop in diagram.path for name in (hop["source"], hop["target"])}
        if not visited <= set(diagram.members):
            raise ValueError("its path goes through an agent that is not a member")
