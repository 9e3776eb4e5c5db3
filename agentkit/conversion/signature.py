"""The path of a good call: its arguments fit the schema, and the function is called with them."""

import inspect
import re
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass
from inspect import Parameter
from typing import Any

from pydantic_core import PydanticCustomError, ValidationError, to_json

from agentkit.conversion.callables import Context
from agentkit.conversion.results import drain, drain_async
from agentkit.system import threads

Schema = dict[str, Any]
SCALARS = {bool: ["boolean"], int: ["integer", "number"], float: ["number"], type(None): ["null"]}
STARTS = {"date": r"\d{4}-\d\d-\d\d", "time": r"\d\d:", "date-time": r"\d{4}-\d\d-\d\d(?!.\d:)"}
STARTS |= {"duration": r"[-+]?[Pp\d]", "uuid": r"\S{32}"}
"""How a text in each format starts."""


@dataclass
class Signature:
    """A function as a tool, with `parse` and `invoke` for its `Tool`. parameters.py makes it."""

    function: Callable[..., Any]
    name: str
    description: str
    schema: Schema
    validator: Any
    contexts: dict[str, Any]
    """The parameters that take a `RunContext[T]`, each with its `T`."""
    bound: set[str]
    """What a partial has set. A caller could set it again, but a model must not."""
    positional: list[str]
    star: str
    """The name of the list whose items are passed as `*args`."""
    implied: dict[str, Any]
    """The defaults that a builtin shows. It may refuse to be passed them."""
    is_generator: bool

    def parse(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Real enums, dates and models in place of JSON. Raises `ValidationError`."""
        if hidden := arguments.keys() & {*self.bound, *self.contexts}:
            raise refusal("Extra inputs are not permitted", (min(hidden),))
        try:
            return dict(self.validator.validate_python(arguments))
        except ValidationError as error:
            # A strict type takes text for a date, or a list for a set, only when it reads JSON.
            if any(each["type"].endswith(("_type", "instance_of")) for each in error.errors()):
                with suppress(ValueError):
                    return dict(self.validator.validate_json(to_json(arguments)))
            raise

    async def invoke(self, arguments: dict[str, Any], ctx: Context[Any]) -> Any:
        """Call the function with these arguments, and with a context if it asks for one."""
        named = dict(arguments)
        named |= {name: ctx._expecting(each) for name, each in self.contexts.items()}
        positional = [named.pop(name) for name in self.positional] + named.pop(self.star, [])
        named = {k: v for k, v in named.items() if v is not self.implied.get(k, Parameter.empty)}

        def call() -> Any:  # A generator works as it is read, and a cursor belongs to its thread.
            return drain(self.function(*positional, **named), is_the_tool=self.is_generator)

        value = call() if inspect.iscoroutinefunction(self.function) else await threads.call(call)
        while inspect.isawaitable(value):
            value = drain(await value, is_the_tool=self.is_generator)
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
        case "integer", float():  # Past 2**53, a float may have lost digits.
            return value.is_integer() and abs(value) < 2**53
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
