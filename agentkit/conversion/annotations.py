"""From a Python type to the JSON Schema that a model reads, and the validator of its answer."""

import inspect
import json
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import InitVar
from functools import cache
from types import UnionType
from typing import Annotated, Any, NotRequired, Required, Union, get_args, get_origin, is_typeddict

import typing_extensions
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import SchemaValidator
from typing_extensions import get_type_hints

from agentkit.conversion.signature import Schema
from agentkit.conversion.unions import name_classes
from agentkit.errors import SetupError


def describe_type(make: Callable[[], Any], owner: str) -> tuple[Schema, Any]:
    """The schema and the validator of the type that `make` returns, or a `SetupError`."""
    try:
        adapter: TypeAdapter[Any] = TypeAdapter(make())
        adapter.rebuild()  # If a name is not defined, this raises an error that says which.
        named = name_classes(adapter.core_schema, _json_schema)
        if named is None:
            return _json_schema(adapter.core_schema), adapter.validator
        # Without this option, a pydantic model's own validator is used, which knows no names.
        return _json_schema(named), SchemaValidator(named, _use_prebuilt=False)
    except RecursionError:
        raise SetupError(f"{owner} has a type that contains itself. Use a flat one.") from None
    except Exception as error:
        cause = re.split(r"\. Set |\n\n", str(error))[0].rstrip(".")
        raise SetupError(
            f"{owner} has a type that a model cannot write as JSON: {cause}. Use plain types or "
            "pydantic models, and pass other objects through RunContext or functools.partial."
        ) from None


def for_pydantic(hint: Any) -> Any:
    """The same type, with what pydantic refuses or would check too late replaced by its like."""
    if isinstance(hint, InitVar):
        return for_pydantic(hint.type)
    if is_typeddict(hint) and sys.version_info < (3, 12):
        return _from_extensions(hint)
    origin, given = get_origin(hint), get_args(hint)
    arguments = tuple(map(for_pydantic, given))
    if (origin or hint) in (Iterable, Collection, Sequence):
        origin, arguments = list, arguments or (Any,)
    elif all(new is old for new, old in zip(arguments, given, strict=True)):
        return hint
    generic: Any = Union if origin is UnionType else origin
    return generic[arguments if len(arguments) > 1 else arguments[0]]


@cache
def _from_extensions(typed_dict: Any) -> Any:
    """On Python 3.11, pydantic takes only the `TypedDict` of typing_extensions."""
    make: Any = typing_extensions.TypedDict
    copy = make(typed_dict.__name__, {k: for_pydantic(v) for k, v in keys_of(typed_dict).items()})
    copy.__doc__ = typed_dict.__doc__
    return copy


def keys_of(typed_dict: Any) -> dict[str, Any]:
    """The type of each key. That of an optional key is wrapped in `NotRequired`."""
    keys: dict[str, Any] = get_type_hints(typed_dict, include_extras=True)
    for name in typed_dict.__optional_keys__:
        if getattr(keys[name], "__origin__", None) not in (Required, NotRequired):
            keys[name] = NotRequired[keys[name]]
    return keys


def texts_in(hint: Any) -> Iterator[str]:
    """The plain strings and `Doc`s that `Annotated` holds, anywhere in a type."""
    hint = getattr(hint, "__value__", hint)  # It may be a name from a `type` statement.
    arguments = get_args(hint)
    if get_origin(hint) is Annotated:
        notes = (getattr(each, "documentation", each) for each in arguments[1:])
        yield from (inspect.cleandoc(each) for each in notes if isinstance(each, str))
        arguments = arguments[:1]
    for argument in arguments:
        yield from texts_in(argument)


def add_text(schema: Schema, texts: Iterable[str | None]) -> None:
    """Add to a schema's description each text that it does not have yet, on a line of its own."""
    for text in filter(None, texts):
        before = schema.get("description", "")
        if f"\n{text}\n" not in f"\n{before}\n":
            schema["description"] = f"{before}\n{text}" if before else text


class Generator(GenerateJsonSchema):
    """Pydantic's schema, with the text that it leaves out, as in `Annotated[int, "In grams"]`."""

    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012

    def generate_inner(self, schema: Any) -> Schema:
        if "is_internal" in schema.get("metadata", ()):  # A step that unions.py has added.
            schema = schema["schema"]
        described, cls = super().generate_inner(schema), schema.get("cls")
        if schema["type"] == "named-tuple":
            order = f"In this order: {', '.join(cls._fields)}."
            add_text(self.resolve_ref_schema(described), [order])
        if cls and schema["type"] in ("model", "dataclass", "typed-dict"):
            properties = self.resolve_ref_schema(described).get("properties", {})
            fields = getattr(cls, "model_fields", {})
            hints = {each.alias or name: each.rebuild_annotation() for name, each in fields.items()}
            with suppress(NameError):  # Pydantic can find a few names that `typing` cannot.
                for name, hint in (hints or get_type_hints(cls, include_extras=True)).items():
                    add_text(properties.get(name, {}), texts_in(hint))
        return described


def _json_schema(core: Any) -> Any:
    schema = Generator().generate(core)
    return _inline(schema, schema.get("$defs", {}))


def _inline(schema: Any, definitions: Schema) -> Any:
    """The schema with each reference replaced by its target, and without pydantic's titles."""
    if isinstance(schema, list):
        return [_inline(each, definitions) for each in schema]
    if not isinstance(schema, dict):
        return schema
    target = _inline(definitions.get(schema.get("$ref", "").rpartition("/")[2]), definitions) or {}
    plain = dict(target)
    for key, value in schema.items():
        if key == "properties":
            plain[key] = {name: _inline(each, definitions) for name, each in value.items()}
        elif key in ("default", "const", "enum", "examples"):  # Data, not schemas.
            # No request can hold `math.inf`, so it is shown as the text "Infinity".
            plain[key] = json.loads(json.dumps(value), parse_constant=str)
        elif key not in ("title", "$ref", "$defs", "discriminator", "named"):
            plain["anyOf" if key == "oneOf" else key] = _inline(value, definitions)
    add_text(plain, [target.get("description")])  # A field's text does not hide its class's.
    if "named" in schema:  # The name comes first, so that a model chooses before it writes.
        key, name = schema["named"]
        plain["properties"] = {key: {"const": name, "type": "string"}} | plain["properties"]
        plain["required"] = [key, *plain.get("required", ())]
    return plain
