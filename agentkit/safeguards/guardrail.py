"""One guardrail: how its function is called, and what its return value means."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from inspect import Parameter
from typing import Any, Literal

from agentkit.conversion.annotations import resolve
from agentkit.conversion.callables import VARIADIC, Layers
from agentkit.errors import GuardrailTripped, SetupError, describe
from agentkit.run.context import RunContext, context_type
from agentkit.run.scope import Scope
from agentkit.system import threads

GuardrailFunction = Callable[..., str | Awaitable[str | None] | None]
Side = Literal["input", "output"]

FORM = "Write it as: def check(text: str, ctx: RunContext) -> str | None. The ctx is optional."


class Guardrail:
    """A function of the text, which returns `None` to pass it or the reason to block it."""

    def __init__(self, function: GuardrailFunction, side: Side) -> None:
        if not callable(function):
            raise SetupError(
                f"{side}_guardrails= takes functions, not {function!r}. Pass a function without "
                "calling it. To use an agent as a guardrail, run it inside that function."
            )
        layers = Layers(function)
        self.name, self.side, self._function = layers.name, side, function
        self._signature = layers.signature(f"The guardrail {self.name}")
        self._contexts: dict[str, Any] = {}
        """The parameters that get a `RunContext`, each with the type of context that it expects."""
        self._text = ""
        """The parameter that gets the text."""
        for parameter in self._signature.parameters.values():
            self._assign(parameter, layers)
        if not self._text:
            raise SetupError(f"The guardrail {self.name} has no parameter for the text. {FORM}")

    async def check(self, text: str, scope: Scope) -> None:
        """Return if the text may pass. Otherwise raise `GuardrailTripped`."""
        cause = None
        # Nobody listens to an agent that the function runs, because it may repeat the text.
        with replace(scope, listeners=()).open("guardrail", self.name) as inner:
            inner.span.details["side"] = self.side
            try:
                reason = await self._call(text, inner)
            except Exception as error:
                scope.raise_if_stopped(error)  # A SetupError or a used-up budget stops everything.
                cause, reason = error, f"The guardrail raised {describe(error)}"
            if reason is None:
                return
            if not (isinstance(reason, str) and reason.strip()):
                what = repr(reason) if isinstance(reason, bool | str) else type(reason).__name__
                raise SetupError(
                    f"The guardrail {self.name} returned {what}. Return None to pass the text, or "
                    'the reason to block it, as in: return "It holds a card number."'
                )
            inner.span.status = "failed" if cause else "denied"
            inner.span.output, inner.span.error = reason, cause
        message = f"The guardrail {self.name} blocked the {self.side} of {scope.path[-1]}."
        raise GuardrailTripped(
            message, guardrail=self.name, reason=reason, side=self.side
        ) from cause

    def _assign(self, parameter: Parameter, layers: Layers) -> None:
        """Decide what a parameter gets: the text, a context, or its own default."""
        hint = None
        with suppress(SetupError):  # Only a context's annotation matters here.
            hint = resolve(parameter.annotation, layers.names(), self.name)
        if expected := context_type(hint):
            self._contexts[parameter.name] = expected
        elif not self._text and parameter.kind is not Parameter.VAR_KEYWORD:
            self._text = parameter.name
        elif parameter.default is Parameter.empty and parameter.kind not in VARIADIC:
            if self._contexts or parameter.annotation is not Parameter.empty:
                raise SetupError(
                    f"The guardrail {self.name} needs {parameter.name}, but a run passes only the "
                    f"text and a RunContext. {FORM}"
                )
            self._contexts[parameter.name] = Any  # As in `lambda text, ctx: ...`.

    async def _call(self, text: str, scope: Scope) -> Any:
        takes_many = self._signature.parameters[self._text].kind is Parameter.VAR_POSITIONAL
        bound = self._signature.bind_partial()
        bound.arguments[self._text] = (text,) if takes_many else text
        for name, expected in self._contexts.items():
            bound.arguments[name] = RunContext(scope, expected)
        return await threads.call(self._function, *bound.args, **bound.kwargs)
