"""A function as a model sees it: a description, and a schema made from its parameters."""

import inspect
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from inspect import Parameter
from types import GenericAlias
from typing import Annotated, Any, NotRequired, Unpack, get_args, get_origin

import docstring_parser
import typing_extensions
from pydantic import BaseModel, ConfigDict, Field
from pydantic.fields import FieldInfo

from agentkit.conversion.annotations import add_text, describe_type, for_pydantic, keys_of, texts_in
from agentkit.conversion.callables import VARIADIC, Layers, context_type, held_by, signature
from agentkit.errors import SetupError

CONFIG = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
TITLE = r"(?:Args|Arguments|Params|Parameters|Other Parameters|Attributes)"
EMPTY_SECTION = re.compile(
    rf"^{TITLE}:[ \t]*$(?=\s*(?:^\S|\Z))"  # As Google writes it.
    rf"|^{TITLE}[ \t]*\n-+[ \t]*$(?=\s*(?:^\w.*\n-+$|\Z))",  # As NumPy writes it.
    re.MULTILINE,
)


class Parameters:
    """Which parameters of a tool the model fills, which the run fills, and how each is passed."""

    def __init__(self, layers: Layers, tool: str) -> None:
        partials = [each for each in layers.all if isinstance(each, partial)]
        bound = {key for each in partials for key in each.keywords}
        given = [
            p.replace(annotation=layers.resolve(p.annotation, f"{p.name} in the tool {tool}"))
            for p in _listed(layers, f"The tool {tool}")
            if p.name not in bound
        ]
        self.contexts = {p.name: t for p in given if (t := context_type(p.annotation))}
        self.hidden = bound | self.contexts.keys()
        """A caller could set again what a partial has set, but a model must not."""
        inputs = [each for each in given if each.name not in self.contexts]
        # With no type, `**options` are for the programmer, unless the function takes nothing else.
        has_options = len(inputs) > 1 and inputs[-1].kind is Parameter.VAR_KEYWORD
        offered = [p for p in inputs if _is_offered(p, has_options or bool(partials))]
        args, kwargs = (next((p for p in offered if p.kind is k), None) for k in VARIADIC)

        self.star = args.name if args else "*"
        """The name of the list whose items are passed as `*args`."""
        by_position: list[Any] = [Parameter.POSITIONAL_ONLY]
        if args or _needs_positions(layers):
            by_position.append(Parameter.POSITIONAL_OR_KEYWORD)
        self.positional = [each.name for each in given if each.kind in by_position]
        self.implied = {p.name: p.default for p in offered if not inspect.isfunction(layers.code)}
        """A builtin may refuse to be passed the default that it shows."""

        fields = {each.name: _field(each) for each in offered if each is not kwargs}
        more = kwargs and kwargs.annotation
        if more and (keys := _unpacked(more)) is not None:
            fields, more = fields | {k: v for k, v in keys.items() if k not in bound}, None
        self._describe(layers, tool, fields, more)

    def _describe(self, layers: Layers, tool: str, fields: dict[str, Any], more: Any) -> None:
        """Let pydantic read the parameters as the keys of a `TypedDict`, and add their texts."""
        self.description, texts = _read_text(layers, fields)
        try:
            described = describe_type(partial(_arguments, fields, more, texts), f"The tool {tool}")
        except SetupError:
            for name, hint in fields.items():  # Find the parameter that caused it, to name it.
                owner = f"The parameter {name} of the tool {tool}"
                describe_type(partial(_arguments, {name: hint}, None, []), owner)
            raise
        self.schema, self.validator = described
        for name, hint in fields.items():  # Pydantic keeps only one text for each.
            notes = getattr(hint, "__metadata__", ())
            written = [note.description for note in notes if isinstance(note, FieldInfo)]
            written += [text for key, text in texts if key == name]
            add_text(self.schema["properties"].get(name, {}), written)


def _listed(layers: Layers, owner: str) -> list[Parameter]:
    """The parameters, or a `SetupError` if the callable cannot work as it was given."""
    parameters = layers.parameters()
    cls = getattr(layers.source, "__qualname__", "").rpartition(".")[0].rpartition(".")[2]
    if parameters is None or any("contextmanager." in c.co_qualname for c in layers.wrappers):
        raise SetupError(
            f"{owner} is a context manager, or has parameters that Python cannot list. Use it "
            "inside a function of your own, with annotated parameters and a docstring."
        )
    is_method = cls.isidentifier() and inspect.isfunction(layers.source)
    if is_method and parameters and parameters[0].name == "self":
        raise SetupError(f"{owner} is a method with no instance. Pass {cls}(...).{layers.name}.")
    if len(parameters) == 2 and all(map(_passes_on, parameters)):
        for inner in filter(inspect.isroutine, held_by(layers.source).values()):
            if not all(map(_passes_on, Layers(inner).parameters() or ())):
                raise SetupError(
                    f"{owner} takes *args and **kwargs, which hide the parameters of "
                    f"{inner.__name__}. Put @functools.wraps on the decorator's wrapper."
                )
    return parameters


def _passes_on(parameter: Parameter) -> bool:
    """Whether this is the `*args` or `**kwargs` of a wrapper."""
    is_untyped = re.search(r"\b(_empty|Any|object|args|kwargs)\b", str(parameter.annotation))
    return parameter.kind in VARIADIC and bool(is_untyped) and not parameter.name.startswith("_")


