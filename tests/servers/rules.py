"""What each service rejects, as pure functions of a request body. They import no agentkit."""

import base64
import hashlib
import json
import re

FIELDS = {
    "openai": "model instructions input tools text temperature max_output_tokens reasoning store "
    "stream include tool_choice parallel_tool_calls metadata top_p service_tier prompt_cache_key "
    "prompt_cache_options",
    "anthropic": "model max_tokens system messages tools output_config stream tool_choice thinking "
    "metadata cache_control stop_sequences service_tier",
    "compatible": "model messages tools response_format temperature max_tokens stream top_p seed "
    "stream_options tool_choice parallel_tool_calls metadata max_completion_tokens",
}
STARTS = {
    "image/png": b"PNG",
    "image/jpeg": b"\xff\xd8",
    "image/gif": b"GIF",
    "image/webp": b"WEBP",
}
IMAGES, PDF = tuple(STARTS), ("application/pdf",)
STARTS["application/pdf"] = b"%PDF"


def problems(protocol, body):
    """Every reason why the service would answer this body with a 400."""
    found = [f"unknown field {name}" for name in body if name not in FIELDS[protocol].split()]
    found += [f"{name} is null" for name, value in body.items() if value is None]
    try:
        json.dumps(body, ensure_ascii=False, allow_nan=False).encode()
        found += {"openai": _responses, "anthropic": _messages, "compatible": _chat}[protocol](body)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        found.append(f"malformed request: {error!r}")
    return found


def signature(body, messages):
    """Thinking is bound to the model, the system prompt, the tools and every earlier message."""
    bound = unmarked([body["model"], body.get("system"), body.get("tools"), messages])
    return "signed-" + hashlib.sha256(json.dumps(bound, sort_keys=True).encode()).hexdigest()[:16]


def unmarked(value):
    """A value without its cache markers, which are no part of what a model reads."""
    if isinstance(value, dict):
        markers = ("cache_control", "prompt_cache_breakpoint")
        return {key: unmarked(item) for key, item in value.items() if key not in markers}
    return [unmarked(item) for item in value] if isinstance(value, list) else value


def anthropic_blocks(body):
    """The prompt in the order in which it is cached. A marker at the top is on the last block."""
    blocks = list(body.get("tools", ()))
    for content in (body.get("system", []), *(each["content"] for each in body["messages"])):
        blocks += [{"type": "text", "text": content}] if isinstance(content, str) else content
    if "cache_control" in body:
        blocks[-1] = blocks[-1] | {"cache_control": body["cache_control"]}
    return blocks


def sealed(model, id):
    """The encrypted content of a reasoning item."""
    return "sealed-" + hashlib.sha256(f"{model} {id}".encode()).hexdigest()[:16]


def _legal(what, values, longest, unique=True):
    for value in values:
        if not re.fullmatch(rf"[a-zA-Z0-9_-]{{1,{longest}}}", value):
            yield f"illegal {what} {value!r}"
    if unique and len(set(values)) != len(values):
        yield f"repeated {what}"


def _object(arguments):
    if not isinstance(json.loads(arguments), dict):
        yield "arguments are not an object"


def _inside(schema):
    """A schema and all the schemas in it."""
    if isinstance(schema, dict):
        yield schema
        inner = [schema.get("items"), schema.get("additionalProperties")]
        inner += schema.get("properties", {}).values()
        for keyword in ("anyOf", "oneOf", "allOf", "prefixItems"):
            inner += schema.get(keyword, ())
        for part in inner:
            yield from _inside(part)


def illegal_properties(schema):
    names = (name for part in _inside(schema) for name in part.get("properties", ()))
    return [name for name in names if not re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name)]


def _openai_schemas(functions, output):
    schemas = [function["parameters"] for function in functions]
    for schema in schemas:
        if schema.get("type") != "object" or schema.keys() & {"anyOf", "oneOf", "allOf", "not"}:
            yield "parameters must be a plain object"
        if "properties" not in schema:
            yield "object schema missing properties"
    for part in (part for schema in (*schemas, output) for part in _inside(schema)):
        if "array" in part.get("type", ()) and not isinstance(part.get("items"), dict | bool):
            yield "array schema missing items"


