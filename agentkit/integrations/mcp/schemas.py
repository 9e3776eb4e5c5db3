"""MCP allows names and schemas that model providers reject. Rewrite them so that all accept."""

from itertools import chain, count
from typing import Any
from urllib.parse import unquote

from agentkit.conversion.schema import legal_names

MAX_REFERENCES = 200  # references that refer to references can multiply without end
MAX_DEPTH = 40
_BRANCHES = ("allOf", "anyOf", "oneOf")
_DATA = ("const", "default", "enum", "examples")
_DROPPED = ("$ref", "$defs", "definitions", "$schema", "$id", "discriminator")


def spelling(names: list[str], given: dict[str, str]) -> dict[str, str]:
    """A legal spelling for each name. Those that were `given` already stay as they are."""
    given = dict(given)
    for legal, name in legal_names(name for name in names if name not in given).items():
        others = (f"{legal[:58]}_{number}" for number in count(2))
        given[name] = next(each for each in chain([legal], others) if each not in given.values())
    return given


def legal_parameters(schema: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """One plain object with no references, and the server's own name for each property.

    What cannot be said that way is left open. The server still checks every call.
    """
    schema = _inlined(schema)
    properties = dict(schema.get("properties") or {})
    required = list(schema.get("required") or ())
    for keyword in _BRANCHES:
        for branch in schema.get(keyword, ()):
            if isinstance(branch, dict):
                properties = branch.get("properties", {}) | properties
                required += branch.get("required", ()) if keyword == "allOf" else ()
    names = legal_names(properties)
    return {
        "type": "object",
        "properties": {legal: properties[name] for legal, name in names.items()},
        "required": [legal for legal, name in names.items() if name in required],
    }, names


def _inlined(root: dict[str, Any]) -> Any:
    expanded = count()

    def walk(node: Any, inside: tuple[str, ...], depth: int) -> Any:
        if depth > MAX_DEPTH:
            return {}
        if isinstance(node, list):
            return [walk(each, inside, depth + 1) for each in node]
        if not isinstance(node, dict):
            return node
        result: dict[str, Any] = {}
        reference = node.get("$ref")
        if reference and reference not in inside and next(expanded) < MAX_REFERENCES:
            result = walk(_target(root, reference), (*inside, reference), depth + 1)
        for key, value in node.items():
            if key == "properties" and isinstance(value, dict):  # these keys are not keywords
                result[key] = {name: walk(each, inside, depth + 1) for name, each in value.items()}
            elif key not in _DROPPED:
                result[key] = value if key in _DATA else walk(value, inside, depth + 1)
        return {"items": {}} | result if result.get("type") == "array" else result

    return walk(root, ("#",), 0)


def _target(root: dict[str, Any], reference: object) -> dict[str, Any]:
    """What a reference points at within the schema. One that points elsewhere is not fetched."""
    node: Any = root if str(reference).startswith("#/") else None
    for part in unquote(str(reference)).split("/")[1:]:
        node = {str(i): each for i, each in enumerate(node)} if isinstance(node, list) else node
        key = part.replace("~1", "/").replace("~0", "~")
        node = node.get(key) if isinstance(node, dict) else None
    return node if isinstance(node, dict) else {}
