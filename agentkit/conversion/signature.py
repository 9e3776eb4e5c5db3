"""Check a model's arguments, and call a function with them."""

import inspect
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any, TypeVar

from pydantic_core import ValidationError, to_json

from agentkit.conversion.callables import Context, Layers
from agentkit.conversion.results import drain, drain_async
from agentkit.system import threads

T = TypeVar("T")
Schema = dict[str, Any]
SIMPLE = {str: "string", int: "integer", float: "number", bool: "boolean"}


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
        validator = self._parameters.validator
        if hidden := sorted(arguments.keys() & self._parameters.hidden):  # `**kwargs` takes any.
            problem: Any = {"type": "extra_forbidden", "loc": (hidden[0],), "input": None}
            raise ValidationError.from_exception_data(self.name, [problem])
        try:
            return dict(validator.validate_python(arguments))
        except ValidationError as error:
            # A strict pydantic model takes "2026-01-31" for a date only when it reads JSON.
            if any(each["type"].endswith(("_type", "is_instance_of")) for each in error.errors()):
                with suppress(ValueError):
                    return dict(validator.validate_json(to_json(arguments)))
            raise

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


def read_by_schema(sent: Any, schema: Schema, validate: Callable[[Any], T]) -> T:
    """Validate what a model sent, after a repair if it needs one. `sent` is never changed."""
    declared = schema.get("properties") or {}
    if isinstance(sent, dict) and all(_is_simple(v, declared.get(k)) for k, v in sent.items()):
        return validate(dict(sent))
    from agentkit.conversion.fit import fits

    if fits(sent, schema):
        return validate(deepcopy(sent))
    from agentkit.conversion.repair import validate_repaired  # Most programs never need it.

    return validate_repaired(sent, schema, validate)


def _is_simple(value: Any, schema: Any) -> bool:
    """The usual argument, kept quick: a text or a number, where only its type is asked for."""
    is_bare = isinstance(schema, dict) and schema.keys() <= {"type", "description", "default"}
    return is_bare and schema.get("type") == SIMPLE.get(type(value), "other")