def _file(media_type, data, allowed):
    content = base64.b64decode(data, validate=True)
    if media_type not in allowed or STARTS[media_type] not in content[:12]:
        yield f"the content is not {media_type}, or that is not allowed here"


def _data_url(url, allowed):
    head, _, data = url.partition(";base64,")
    yield from _file(head[5:] if head.startswith("data:") else None, data, allowed)


def _pdf(fields):
    if not fields["filename"].endswith(".pdf"):
        yield "the file's name has an unsupported ending"
    yield from _data_url(fields["file_data"], PDF)


def _responses_parts(parts, role):
    for part in parts:
        match role, part["type"], sorted(part):
            case "user", "input_image", ["detail", "image_url", "type"]:
                yield from _data_url(part["image_url"], IMAGES)
            case "user", "input_file", ["file_data", "filename", "type"]:
                yield from _pdf(part)
            case "assistant", "output_text" | "refusal", _:
                pass
            case _ if role == "assistant" or part["type"] != "input_text":
                yield f"bad part {part['type']}"


def _chat_parts(parts, role):
    for part in parts:
        match role, part:
            case "user", {"type": "image_url", "image_url": {"url": url}}:
                yield from _data_url(url, IMAGES)
            case "user", {"type": "file", "file": fields}:
                yield from _pdf(fields)
            case _ if part["type"] != "text" or not part["text"]:
                yield f"bad part {part['type']} in a message of the {role}"


def _responses(body):
    items = body["input"]
    items = [{"role": "user", "content": items}] if isinstance(items, str) else items
    calls = [item for item in items if item.get("type") == "function_call"]
    yield from _legal("call id", [call["call_id"] for call in calls], 64)
    yield from _legal("called name", [call["name"] for call in calls], 64, unique=False)
    yield from _legal("tool name", [tool["name"] for tool in body.get("tools", ())], 64)
    output = body.get("text", {}).get("format", {}).get("schema")
    yield from _openai_schemas(body.get("tools", ()), output)
    effort = body.get("reasoning", {}).get("effort")
    if effort == "minimal" and body["model"].startswith("gpt-6"):
        yield "effort minimal is not supported"
    if re.match(r"gpt-[56]", body["model"]) and "temperature" in body and effort != "none":
        yield "temperature is not supported while the model reasons"
    if effort and re.match(r"gpt-4", body["model"]):
        yield "reasoning.effort is not supported"
    if effort in ("none", "minimal") and re.search(r"6\.[12]-sol|astra", body["model"]):
        yield f"effort {effort} is not supported"
    if unmarked(items) != items and not re.match(r"gpt-(5\.6|6)", body["model"]):
        yield "prompt_cache_breakpoint is not supported on this model"
    if body.get("max_output_tokens", 16) < 16:
        yield "max_output_tokens is below 16"
    if not items:
        yield "input is empty"
    waiting, reasoned = set(), set()
    for item, following in zip(items, [*items[1:], {}], strict=False):
        kind, id = item.get("type", "message"), item.get("id") or ""
        if "-after-" in id and id.partition("-after-")[2] not in reasoned:
            yield f"{id} was provided without its reasoning item"
        if kind == "function_call":
            waiting.add(item["call_id"])
            yield from _object(item["arguments"])
        elif kind == "function_call_output":
            if item["call_id"] not in waiting:
                yield "an output has no call"
            waiting.discard(item["call_id"])
            if not isinstance(item["output"], str):
                yield from _responses_parts(item["output"], "user")
        elif kind == "reasoning":
            reasoned.add(id)
            if item.get("encrypted_content") != sealed(body["model"], id):
                yield "encrypted content could not be verified"
            if not following.get("id", "").endswith(f"-after-{id}"):
                yield "reasoning was provided without its following item"
        elif kind != "message" or not item["content"]:
            yield f"unknown or empty item {kind}"
        elif not isinstance(item["content"], str):
            yield from _responses_parts(item["content"], item["role"])
    if waiting:
        yield "a call has no output"