def _arguments(fields: dict[str, Any], more: Any, texts: list[tuple[str, str]]) -> Any:
    make: Any = typing_extensions.TypedDict
    extra = {"extra_items": for_pydantic(more)} if more else {}
    first = {name: text for name, text in reversed(texts) if text}
    keys = {name: for_pydantic(hint) for name, hint in fields.items()}
    keys |= {k: Annotated[keys[k], Field(description=first[k])] for k in keys.keys() & first}
    arguments = make("Arguments", keys, **extra)
    arguments.__pydantic_config__ = CONFIG | ({"extra": "allow"} if more else {})
    return arguments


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


def _is_offered(parameter: Parameter, needs_type: bool) -> bool:
    """A function can do without `*args` and `**kwargs`, so those may stay hidden."""
    hint = parameter.annotation
    if parameter.kind not in VARIADIC or _unpacked(hint) is not None:
        return True
    is_hidden = parameter.name.startswith("_") or (needs_type and hint in (Any, object))
    return not is_hidden and _is_json(hint)


def _unpacked(hint: Any) -> dict[str, Any] | None:
    """The keys in `Unpack[Options]`, without the optional ones that JSON cannot express."""
    is_unpack = get_origin(hint) in (Unpack, typing_extensions.Unpack)
    if not (is_unpack and typing_extensions.is_typeddict(get_args(hint)[0])):
        return None
    keys = keys_of(get_args(hint)[0]).items()
    return {k: v for k, v in keys if get_origin(v) is not NotRequired or _is_json(v)}


def _is_json(hint: Any) -> bool:
    with suppress(SetupError):
        return bool(describe_type(partial(_arguments, {"value": hint}, None, []), ""))
    return False


def _needs_positions(layers: Layers) -> bool:
    """Whether a decorator reads only positional arguments, as `singledispatch` does."""
    flags = [each.co_flags for each in layers.wrappers]
    only_args = any(f & inspect.CO_VARARGS and not f & inspect.CO_VARKEYWORDS for f in flags)
    return only_args or any(hasattr(each, "dispatch") for each in layers.all[:-1])


def _read_text(layers: Layers, fields: dict[str, Any]) -> tuple[str, list[tuple[str, str]]]:
    """The tool's description, and the texts about its parameters, each with the name."""
    hints, returns = dict(fields), []
    with suppress(ValueError, TypeError, SetupError):  # The return type may be unknown.
        written = signature(layers.source)
        # The text of a hidden parameter is taken out. That of `**kwargs` has nowhere else to go.
        named = (each for each in written.parameters.values() if each.kind is not each.VAR_KEYWORD)
        hints = {each.name: each.annotation for each in named} | fields
        returned = layers.resolve(written.return_annotation, "")
        returns = [f"Returns: {text}" for text in texts_in(returned)]
    parts = [_split(doc, hints) for doc in _docstrings(layers)]
    defaults = [(each.name, each.default) for each in layers.parameters() or ()]
    texts = [(name, d.description or "") for name, d in defaults if isinstance(d, FieldInfo)]
    texts += [each for _, found in parts for each in found]
    if inspect.isclass(layers.source) and issubclass(layers.source, BaseModel):
        described = layers.source.model_fields.items()
        texts += [(field.alias or name, field.description or "") for name, field in described]
    return "\n\n".join(filter(None, [*(rest for rest, _ in parts), *returns])), texts


def _docstrings(layers: Layers) -> Iterator[str]:
    """The outermost docstring. For a class or an object, also that of its method."""
    own = (e for e in layers.all if e.__doc__ not in (None, partial.__doc__, type(e).__doc__))
    first = next(own, layers.source)
    if inspect.isclass(first):  # A class inherits no text, or it would get that of BaseModel.
        docs = [first.__doc__, getattr(vars(first).get("__init__"), "__doc__", None)]
    else:
        has_method = layers.code is not layers.source and inspect.isfunction(layers.code)
        docs = [inspect.getdoc(first), layers.code.__doc__ if has_method else None]
    return (inspect.cleandoc(doc) for doc in docs if doc)


def _split(doc: str, hints: dict[str, Any]) -> tuple[str, list[tuple[str, str]]]:
    """Take out the entries of these parameters. Return the rest, and each name with its text."""
    rest, texts = doc, []
    for entry in docstring_parser.parse(doc).params:
        name = entry.arg_name.lstrip("\\*")
        if name not in hints or not entry.description:
            continue
        texts.append((name, entry.description))
        if _words(entry.type_name) - _words(hints[name]) - {"optional", "of", "or"}:
            texts.append((name, f"Type: {entry.type_name}"))  # It says more than the annotation.
        label = rf"(?:[:@]\w+ (?:[^:\n]* )?)?{re.escape(entry.arg_name)}\b.*?"
        words = r"\s+".join(map(re.escape, entry.description.split()))
        rest = re.sub(rf"(?m)^[ \t]*{label}\s*{words}[ \t]*$\n?", "", rest, count=1)
        if entry.type_name:
            rest = re.sub(rf"(?m)^[:@]type {re.escape(name)}:.*\n?", "", rest)
    return re.sub(r"\n{3,}", "\n\n", EMPTY_SECTION.sub("", rest)).strip() if texts else doc, texts


def _words(text: Any) -> set[str]:
    return set(re.findall(r"\w+", str(text or "").lower()))
