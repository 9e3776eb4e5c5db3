"""What a server can be told to answer, and how each protocol spells it."""

import itertools
import json
import re
from dataclasses import dataclass, field

from tests.servers.rules import sealed, signature

_numbers = itertools.count(1)


@dataclass
class Call:
    name: str
    arguments: object = field(default_factory=dict)
    """A string is sent as it is, so it can be broken JSON."""
    id: str | None = None
    fields: dict = field(default_factory=dict)
    """A Chat Completions server's own fields."""

    @property
    def text(self):
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


@dataclass
class Say:
    text: str = ""
    calls: list = field(default_factory=list)
    think: bool = False
    """Begin with signed thinking, or its like in this protocol."""
    stop: str = "done"
    """Or "length", or "refusal", or a service's own word."""
    tokens: tuple | None = (100, 20)
    """Input and output, or `None` for a server that does not count."""
    cached: int = 0
    written: int = 0
    written_for_an_hour: int = 0
    """These three are parts of the input: read from the cache, and written to it."""
    cut_after: int | None = None
    """Send only this many events of a stream, and then end it as `cut_by` says."""
    cut_by: str = "drop"
    """"drop" the connection, "end" the body cleanly, send an "error" event, or "hang"."""
    same_index: bool = False
    """Stream every call under index 0."""
    blank_frames: bool = False
    """Send frames with no data between the events of a stream."""
    commentary: str = ""
    """Responses: a message in the commentary phase, before the text."""
    stop_details: dict | None = None
    """Messages: why it refused."""
    fields: dict = field(default_factory=dict)
    """Chat Completions: the server's own fields of the message."""
    deltas: list | None = None
    """The pieces in which a stream sends those fields, if not all at once."""
    tokens_only_in_total: int = 0


@dataclass
class Status:
    code: int
    message: str = "Something went wrong."
    retry_after: float = 0.001
    """Short by default, so that the SDK's retries don't slow a test."""
    wait_header: str = "retry-after"
    body: object = None
    """The whole body, in place of one that holds `message`."""
    in_stream: bool = False
    """If a stream was asked for, send the body as its only event."""


@dataclass
class Hang:
    """Never answer."""


@dataclass
class Raw:
    body: object
    """Bytes, or anything to send as JSON."""
    content_type: str = "application/json"


def _id(call, prefix):
    return f"{prefix}_{next(_numbers)}" if call.id is None else call.id


