"""The format of a saved trace. See docs/tracing.md.

The spans are one flat list, in which each names its parent, so a run of any depth can be saved.
"""

import json
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Base64Bytes, BaseModel, Field, TypeAdapter, ValidationError

from agentkit import errors
from agentkit.attachments import Attachment
from agentkit.conversion.results import to_data
from agentkit.errors import AgentKitError, SetupError, list_problems
from agentkit.messages import REMOVED
from agentkit.models.protocol import Reply, Request
from agentkit.result import Pending, Result
from agentkit.tracing.kinds import Kind, Status
from agentkit.tracing.plain import plain

if TYPE_CHECKING:
    from agentkit.tracing.span import Span

FORMAT, VERSION = "agentkit-trace", 2
ERROR_FIELDS = ("status", "retry_after", "outage", "limit", "guardrail", "reason", "side")
FIX = "Pass all of the text that result.trace.to_json() returned."
LARGEST = 1e18


class SavedResult(BaseModel):
    text: str
    output: Any
    last_agent: str
    pending: list[Pending]


class SavedError(BaseModel):
    type: str
    message: str
    notes: list[str]
    fields: dict[str, Any]


class SavedSpan(BaseModel):
    """The fields of a `Span` that are saved. The file adds `parent`, a position in the list."""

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
    start: Annotated[float, Field(gt=-LARGEST, lt=LARGEST)]
    end: Annotated[float, Field(gt=-LARGEST, lt=LARGEST)]
    """These two count from the start of the first span."""
    arguments: dict[str, Any] | None = None
    ran: bool = False
    attachments: tuple[Attachment, ...] = ()
    """These three are new in version 2."""


class Link(BaseModel):
    source: str
    target: str
    label: str | None = None
    status: str = ""


class Hop(Link):
    note: Any


class Diagram(BaseModel):
    """The `details` from which the view draws a pattern."""

    members: list[str]
    edges: list[Link] = []
    path: list[Hop] = []
    winner: str | int | None = None


def write(top: "Span") -> str:
    """A span and all under it, as JSON."""
    parents: dict[Span, int] = {}
    spans = []
    for position, span in enumerate(top.walk()):
        parents |= dict.fromkeys(span.children, position)
        saved = {name: getattr(span, name) for name in SavedSpan.model_fields}
        saved["start"] = start = span.start - top.start
        saved["end"] = start + span.seconds if span.end is None else span.end - top.start
        if span.result:
            saved["result"] = {key: getattr(span.result, key) for key in SavedResult.model_fields}
        if span.error is not None:
            saved["error"] = _saved_error(span.error)
        sent = span.input.values() if isinstance(span.input, dict) else [span.input]
        if span.arguments and REMOVED in sent:
            saved["arguments"] = dict.fromkeys(span.arguments, REMOVED)  # A guardrail blocked them.
        spans.append({"parent": parents.get(span), **saved})
    files: dict[str, Attachment] = {}
    data = plain({"format": FORMAT, "version": VERSION, "spans": spans}, files)
    stored = {digest: file.base64.decode() for digest, file in files.items()}
    return json.dumps(data | {"files": stored} if files else data)


def read(text: str | bytes, new_span: type["Span"]) -> "Span":
    """The tree of spans that `write` saved, in this release or an earlier one."""
    data = _parse(text)
    spans: list[Span] = []
    try:
        files = TypeAdapter(dict[str, Base64Bytes]).validate_python(data.get("files", {}))
        for saved in data["spans"]:
            span, parent = _restored_span(saved, new_span, files), saved.get("parent")
            if spans and type(parent) is int and 0 <= parent < len(spans):
                spans[parent].children.append(span)
            elif spans or parent is not None:
                raise ValueError("its parent must be an earlier span, and only the first has none")
            spans.append(span)
    except (ValueError, KeyError, SetupError) as error:
        problem = list_problems(error) if isinstance(error, ValidationError) else str(error)
        where = f"at span {len(spans)} ({ascii(problem[:300])[1:-1]})"
        raise SetupError(f"This trace is damaged {where}. {FIX}") from None
    for span in spans[0].find("tool") if data["version"] == 1 else ():
        # A call that was refused before it started has no exception, and nothing under it.
        has_started = span.status in ("ok", "running", "interrupted")
        span.ran = has_started or bool(span.error or span.children)
        span.arguments = span.input if span.ran or span.status != "failed" else None
    return spans[0]


def _parse(text: str | bytes) -> dict[str, Any]:
    """The JSON object in the text, if it is a trace that this release can read."""
    if not isinstance(text, str | bytes):
        fix = "For a file, pass Path(name).read_bytes()."
        raise SetupError(f"Span.from_json takes text, not a {type(text).__name__}. {fix}")
    try:  # `to_data` cuts off what is nested too deeply to show.
        data = to_data(json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text))
    except (ValueError, RecursionError) as error:
        raise SetupError(f"This text is not JSON, or was cut short ({error}). {FIX}") from None
    match data:
        case {"format": "agentkit-trace", "version": int(version)} if version > VERSION:
            raise SetupError("This trace was saved by a newer agentkit. Upgrade to open it.")
        case {"format": "agentkit-trace", "version": 1 | 2, "spans": [_, *_]}:
            return dict(data)
    raise SetupError(f"This JSON is not an agentkit trace with a version and spans. {FIX}")


def _restored_span(data: Any, new_span: type["Span"], files: dict[str, bytes]) -> "Span":
    """One span, checked so that whatever opens can also be shown."""
    saved = SavedSpan.model_validate(data, context=files)
    span = new_span(**dict(saved))
    span.result = Result(span, **dict(saved.result)) if saved.result else None
    span.error = _restored_error(saved.error, span.result) if saved.error else None
    if span.request and (written := data["request"].get("settings")):
        whole = {k: written[k] for k in ("temperature", "timeout") if type(written.get(k)) is int}
        # Or the view would show `temperature=0` as `temperature=0.0`.
        span.request = replace(span.request, settings=replace(span.request.settings, **whole))
    if span.kind == "tool" and not isinstance(span.input, dict | None):
        raise ValueError("a tool's input must be an object")
    used = vars(span.reply.usage).values() if span.reply else ()
    if not all(abs(each) < LARGEST for each in used if isinstance(each, int | float)):
        raise ValueError("its usage is out of range")
    if "members" in span.details:
        diagram = Diagram.model_validate(span.details)
        if {end for hop in diagram.path for end in (hop.source, hop.target)} - {*diagram.members}:
            raise ValueError("its path goes through an agent that is not a member")
    return span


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
