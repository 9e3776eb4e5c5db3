"""Find the name, the docstrings and the signature of any callable, or refuse it with the fix."""

import functools
import inspect
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from inspect import Parameter
from typing import Any

from agentkit.conversion.annotations import closure_of, names_for
from agentkit.errors import SetupError

if sys.version_info >= (3, 14):
    from annotationlib import Format

    signature = functools.partial(inspect.signature, annotation_format=Format.FORWARDREF)
else:
    signature = inspect.signature

VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def check_callable(function: Any) -> None:
    """Refuse what was surely not meant to be called by a model."""
    if isinstance(function, classmethod):
        raise SetupError("Write @classmethod above @tool, not below it.")
    if not callable(function) and hasattr(function, "run_async"):
        raise SetupError(
            "An agent does not need tool(): pass it directly, as in tools=[agent]. To set an "
            "option on it, write dataclasses.replace(agent.as_tool(), needs_approval=True)."
        )
    if not callable(function):
        raise SetupError(
            f"A tool must be a function, an agent or a pattern, not a {type(function).__name__}. "
            'Pass the function without calling it. To rename a tool, write @tool(name="...").'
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
        if isinstance(function, functools.partial):
            function = function.func
        elif inspect.ismethod(function):
            function = function.__func__
        else:
            function = getattr(function, "__wrapped__", None)


class Layers:
    """A callable, with the partials, decorators and bound methods that it is made of."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.all = list(unwrap(function))
        self.source = self.all[-1]
        """What was written: a function, a class or a callable object."""
        self.code = self.source
        """The function that has the parameters. Of a class, that is `__init__`."""
        if inspect.isclass(self.source):
            self.code = inspect.unwrap(self.source.__init__)
        elif not inspect.isroutine(self.source):
            self.code = inspect.unwrap(type(self.source).__call__)
        names = (getattr(layer, "__name__", None) for layer in self.all)
        self.name: str = next(filter(None, names), type(self.source).__name__)

    def docstrings(self) -> list[str]:
        """The outermost docstring. For a class or an object, also that of its method."""
        generic = (None, functools.partial.__doc__)
        own = (each for each in self.all if each.__doc__ not in (*generic, type(each).__doc__))
        first = next(own, self.source)
        if inspect.isclass(first):  # A class inherits no text, or it would get that of BaseModel.
            docs = [first.__doc__, getattr(vars(first).get("__init__"), "__doc__", None)]
            return [inspect.cleandoc(doc) for doc in docs if doc]
        has_method = self.code is not self.source and inspect.isfunction(self.code)
        method_doc = inspect.cleandoc(self.code.__doc__ or "") if has_method else ""
        return [doc for doc in (inspect.getdoc(first), method_doc) if doc]

    def names(self) -> Mapping[str, Any]:
        """The names that its annotations can use."""
        holder = next((each.__self__ for each in self.all if inspect.ismethod(each)), self.source)
        return names_for(self.code, holder if inspect.isclass(holder) else type(holder))

    def partials(self) -> list[functools.partial[Any]]:
        return [each for each in self.all if isinstance(each, functools.partial)]

    def written_parameters(self) -> Mapping[str, Parameter]:
        """The parameters of the source, including those that are bound by now."""
        with suppress(ValueError, TypeError):
            return signature(self.source).parameters
        return {}

    def needs_positions(self) -> bool:
        """Whether a decorator passes on only positional arguments, as `singledispatch` does."""
        flags = [each.__code__.co_flags for each in self.all[:-1] if inspect.isfunction(each)]
        only_args = any(f & inspect.CO_VARARGS and not f & inspect.CO_VARKEYWORDS for f in flags)
        return only_args or any(hasattr(each, "dispatch") for each in self.all[:-1])

    def signature(self, owner: str) -> inspect.Signature:
        """How it must be called."""
        try:
            found = signature(self.all[0])
        except (ValueError, TypeError) as error:
            raise SetupError(
                f"{owner} has parameters that Python cannot list ({error}). Call it from a "
                "function of your own, with annotated parameters and a docstring."
            ) from None
        if inspect.isfunction(self.all[0]) and len(self.all) > 1:
            # A decorator may supply some arguments itself, and take only the others.
            own = signature(self.all[0], follow_wrapped=False)
            is_fixed = not any(each.kind in VARIADIC for each in own.parameters.values())
            if is_fixed and list(own.parameters) != list(found.parameters):
                found = own
        if mistake := self._mistake(list(found.parameters.values())):
            raise SetupError(f"{owner} {mistake}")
        return found

    def _mistake(self, parameters: list[Parameter]) -> str | None:
        place = getattr(self.source, "__qualname__", "").rpartition(".")[0].rpartition(".")[2]
        is_method = inspect.isfunction(self.source) and place not in ("", "<locals>")
        first = next(iter(self.written_parameters()), "")
        if is_method and first == "self" and parameters and parameters[0].name == first:
            return f"is a method with no instance. Pass {place}(...).{self.name}."
        if any(_is_context_manager(each) for each in self.all[:-1]):
            return "is a context manager. Pass a function that uses it in a `with` block."
        if len(parameters) == 2 and all(map(_passes_on, parameters)):
            held = closure_of(self.source) or getattr(self.source, "__dict__", {})
            if hidden := next(filter(_takes_arguments, held.values()), None):
                return (
                    f"takes *args and **kwargs, which hide the parameters of {hidden.__name__}. "
                    "Put @functools.wraps on the decorator's wrapper, or pass that function itself."
                )
        return None


def _is_context_manager(layer: Any) -> bool:
    made_by = layer.__code__.co_qualname if inspect.isfunction(layer) else ""
    return made_by.startswith(("contextmanager.", "asynccontextmanager."))


def _passes_on(parameter: Parameter) -> bool:
    """Whether this is the `*args` or `**kwargs` of a wrapper."""
    is_untyped = re.search(r"\b(_empty|Any|object|args|kwargs)\b", str(parameter.annotation))
    return parameter.kind in VARIADIC and bool(is_untyped) and not parameter.name.startswith("_")


def _takes_arguments(value: Any) -> bool:
    source = list(unwrap(value))[-1] if callable(value) else None
    if not inspect.isfunction(source) or not hasattr(value, "__name__"):
        return False
    return any(each.kind not in VARIADIC for each in signature(value).parameters.values())
