"""Several models as one: when a model is down, the next one answers."""

from __future__ import annotations

import copy
import logging
from collections.abc import Callable, Collection
from dataclasses import replace

from agentkit.errors import ModelError, describe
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
        listener, streamed = request.on_text, list[str]()

        def on_text(piece: str) -> None:
            if listener and piece:
                streamed.append(piece)
                listener(piece)

        request = replace(request, on_text=on_text) if listener else request
        failures: list[str] = []
        errors: list[Exception] = []
        name = ""
        for model in [build(each) for each in self.models]:
            before, name, seen = name, name_of(model), None
            if errors:  # Only its type is logged, because its message may quote the prompt.
                why = type(errors[-1]).__name__
                log.warning("Falling back from %s to %s after %s", before, name, why)
            try:
                reply = await model.respond(seen := as_seen_by(model, request))
            except Exception as error:
                failures.append(f"{name}: {describe(error)}")
                if errors and seen is None:  # A backup that cannot see the task's files.
                    continue
                errors.append(error)
                # Text that someone has read cannot be taken back, so no other reply may follow it.
                if _is_outage(error) and not streamed:
                    continue
                if len(errors) == 1 or not isinstance(error, ModelError):
                    raise
                break
            if not isinstance(reply, Reply):
                return reply  # The loop explains that mistake.
            notes = [f"Fell back from {each}" for each in failures]
            return replace(reply, model=reply.model or name, notes=[*notes, *reply.notes])
        waits = [getattr(error, "retry_after", None) for error in errors]
        raise (OutOfCredit if isinstance(errors[-1], OutOfCredit) else ModelError)(
            "\n- ".join(["Every model that was asked has failed.", *failures]),
            status=getattr(errors[-1], "status", None),
            retry_after=min((wait for wait in waits if wait is not None), default=None),
            outage=_is_outage(errors[-1]),
        ) from errors[-1]

    def _with_each(self, choose: Callable[[Model | str], Model]) -> FallbackModel:
        """A copy that has `choose(model)` in place of each model."""
        chosen = copy.copy(self)
        chosen.models = tuple(map(choose, self.models))
        return self if chosen.models == self.models else chosen


def _is_outage(error: Exception) -> bool:
    if isinstance(error, ModelError):
        return error.outage
    return isinstance(error, TimeoutError | ConnectionError)  # From a model of the user's own.
