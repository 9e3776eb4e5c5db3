"""The members and arguments of a public name, as plain data."""

import dataclasses
import inspect
from typing import Unpack, get_args, get_origin


def parameters(function):
    """Each as "name", "*name" if it must be passed by name, and with "=default" if it has one."""
    found = []
    for each in inspect.signature(function).parameters.values():
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            plain = isinstance(each.default, str | int | float | tuple | None)
            default = "" if each.default is each.empty else f"={each.default if plain else ...!r}"
            found.append(f"{'*' * (each.kind is each.KEYWORD_ONLY)}{each.name}{default}")
        elif each.kind is each.VAR_KEYWORD and get_origin(each.annotation) is Unpack:
            (options,) = get_args(each.annotation)
            found += [f"*{name}=" for name in (get_origin(options) or options).__annotations__]
    return found


def members(value):
    """The parameters of a function; or of a class, and each of its public members."""
    if inspect.isfunction(value):
        return {"()": parameters(value)}
    if not inspect.isclass(value):
        return {}
    ours = [each for each in value.__mro__ if each.__module__.startswith("agentkit")]
    names = {name for each in ours for name in vars(each)}
    if dataclasses.is_dataclass(value):
        names |= {each.name for each in dataclasses.fields(value)}
    found = {}
    for name in sorted(names):
        if name == "__init__" or not name.startswith("_"):
            member = getattr(value, name, None)
            found[name] = parameters(member) if inspect.isfunction(member) else None
    return found
