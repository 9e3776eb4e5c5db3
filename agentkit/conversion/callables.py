"""Find the name and the parameters of any callable, or refuse it with the fix."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from inspect import Parameter
from types import SimpleNamespace, UnionType
from typing import Annotated, Any, Generic, TypeVar, Union, get_args, get_origin, get_type_hints

from agentkit.errors import SetupError

signature: Callable[..., inspect.Signature] = inspect.signature
if sys.version_info >= (3, 14):
    from annotationlib import Format

    signature = functools.partial(inspect.signature, annotation_format=Format.FORWARDREF)

T = TypeVar("T", covariant=True)
VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


class Context(Generic[T]):
    """The base of `RunContext`. A parameter of this type is filled by the run, not by a model."""

    def _expecting(self, expected: Any) -> "Context[Any]":
        """The same context, for a parameter that is annotated `RunContext[expected]`."""
        raise NotImplementedError


def context_type(hint: Any) -> Any:
    """The `T` in an annotation `RunContext[T]`, or `None` for any other annotation."""
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if origin in (Annotated, Union, UnionType):
        return next(filter(None, map(context_type, arguments)), None)
    if isinstance(origin, type) and issubclass(origin, Context):
        return arguments[0] if arguments else Any
    return None


def check_callable(function: Any) -> None:
    """Refuse what was surely not meant to be called by a model."""
    if isinstance(function, classmethod):
        raise SetupError("Write @classmethod above @tool, not below it.")
    if not callable(function):
        raise SetupError(
            f"A tool must be a function, not a {type(function).__name__}. Pass the function "
            'without calling it. To rename it, write @tool(name="..."). An agent needs no tool(): '
            "pass it directly, or as dataclasses.replace(agent.as_tool(), needs_approval=True)."
        )
    if inspect.isclass(function) and {"__call__", "as_tool"} & set(dir(function)):
        name = function.__name__
        raise SetupError(f"{name} is a class. Pass an instance of it: tools=[{name}(...)].")


def becomes_a_method(function: Any) -> bool:
    """Whether, as an attribute of a class, this gets the instance as its first argument."""
    is_bound = inspect.ismethod(function) or isinstance(function, functools.partial)
    return hasattr(type(function), "__get__") and not is_bound


def unwrap(function: Any) -> Iterator[Any]:
    """Yield a callable, then whatever it wraps, down to the function that was written."""
    while function is not None:
        yield function
        inner = "__func__" if inspect.ismethod(function) else "__wrapped__"
        is_partial = isinstance(function, functools.partial)
        function = getattr(function, "func" if is_partial else inner, None)


class Layers:
    """A callable, with the partials, decorators and bound methods that it is made of."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.all = list(unwrap(function))
        self.source = self.code = self.all[-1]
        """What was written, and the function that has its parameters, such as `__init__`."""
        if not inspect.isroutine(self.source):
            is_class = inspect.isclass(self.source)
            self.code = inspect.unwrap(self.code.__init__ if is_class else type(self.code).__call__)
        names = (getattr(layer, "__name__", None) for layer in self.all)
        self.name: str = next(filter(None, names), type(self.source).__name__)

    def parameters(self) -> list[Parameter] | None:
        """What a caller can pass, or `None` if Python cannot list that."""
        outer = self.all[0]
        try:
            found = signature(outer).parameters
        except (ValueError, TypeError):
            return None
        if inspect.isfunction(outer):  # A decorator may supply some arguments, and take the others.
            own = signature(outer, follow_wrapped=False).parameters
            if list(own) != list(found) and not any(each.kind in VARIADIC for each in own.values()):
                found = own
        # A `__signature__` that was set by hand may leave the types to the annotations.
        is_by_hand = inspect.isfunction(outer) and "__signature__" in vars(outer)
        types = outer.__annotations__ if is_by_hand else {}
        return [
            p.replace(annotation=types.get(p.name, p.empty)) if p.annotation is p.empty else p
            for p in found.values()
        ]

    def resolve(self, annotation: Any) -> Any:
        """The type that one of its annotations means, also if that is a string."""
        holder = next((each.__self__ for each in self.all if inspect.ismethod(each)), self.source)
        cls = holder if inspect.isclass(holder) else type(holder)
        names: dict[str, Any] = {}
        for base in reversed(cls.__mro__):  # A dataclass inherits fields from other files.
            names |= getattr(sys.modules.get(base.__module__), "__dict__", {})
        names |= getattr(self.code, "__globals__", {})
        names |= {k: v for k, v in (vars(cls) | held_by(self.code)).items() if inspect.isclass(v)}
        names |= {each.__name__: each for each in getattr(self.code, "__type_params__", ())}
        written = SimpleNamespace(__annotations__={"hint": annotation})
        try:
            hint = get_type_hints(written, {}, names, include_extras=True)["hint"]
        except Exception:
            if "RunContext" not in str(annotation):
                raise
            # No model needs to know the context's type, so it may be under TYPE_CHECKING.
            return Context[Any | None] if "None]" in str(annotation) else Context
        return Any if hint is Parameter.empty else hint


def held_by(value: Any) -> dict[str, Any]:
    """The variables that a nested function takes from those around it, or an object's own."""
    if not inspect.isfunction(value):
        return dict(getattr(value, "__dict__", {}))
    found = {}
    for name, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
        with suppress(ValueError):  # It has no value yet.
            found[name] = cell.cell_contents
    return found
