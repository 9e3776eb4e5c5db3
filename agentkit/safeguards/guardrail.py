"""One guardrail: how its function is called, and what its return value means."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Literal

from agentkit.conversion.callbacks import Callback
from agentkit.errors import GuardrailTripped, SetupError, describe
from agentkit.run.context import RunContext
from agentkit.run.scope import Scope

GuardrailFunction = Callable[..., str | Awaitable[str | None] | None]
Side = Literal["input", "output"]


class Guardrail:
    """A function of the text, which returns `None` to pass it or the reason to block it."""

    def __init__(self, function: GuardrailFunction, side: Side) -> None:
        if not callable(function):
            raise SetupError(
                f"{side}_guardrails= takes functions, not {function!r}. Pass a function without "
                "calling it. To use an agent as a guardrail, run it inside that function."
            )
        self._function = Callback(function, "guardrail", "text")
        self.name, self.side = self._function.name, side

    async def check(self, text: str, scope: Scope) -> None:
        """Return if the text may pass. Otherwise raise `GuardrailTripped`."""
        cause = None
        # Nobody listens to an agent that the function runs, because it may repeat the text.
        with replace(scope, listeners=()).open("guardrail", self.name) as inner:
            inner.span.details["side"] = self.side
            try:
                reason = await self._function.call(text, RunContext(inner))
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
