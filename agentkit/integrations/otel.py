"""Report every run to OpenTelemetry, so that it shows in a trace viewer. See docs/tracing.md.

The names are those of its conventions for GenAI. Where they have none, ours start with "agentkit.".
"""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from agentkit.errors import ModelError, SetupError
from agentkit.messages import Message
from agentkit.models.protocol import Reply
from agentkit.models.recording import REPLAYED
from agentkit.run.scope import Scope
from agentkit.system.origin import needs_extra
from agentkit.tracing.logs import one_line, public_name
from agentkit.tracing.plain import plain
from agentkit.tracing.span import Span

with needs_extra("otel"):
    from opentelemetry import context, trace

__all__ = ["instrument", "uninstrument"]

JSON = dict[str, Any]


def instrument(
    tracer_provider: trace.TracerProvider | None = None, *, content: bool = False
) -> None:
    """From now on, report each run, model request and tool call in this process as a span.

    A second call replaces the first, so nothing is reported twice.

    Args:
        tracer_provider: Where the spans go. By default, to OpenTelemetry's global provider.
        content: Pass `True` to include prompts, replies, arguments, results and error messages.
    """
    if not isinstance(tracer_provider, trace.TracerProvider | None):
        raise SetupError(
            f"instrument() takes a TracerProvider, not a {type(tracer_provider).__name__}. "
            "Import it from opentelemetry.sdk.trace, and add your exporter to it."
        )
    if not isinstance(content, bool):  # The text "false" would count as true.
        raise SetupError(f"content= takes True or False, not a {type(content).__name__}.")
    tracer = trace.get_tracer("agentkit", tracer_provider=tracer_provider)
    Scope.observer = partial(_start, tracer, content)


def uninstrument() -> None:
    """Stop reporting. Spans that have started still end, and are sent."""
    Scope.observer = None


def _start(tracer: trace.Tracer, content: bool, spans: Sequence[Span]) -> Callable[[], None] | None:
    """Start OpenTelemetry's copy of the last span, and return the function that ends it."""
    span = spans[-1]

    def end() -> None:
        context.detach(token)
        with _never_failing():
            if exported.is_recording():  # It is not if the sampler left it out.
                name, attributes = _identify(spans)  # Again, as another model may have answered.
                exported.update_name(name)
                exported.set_attributes(attributes | _outcome(span))
                if span.status == "failed":
                    reason = _sendable(span.output) if content else None
                    exported.set_status(trace.StatusCode.ERROR, reason)
                for key, value in _content(span) if content else ():
                    exported.set_attribute(f"gen_ai.{key}", _sendable(value))
        with _never_failing():
            exported.end()

    with _never_failing():
        name, attributes = _identify(spans)
        kind = trace.SpanKind.CLIENT if span.kind == "model" else trace.SpanKind.INTERNAL
        exported = tracer.start_span(name, kind=kind, attributes=attributes)
        # It is now the current span, so a span that a tool or an HTTP client starts goes under it.
        token = context.attach(trace.set_span_in_context(exported))
        return end
    return None


@contextmanager
def _never_failing() -> Iterator[None]:
    """A fault in tracing must not fail the run."""
    try:
        yield
    except Exception as error:
        log = logging.getLogger("agentkit.otel")
        log.warning("A span was not reported in full: %s was raised.", type(error).__name__)


def _identify(spans: Sequence[Span]) -> tuple[str, JSON]:
    """The name of the last span, and the attributes that say what it is."""
    span = spans[-1]
    name, agent = one_line(public_name(spans)), one_line(span.agent)
    attributes: JSON = {"gen_ai.agent.name": agent}
    match span.kind:
        case "agent":  # Not `span.name`, which may be a label such as "reviewer 2".
            operation, name = "invoke_agent", agent
        case "pattern":
            operation, name = "invoke_workflow", agent
            attributes = {"gen_ai.workflow.name": name}
        case "model":
            operation = "chat"
            provider, name = _provider_and_model(name)
            attributes |= {"gen_ai.provider.name": provider, "gen_ai.request.model": name}
        case "tool":
            operation = "execute_tool"
            attributes |= {"gen_ai.tool.name": name, "gen_ai.tool.type": "function"}
        case "function":
            return f"function {agent}", {"agentkit.kind": span.kind}
        case _:  # A handoff, a guardrail or a summary.
            return f"{span.kind} {name}", attributes | {"agentkit.kind": span.kind}
    return f"{operation} {name}", attributes | {"gen_ai.operation.name": operation}


