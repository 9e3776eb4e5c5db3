"""Several models as one: when a model is down, the next one answers."""

from __future__ import annotations

import copy
import logging
from collections.abc import Callable, Collection
from dataclasses import replace

from agentkit.errors import ModelError, SetupError, describe
from agentkit.models.build import build
from agentkit.models.protocol import Model, OutOfCredit, Reply, Request, name_of
from agentkit.models.sight import as_seen_by

log = logging.getLogger("agentkit.fallback")


class FallbackModel:
    """Asks the first model. On an outage, a time-out or a rate limit, it asks the next.

    Each is a model or a string, as in `FallbackModel("anthropic", "openai")`. Every request starts
    again with the first. A refusal or a mistake in set-up is never passed on to another model.
    """

    def __init__(self, first: Model | str, *others: Model | str) -> None:
        # A string is looked up when a run starts, as an agent's own model string is.
        self.models = tuple(m if isinstance(m, str) else build(m) for m in (first, *others))
        """The models, in the order in which they are asked."""

    def __repr__(self) -> str:
        return f"FallbackModel({', '.join(map(repr, self.models))})"

    @property
    def name(self) -> str:
        """What a trace calls it until one of its models has answered."""
        return " or ".join(dict.fromkeys(map(name_of, self.models)))

    @property
    def priced(self) -> bool:
        """Whether the reply comes with a cost, whichever model gives it."""
        return all(getattr(build(each), "priced", True) for each in self.models)

    @property
    def unreadable(self) -> Collection[str]:
        """What the first model cannot read. A file never goes to a backup while that one is up."""
        return getattr(build(self.models[0]), "unreadable", ())

    async def respond(self, request: Request) -> Reply:
        """Return the first reply that a model gives. If all are down, raise `ModelError`."""
        listener, has_streamed = request.on_text, False

        def on_text(piece: str) -> None:
            nonlocal has_streamed
            if listener and piece:
                has_streamed = True
                listener(piece)

        if listener:
            request = replace(request, on_text=on_text)
        failures: list[tuple[str, Exception]] = []
        for model in [build(each) for each in self.models]:
            if failures:
                name, failure = failures[-1]
                why = type(failure).__name__  # Not its message, which may quote the prompt.
                log.warning("Falling back from %s to %s after %s", name, name_of(model), why)
            try:
                seen = as_seen_by(model, request)
            except SetupError as error:  # The outage is still the reason why the task failed.
                failures.insert(0, (name_of(model), error))
                continue
            try:
                reply = await model.respond(seen)
            except Exception as error:
                failures.append((name_of(model), error))
                # Text that someone has read cannot be taken back, so no other reply may follow it.
                if _is_outage(error) and not has_streamed:
                    continue
                if len(failures) == 1 or not isinstance(error, ModelError):
                    raise
                break
            else:
                return _signed(reply, name_of(model), failures)
        raise _all_failed(failures) from failures[-1][1]

    def _with_each(self, choose: Callable[[Model | str], Model]) -> FallbackModel:
        """A copy that has `choose(model)` in place of each model."""
        chosen = copy.copy(self)
        chosen.models = tuple(map(choose, self.models))
        return self if chosen.models == self.models else chosen


def _is_outage(error: Exception) -> bool:
    if isinstance(error, ModelError):
        return error.outage
    return isinstance(error, TimeoutError | ConnectionError)  # From a model of the user's own.


def _signed(reply: Reply, name: str, failures: list[tuple[str, Exception]]) -> Reply:
    """The reply, with the name of the model that gave it and a note on each one that failed."""
    if not isinstance(reply, Reply):
        raise SetupError(f"{name}.respond must return a Reply, not a {type(reply).__name__}.")
    notes = [f"Fell back from {failed}: {describe(error)}" for failed, error in failures]
    return replace(reply, model=reply.model or name, notes=[*notes, *reply.notes])


def _all_failed(failures: list[tuple[str, Exception]]) -> ModelError:
    """One error that names every model. It has the last one's status, and the shortest wait."""
    lines = [f"- {name}: {describe(error)}" for name, error in failures]
    waits = [getattr(error, "retry_after", None) for _, error in failures]
    _, last = failures[-1]
    kind = OutOfCredit if isinstance(last, OutOfCredit) else ModelError
    return kind(
        "\n".join(["Every model that was asked has failed.", *lines]),
        status=getattr(last, "status", None),
        retry_after=min((wait for wait in waits if wait is not None), default=None),
        outage=_is_outage(last),
    )
