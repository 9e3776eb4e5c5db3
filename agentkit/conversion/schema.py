"""From Python types to the JSON Schema that a model reads, and from its answer back to Python."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import count
from typing import Any, get_type_hints

from pydantic import TypeAdapter, create_model
from pydantic.json_schema import GenerateJsonSchema

from agentkit.conversion.annotations import for_pydantic, texts_in
from agentkit.conversion.fit import Schema, choices, fits
from agentkit.conversion.json_text import NOT_JSON, find_json, without_thinking
from agentkit.conversion.repair import read_by_schema, repair
from agentkit.errors import SetupError

MAX_NAME = 64


class OutputParser:
    """An agent's `output_type`: the schema to ask for, and the way to read the answer."""

    def __init__(self, output_type: Any, agent: str) -> None:
        owner = f"The output_type of {agent}"
        self.schema, self._adapter = describe_type(lambda: for_pydantic(output_type), owner)
        self._wrapped = "properties" not in self.schema  # Providers take only an object at the top.
        if self._wrapped:
            self.schema, self._adapter = describe_type(
                lambda: create_model("Answer", value=(for_pydantic(output_type), ...)), owner
            )

    def parse(self, reply: str) -> tuple[str, Any]:
        """The JSON in a reply, and an instance of the type. Raises `ValidationError`."""
        found = find_json(reply)

        def validate(value: Any) -> tuple[str, Any]:
            text = reply if _spells(reply, value) else json.dumps(value, ensure_ascii=False)
            output = self._adapter.validate_json(text)
            return text, output.value if self._wrapped else output

        if self._wrapped:
            found = self._wrap(found, reply)
        if found is NOT_JSON:
            return validate(found)  # Pydantic says where the JSON goes wrong.
        return read_by_schema(found, self.schema, validate)

    def _wrap(self, found: Any, reply: str) -> Any:
        """Take `[1, 2]` for `{"value": [1, 2]}`, and a bare word if it is one of the choices."""
        wanted = self.schema["properties"]["value"]
        if found is NOT_JSON:
            word = repair(without_thinking(reply), wanted) if choices(wanted) else NOT_JSON
            return {"value": word} if choices(wanted) and fits(word, wanted) else found
        is_wrapped = isinstance(found, dict) and "value" in found
        return {"value": found} if not is_wrapped and fits(found, wanted) else found


def _spells(reply: str, value: Any) -> bool:
    """Whether the reply can be validated without changes."""
    with suppress(ValueError, RecursionError):
        return value is NOT_JSON or bool(json.loads(reply) == value)
    return False


def describe_type(make: Callable[[], Any], owner: str) -> tuple[Schema, TypeAdapter[Any]]:
    """The schema and the validator of the type that `make` returns, or a `SetupError`."""
    try:
        adapter: TypeAdapter[Any] = TypeAdapter(make())
        adapter.rebuild()  # If a name is not defined, this raises an error that says which.
        schema = adapter.json_schema(schema_generator=WithAuthorsText)
    except SetupError:
        raise
    except RecursionError:
        raise SetupError(
            f"{owner} uses a type which contains itself. Use a type that is not recursive."
        ) from None
    except Exception as error:
        code, cause = getattr(error, "code", ""), re.split(r"\. |\n\n", str(error))[0]
        if code == "typed-dict-version":
            fix = "has a TypedDict inside a class. Import TypedDict from typing_extensions."
        elif code in ("class-not-fully-defined", "undefined-annotation"):
            fix = "uses a name that is not defined. Define or import it at the top of the file."
        else:
            fix = (
                "uses a type that a model cannot write as JSON. Use plain types or pydantic "
                "models, and pass other objects through RunContext or functools.partial."
            )
        raise SetupError(f"{owner} {fix} ({cause})") from None
    return inline(schema, schema.get("$defs", {}), owner), adapter


class WithAuthorsText(GenerateJsonSchema):
    """Pydantic's schema, with the text that it leaves out, as in `Annotated[int, "In grams"]`."""

    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012

    def model_schema(self, schema: Any) -> Schema:
        described = super().model_schema(schema)
        for name, field in schema["cls"].model_fields.items():
            if field_schema := described.get("properties", {}).get(field.alias or name):
                add_text(field_schema, texts_in(field.rebuild_annotation()))
        return described

    def dataclass_schema(self, schema: Any) -> Schema:
        return _with_field_texts(super().dataclass_schema(schema), schema["cls"])

    def typed_dict_schema(self, schema: Any) -> Schema:
        return _with_field_texts(super().typed_dict_schema(schema), schema.get("cls", dict))

    def named_tuple_schema(self, schema: Any) -> Schema:
        described = super().named_tuple_schema(schema)
        add_text(described, [f"In this order: {', '.join(schema['cls']._fields)}."])
        return described


def _with_field_texts(described: Schema, cls: type) -> Schema:
    with suppress(NameError):  # Pydantic can find a few names that `typing` cannot.
        for name, hint in get_type_hints(cls, include_extras=True).items():
            add_text(described.get("properties", {}).get(name, {}), texts_in(hint))
    return described


def add_text(schema: Schema, texts: Iterable[str | None]) -> None:
    """Add to a schema's description each text that it does not have yet, on a line of its own."""
    for text in filter(None, texts):
        before = schema.get("description", "")
        if f"\n{text}\n" not in f"\n{before}\n":
            schema["description"] = f"{before}\n{text}" if before else text


def legal_name(name: str) -> str:
    """A tool name that every provider takes."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:MAX_NAME]


def legal_names(names: Iterable[str]) -> dict[str, str]:
    """Each name by a legal, distinct spelling of it. A name that is legal already is kept."""
    names = list(dict.fromkeys(names))
    plain = {name: legal_name(name) or "_" for name in names}
    kept = {name for name in names if plain[name] == name}
    legal: dict[str, str] = {}
    for name in names:
        spelling, number = plain[name], count(2)
        while name not in kept and (spelling in kept or spelling in legal):
            spelling = f"{plain[name][: MAX_NAME - 6]}_{next(number)}"
        legal[spelling] = name
    return legal


def inline(schema: Any, definitions: dict[str, Any], owner: str, seen: tuple[str, ...] = ()) -> Any:
    """The schema with each reference replaced by its target, and without pydantic's titles."""
    if isinstance(schema, list):
        return [inline(each, definitions, owner, seen) for each in schema]
    if not isinstance(schema, dict):
        return schema
    plain: dict[str, Any] = {}
    target: dict[str, Any] = {}
    for key, value in schema.items():
        if key == "$ref":
            name = value.rpartition("/")[2]
            if name in seen:
                raise SetupError(
                    f"{owner} uses {name}, which contains itself. Use a type that is not recursive."
                )
            target = inline(definitions[name], definitions, owner, (*seen, name))
        elif key == "properties":
            plain[key] = {k: inline(v, definitions, owner, seen) for k, v in value.items()}
        elif key in ("default", "const", "enum", "examples"):  # Data, not schemas.
            # No request can hold `math.inf`, so it is shown as the text "Infinity".
            plain[key] = json.loads(json.dumps(value), parse_constant=str)
        elif key not in ("title", "$defs", "discriminator"):
            plain["anyOf" if key == "oneOf" else key] = inline(value, definitions, owner, seen)
    plain = target | plain
    add_text(plain, [target.get("description")])  # A field's text does not hide its class's.
    return plain
