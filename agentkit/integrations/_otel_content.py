"""What was said in a span, in the JSON forms of the conventions. Only `content=True` sends it."""

import json
from collections.abc import Iterator
from typing import Any

from agentkit.integrations._otel_names import finish_reason
from agentkit.messages import Message
from agentkit.models.protocol import Reply, Request
from agentkit.tracing.plain import plain
from agentkit.tracing.span import Span

JSON = dict[str, Any]


def attributes(span: Span) -> dict[str, str]:
    """The attributes that hold a span's prompts, arguments and results."""
    found: JSON = {}
    if span.request:
        found |= _request(span.request)
    if span.reply:
        found["gen_ai.output.messages"] = [_answer(span.reply)]
    if span.kind == "tool":
        found["gen_ai.tool.call.arguments"] = span.input
        if span.status == "ok":
            found["gen_ai.tool.call.result"] = span.output
    if span.kind in ("agent", "pattern", "function"):
        if span.input is not None:
            found["gen_ai.input.messages"] = [{"role": "user", "parts": _text(str(span.input))}]
        if span.status == "ok":
            found["gen_ai.output.messages"] = [_answer(Reply(span.output))]
    return {name: _sendable(value) for name, value in plain(found).items()}


def error(span: Span) -> str:
    """What went wrong in a span that failed."""
    return _sendable(plain(span.output))


def _request(request: Request) -> JSON:
    messages = [each for message in request.messages for each in _messages(message)]
    found: JSON = {"gen_ai.input.messages": messages}
    if request.instructions:
        found["gen_ai.system_instructions"] = _text(request.instructions)
    if request.tools:
        found["gen_ai.tool.definitions"] = [
            {"type": "function", **vars(tool)} for tool in request.tools
        ]
    return found


def _messages(message: Message) -> Iterator[JSON]:
    """The message, and then one more for the result of each of its calls."""
    yield {"role": message.role, "parts": _parts(message)}
    for call in message.calls:
        result = {"type": "tool_call_response", "id": call.id, "response": call.result}
        yield {"role": "tool", "parts": [result]}


def _answer(reply: Reply) -> JSON:
    return {"role": "assistant", "parts": _parts(reply), "finish_reason": finish_reason(reply)}


def _parts(said: Message | Reply) -> list[JSON]:
    calls = [
        {"type": "tool_call", "id": call.id or None, "name": call.name, "arguments": call.arguments}
        for call in said.calls
    ]
    return [*_text(said.text), *calls]


def _text(text: str) -> list[JSON]:
    return [{"type": "text", "content": text}] if text else []


def _sendable(value: Any) -> str:
    """Text that UTF-8 can hold. Half of an emoji would make the exporter drop the value."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode()
