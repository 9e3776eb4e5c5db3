"""Let a model choose between classes that look alike in JSON, as in `Approved | Rejected`.

Each class of such a union gets one more key, as in `{"class": "Rejected", "reason": "Too late"}`.
A union may lie inside a user's own class, so this edits a copy of the "core schema": the plain
data from which pydantic makes both its validator and its JSON Schema.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from pydantic import PydanticInvalidForJsonSchema
from pydantic_core import PydanticCustomError, PydanticOmit, core_schema

from agentkit.conversion.fit import TYPES, Schema, choices, options
from agentkit.errors import SetupError

KEY = "class"
NOT_IN_JSON = ("date", "time", "datetime", "timedelta", "uuid", "decimal", "enum", "tuple", "set")
"""A strict class reads these only from JSON text, but `Named` passes on Python's values."""
LOOK_ALIKE = 'has classes that look alike in JSON. Give each a field such as kind: Literal["yes"].'


@dataclass
class Named:
    """Validates an object as one class, only if the object has the name of that class."""

    key: str
    name: str
    stays: bool
    """Whether a `TypedDict` keeps the key. A dict has no other way to show which was chosen."""

    def __call__(self, sent: Any, validate: Callable[[Any], Any]) -> Any:
        if not isinstance(sent, dict) or sent.get(self.key) != self.name:
            raise PydanticCustomError("class", '"{key}" should be "{name}"', vars(self))
        value = validate({key: each for key, each in sent.items() if key != self.key})
        return {self.key: self.name} | value if self.stays and isinstance(value, dict) else value


def name_classes(core: Any, describe: Callable[[Any], Schema], owner: str) -> Any:
    """The core schema with names where they are needed, or `None` if none are."""
    definitions = {each["ref"]: each for each in core.get("definitions", ())}
    named: list[Any] = []

    def shape(node: Any) -> Schema:
        with suppress(PydanticOmit, PydanticInvalidForJsonSchema):  # No model is offered this one.
            return describe(core_schema.definitions_schema(node, list(definitions.values())))
        return {}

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
        if node.get("type") in NOT_IN_JSON:
            node["strict"] = False
        if node.get("type") == "union" and "choices" in node:
            classes = [each for each in _members(node) if class_of(each)]
            if len(classes) > 1:
                named.extend(_name([(e, class_of(e), shape(e)) for e in classes], owner))
                node["choices"] = list(map(_labelled, node["choices"]))
        if node.get("custom_init") is True and len(named) > before:  # It validates by itself.
            raise SetupError(f"{owner} {LOOK_ALIKE}")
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


def _labelled(node: Any) -> Any:
    """The label names the class in an error."""
    check = node.get("function", {}).get("function") if isinstance(node, dict) else None
    return (node, check.name) if isinstance(check, Named) else node


def _name(classes: list[tuple[Any, type, Schema]], owner: str) -> list[Any]:
    """If two of these classes look alike, wrap the core schema of each in a `Named`."""
    is_needed = has_twins = False
    for (_, cls, one), (_, other_cls, other) in combinations(classes, 2):
        if cls is other_cls:  # As in `Order | list[Order]`.
            continue
        if "properties" in one and "properties" in other:
            shared = one["properties"].keys() & other["properties"].keys()
            required = {*one.get("required", ()), *other.get("required", ())}
            if not any(_differ(one, other, key, key in required) for key in shared):
                has_twins |= required <= shared
                is_needed |= shared in (one["properties"].keys(), other["properties"].keys())
        elif one and one | {"description": ""} == other | {"description": ""}:
            fix = f"Put {cls.__name__} and {other_cls.__name__} each in a dataclass"
            raise SetupError(f"{owner} has two types that JSON spells alike. {fix}.")
    objects = [each for each in classes if "properties" in each[2] and (is_needed or has_twins)]
    if len({cls.__name__ for _, cls, _ in objects}) < len({cls for _, cls, _ in objects}):
        raise SetupError(f"{owner} {LOOK_ALIKE}")
    key = KEY
    while any(key in shape["properties"] for _, _, shape in objects):
        key += "_"
    for node, cls, _ in objects:
        inner, check = dict(node), Named(key, cls.__name__, has_twins)
        node.clear()
        node |= core_schema.no_info_wrap_validator_function(check, inner)
    return objects


def _differ(one: Schema, other: Schema, key: str, is_required: bool) -> bool:
    """Whether one field tells two classes apart, by its choices or by its type."""
    first, second = (options(each["properties"][key]) for each in (one, other))
    if all(map(choices, first + second)):
        return not any(value in choices(b) for a in first for value in choices(a) for b in second)
    return is_required and not _types(first) & _types(second)


def _types(schemas: list[Schema]) -> set[str]:
    found = {each.get("type") for each in schemas}
    return {name.replace("integer", "number") for name in TYPES.values() if found & {name, None}}
