"""Call a function that the user gave us, such as a guardrail, with a `RunContext` if it asks."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from inspect import Parameter
from typing import Any

from agentkit.conversion.callables import VARIADIC, Context, Layers, context_type
from agentkit.errors import SetupError
from agentkit.system import threads


def context_parameters(function: Callable[..., Any]) -> dict[str, Any]:
    """The parameters that take a `RunContext[T]`, each with its `T`.

    If none is annotated so, a second parameter with no annotation and no default is the context,
    as in `lambda text, ctx: ...`. In `lambda text, limit=3: ...`, none is.
    """
    layers = Layers(function)
    parameters = layers.parameters() or []
    found = {}
    for each in parameters:
        with suppress(SetupError):  # The other annotations do not matter here.
            if expected := context_type(layers.resolve(each.annotation, each.name)):
                found[each.name] = expected
    bare = [each for each in parameters[1:2] if _is_needed(each) and each.annotation is each.empty]
    return found or {each.name: Any for each in bare}


class Callback:
    """A plain or async function of one value. It may also take a context: see above.

    `role` and `value` are words for the error, such as "guardrail" and "text".
    """

    def __init__(self, function: Callable[..., Any], role: str, value: str) -> None:
        layers = Layers(function)
        self.name, self._function = layers.name, function
        self._contexts = context_parameters(function)
        self._parameters = layers.parameters()
        if self._parameters is None:  # A builtin, such as `int`.
            return
        others = [each for each in self._parameters if each.name not in self._contexts]
        form = f"Write it as: def {role}({value}, ctx: RunContext). The ctx is optional."
        if not others or others[0].kind is Parameter.VAR_KEYWORD:
            raise SetupError(f"The {role} {self.name} has no parameter for the {value}. {form}")
        if extra := next(filter(_is_needed, others[1:]), None):
            raise SetupError(
                f"The {role} {self.name} needs {extra.name}, but a run passes only the {value} "
                f"and a RunContext. {form}"
            )
        self._first = others[0]

    async def call(self, value: Any, ctx: Context[Any]) -> Any:
        """What the function returns. A plain one runs in a thread."""
        if self._parameters is None:
            return await threads.call(self._function, value)
        bound = inspect.Signature(self._parameters).bind_partial()
        bound.arguments[self._first.name] = (value,) if self._first.kind in VARIADIC else value
        bound.arguments |= {name: ctx._expecting(each) for name, each in self._contexts.items()}
        return await threads.call(self._function, *bound.args, **bound.kwargs)


def _is_needed(parameter: Parameter) -> bool:
    return parameter.default is Parameter.empty and parameter.kind not in VARIADIC