def _outcome(span: Span) -> JSON:
    """The attributes that are known once a span has ended."""
    found: JSON = {"agentkit.status": span.status}
    if span.status == "failed":
        found["error.type"] = "_OTHER" if span.error is None else type(span.error).__name__
    if span.kind == "model" and isinstance(span.error, ModelError):
        found["http.response.status_code"] = span.error.status
    if span.kind == "tool" and "call_id" in span.details:
        found["gen_ai.tool.call.id"] = one_line(str(span.details["call_id"]))
    if span.kind == "agent" and (asked := [each for each in span.children if each.request]):
        found["gen_ai.provider.name"], _ = _provider_and_model(one_line(str(asked[-1].name)))
    if request := span.request:
        found["gen_ai.request.temperature"] = request.settings.temperature
        found["gen_ai.request.max_tokens"] = request.settings.max_tokens
        found["gen_ai.output.type"] = "json" if request.output_schema else None
    if reply := span.reply:  # Tokens go on requests only, or a viewer would add them up twice.
        _, found["gen_ai.response.model"] = _provider_and_model(one_line(str(span.name)))
        found["gen_ai.response.finish_reasons"] = [_finish_reason(reply)]
        found["gen_ai.usage.input_tokens"] = reply.usage.input_tokens
        found["gen_ai.usage.cache_read.input_tokens"] = reply.usage.cached_tokens
        found["gen_ai.usage.output_tokens"] = reply.usage.output_tokens
        found["agentkit.usage.estimated"] = reply.usage.estimated
        found["agentkit.usage.cost"] = reply.usage.cost
        found["agentkit.replayed"] = REPLAYED in reply.notes or None
        found["agentkit.fell_back"] = any("Fell back from" in str(n) for n in reply.notes) or None
    return {name: value for name, value in found.items() if value is not None}


def _finish_reason(reply: Reply) -> str:
    """Why a model stopped, in the words of the conventions."""
    finished = "tool_call" if reply.calls else "stop"
    return {"length": "length", "refusal": "content_filter"}.get(reply.stop, finished)


def _provider_and_model(name: str) -> tuple[str, str]:
    """The two halves of "provider:model". A name with no colon, such as "practice", is both."""
    first = name.partition(" or ")[0]  # A fallback is called "a or b" until one of them answers.
    provider, _, model = first.partition(":")
    return provider, model or provider


def _content(span: Span) -> Iterator[tuple[str, Any]]:
    """What was said in a span, in the JSON forms of the conventions."""
    if request := span.request:
        yield "input.messages", [each for said in request.messages for each in _messages(said)]
        if request.instructions:
            yield "system_instructions", _parts(Reply(request.instructions))
        if request.tools:
            yield "tool.definitions", [{"type": "function", **vars(t)} for t in request.tools]
    is_run = span.kind in ("agent", "pattern", "function")
    if is_run and span.input is not None:
        yield "input.messages", list(_messages(Message("user", str(span.input))))
    if reply := (Reply(span.output) if is_run and span.status == "ok" else span.reply):
        ending = _finish_reason(reply)
        answer = {"role": "assistant", "parts": _parts(reply), "finish_reason": ending}
        yield "output.messages", [answer]
    if span.kind == "tool":
        yield "tool.call.arguments", span.input  # Not `arguments`, which no guardrail blanks.
        if span.status == "ok":
            yield "tool.call.result", span.output


def _messages(message: Message) -> Iterator[JSON]:
    """The message, and then one more for the result of each of its calls."""
    files = [{"type": "text", "content": repr(each)} for each in message.attachments]  # No bytes.
    yield {"role": message.role, "parts": [*_parts(message), *files]}
    for call in message.calls:
        result = {"type": "tool_call_response", "id": call.id, "response": call.result}
        yield {"role": "tool", "parts": [result]}


def _parts(said: Message | Reply) -> list[JSON]:
    text = [{"type": "text", "content": said.text}] if said.text else []
    calls: list[JSON] = [
        {"type": "tool_call", "id": call.id or None, "name": call.name, "arguments": call.arguments}
        for call in said.calls
    ]
    return [*text, *calls]


def _sendable(value: Any) -> str:
    """Text with no key in it, that UTF-8 can hold. The exporter drops half an emoji."""
    data = plain(value)
    text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode()
