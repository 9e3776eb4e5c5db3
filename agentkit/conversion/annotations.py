"""Read annotations: the types that they name, and the author's text that they hold."""

import collections.abc
import inspect
import re
import sys
from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import InitVar
from types import SimpleNamespace, UnionType
from typing import (
    Annotated,
    Any,
    NotRequired,
    Required,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

import typing_extensions

from agentkit.errors import SetupError
from agentkit.run.context import RunContext


def resolve(annotation: Any, names: Mapping[str, Any], owner: str) -> Any:
    """The type that one annotation means, also if it is a string."""
    if annotation is inspect.Parameter.empty:
        return Any
    holder = SimpleNamespace(__annotations__={"hint": annotation})
    try:
        return get_type_hints(holder, {}, names, include_extras=True)["hint"]
    except NameError as error:
        if re.search(r"\bRunContext\b", str(annotation)):  # The model needs no type for a context.
            return RunContext[Any | None] if "None]" in str(annotation) else RunContext
        raise SetupError(
            f"The annotation of {owner} cannot be read: {error}. Define or import that name at "
            "the top level of the file, and not under TYPE_CHECKING."
        ) from None
    except Exception as error:
        raise SetupError(
            f"The annotation of {owner} is not a type ({error}). To describe a parameter, write "
            'Annotated[int, "In grams"].'
        ) from None


def names_for(function: Any, cls: type) -> Mapping[str, Any]:
    """The names that the annotations of a function, or of a method of `cls`, can use."""
    nearby = {each.__name__: each for each in getattr(function, "__type_params__", ())}
    for name, value in [*vars(cls).items(), *closure_of(function).items()]:
        if inspect.isclass(value):
            nearby[name] = value
    modules = (sys.modules.get(base.__module__) for base in cls.__mro__)
    return ChainMap(nearby, getattr(function, "__globals__", {}), *map(vars, filter(None, modules)))


def closure_of(function: Any) -> dict[str, Any]:
    """The variables that a nested function takes from the functions around it."""
    found = {}
    if inspect.isfunction(function):
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        for name, cell in cells:
            with suppress(ValueError):  # It has no value yet.
                found[name] = cell.cell_contents
    return found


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


def for_pydantic(hint: Any) -> Any:
    """The same type, with what pydantic refuses or would check too late replaced by its like."""
    if isinstance(hint, InitVar):
        return for_pydantic(hint.type)
    if is_typeddict(hint) and sys.version_info < (3, 12):
        make: Any = typing_extensions.TypedDict  # There, pydantic takes only this one.
        fields = {name: for_pydantic(each) for name, each in typed_dict_fields(hint).items()}
        copy = make(hint.__name__, fields)
        copy.__doc__ = hint.__doc__
        return copy
    origin, given = get_origin(hint), get_args(hint)
    arguments = tuple(map(for_pydantic, given))
    if (origin or hint) in (collections.abc.Iterable, collections.abc.Collection):
        origin, arguments = list, arguments or (Any,)
    elif all(new is old for new, old in zip(arguments, given, strict=True)):
        return hint
    generic: Any = Union if origin is UnionType else origin
    return generic[arguments if len(arguments) > 1 else arguments[0]]


def typed_dict_fields(typed_dict: Any) -> dict[str, Any]:
    """The type of each key. That of an optional key is wrapped in `NotRequired`."""
    fields = type_hints(typed_dict, typed_dict.__name__)
    for name, hint in fields.items():
        if name in typed_dict.__optional_keys__ and get_origin(hint) not in (Required, NotRequired):
            fields[name] = NotRequired[hint]
    return fields


def texts_in(hint: Any, seen: tuple[Any, ...] = ()) -> Iterator[str]:
    """The plain strings and `Doc`s that `Annotated` holds, anywhere in a type."""
    if hasattr(hint, "__value__") and hint not in seen:  # It is a name from a `type` statement.
        hint, seen = hint.__value__, (*seen, hint)
    arguments = get_args(hint)
    if get_origin(hint) is Annotated:
        notes = (getattr(each, "documentation", each) for each in arguments[1:])
        yield from (inspect.cleandoc(each) for each in notes if isinstance(each, str))
        arguments = arguments[:1]
    for argument in arguments:
        yield from texts_in(argument, seen)
