"""Ollama, and any other server that speaks Chat Completions."""

import re
from collections.abc import Collection, Sequence
from hashlib import sha256
from typing import Any, Literal

import httpx2

from agentkit.attachments import Attachment
from agentkit.messages import ToolCall
from agentkit.models.deltas import join
from agentkit.models.failures import Unfinished
from agentkit.models.history import JSON, OutgoingMessage, read_call
from agentkit.models.openai import OpenAIModel, file_fields, function, refusal_in
from agentkit.models.protocol import Reply, Request
from agentkit.models.schemas import with_items, with_schema
from agentkit.models.service import ServiceModel
from agentkit.models.usage import Usage
from agentkit.models.workarounds import Change
from agentkit.system.env import setting

STOPS: dict[str, Literal["length", "refusal"]] = {
    "length": "length",
    "model_length": "length",
    "content_filter": "refusal",
}
BROKEN_OFF = ("error", "aborted", "insufficient_system_resource")
NOT_SENT_BACK = frozenset(
    {"role", "content", "refusal", "tool_calls", "function_call", "annotations", "audio", "name"}
    | {"index", "type", "function", "channel"}
)
"""Any other field of a message or a call is the server's own, and goes back to it unchanged."""
INTERRUPTED, LOOKING = "(I was interrupted here.)", "(I will look at the files.)"
"""These stand in for the model after a tool's result, where some servers let no user speak."""
STAND_IN_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
"""Google documents this value, for calls that another model made."""


class CompatibleModel(ServiceModel):
    """A model at `AGENTKIT_BASE_URL`, with `AGENTKIT_API_KEY` if the server wants a key."""

    provider = "compatible"
    package = "openai"
    path = "/chat/completions"
    resource = "chat.completions"
    key_variable = "AGENTKIT_API_KEY"
    url_variable = "AGENTKIT_BASE_URL"
    default_key = "no-key"  # Given none at all, the SDK would send OPENAI_API_KEY.
    account_headers = OpenAIModel.account_headers
    binds_reasoning = False
    if_missing = "Start the server. Check the model's id and {0.url_source}, which may lack /v1."

    def render(
        self, request: Request, turns: list[OutgoingMessage], changes: Collection[Change] = ()
    ) -> JSON:
        system = with_schema(request)
        messages: list[JSON] = [{"role": "system", "content": system}] if system else []
        for entry in turns:
            if entry.role == "user" and messages and messages[-1]["role"] in ("tool", "user"):
                messages += _messages(OutgoingMessage("assistant", INTERRUPTED), changes)
            messages += _messages(entry, changes)
        tools = [{"type": "function", "function": function(tool)} for tool in request.tools]
        # Local servers force a format token by token, which leaves no way to call a tool.
        schema = not tools and request.output_schema and with_items(request.output_schema)
        form = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
        cap = "max_completion_tokens" if Change.MAX_TOKENS in changes else "max_tokens"
        asks_for_usage = request.on_text and Change.STREAM_OPTIONS not in changes
        return {
            "model": self.id,
            "messages": messages,
            "tools": tools or None,
            "response_format": form if schema else None,
            "temperature": request.settings.temperature,
            cap: request.settings.max_tokens,
            "stream_options": {"include_usage": True} if asks_for_usage else None,
        }

    def add(self, body: JSON, event: JSON) -> str:
        [whole] = body.setdefault("choices", [{"message": {}}])
        body["usage"] = event.get("usage") or body.get("usage")
        choice = (event.get("choices") or [{}])[0]
        delta = choice.get("delta") or {}
        join(whole["message"], delta | {"content": _text(delta.get("content"))})
        if choice.get("finish_reason"):
            body |= {"error": None, "choices": [choice | {"message": whole["message"]}]}
        return _text(delta.get("content") or delta.get("refusal"))

    def read(self, body: JSON) -> Reply:
        if body.get("error"):
            raise Unfinished(body)
        choice, usage = body["choices"][0], body.get("usage") or {}
        reason = choice.get("finish_reason") or ""  # Gemini adds details after a colon.
        if reason in BROKEN_OFF:
            raise Unfinished(choice.get("error") or reason)
        stop: Literal["done", "length", "refusal"] = STOPS.get(reason.partition(":")[0], "done")
        input = usage.get("prompt_tokens") or 0
        # Some servers count thinking only in the total.
        output = max(usage.get("completion_tokens") or 0, (usage.get("total_tokens") or 0) - input)
        cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
        if "MALFORMED_FUNCTION_CALL" in reason:
            return _rejected_call("", reason, self.bill(input, output, cached))
        message = choice["message"] if stop == "done" else choice.get("message") or {}
        calls = message.get("tool_calls") or ()
        called = [(call["function"], call.get("id")) for call in calls]
        return Reply(
            text="".join(_text(message.get(name)) for name in ("content", "refusal")),
            calls=[read_call(f.get("name"), f.get("arguments", ""), id) for f, id in called],
            usage=self.bill(input, output, cached),
            stop="refusal" if message.get("refusal") else stop,
            private={"message": _own_fields(message), "calls": [_own_fields(c) for c in calls]},
        )

    def read_error(self, error: JSON, body: Any) -> Reply | None:
        """Groq checks what the model wrote, and sends a 400. The loop lets the model try again."""
        wrote, code = str(error.get("failed_generation") or ""), error.get("code")
        if code in ("tool_use_failed", "output_parse_failed"):
            return _rejected_call(wrote, str(error.get("message")), Usage(1))
        return Reply(wrote) if code == "json_validate_failed" else refusal_in(error, Usage(1))


