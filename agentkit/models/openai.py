"""OpenAI, through the Responses API. Nothing is stored there: each request holds the history."""

import re
from collections.abc import Callable
from typing import Any, ClassVar

from agentkit.models.catalog import CACHE_BREAKPOINTS
from agentkit.models.failures import Unfinished, error_in
from agentkit.models.history import JSON, OutgoingMessage, read_call
from agentkit.models.protocol import Reply, Request, ToolSchema
from agentkit.models.schemas import plain_object, with_items
from agentkit.models.service import ServiceModel
from agentkit.models.usage import Usage
from agentkit.system.keys import redact

REFUSALS = re.compile(r"invalid_prompt|content_filter|\w+_policy(_violation)?")
"""The codes of errors that mean that the service declined. Another try must not get round that."""


class OpenAISDKModel(ServiceModel):
    """A model that is reached through OpenAI's SDK, at OpenAI or elsewhere."""

    package = "openai"
    account_headers: ClassVar = {
        "OpenAI-Organization": "OPENAI_ORG_ID",
        "OpenAI-Project": "OPENAI_PROJECT_ID",
    }

    def read_error(self, body: Any) -> Reply | None:
        error = error_in(body)
        if not REFUSALS.fullmatch(str(error.get("code"))):
            return None
        text = redact(f"{error.get('message') or ''} (Code: {error['code']})".strip())
        return Reply(text, usage=self.usage_in(body), stop="refusal")

    def usage_in(self, body: JSON) -> Usage:
        """The usage in a body of the Responses API."""
        usage = body.get("usage") or {}
        cache = usage.get("input_tokens_details") or {}
        counts = [usage.get("input_tokens"), usage.get("output_tokens")]
        counts += [cache.get("cached_tokens"), cache.get("cache_write_tokens")]
        return self.bill(*(count or 0 for count in counts))


class OpenAIModel(OpenAISDKModel):
    """A model at OpenAI, by id or by tier: `OpenAIModel("cheap", api_key=tenant.key)`."""

    provider = "openai"
    path = "/responses"
    resource = "responses"
    key_variable = "OPENAI_API_KEY"
    url_variable = "OPENAI_BASE_URL"
    default_url = "https://api.openai.com/v1"

    def render(self, request: Request, turns: list[OutgoingMessage]) -> JSON:
        settings, schema = request.settings, request.output_schema
        # Left unsaid, strict is on, and then a model fills in every optional argument.
        tools = [{"type": "function", **function(tool), "strict": False} for tool in request.tools]
        schema = schema and with_items(schema)
        form = {"type": "json_schema", "name": "answer", "schema": schema, "strict": False}
        instructions, items = request.instructions, [i for entry in turns for i in _items(entry)]
        is_automatic = (settings.extra.get("prompt_cache_options") or {}).get("mode") != "explicit"
        if instructions and is_automatic and CACHE_BREAKPOINTS.match(self.id):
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

    def text_in(self, event: JSON) -> str | None:
        spoken = event.get("type") in ("response.output_text.delta", "response.refusal.delta")
        return event["delta"] if spoken else None

    def text_reader(self) -> Callable[[JSON], str | None]:
        in_commentary = False

        def answer_in(event: JSON) -> str | None:
            nonlocal in_commentary
            if event.get("type") == "response.output_item.added":
                in_commentary = event["item"].get("phase") == "commentary"
            return None if in_commentary else self.text_in(event)

        return answer_in

    def assemble(self, events: list[JSON]) -> JSON:
        items = []
        for event in events:
            match event.get("type"):
                case "response.output_item.done":
                    items.append(event["item"])
                case "response.completed" | "response.incomplete" | "response.failed":
                    return {**event["response"], "output": items or event["response"].get("output")}
                case "error":
                    raise Unfinished(event)
        raise Unfinished(None)

    def read(self, body: JSON) -> Reply:
        if body.get("error") or body.get("status") not in (None, "completed", "incomplete"):
            raise Unfinished(body)
        items = body["output"] or []
        messages = [item for item in items if item["type"] == "message"]
        parts = [part for message in messages for part in message["content"]]
        reason = (body.get("incomplete_details") or {}).get("reason")
        refused = reason == "content_filter" or any(part["type"] == "refusal" for part in parts)
        calls = [
            read_call(item.get("name"), item.get("arguments", ""), item.get("call_id"))
            for item in items
            if item["type"] == "function_call"
        ]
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
            usage=self.usage_in(body),
            stop="refusal" if refused else "length" if cut_off else "done",
            private={"items": items} if _must_go_back(items) else None,
        )


def function(tool: ToolSchema) -> JSON:
    """A tool as both of OpenAI's protocols describe it."""
    return vars(tool) | {"parameters": with_items(plain_object(tool.parameters))}


def _text(message: JSON) -> str:
    return "".join(part.get("text") or part.get("refusal") or "" for part in message["content"])


def _must_go_back(items: list[JSON]) -> bool:
    """Whether these items hold more than text and calls, in a form that OpenAI takes back."""
    reasoning = [item for item in items if item["type"] == "reasoning"]
    if not reasoning:
        return any(item.get("phase") for item in items)
    return items[-1] is not reasoning[-1] and all(r.get("encrypted_content") for r in reasoning)


def _items(entry: OutgoingMessage) -> list[JSON]:
    calls = (
        {
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
            "arguments": call.arguments,
        }
        for call in entry.calls
    )
    if kept := (entry.private or {}).get("items"):
        items = [item | next(calls) if item["type"] == "function_call" else item for item in kept]
    else:
        items = [{"role": entry.role, "content": entry.text}] if entry.text else []
        items += calls
    return items + [
        {"type": "function_call_output", "call_id": call.id, "output": call.result}
        for call in entry.calls
    ]
