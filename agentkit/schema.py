"""From Python types to the JSON Schema that a model reads, and from its JSON back to Python."""

import inspect
import re
from collections.abc import Callable, Collection
from typing import Annotated, Any, get_type_hints

import docstring_parser
from pydantic import ConfigDict, Field, PydanticUserError, TypeAdapter, create_model

from agentkit.context import context_type
from agentkit.errors import SetupError

CONFIG = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


class Parameters:
    """A function's parameters, split into those the model fills and those that get a context."""

    def __init__(
        self, function: Callable[..., Any], source: Any, hidden: Collection[str], owner: str
    ) -> None:
        """`source` has the docstring and annotations. It differs from `function` in a partial."""
        doc = inspect.getdoc(source) or ""
        parsed = docstring_parser.parse(doc)
        self.description = (parsed.description or "").strip() if parsed.meta else doc
        described = {each.arg_name: each.description for each in parsed.params}
        hints = type_hints(source, owner)
        self.contexts: dict[str, Any] = {}
        self.positional: list[str] = []
        self._names: dict[str, str] = {}
        fields: dict[str, Any] = {}
        for name, parameter in inspect.signature(function).parameters.items():
            if name in hidden or parameter.kind.name.startswith("VAR_"):
                continue
            if parameter.kind is parameter.POSITIONAL_ONLY:
                self.positional.append(name)
            hint = hints.get(name, Any)
            if expected := context_type(hint):
                self.contexts[name] = expected
                continue
            # By alias, because pydantic keeps names such as `json` and `schema` for itself.
            self._names[key := f"field_{name}"] = name
            about: Any = {"description": described[name]} if described.get(name) else {}
            default = ... if parameter.default is parameter.empty else parameter.default
            fields[key] = (Annotated[hint, Field(alias=name, **about)], default)
        self.schema, self._adapter = _describe(
            lambda: create_model("Arguments", __config__=CONFIG, **fields), owner
        )

    def parse(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Real enums, dates and models in place of JSON. Raises `ValidationError`."""
        values = self._adapter.validate_python(arguments)
        return {name: getattr(values, key) for key, name in self._names.items()}


class Output:
    """An agent's `output_type`: the schema to ask for, and the way to read the answer."""

    def __init__(self, output_type: Any, owner: str) -> None:
        self.schema, self._adapter = _describe(lambda: output_type, owner)
        self._wrapped = "properties" not in self.schema  # Providers take only an object at the top.
        if self._wrapped:
            self.schema, self._adapter = _describe(
                lambda: create_model("Answer", value=(output_type, ...)), owner
            )

    def parse(self, text: str) -> Any:
        """An instance of the type. Raises `ValidationError`."""
        value = self._adapter.validate_json(text)
        return value.value if self._wrapped else value


def type_hints(function: Any, owner: str) -> dict[str, Any]:
    """A callable's annotations, also where they were postponed."""
    if not inspect.isroutine(function) and not inspect.isclass(function):
        function = function.__call__
    try:
        return get_type_hints(function, include_extras=True)
    except NameError as error:
        raise SetupError(
            f"The annotations of {owner} cannot be read: {error}. "
            "Define or import that name at the top level of the file."
        ) from None


def legal_name(name: str) -> str:
    """A tool name that every provider takes."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64]


def inline(schema: Any, definitions: dict[str, Any], owner: str, seen: tuple[str, ...] = ()) -> Any:
    """The schema with each reference replaced by its target, and without pydantic's titles."""
    if isinstance(schema, list):
        return [inline(each, definitions, owner, seen) for each in schema]
    if not isinstance(schema, dict):
        return schema
    plain: dict[str, Any] = {}
    for key, value in schema.items():
        if key == "$ref":
            name = value.rpartition("/")[2]
            if name in seen:
                raise SetupError(f"{owner} uses {name}, which contains itself. Use a flat type.")
            plain = inline(definitions[name], definitions, owner, (*seen, name)) | plain
        elif key == "properties":
            plain[key] = {k: inline(v, definitions, owner, seen) for k, v in value.items()}
        elif key in ("default", "const", "enum", "examples"):  # Data, not schemas.
            plain[key] = value
        elif key not in ("title", "$defs", "discriminator"):
            plain["anyOf" if key == "oneOf" else key] = inline(value, definitions, owner, seen)
    return plain


def _describe(make: Callable[[], Any], owner: str) -> tuple[dict[str, Any], TypeAdapter[Any]]:
    try:
        adapter: TypeAdapter[Any] = TypeAdapter(make())
        schema = adapter.json_schema()
    except PydanticUserError as error:
        raise SetupError(
            f"{owner} uses a type that a model cannot write as JSON. Use plain types or pydantic "
            f"models, and pass other objects through RunContext. ({error.message.split('. ')[0]})"
        ) from None
    return inline(schema, schema.get("$defs", {}), owner), adapter
