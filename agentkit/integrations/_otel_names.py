"""A span in the names of OpenTelemetry's conventions for GenAI. Nothing here is content.

What the conventions have no name for starts with "agentkit.".
"""

from collections.abc import Sequence
from typing import Any

from agentkit.errors import ModelError
from agentkit.models.protocol import Reply
from agentkit.models.recording import REPLAYED
from agentkit.tracing.logs import one_line, public_name
from agentkit.tracing.span import Span

Attributes = dict[str, Any]


def identify(spans: Sequence[Span]) -> tuple[str, Attributes]:
    """The name of the last span, and the attributes that say what it is."""
    span = spans[-1]
    name, agent = one_line(public_name(spans)), one_line(span.agent)
    attributes: Attributes = {"gen_ai.agent.name": agent}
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


def outcome(span: Span) -> Attributes:
    """The attributes that are known once a span has ended."""
    found: Attributes = {"agentkit.status": span.status}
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
        found["gen_ai.response.finish_reasons"] = [finish_reason(reply)]
        found["gen_ai.usage.input_tokens"] = reply.usage.input_tokens
        found["gen_ai.usage.output_tokens"] = reply.usage.output_tokens
        found["agentkit.usage.estimated"] = reply.usage.estimated
        found["agentkit.usage.cost"] = reply.usage.cost
        found["agentkit.replayed"] = REPLAYED in reply.notes or None
        found["agentkit.fell_back"] = any("Fell back from" in str(n) for n in reply.notes) or None
    return {name: value for name, value in found.items() if value is not None}


def finish_reason(reply: Reply) -> str:
    """Why a model stopped, in the words of the conventions."""
    finished = "tool_call" if reply.calls else "stop"
    return {"length": "length", "refusal": "content_filter"}.get(reply.stop, finished)


def _provider_and_model(name: str) -> tuple[str, str]:
    """The two halves of "provider:model". A name with no colon, such as "practice", is both."""
    first = name.partition(" or ")[0]  # A fallback is called "a or b" until one of them answers.
    provider, _, model = first.partition(":")
    return provider, model or provider