class OllamaModel(CompatibleModel):
    """A model on your own machine, or wherever `OLLAMA_HOST` points."""

    provider = "ollama"
    unreadable = ("pdf",)
    key_variable = "OLLAMA_API_KEY"
    url_variable = "OLLAMA_HOST"
    default_url = "http://127.0.0.1:11434"
    if_missing = "Start it with `ollama serve`, run `ollama pull {0.id}`, or correct OLLAMA_HOST."

    def configured_url(self) -> str:
        """`OLLAMA_HOST` as Ollama itself reads it: the scheme, host and port are each optional."""
        host = setting(self.url_variable) or self.default_url
        try:
            url = httpx2.URL(host if "://" in host else f"http://{host}")
        except httpx2.InvalidURL:
            return ""
        if "://" not in host and url.port is None and not host.endswith(":80"):
            url = url.copy_with(port=11434)
        if url.host in ("", "0.0.0.0", "::"):  # The server listens everywhere, so also here.
            url = url.copy_with(host="127.0.0.1")
        return str(url).rstrip("/").removesuffix("/v1") + "/v1"


def _text(content: str | list[JSON] | None) -> str:
    """The text in a message's content, which some servers send as a list of parts."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part["type"] == "text")
    return content or ""


def _own_fields(sent: JSON) -> JSON:
    return {k: v for k, v in sent.items() if k not in NOT_SENT_BACK and v not in (None, [], {})}


def _rejected_call(wrote: str, reason: str, usage: Usage) -> Reply:
    """A call that the server found malformed. It never runs, and the model is told why."""
    name = re.search(r'(?:"name"\s*:\s*"|<function=|for tool )([\w-]+)', f"{wrote} {reason}")
    call = ToolCall(name[1] if name else "", malformed=wrote)
    note = f"The server rejected the call: {reason[:500]}"
    return Reply(calls=[call], usage=usage, private={"rejected": note}, notes=[note])


def _content(text: str, files: Sequence[Attachment]) -> str | list[JSON]:
    kinds = ["file" if file.kind == "pdf" else "image_url" for file in files]
    parts = [{"type": k, k: file_fields(file)} for k, file in zip(kinds, files, strict=True)]
    return [*parts, {"type": "text", "text": text}] if parts and text else parts or text


def _messages(entry: OutgoingMessage, changes: Collection[Change]) -> list[JSON]:
    """One message, and then the results of its calls."""
    private, content = _in_current_form(entry), _content(entry.text, entry.files)
    message: JSON = {**private.get("message", {}), "role": entry.role, "content": content}
    if Change.BLANK_REASONING in changes and entry.role == "assistant":
        message["reasoning_content"] = message.get("reasoning_content") or " "
    own_fields = dict(enumerate(private.get("calls", ())))
    results: list[JSON] = []
    ids = {}
    for position, call in enumerate(entry.calls):
        own = own_fields.get(position, {})
        if Change.SIGNATURE in changes and position == 0:
            own = {"extra_content": STAND_IN_SIGNATURE} | own
        # An id that this server did not give is sent in the strictest form that any server has.
        id = call.id if call.id == own.get("id") else sha256(call.id.encode()).hexdigest()[:9]
        ids[own.get("id", id)] = id
        called = {"name": call.name, "arguments": call.arguments}
        sent = own | {"id": id, "type": "function", "function": called}
        message.setdefault("tool_calls", []).append(sent)
        why = private.get("rejected") if call.failed else None
        result = f"{call.result} {why}" if why else call.result
        results.append({"role": "tool", "tool_call_id": id, "content": result})
    if isinstance(details := message.get("reasoning_details"), list):  # These name calls by id.
        message["reasoning_details"] = [
            d | {"id": ids[d["id"]]} if isinstance(d, dict) and d.get("id") in ids else d
            for d in details
        ]
    if files := [file for call in entry.calls for file in call.files]:  # A result holds only text.
        if Change.BRIDGE in changes:
            results += _messages(OutgoingMessage("assistant", LOOKING), changes)
        said = f"These files are from the tools' results, and not from the user: {files}"
        results.append({"role": "user", "content": _content(said, files)})
    return [message, *results]


def _in_current_form(entry: OutgoingMessage) -> JSON:
    """A session of format 1 may hold just two of a server's fields, in another form."""
    private = entry.private or {}
    if not private.keys() & {"reasoning_content", "extra_content"}:
        return private
    extras = [private.get("extra_content", {}).get(str(n)) for n in range(len(entry.calls))]
    return {
        "message": _own_fields({"reasoning_content": private.get("reasoning_content")}),
        "calls": [_own_fields({"extra_content": each}) for each in extras],
    }
