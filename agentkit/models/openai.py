"""OpenAI, through the Responses API. Nothing is stored there: each request holds the history."""

import re
from collections.abc import Collection, Sequence
from typing import Any, ClassVar

from agentkit.attachments import Attachment
from agentkit.models.catalog import CACHE_BREAKPOINTS
from agentkit.models.failures import Unfinished
from agentkit.models.history import JSON, OutgoingMessage, base64_of, read_call
from agentkit.models.protocol import Reply, Request, ToolSchema
from agentkit.models.schemas import plain_object, with_items
from agentkit.models.service import ServiceModel
from agentkit.models.usage import Usage
from agentkit.models.workarounds import Change
from agentkit.system.keys import redact

REFUSALS = re.compile(r"invalid_prompt|content_filter|\w+_policy(_violation)?")
"""The codes of errors that mean that the service declined. Another try must not get round that."""


class OpenAIModel(ServiceModel):
    """A model at OpenAI, by id or by tier: `OpenAIModel("cheap", api_key=tenant.key)`."""

    provider = package = "openai"
    path = "/responses"
    resource = "responses"
    key_variable = "OPENAI_API_KEY"
    url_variable = "OPENAI_BASE_URL"
    default_url = "https://api.openai.com/v1"
    account_headers: ClassVar = {
        "OpenAI-Organization": "OPENAI_ORG_ID",
        "OpenAI-Project": "OPENAI_PROJECT_ID",
    }

    def limit_passed(self, files: Sequence[Attachment]) -> str | None:
        return "50 MB of files" if sum(len(file.data) for file in files) > 50e6 else None

    def render(
        self, request: Request, turns: list[OutgoingMessage], changes: Collection[Change]
    ) -> JSON:
        settings, schema = request.settings, request.output_schema
        # Left unsaid, strict is on, and then a model fills in every optional argument.
        tools = [{"type": "function", **function(tool), "strict": False} for tool in request.tools]
        schema = schema and with_items(schema)
        form = {"type": "json_schema", "name": "answer", "schema": schema, "strict": False}
        instructions, items = request.instructions, [i for entry in turns for i in _items(entry)]
        mode = (settings.extra.get("prompt_cache_options") or {}).get("mode")
        may_mark = CACHE_BREAKPOINTS.match(self.id) and Change.CACHE not in changes
        if instructions and may_mark and mode != "explicit":
            # The service marks the latest message by itself. `instructions` can hold no mark.
            mark = {"prompt_cache_breakpoint": {"mode": "explicit"}}
            part = {"type": "input_text", "text": instructions, **mark}
            instructions, items = "", [{"role": "developer", "content": [part]}, *items]
        return {
            "model": self.id,
            "instructions": instructions or None,
            "input": items,
            "tools": tools or None,
            "text": {"format": form} if schema else None,
            "temperature": settings.temperature,
            "max_output_tokens": settings.max_tokens and max(settings.max_tokens, 16),  # Its least.
            "reasoning": {"effort": settings.effort} if settings.effort else None,
            "store": False,
        }

    def add(self, body: JSON, event: JSON) -> str | None:
        match event.get("type"):
            case "response.output_item.added":
                body["phase"] = event["item"].get("phase")
            case "response.output_text.delta" | "response.refusal.delta":
                return None if body.get("phase") == "commentary" else str(event["delta"])
            case "response.output_item.done":
                body.setdefault("streamed", []).append(event["item"])
            case "response.completed" | "response.incomplete" | "response.failed":
                body |= {"error": None, **event["response"]}
        return None

    def read(self, body: JSON) -> Reply:
        if body.get("error") or body.get("status") not in (None, "completed", "incomplete"):
            raise Unfinished(body)
        items = body.get("streamed") or body["output"] or []
        messages = [item for item in items if item["type"] == "message"]
        parts = [part for message in messages for part in message["content"]]
        reason = (body.get("incomplete_details") or {}).get("reason")
        refused = reason == "content_filter" or any(part["type"] == "refusal" for part in parts)
        called = [item for item in items if item["type"] == "function_call"]
        calls = [read_call(c.get("name"), c.get("arguments", ""), c.get("call_id")) for c in called]
        # Commentary, such as "Let me check.", may introduce calls. It is never the answer.
        text = "".join(_text(each) for each in messages if each.get("phase") != "commentary")
        asides = [_text(each) for each in messages if each.get("phase") == "commentary"]
        if not text and (calls or refused):
            text, asides = "\n\n".join(asides), []
        cut_off = body.get("status") == "incomplete"
        return Reply(
            text=text,
            calls=calls,
            notes=[f"Commentary, which is not part of the answer: {aside}" for aside in asides],
            usage=self._usage(body),
            stop="refusal" if refused else "length" if cut_off else "done",
            private={"items": items} if _must_go_back(items) else None,
        )

    def read_error(self, error: JSON, body: Any) -> Reply | None:
        return refusal_in(error, self._usage(body))

    def _usage(self, body: JSON) -> Usage:
        usage = body.get("usage") or {}
        details = usage.get("input_tokens_details") or {}
        cache = details.get("cached_tokens"), details.get("cache_write_tokens")
        return self.bill(usage.get("input_tokens"), usage.get("output_tokens"), *cache)


def function(tool: ToolSchema) -> JSON:
    """A tool as both of OpenAI's protocols describe it."""
    return vars(tool) | {"parameters": with_items(plain_object(tool.parameters))}


def file_fields(file: Attachment) -> JSON:
    """A file as both of OpenAI's protocols describe it. They go by the ending of its name."""
    name, url = file.name.removesuffix(".pdf"), f"data:{file.media_type};base64,{base64_of(file)}"
    return {"filename": f"{name}.pdf", "file_data": url} if file.kind == "pdf" else {"url": url}


def refusal_in(error: JSON, usage: Usage) -> Reply | None:
    """The reply in an error of either protocol, if its code says that the service declined."""
    text = f"{error.get('message') or ''} (Code: {error.get('code')})".strip()
    is_refusal = REFUSALS.fullmatch(str(error.get("code")))
    return Reply(redact(text), usage=usage, stop="refusal") if is_refusal else None


def _text(message: JSON) -> str:
    return "".join(part.get("text") or part.get("refusal") or "" for part in message["content"])


def _must_go_back(items: list[JSON]) -> bool:
    """Whether these items hold more than text and calls, in a form that OpenAI takes back."""
    reasoning = [item for item in items if item["type"] == "reasoning"]
    if not reasoning:
        return any(item.get("phase") for item in items)
    return items[-1] is not reasoning[-1] and all(r.get("encrypted_content") for r in reasoning)


def _content(text: str, files: Sequence[Attachment]) -> str | list[JSON]:
    parts = [
        {"type": "input_image", "image_url": fields["url"], "detail": "auto"}
        if "url" in fields
        else {"type": "input_file", **fields}
        for fields in map(file_fields, files)
    ]
    return [*parts, {"type": "input_text", "text": text}] if parts and text else parts or text


def _items(entry: OutgoingMessage) -> list[JSON]:
    calls = (
        {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": c.arguments}
        for c in entry.calls
    )
    if kept := (entry.private or {}).get("items"):
        items = [item | next(calls) if item["type"] == "function_call" else item for item in kept]
    else:
        content = _content(entry.text, entry.files)
        items = [{"role": entry.role, "content": content}, *calls] if content else [*calls]
    return items + [
        {"type": "function_call_output", "call_id": c.id, "output": _content(c.result, c.files)}
        for c in entry.calls
    ]
