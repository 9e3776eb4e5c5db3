"""Let a model choose between classes that look alike in JSON, as in `Approved | Rejected`.

Each class of such a union gets one more key, as in `{"class": "Rejected", "reason": "Too late"}`.
A union may lie inside a user's own class, so this edits a copy of the "core schema": the plain
data from which pydantic makes both its validator and its JSON Schema.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import combinations
from typing import Any

from pydantic import PydanticInvalidForJsonSchema
from pydantic_core import PydanticOmit, core_schema, to_json

from agentkit.conversion.signature import Schema, choices, fits

LOOK_ALIKE = "Its classes look alike. Make each a dataclass with a field like kind: Literal['yes']"


def name_classes(core: Any, describe: Callable[[Any], Schema]) -> Any:
    """The core schema with names where they are needed, or `None` if none are."""
    definitions = {each["ref"]: each for each in core.get("definitions", ())}
    named: list[Any] = []

    def class_of(node: Any) -> Any:
        inner = definitions.get(node.get("schema_ref")) or node.get("schema")
        return node.get("cls") or (inner and class_of(inner))

    def copy(node: Any) -> Any:
        if type(node) in (list, tuple):
            return type(node)(map(copy, node))
        if type(node) is not dict:
            return node
        before = len(named)
        data = "default" if node.get("type") == "default" else None  # A user's value, not a schema.
        node = {key: each if key == data else copy(each) for key, each in node.items()}
        classes = []
        for each in filter(class_of, _members(node)) if node.get("type") == "union" else ():
            with suppress(PydanticOmit, PydanticInvalidForJsonSchema):  # No model is offered it.
                whole = core_schema.definitions_schema(each, list(definitions.values()))
                classes.append((each, class_of(each), describe(whole)))
        named.extend(_name_all(classes))
        if node.get("custom_init") is True and len(named) > before:  # It validates by itself.
            raise TypeError(LOOK_ALIKE)
        return node

    edited = copy(core)
    return edited if named else None


def _members(node: Any) -> list[Any]:
    """The members of a union. In `list[Approved] | list[Rejected]`, those are the items."""
    if isinstance(node, list | tuple):
        return [member for each in node if not isinstance(each, str) for member in _members(each)]
    inner = node.get("choices") or node.get("items_schema") or node.get("values_schema")
    inner = node["schema"] if node["type"] == "nullable" else inner
    return _members(inner) if inner and node["type"] != "tagged-union" else [node]


def _name_all(classes: list[tuple[Any, type, Schema]]) -> list[Any]:
    """If two of these classes look alike, make each take only objects that have its name."""
    pairs = [(a, b) for (_, cls, a), (_, other, b) in combinations(classes, 2) if cls is not other]
    objects = [each for each in classes if "properties" in each[2]]
    alike = [pair for pair in pairs if _look_alike(*pair)]
    if not alike:
        return []
    if len({cls.__name__ for _, cls, _ in objects}) < len({cls for _, cls, _ in objects}):
        raise TypeError(LOOK_ALIKE)
    key = "class_" if any("class" in shape["properties"] for _, _, shape in objects) else "class"
    stays = any(_required(a, b) <= a["properties"].keys() & b["properties"] for a, b in alike)
    for node, cls, _ in objects:
        check = _only(key, cls, stays)
        # The class reads JSON again, as a strict one takes text for a date only from there.
        inner = core_schema.json_schema(dict(node), metadata={"is_internal": True})
        extra = {"pydantic_js_updates": {"named": [key, cls.__name__]}}
        node.clear()
        node |= core_schema.no_info_wrap_validator_function(check, inner, metadata=extra)
    return objects


def _only(key: str, cls: type, stays: bool) -> Callable[[Any, Any], Any]:
    def named(sent: Any, validate: Callable[[Any], Any]) -> Any:
        if not isinstance(sent, dict) or sent.get(key) != cls.__name__:
            raise ValueError(f'"{key}" should be "{cls.__name__}"')
        value = validate(to_json({name: each for name, each in sent.items() if name != key}))
        # A TypedDict may have no other way to show which was chosen.
        return {key: cls.__name__} | value if stays and type(value) is dict else value

    named.__name__ = cls.__name__  # An error names the function.
    return named


def _look_alike(one: Schema, other: Schema) -> bool:
    """Whether one of two classes has no field that tells it from the other."""
    if "properties" not in one or "properties" not in other:
        if one | {"description": ""} == other | {"description": ""}:  # Such as two enums.
            raise TypeError(LOOK_ALIKE)
        return False
    first, second = one["properties"], other["properties"]
    shared, required = first.keys() & second.keys(), _required(one, other)
    if any(_differ(first[key], second[key], key in required) for key in shared):
        return False
    return required <= shared or shared in (first.keys(), second.keys())


def _required(*classes: Schema) -> set[str]:
    return {key for each in classes for key in each.get("required", ())}


def _differ(one: Schema, other: Schema, is_required: bool) -> bool:
    """Whether no value fits both of these fields, by their choices or by their types."""
    if choices(one) and choices(other):
        return not any(fits(value, other) for value in choices(one))
    types = {str(each.get("type")).replace("integer", "number") for each in (one, other)}
    return is_required and len(types - {"None"}) == 2
