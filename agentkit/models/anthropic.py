"""Anthropic, through the Messages API."""

import json
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal

from agentkit.attachments import Attachment
from agentkit.models.deltas import join
from agentkit.models.failures import Unfinished
from agentkit.models.history import JSON, OutgoingMessage, base64_of, read_call
from agentkit.models.protocol import Reply, Request, ToolSchema
from agentkit.models.schemas import LEGAL_PROPERTY, parts, plain_object, with_schema
from agentkit.models.service import ServiceModel
from agentkit.models.workarounds import Change

MAX_TOKENS = 16_000
"""The service insists on a cap. Thinking counts toward it."""
STOPS: dict[str, Literal["length", "refusal"]] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
}


class AnthropicModel(ServiceModel):
    """A model at Anthropic, by id or by tier: `AnthropicModel("smart", api_key=tenant.key)`."""

    provider = package = "anthropic"
    path = "/v1/messages"
    resource = "messages"
    key_variable = "ANTHROPIC_API_KEY"
    url_variable = "ANTHROPIC_BASE_URL"
    default_url = "https://api.anthropic.com"
    account_headers: ClassVar = {"anthropic-workspace-id": "ANTHROPIC_WORKSPACE_ID"}
    always = (Change.ALIASES,)

    def users_client(self) -> Any:
        """The SDK makes a span with the tokens. Under a span of ours, they would count twice."""
        if self._client is None:
            return None
        from opentelemetry.trace import get_current_span  # The SDK depends on it.

        scope = getattr(get_current_span(), "instrumentation_scope", None)
        # A copy of the client would lose what a monitoring library has wrapped around `create`.
        is_wrapped = "create" in getattr(self._client.messages, "__dict__", ())
        is_traced = scope is not None and scope.name == "agentkit"
        return self._untraced if is_traced and not is_wrapped else self._client

    @cached_property
    def _untraced(self) -> Any:
        return self._client.with_options(open_telemetry=False)

    def limit_passed(self, files: Sequence[Attachment]) -> str | None:
        is_over = sum(len(file.data) for file in files) > 24e6  # Base64 adds a third.
        return "32 MB a request, which is 24 MB of files" if is_over else None

    def render(
        self, request: Request, turns: list[OutgoingMessage], changes: Collection[Change]
    ) -> JSON:
        settings, schema = request.settings, request.output_schema
        config: JSON = {"effort": settings.effort} if settings.effort else {}
        if schema := schema and _enforceable(schema):
            config["format"] = {"type": "json_schema", "schema": schema}
        tools = [_tool(tool) for tool in request.tools]
        body: JSON = {
            "model": self.id,
            "max_tokens": settings.max_tokens or MAX_TOKENS,
            "system": _content(request.instructions if schema else with_schema(request)) or None,
            "messages": _messages(turns),
            "tools": tools or None,
            "output_config": config or None,
        }
        # One marker ends what all of this agent's conversations share, and one ends this one.
        # They are alike because a short-lived marker must not come before a long-lived one.
        marker = settings.extra.get("cache_control", {"type": "ephemeral"})
        if marker and Change.CACHE not in changes:
            if shared := body["system"] or tools:
                shared[-1]["cache_control"] = marker
            # Bedrock and Vertex take a marker only on a block.
            on_top = self._client is None or isinstance(self._client, self.sdk().AsyncAnthropic)
            (body if on_top else body["messages"][-1]["content"][-1])["cache_control"] = marker
        return body

    def add(self, body: JSON, event: JSON) -> str | None:
        match event.get("type"):
            case "message_start":
                body |= {"content": [], "usage": event["message"].get("usage") or {}}
            case "content_block_start":
                body["content"].append(event["content_block"])
                body[f"block {event['index']}"] = event["content_block"]
            case "content_block_delta":
                join(body[f"block {event['index']}"], event["delta"] | {"type": None})
                return str(event["delta"].get("text") or "")
            case "message_delta":
                join(body, event["delta"] | {"usage": event.get("usage")}, all_text_grows=False)
            case "message_stop":
                body["error"] = None
        return None

    def read(self, body: JSON) -> Reply:
        if body.get("error"):
            raise Unfinished(body)
        blocks, usage = body["content"] or [], body.get("usage") or {}
        reason = body.get("stop_reason", "")
        calls = [  # A stream sends the input as pieces of text.
            read_call(b.get("name"), b.pop("partial_json", "") or b.get("input", ""), b.get("id"))
            for b in blocks
            if b["type"] == "tool_use"
        ]
        if reason == "schema_enforcement_failed":  # These calls look whole, and must not run.
            for call in calls:
                call.malformed, call.arguments = call.malformed or json.dumps(call.arguments), {}
        cached = usage.get("cache_read_input_tokens") or 0
        written = usage.get("cache_creation_input_tokens") or 0
        input = (usage.get("input_tokens") or 0) + cached + written
        for_an_hour = (usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0
        cache = cached, written - for_an_hour, for_an_hour
        thought = any(block["type"] in ("thinking", "redacted_thinking") for block in blocks)
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        if reason == "refusal" and (why := body.get("stop_details")):
            category = why.get("category") and f"(Category: {why['category']})"
            text = " ".join(filter(None, [text, why.get("explanation"), category]))
        return Reply(
            text=text,
            calls=calls,
            usage=self.bill(input, usage.get("output_tokens"), *cache),
            stop=STOPS.get(reason, "done"),
            private={"blocks": blocks} if thought else None,
        )


def _content(text: str, files: Sequence[Attachment] = ()) -> list[JSON]:
    blocks: list[JSON] = []
    for file in files:
        source = {"type": "base64", "media_type": file.media_type, "data": base64_of(file)}
        blocks.append({"type": "document" if file.kind == "pdf" else "image", "source": source})
    return [*blocks, {"type": "text", "text": text}] if text.strip() else blocks


def _messages(history: list[OutgoingMessage]) -> list[JSON]:
    messages: list[JSON] = []
    for entry in history:
        if messages and messages[-1]["role"] == entry.role:  # The user speaks after tool results.
            messages[-1]["content"] += _blocks(entry)
        else:
            messages.append({"role": entry.role, "content": _blocks(entry)})
        if entry.calls:
            results = [
                {"type": "tool_result", "tool_use_id": call.id}
                | {"content": _content(call.result, call.files) if call.files else call.result}
                | ({"is_error": True} if call.failed and call.result.strip() else {})
                for call in entry.calls
            ]
            messages.append({"role": "user", "content": results})
    return messages


def _blocks(entry: OutgoingMessage) -> list[JSON]:
    calls = (
        {"type": "tool_use", "id": call.id, "name": call.name, "input": json.loads(call.arguments)}
        for call in entry.calls
    )
    if not (kept := (entry.private or {}).get("blocks")):
        return [*_content(entry.text, entry.files), *calls]
    kept = [block for block in kept if block["type"] != "text" or block["text"].strip()]
    return [block | next(calls) if block["type"] == "tool_use" else block for block in kept]


def _tool(tool: ToolSchema) -> JSON:
    schema = plain_object(tool.parameters)
    return {"name": tool.name, "description": tool.description, "input_schema": schema}


def _enforceable(schema: JSON) -> JSON | None:
    """The schema as the service can enforce it, or `None` if that would lose a part of it."""
    inside = list(parts(schema))
    optional = sum(len(p.get("properties", ())) - len(p.get("required", ())) for p in inside)
    unions = sum("anyOf" in part or "oneOf" in part for part in inside)
    # A dict field would be narrowed to {}, a tuple loses its items, and recursion is refused.
    lossy = any(
        "$ref" in part
        or "prefixItems" in part
        or isinstance(part.get("items"), list)
        or (part.get("type") == "object" and "properties" not in part)
        or not all(map(LEGAL_PROPERTY.fullmatch, part.get("properties", ())))
        for part in inside
    )
    if lossy or optional > 24 or unions > 16:
        return None
    try:
        return dict(AnthropicModel.sdk().transform_schema(schema))
    except ValueError:  # A field of any type.
        return None
