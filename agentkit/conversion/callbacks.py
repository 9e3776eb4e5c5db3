"""Call a function that the user gave us, such as a guardrail, with a `RunContext` if it asks."""

from collections.abc import Callable
from contextlib import suppress
from inspect import Parameter, Signature
from typing import Any

from agentkit.conversion.callables import VARIADIC, Context, Layers, context_type
from agentkit.errors import SetupError
from agentkit.system import threads


def context_parameters(function: Callable[..., Any]) -> dict[str, Any]:
    """The parameters that take a `RunContext[T]`, each with its `T`.

    If none is annotated so, a bare second parameter is the context, as in `lambda text, ctx: ...`.
    """
    layers, found = Layers(function), {}
    parameters = layers.parameters() or []
    for each in parameters:
        with suppress(Exception):  # The other annotations do not matter here.
            if expected := context_type(layers.resolve(each.annotation)):
                found[each.name] = expected
    bare = [each for each in parameters[1:2] if _is_needed(each) and each.annotation is each.empty]
    return found or {each.name: Any for each in bare}


class Callback:
    """A plain or async function of one value. `role` and `value` are words for the error."""

    def __init__(self, function: Callable[..., Any], role: str, value: str) -> None:
        layers = Layers(function)
        self.name, self._function = layers.name, function
        self._contexts = context_parameters(function)
        if (parameters := layers.parameters()) is None:  # A builtin, such as `int`.
            parameters = [Parameter("value", Parameter.POSITIONAL_ONLY)]
        others = [each for each in parameters if each.name not in self._contexts]
        others = [each for each in others if each.kind is not each.VAR_KEYWORD]
        if not others or any(map(_is_needed, others[1:])):
            raise SetupError(
                f"The {role} {self.name} gets only the {value}, and a RunContext if it asks. "
                f"Write it as: def {role}({value}, ctx: RunContext). The ctx is optional."
            )
        self._signature, self._first = Signature(parameters), others[0]

    async def call(self, value: Any, ctx: Context[Any]) -> Any:
        """What the function returns. A plain one runs in a thread."""
        bound = self._signature.bind_partial()
        bound.arguments[self._first.name] = (value,) if self._first.kind in VARIADIC else value
        bound.arguments |= {name: ctx._expecting(each) for name, each in self._contexts.items()}
        return await threads.call(self._function, *bound.args, **bound.kwargs)


def _is_needed(parameter: Parameter) -> bool:
    return parameter.default is Parameter.empty and parameter.kind not in VARIADIC
