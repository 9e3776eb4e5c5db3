"""A function as a model sees it, and the way to call it with the model's arguments."""

import inspect
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from functools import partial
from inspect import Parameter
from keyword import iskeyword
from types import FunctionType, GenericAlias
from typing import Annotated, Any, NotRequired, Required, Unpack, get_args, get_origin

import typing_extensions
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, create_model
from pydantic.fields import FieldInfo
from pydantic_core import to_json

from agentkit.conversion.annotations import for_pydantic, resolve, texts_in, typed_dict_fields
from agentkit.conversion.callables import VARIADIC, Layers
from agentkit.conversion.docstrings import split_docstring
from agentkit.conversion.fit import Schema
from agentkit.conversion.results import drain, drain_async
from agentkit.conversion.schema import add_text, describe_type
from agentkit.errors import SetupError
from agentkit.run.context import RunContext, context_type
from agentkit.system import threads

CONFIG = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
LEFT_OUT = object()
"""The default of an argument that is passed only if the model sends it."""
MADE_BY_THE_CLASS = ("_HAS_DEFAULT_FACTORY_CLASS", "_Nothing")
"""The types that stand for a default factory in the signature of a dataclass or an attrs class."""


class Signature:
    """The name, description and schema of a callable, with `parse` and `invoke` for its `Tool`."""

    def __init__(self, function: Callable[..., Any], name: str = "") -> None:
        layers = Layers(function)
        self.name = name or layers.name
        self._function = function
        self._bound = {key for each in layers.partials() for key in each.keywords}
        """What a partial has set. A caller could set these again, but a model must not."""
        signature = layers.signature(f"The tool {self.name}")
        parameters = self._parameters(signature, layers)
        self._contexts = {p.name: t for p in parameters if (t := context_type(p.annotation))}
        args, kwargs = (next((p for p in parameters if p.kind is k), None) for k in VARIADIC)
        offered = [p for p in parameters if p.name not in self._contexts and p is not kwargs]
        self._names = [each.name for each in offered]

        # What the model reads. The text of a hidden parameter is taken out, and goes nowhere.
        hints = {p.name: p.annotation for p in (*layers.written_parameters().values(), *offered)}
        if kwargs:
            hints.pop(kwargs.name, None)  # It has no property, so its text stays where it is.
        self.description, texts = _read_text(layers, signature, hints)
        self.schema, self._adapter = self._describe(offered, texts)
        self._kwargs: TypeAdapter[Any] | None = None
        if kwargs:
            mapping: Any = GenericAlias(dict, (str, for_pydantic(kwargs.annotation)))
            self._kwargs = TypeAdapter(mapping, config=CONFIG)
            self.schema |= describe_type(lambda: mapping, self.name)[0]

        # How the function is called.
        self._args = args.name if args else None
        by_position: list[Any] = [Parameter.POSITIONAL_ONLY]
        if args or layers.needs_positions():
            by_position.append(Parameter.POSITIONAL_OR_KEYWORD)
        self._positional = [each.name for each in parameters if each.kind in by_position]
        is_builtin = not inspect.isfunction(layers.code)
        self._implied = {each.name: each.default for each in offered if is_builtin}
        """A builtin may refuse to be passed the default that it shows."""
        self._drain = partial(drain, is_the_tool=inspect.isgeneratorfunction(layers.code))

    def parse(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Real enums, dates and models in place of JSON. Raises `ValidationError`."""
        more = {}
        if self._kwargs:
            reserved = {*self._names, *self._bound, *self._contexts}
            more = self._kwargs.validate_python(
                {k: v for k, v in arguments.items() if k not in reserved}
            )
            arguments = {key: value for key, value in arguments.items() if key in reserved}
        fields = _validate(self._adapter, arguments)
        values = {name: getattr(fields, f"field_{name}") for name in self._names}
        return {name: value for name, value in values.items() if value is not LEFT_OUT} | more

    async def invoke(self, arguments: dict[str, Any], ctx: RunContext[Any]) -> Any:
        """Call the function with these arguments, and with a context if it asks for one."""
        values = dict(arguments)
        for name, expected in self._contexts.items():
            values[name] = RunContext(ctx._scope, expected)
        positional = [values.pop(name) for name in self._positional]
        positional += values.pop(self._args, []) if self._args else []
        for name, default in self._implied.items():
            if name in values and values[name] is default:
                del values[name]
        if inspect.iscoroutinefunction(self._function):
            value = await self._function(*positional, **values)
        else:  # A generator does its work as it is read, and a cursor belongs to its thread.
            value = await threads.call(lambda: self._drain(self._function(*positional, **values)))
        while inspect.isawaitable(value):
            value = await value
        if isinstance(value, AsyncIterator):
            return await drain_async(value)
        return self._drain(value)

    def _parameters(self, signature: inspect.Signature, layers: Layers) -> list[Parameter]:
        """The parameters that the model or the run fills, with their annotations resolved."""
        names, resolved = layers.names(), []
        is_set_by_hand = type(layers.source) is FunctionType and "__signature__" in vars(
            layers.source
        )
        for each in signature.parameters.values():
            if each.name not in self._bound:
                hint = each.annotation
                if hint is Parameter.empty and is_set_by_hand:
                    # A signature that was set by hand may leave the types to the annotations.
                    hint = layers.source.__annotations__.get(each.name, hint)
                hint = resolve(hint, names, f"{each.name} in the tool {self.name}")
                resolved.append(each.replace(annotation=hint))
        inputs = [each for each in resolved if not context_type(each.annotation)]
        # With no type, `**options` are for the programmer, unless the function takes nothing else.
        has_options = len(inputs) > 1 and inputs[-1].kind is Parameter.VAR_KEYWORD
        needs_type = has_options or bool(layers.partials())
        found = [one for each in resolved for one in _offered_for(each, needs_type=needs_type)]
        return [each for each in found if each.name not in self._bound]

    def _describe(
        self, offered: list[Parameter], texts: list[tuple[str, str]]
    ) -> tuple[Schema, TypeAdapter[Any]]:
        def model_of(parameters: list[Parameter]) -> Any:
            # By alias, because pydantic keeps names such as `json` and `schema` for itself.
            fields: Any = {f"field_{each.name}": _field(each, texts) for each in parameters}
            return create_model("Arguments", __config__=CONFIG, **fields)

        try:
            schema, adapter = describe_type(lambda: model_of(offered), f"The tool {self.name}")
        except SetupError:
            for each in offered:  # Find the parameter that caused the error, to name it.
                owner = f"The parameter {each.name} of the tool {self.name}"
                describe_type(lambda: model_of([each]), owner)  # noqa: B023
            raise
        for each in offered:
            notes = getattr(each.annotation, "__metadata__", ())
            written = [note.description for note in notes if isinstance(note, FieldInfo)]
            written += [text for name, text in texts if name == each.name]
            add_text(schema["properties"].get(each.name, {}), written)
        return schema, adapter


def _offered_for(parameter: Parameter, *, needs_type: bool) -> list[Parameter]:
    """A named parameter stands for itself. A function can do without `*args` and `**kwargs`."""
    hint = parameter.annotation
    if parameter.kind not in VARIADIC:
        return [parameter]
    if get_origin(hint) in (Unpack, typing_extensions.Unpack):
        (unpacked,) = get_args(hint)
        return list(_keys_of(unpacked)) if typing_extensions.is_typeddict(unpacked) else []
    is_hidden = parameter.name.startswith("_") or (needs_type and hint in (Any, object))
    return [parameter] if not is_hidden and _is_json(hint) else []


def _keys_of(typed_dict: Any) -> Iterator[Parameter]:
    """One parameter for each key in `**options: Unpack[Options]`."""
    for name, marked in typed_dict_fields(typed_dict).items():
        hint = get_args(marked)[0] if get_origin(marked) in (Required, NotRequired) else marked
        is_legal = name.isidentifier() and not iskeyword(name)
        if get_origin(marked) is NotRequired:
            if is_legal and _is_json(hint):
                yield Parameter(name, Parameter.KEYWORD_ONLY, default=LEFT_OUT, annotation=hint)
        elif is_legal:
            yield Parameter(name, Parameter.KEYWORD_ONLY, annotation=hint)
        else:
            raise SetupError(
                f"The key {name!r} cannot be a parameter name. Replace **kwargs with one parameter "
                f"of the type {typed_dict.__name__}."
            )


def _is_json(hint: Any) -> bool:
    with suppress(SetupError):
        return bool(describe_type(lambda: for_pydantic(hint), ""))
    return False


def _read_text(
    layers: Layers, signature: inspect.Signature, hints: dict[str, Any]
) -> tuple[str, list[tuple[str, str]]]:
    """The tool's description, and the texts about its parameters, each with the name."""
    parts = [split_docstring(doc, hints) for doc in layers.docstrings()]
    paragraphs = [rest for rest, _ in parts]
    texts = [each for _, found in parts for each in found]
    with suppress(SetupError):  # No other use is made of the return type, so it may be unknown.
        returned = resolve(signature.return_annotation, layers.names(), "")
        paragraphs += [f"Returns: {text}" for text in texts_in(returned)]
    if inspect.isclass(layers.source) and issubclass(layers.source, BaseModel):
        fields = layers.source.model_fields.items()
        texts += [(field.alias or name, field.description or "") for name, field in fields]
    return "\n\n".join(filter(None, paragraphs)), texts


def _field(parameter: Parameter, texts: list[tuple[str, str]]) -> tuple[Any, Any]:
    """The type and the default of a parameter's field."""
    hint, default = for_pydantic(parameter.annotation), parameter.default
    if parameter.kind is Parameter.VAR_POSITIONAL:
        hint, default = GenericAlias(list, hint), LEFT_OUT
    if default is LEFT_OUT or type(default).__name__ in MADE_BY_THE_CLASS:
        default = Field(default_factory=lambda: LEFT_OUT)
    text = next((text for name, text in texts if name == parameter.name and text), None)
    about: Any = {"description": text} if text else {}
    field: Any = Annotated[hint, Field(alias=parameter.name, **about)]
    return field, ... if default is Parameter.empty else default


def _validate(adapter: TypeAdapter[Any], arguments: dict[str, Any]) -> Any:
    try:
        return adapter.validate_python(arguments)
    except ValidationError as error:
        # A strict pydantic model takes "2026-01-31" for a date only when it reads JSON.
        if any(each["type"].endswith(("_type", "is_instance_of")) for each in error.errors()):
            with suppress(ValueError):
                return adapter.validate_json(to_json(arguments))
        raise
