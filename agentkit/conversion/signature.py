"""The path of a good call: its arguments fit the schema, and the function is called with them."""

import inspect
import re
from collections.abc import AsyncIterator, Callable
from typing import Any

from pydantic_core import PydanticCustomError, ValidationError

from agentkit.conversion.callables import Context, Layers
from agentkit.conversion.results import drain, drain_async
from agentkit.system import threads

Schema = dict[str, Any]
SCALARS = {bool: ["boolean"], int: ["integer", "number"], float: ["number"], type(None): ["null"]}
STARTS = {"date": r"\d{4}-\d\d-\d\d", "time": r"\d\d:", "date-time": r"\d{4}-\d\d-\d\d(?!.\d:)"}
STARTS |= {"duration": r"[-+]?[Pp\d]", "uuid": r"\S{32}"}
"""How a text in each format starts."""


class Signature:
    """The name, description and schema of a callable, with `parse` and `invoke` for its `Tool`."""

    def __init__(self, function: Callable[..., Any], name: str = "") -> None:
        from agentkit.conversion.parameters import Parameters  # Loaded with the first tool.

        layers = Layers(function)
        self.name = name or layers.name
        self._function, self._is_generator = function, inspect.isgeneratorfunction(layers.code)
        self._parameters = Parameters(layers, self.name)
        self.description, self.schema = self._parameters.description, self._parameters.schema

    def parse(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Real enums, dates and models in place of JSON. Raises `ValidationError`."""
        if hidden := arguments.keys() & self._parameters.hidden:
            raise refusal("Extra inputs are not permitted", (min(hidden),))
        # JSON has no dates or enums, so even a strict class must take them as text.
        return dict(self._parameters.validator.validate_python(arguments, strict=False))

    async def invoke(self, arguments: dict[str, Any], ctx: Context[Any]) -> Any:
        """Call the function with these arguments, and with a context if it asks for one."""
        its = self._parameters
        named = dict(arguments)
        named |= {name: ctx._expecting(each) for name, each in its.contexts.items()}
        positional = [named.pop(name) for name in its.positional] + named.pop(its.star, [])
        named = {k: v for k, v in named.items() if k not in its.implied or v is not its.implied[k]}

        def call() -> Any:  # A generator works as it is read, and a cursor belongs to its thread.
            return drain(self._function(*positional, **named), is_the_tool=self._is_generator)

        value = call() if inspect.iscoroutinefunction(self._function) else await threads.call(call)
        while inspect.isawaitable(value):
            value = drain(await value, is_the_tool=self._is_generator)
        return await drain_async(value) if isinstance(value, AsyncIterator) else value


def fits(value: Any, schema: Any) -> bool:
    """Whether the value, and all in it, has a form that the schema allows. Limits do not count."""
    return any(_fits_option(value, option) for option in options(schema))


def _fits_option(value: Any, schema: Schema) -> bool:
    if allowed := choices(schema):
        return any(value == each and type(value) is type(each) for each in allowed)
    match schema.get("type"), value:
        case "string", str():
            return bool(re.match(STARTS.get(schema.get("format", ""), ""), value))
        case "array", list():
            return all(fits(item, schema_at(schema, n)) for n, item in enumerate(value))
        case "object", dict():
            is_whole = all(name in value for name in schema.get("required") or ())
            return is_whole and all(fits(v, schema_at(schema, k)) for k, v in value.items())
        case wanted, _:
            return wanted is None or wanted in SCALARS.get(type(value), ())


def options(schema: Any) -> list[Schema]:
    """One schema for each member of a union. `False` allows no value, and `True` allows any."""
    if not isinstance(schema, dict):
        return [] if schema is False else [{}]
    if members := schema.get("anyOf") or schema.get("oneOf"):
        shared = schema | {"anyOf": None, "oneOf": None}
        return [each for m in members for one in options(m) for each in options(shared | one)]
    if isinstance(schema.get("type"), list):
        return [schema | {"type": each} for each in schema["type"]]
    return [schema]


def choices(schema: Schema) -> list[Any]:
    """The only values that are allowed, if the schema lists them."""
    return [schema["const"]] if "const" in schema else schema.get("enum") or []


def schema_at(schema: Schema, key: int | str) -> Any:
    """The schema of one item of an array, or of one value of an object."""
    if schema.get("type") == "array":
        return dict(enumerate(schema.get("prefixItems") or ())).get(int(key), schema.get("items"))
    is_open = schema.get("properties") is None or "patternProperties" in schema
    return (schema.get("properties") or {}).get(key, schema.get("additionalProperties", is_open))


def refusal(message: Any, path: tuple[str | int, ...]) -> ValidationError:
    """An error like pydantic's own, for a value that pydantic would take."""
    problem = PydanticCustomError("refused", message)
    return ValidationError.from_exception_data("", [{"type": problem, "loc": path, "input": None}])
