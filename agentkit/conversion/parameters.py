"""A function as a model sees it: a description, and a schema made from its parameters."""

import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from inspect import Parameter
from types import GenericAlias
from typing import Annotated, Any, NotRequired, Unpack, get_args, get_origin

import docstring_parser
import typing_extensions
from pydantic import ConfigDict, Field
from pydantic.fields import FieldInfo

from agentkit.conversion.annotations import add_text, describe_type, for_pydantic, keys_of, texts_in
from agentkit.conversion.callables import VARIADIC, Layers, context_type, held_by, signature
from agentkit.conversion.signature import Signature
from agentkit.errors import SetupError

CONFIG = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
TITLE = r"(?:Args|Arguments|Params|Parameters|Other Parameters|Attributes)"
EMPTY_SECTION = re.compile(
    rf"(?m)^{TITLE}:[ \t]*$(?=\s*(?:^\S|\Z))"  # As Google writes it.
    rf"|^{TITLE}[ \t]*\n-+[ \t]*$(?=\s*(?:^\w.*\n-+$|\Z))"  # As NumPy writes it.
)


def read_signature(function: Callable[..., Any], tool: str) -> Signature:
    """Find which parameters the model fills, which the run fills, and how each is passed."""
    layers = Layers(function)
    tool = tool or layers.name
    partials = [each for each in layers.all if isinstance(each, partial)]
    bound = {key for each in partials for key in each.keywords}
    given = [_resolved(p, layers, tool) for p in _listed(layers, tool) if p.name not in bound]
    contexts = {p.name: t for p in given if (t := context_type(p.annotation))}
    offered = [each for each in given if each.name not in contexts]
    # With no type, `**options` are for the programmer, unless the function takes nothing else.
    if partials or any(each.kind is each.VAR_KEYWORD for each in offered[1:]):
        offered = [each for each in offered if not _passes_on(each)]
    offered = [p for p in offered if not (p.kind in VARIADIC and p.name.startswith("_"))]
    args, kwargs = (next((p for p in offered if p.kind is k), None) for k in VARIADIC)

    fields = {each.name: _field(each) for each in offered if each is not kwargs}
    more = kwargs and kwargs.annotation
    if get_origin(more) in (Unpack, typing_extensions.Unpack):
        fields |= {k: v for k, v in keys_of(get_args(more)[0]).items() if k not in bound}
        more = None
    description, texts = _read_text(layers, fields)
    arguments = partial(_as_typed_dict, fields, more, texts)
    schema, validator = describe_type(arguments, f"A parameter of the tool {tool}")
    for name, hint in fields.items():  # Pydantic keeps only one text for each.
        notes = [each for each in getattr(hint, "__metadata__", ()) if isinstance(each, FieldInfo)]
        written = [each.description for each in notes] + [t for n, t in texts if n == name]
        add_text(schema["properties"].get(name, {}), written)

    by_name = not args and not any(map(_needs_positions, layers.all[:-1]))
    last = Parameter.POSITIONAL_ONLY if by_name else Parameter.POSITIONAL_OR_KEYWORD
    return Signature(
        function,
        tool,
        description,
        schema,
        validator,
        contexts,
        bound,
        positional=[each.name for each in given if each.kind <= last],
        star=args.name if args else "*",
        implied={p.name: p.default for p in offered if not inspect.isfunction(layers.code)},
        is_generator=inspect.isgeneratorfunction(layers.code),
    )


def _listed(layers: Layers, tool: str) -> list[Parameter]:
    """The parameters, or a `SetupError` if the callable cannot work as it was given."""
    parameters, owner = layers.parameters(), f"The tool {tool}"
    wrappers = [each.__code__.co_qualname for each in layers.all[:-1] if inspect.isfunction(each)]
    if parameters is None or any("contextmanager." in name for name in wrappers):
        raise SetupError(
            f"{owner} is a context manager, or has parameters that Python cannot list. Use it "
            "inside a function of your own, with annotated parameters and a docstring."
        )
    cls = getattr(layers.source, "__qualname__", "").rpartition(".")[0].rpartition(".")[2]
    if cls.isidentifier() and parameters and parameters[0].name == "self":
        raise SetupError(f"{owner} is a method with no instance. Pass {cls}(...).{layers.name}.")
    wraps_one = any(map(inspect.isroutine, held_by(layers.source).values()))
    if wraps_one and len(parameters) == 2 and all(map(_passes_on, parameters)):
        raise SetupError(f"{owner} hides its parameters. Put @functools.wraps on the wrapper.")
    return parameters


def _resolved(parameter: Parameter, layers: Layers, tool: str) -> Parameter:
    try:
        return parameter.replace(annotation=layers.resolve(parameter.annotation))
    except Exception as error:
        raise SetupError(
            f"The annotation of {parameter.name} in the tool {tool} cannot be read: {error}. "
            "Define or import each name at the top level of the file, and not under TYPE_CHECKING. "
            'To describe a parameter, write Annotated[int, "In grams"].'
        ) from None