def _messages(body):
    messages, tools = body["messages"], body.get("tools", ())
    config = body.get("output_config", {})
    yield from _legal("tool name", [tool["name"] for tool in tools], 128)
    for schema in (tool["input_schema"] for tool in tools):
        if schema["type"] != "object" or schema.keys() & {"anyOf", "oneOf", "allOf"}:
            yield "input_schema must be a plain object"
        yield from (f"illegal property {name!r}" for name in illegal_properties(schema))
    if config.get("effort", "low") not in ("low", "medium", "high", "xhigh", "max"):
        yield "unknown effort"
    if "format" in config:
        yield from _closed(config["format"]["schema"])
    markers = [each["cache_control"] for each in anthropic_blocks(body) if "cache_control" in each]
    lives = [marker.get("ttl", "5m") for marker in markers]
    if len(lives) > 4 or lives != sorted(lives):
        yield "at most four cache markers are allowed, and 1h must come before 5m"
    if body["max_tokens"] < 1:
        yield "max_tokens is below 1"
    if messages[0]["role"] != "user" or messages[-1]["role"] != "user":
        yield "the first and last messages must be the user's"
    ids, waiting = [], []
    for index, message in enumerate(messages):
        blocks = message["content"]
        blocks = [{"type": "text", "text": blocks}] if isinstance(blocks, str) else blocks
        if not blocks or message["role"] not in ("user", "assistant"):
            yield "a message is empty or has an unknown role"
        results = [block for block in blocks if block["type"] == "tool_result"]
        if sorted(result["tool_use_id"] for result in results) != sorted(waiting):
            yield "each tool_use needs its tool_result in the next message"
        if blocks[: len(results)] != results:
            yield "tool results must come first"
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        ids += waiting
        for block in blocks:
            yield from _block(block, body, messages[:index])
    yield from _legal("call id", ids, 128)


def _block(block, body, earlier):
    if block["type"] == "text":
        if not block["text"].strip():
            yield "a text block is empty"
    elif block["type"] == "tool_use":
        yield from _legal("called name", [block["name"]], 128)
        if not isinstance(block["input"], dict):
            yield "input is not an object"
    elif block["type"] == "tool_result":
        if block.get("is_error") and not block["content"]:
            yield "an error result is empty"
        for inner in () if isinstance(block["content"], str) else block["content"]:
            yield from _block(inner, body, earlier)
    elif block["type"] in ("image", "document") and block["source"]["type"] == "base64":
        allowed = IMAGES if block["type"] == "image" else PDF
        yield from _file(block["source"]["media_type"], block["source"]["data"], allowed)
    elif block["type"] != "thinking":
        yield f"unknown block {block['type']}"
    elif block["signature"] != signature(body, earlier):
        yield "thinking is bound to a different conversation"


def _closed(schema):
    if schema.get("type") == "object" and schema.get("additionalProperties") is not False:
        yield "additionalProperties must be false"
    if schema.keys() & {"minimum", "maximum", "oneOf"}:
        yield "unsupported schema keyword"
    for inner in [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]:
        yield from _closed(inner)
    if "items" in schema:
        yield from _closed(schema["items"])


def _chat(body):
    messages = [message for message in body["messages"] if message["role"] != "system"]
    calls = [call for message in messages for call in message.get("tool_calls") or ()]
    yield from _legal("tool name", [t["function"]["name"] for t in body.get("tools", ())], 64)
    output = body.get("response_format", {}).get("json_schema", {}).get("schema")
    yield from _openai_schemas([tool["function"] for tool in body.get("tools", ())], output)
    yield from _legal("call id", [call["id"] for call in calls], 40)
    yield from _legal("called name", [call["function"]["name"] for call in calls], 64, unique=False)
    for call in calls:
        yield from _object(call["function"]["arguments"])
    if body.get("tools") == [] or any(message.get("tool_calls") == [] for message in messages):
        yield "an array is empty"
    if "stream_options" in body and not body.get("stream"):
        yield "stream_options needs stream"
    if messages[0]["role"] != "user" or messages[-1]["role"] == "assistant":
        yield "the user must speak first, and the assistant must not speak last"
    waiting, before = set(), None
    for message in messages:
        if isinstance(message.get("content"), list):
            yield from _chat_parts(message["content"], message["role"])
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                yield "a tool message has no call"
            waiting.discard(message["tool_call_id"])
        else:
            if waiting or message["role"] == before:  # Many chat templates insist on this.
                yield "roles must alternate, and each call needs its tool message"
            if not (message.get("content") or message.get("tool_calls")):
                yield "a message is empty"
            waiting = {call["id"] for call in message.get("tool_calls") or ()}
        before = message["role"]
