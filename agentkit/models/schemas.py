"""JSON Schemas in the forms that services accept. Tools still check arguments by their own."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any
from zlib import crc32

from agentkit.messages import ToolCall
from agentkit.models.history import JSON
from agentkit.models.protocol import Request, ToolSchema

CHOICES = ("anyOf", "oneOf", "allOf")
HOLDS_SCHEMAS = frozenset({*CHOICES, "items", "prefixItems", "additionalProperties"})
HOLDS_NAMED_SCHEMAS = frozenset({"properties", "patternProperties", "$defs", "definitions"})
NOT_AT_THE_TOP = frozenset({*CHOICES, "enum", "not"})
LEGAL_PROPERTY = re.compile(r"[A-Za-z0-9_.-]{1,64}")


def with_schema(request: Request) -> str:
    """Instructions that ask for the output schema, for where the service cannot enforce it."""
    if not request.output_schema:
        return request.instructions
    schema = json.dumps(request.output_schema, ensure_ascii=False)
    ask = f"Give your final answer as one JSON object and nothing else. Its JSON Schema: {schema}"
    return f"{request.instructions}\n\n{ask}".lstrip()


def parts(schema: object) -> Iterator[JSON]:
    """A schema and every schema inside it. Defaults and examples are data, and are passed over."""
    waiting = [schema]
    while waiting:
        part = waiting.pop()
        if isinstance(part, list):
            waiting += part
        elif isinstance(part, dict):
            yield part
            for key, value in part.items():
                if key in HOLDS_SCHEMAS:
                    waiting.append(value)
                elif key in HOLDS_NAMED_SCHEMAS and value:
                    waiting += value.values()


def _edited(schema: JSON, edit: Callable[[JSON], None]) -> JSON:
    """A copy in which `edit` has changed each part."""
    copy: JSON = json.loads(json.dumps(schema))
    for part in parts(copy):
        edit(part)
    return copy


def plain_object(schema: JSON) -> JSON:
    """A tool's parameters as one object. Services refuse a choice of shapes at the top."""
    properties = schema.get("properties") or {}
    if NOT_AT_THE_TOP.isdisjoint(schema):
        return schema | {"type": "object", "properties": properties}
    for choice in CHOICES:
        for shape in schema.get(choice, ()):
            properties = shape.get("properties", {}) | properties
    rest = {key: value for key, value in schema.items() if key not in NOT_AT_THE_TOP}
    return rest | {"type": "object", "properties": properties}


def with_items(schema: JSON) -> JSON:
    """The schema with `items` in every array, as OpenAI demands. A tuple's schema has none."""
    return _edited(schema, _add_items) if any(map(_lacks_items, parts(schema))) else schema


def _lacks_items(part: JSON) -> bool:
    # A type is one name or a list of names, and `in` reads both.
    return "array" in (part.get("type") or "") and not isinstance(part.get("items"), dict)


def _add_items(part: JSON) -> None:
    if not _lacks_items(part):
        return
    if isinstance(part.get("items"), list):  # The older way to write a tuple.
        part["prefixItems"] = part["items"]
    kinds = list({repr(kind): kind for kind in part.get("prefixItems") or [{}]}.values())
    part["items"] = kinds[0] if len(kinds) == 1 else {"anyOf": kinds}


def aliases_for(tools: Sequence[ToolSchema]) -> dict[str, str]:
    """A legal alias for each property name that Anthropic refuses, such as "größe" or "$top"."""
    names = (
        name
        for part in parts([tool.parameters for tool in tools])
        for name in part.get("properties") or ()
        if not LEGAL_PROPERTY.fullmatch(name)
    )
    return {
        name: f"{re.sub('[^A-Za-z0-9]', '_', name)[:40]}_{crc32(ascii(name).encode()):08x}"
        for name in names
    }


def with_aliases(request: Request) -> Request:
    """The request with those aliases in its tools, and in the calls of its history."""
    aliases = aliases_for(request.tools)
    if not aliases:
        return request

    def rename(part: JSON) -> None:
        if part.get("properties"):
            for name, field in part["properties"].items():
                if name in aliases and isinstance(field, dict):  # The name often holds the meaning.
                    field["description"] = f"{name}. {field.get('description', '')}".strip()
            part["properties"] = {aliases.get(k, k): v for k, v in part["properties"].items()}
        if isinstance(part.get("required"), list):
            part["required"] = [aliases.get(name, name) for name in part["required"]]

    return replace(
        request,
        tools=[replace(t, parameters=_edited(t.parameters, rename)) for t in request.tools],
        messages=[replace(m, calls=_rename_arguments(m.calls, aliases)) for m in request.messages],
    )


def without_aliases(calls: Sequence[ToolCall], tools: Sequence[ToolSchema]) -> list[ToolCall]:
    """A model's calls, with the names that the tools know."""
    return _rename_arguments(calls, {alias: name for name, alias in aliases_for(tools).items()})


def _rename_arguments(calls: Sequence[ToolCall], names: Mapping[str, str]) -> list[ToolCall]:
    def renamed(value: Any) -> Any:
        if isinstance(value, dict):
            return {names.get(key, key): renamed(item) for key, item in value.items()}
        return [renamed(item) for item in value] if isinstance(value, list) else value

    return [replace(call, arguments=renamed(call.arguments)) for call in calls]