def _words(text):
    return re.findall(r"\S+\s*|\s+", text)


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def responses(say, request):
    """The body of an unstreamed reply, and the events of a streamed one."""
    items, tie = [], ""
    if say.think:
        id = f"rs_{next(_numbers)}"
        secret, tie = sealed(request["model"], id), f"-after-{id}"
        items.append({"type": "reasoning", "id": id, "summary": [], "encrypted_content": secret})
    kind = "refusal" if say.stop == "refusal" else "output_text"
    last_phase = {"phase": "final_answer"} if say.commentary else {}
    for text, phase in ((say.commentary, {"phase": "commentary"}), (say.text, last_phase)):
        part = {"refusal": text} if kind == "refusal" else {"text": text, "annotations": []}
        message = {"type": "message", "id": f"msg_{next(_numbers)}{tie}", "role": "assistant"}
        if text:
            content = [{"type": kind, **part}]
            items.append(message | phase | {"status": "completed", "content": content})
    for call in say.calls:
        item = {"type": "function_call", "id": f"fc_{next(_numbers)}{tie}", "status": "completed"}
        items.append(
            item | {"call_id": _id(call, "call"), "name": call.name, "arguments": call.text}
        )
    body = {
        "id": f"resp_{next(_numbers)}",
        "object": "response",
        "created_at": 0,
        "model": request["model"],
        "status": "incomplete" if say.stop == "length" else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if say.stop == "length" else None,
        "error": None,
        "output": items,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": request.get("tools", []),
        "usage": say.tokens
        and {
            "input_tokens": say.tokens[0],
            "output_tokens": say.tokens[1],
            "total_tokens": sum(say.tokens),
            "input_tokens_details": {
                "cached_tokens": say.cached,
                "cache_write_tokens": say.written,
            },
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    }

    def events():
        yield {
            "type": "response.created",
            "response": body | {"status": "in_progress", "output": []},
        }
        for index, item in enumerate(items):
            at = {"output_index": 0 if say.same_index else index, "item_id": item["id"]}
            begun = {"message": {"content": []}, "function_call": {"arguments": ""}}
            added = item | begun.get(item["type"], {"encrypted_content": None})
            yield {"type": "response.output_item.added", **at, "item": added}
            text = say.commentary if item.get("phase") == "commentary" else say.text
            for piece in _words(text) if item["type"] == "message" else ():
                yield {"type": f"response.{kind}.delta", **at, "content_index": 0, "delta": piece}
            for piece in _halves(item["arguments"]) if item["type"] == "function_call" else ():
                yield {"type": "response.function_call_arguments.delta", **at, "delta": piece}
            yield {"type": "response.output_item.done", **at, "item": item}
        yield {"type": f"response.{body['status']}", "response": body}

    return body, events()


def messages(say, request):
    blocks = []  # Each as: the whole block, how it starts in a stream, and its deltas.
    if say.think:
        start = {"type": "thinking", "thinking": "", "signature": ""}
        signed = {"signature": signature(request, request["messages"])}
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in ("Let me ", "see.")]
        whole = start | signed | {"thinking": "Let me see."}
        blocks.append((whole, start, [*deltas, {"type": "signature_delta", **signed}]))
    if say.text:
        deltas = [{"type": "text_delta", "text": piece} for piece in _words(say.text)]
        blocks.append(({"type": "text", "text": say.text}, {"type": "text", "text": ""}, deltas))
    for call in say.calls:
        start = {"type": "tool_use", "id": _id(call, "toolu"), "name": call.name, "input": {}}
        deltas = [{"type": "input_json_delta", "partial_json": p} for p in _halves(call.text)]
        blocks.append((start | {"input": call.arguments}, start, deltas))
    done = "tool_use" if say.calls else "end_turn"
    reason = {"done": done, "length": "max_tokens"}.get(say.stop, say.stop)
    usage = say.tokens and {
        "input_tokens": say.tokens[0] - say.cached - say.written - say.written_for_an_hour,
        "output_tokens": say.tokens[1],
        "cache_read_input_tokens": say.cached or None,
        "cache_creation_input_tokens": say.written + say.written_for_an_hour or None,
        "cache_creation": {
            "ephemeral_5m_input_tokens": say.written,
            "ephemeral_1h_input_tokens": say.written_for_an_hour,
        },
    }
    ending = {"stop_reason": reason, "stop_details": say.stop_details}
    head = {"id": f"msg_{next(_numbers)}", "type": "message", "role": "assistant"}
    head |= {"model": request["model"], "content": [], "stop_reason": None}

    def events():
        yield {
            "type": "message_start",
            "message": head | {"usage": usage and usage | {"output_tokens": 1}},
        }
        for index, (_, start, deltas) in enumerate(blocks):
            at = {"index": 0 if say.same_index else index}
            yield {"type": "content_block_start", **at, "content_block": start}
            yield from ({"type": "content_block_delta", **at, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", **at}
        counted = usage and {"input_tokens": None, "output_tokens": usage["output_tokens"]}
        yield {"type": "message_delta", "delta": ending, "usage": counted}
        yield {"type": "message_stop"}

    content = [whole for whole, _, _ in blocks]
    return head | {"content": content, **ending, "usage": usage}, events()


def chat(say, request):
    field = "refusal" if say.stop == "refusal" else "content"
    calls = [
        {
            "id": _id(c, "call"),
            "type": "function",
            "function": {"name": c.name, "arguments": c.text},
            **c.fields,
        }
        for c in say.calls
    ]
    thought = {"reasoning_content": "Let me see."} if say.think else {}
    message = {"role": "assistant", "content": None, field: say.text or None, **thought}
    done = "tool_calls" if calls else "stop"
    reason = done if say.stop in ("done", "refusal") else say.stop
    usage = say.tokens and {
        "prompt_tokens": say.tokens[0],
        "completion_tokens": say.tokens[1],
        "total_tokens": sum(say.tokens) + say.tokens_only_in_total,
        "prompt_tokens_details": {"cached_tokens": say.cached},
    }
    head = {"id": f"chatcmpl-{next(_numbers)}", "created": 0, "model": request["model"]}

    def chunk(delta, reason=None):
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        return head | {"object": "chat.completion.chunk", "choices": [choice]}

    def events():
        yield chunk({"role": "assistant", **thought, **({} if say.deltas else say.fields)})
        yield from map(chunk, say.deltas or ())
        yield from (chunk({field: piece}) for piece in _words(say.text))
        for index, call in enumerate(calls):
            at = {"index": 0 if say.same_index else index}
            first, rest = _halves(call["function"]["arguments"])
            begun = call["function"] | {"arguments": first}
            yield chunk({"tool_calls": [at | call | {"function": begun}]})
            yield chunk({"tool_calls": [at | {"function": {"arguments": rest}}]})
        yield chunk({}, reason)
        if request.get("stream_options", {}).get("include_usage"):
            yield chunk({}) | {"choices": [], "usage": usage}
        yield "[DONE]"

    message |= say.fields | ({"tool_calls": calls} if calls else {})
    choice = {"index": 0, "message": message, "finish_reason": reason}
    return head | {"object": "chat.completion", "choices": [choice], "usage": usage}, events()


SPELL = {"openai": responses, "anthropic": messages, "compatible": chat}