def _passes_on(parameter: Parameter) -> bool:
    """Whether this is an `*args` or a `**kwargs` with no real type."""
    is_untyped = re.search(r"\b(_empty|Any|object|args|kwargs)('>)?$", str(parameter.annotation))
    return parameter.kind in VARIADIC and bool(is_untyped)


def _needs_positions(wrapper: Any) -> bool:
    """Whether a decorator reads only positional arguments, as `singledispatch` does."""
    flags = wrapper.__code__.co_flags if inspect.isfunction(wrapper) else 0
    only_args = flags & inspect.CO_VARARGS and not flags & inspect.CO_VARKEYWORDS
    return bool(only_args) or hasattr(wrapper, "dispatch")


def _field(parameter: Parameter) -> Any:
    """The type of a parameter's key, with its default."""
    hint, default = parameter.annotation, parameter.default
    if parameter.kind is Parameter.VAR_POSITIONAL:
        return NotRequired[GenericAlias(list, hint)]
    if type(default).__name__ in ("_HAS_DEFAULT_FACTORY_CLASS", "_Nothing"):  # A class makes it.
        return NotRequired[hint]
    if default is Parameter.empty:
        return hint
    return Annotated[hint, default if isinstance(default, FieldInfo) else Field(default)]


def _as_typed_dict(fields: dict[str, Any], more: Any, texts: list[tuple[str, str]]) -> Any:
    """Pydantic can read a function, but not leave out its hidden parameters or name its `*args`."""
    make: Any = typing_extensions.TypedDict
    first = {name: text for name, text in reversed(texts) if text}
    keys = {name: for_pydantic(hint) for name, hint in fields.items()}
    keys |= {k: Annotated[keys[k], Field(description=first[k])] for k in keys.keys() & first}
    arguments = make("Arguments", keys, **({"extra_items": for_pydantic(more)} if more else {}))
    arguments.__pydantic_config__ = CONFIG | ({"extra": "allow"} if more else {})
    return arguments


def _read_text(layers: Layers, fields: dict[str, Any]) -> tuple[str, list[tuple[str, str]]]:
    """The tool's description, and the texts about its parameters, each with the name."""
    hints, returns = fields, []
    with suppress(Exception):  # The return type may be unknown.
        written = signature(layers.source)
        # The text of a hidden parameter is taken out. That of `**kwargs` has nowhere else to go.
        named = (each for each in written.parameters.values() if each.kind is not each.VAR_KEYWORD)
        hints = {each.name: each.annotation for each in named} | fields
        returns = [f"Returns: {t}" for t in texts_in(layers.resolve(written.return_annotation))]
    own = (e for e in layers.all if e.__doc__ not in (None, partial.__doc__, type(e).__doc__))
    outer = next(own, layers.source)
    if inspect.isclass(outer):  # A class inherits no text, or it would get that of BaseModel.
        docs = [outer.__doc__, getattr(vars(outer).get("__init__"), "__doc__", None)]
    else:
        has_method = layers.code is not layers.source and inspect.isfunction(layers.code)
        docs = [inspect.getdoc(outer), layers.code.__doc__ if has_method else None]
    parts = [_split(inspect.cleandoc(doc), hints) for doc in docs if doc]
    defaults = [(each.name, each.default) for each in layers.parameters() or ()]
    texts = [(name, d.description or "") for name, d in defaults if isinstance(d, FieldInfo)]
    texts += [each for _, found in parts for each in found]
    if inspect.isclass(layers.source):
        described = getattr(layers.source, "model_fields", {}).items()
        texts += [(field.alias or name, field.description or "") for name, field in described]
    return "\n\n".join(filter(None, [*(rest for rest, _ in parts), *returns])), texts


def _split(doc: str, hints: dict[str, Any]) -> tuple[str, list[tuple[str, str]]]:
    """Take out the entries of these parameters. Return the rest, and each name with its text."""
    rest, texts = doc, []
    for entry in docstring_parser.parse(doc).params:
        name = entry.arg_name.lstrip("\\*")
        if name not in hints or not entry.description:
            continue
        texts.append((name, entry.description))
        known = re.findall(r"\w+", f"{hints[name]} optional of or".lower())
        if set(re.findall(r"\w+", (entry.type_name or "").lower())) - set(known):
            texts.append((name, f"Type: {entry.type_name}"))  # It says more than the annotation.
        label = rf"(?:[:@]\w+ (?:[^:\n]* )?)?{re.escape(entry.arg_name)}\b.*?"
        words = r"\s+".join(map(re.escape, entry.description.split()))
        rest = re.sub(rf"(?m)^[ \t]*{label}\s*{words}[ \t]*$\n?", "", rest, count=1)
        if entry.type_name:
            rest = re.sub(rf"(?m)^[:@]type {re.escape(name)}:.*\n?", "", rest)
    return re.sub(r"\n{3,}", "\n\n", EMPTY_SECTION.sub("", rest)).strip() if texts else doc, texts
