"""From what an agent says in `model=` to the model that answers."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import cast

from agentkit.errors import SetupError
from agentkit.models.build import build
from agentkit.models.protocol import Model
from agentkit.system.env import setting

_forced: ContextVar[Model | None] = ContextVar("agentkit_model", default=None)

stand_ins: dict[str, Model] = {}
"""Models that answer for "default", "cheap" or "smart". A lesson puts its recording here."""


def get_model(spec: Model | str | None = None) -> Model:
    """The model that an agent with `model=spec` would use right now."""
    forced = _forced.get()
    return _choose(spec) if forced is None else forced


@contextmanager
def use_model(model: Model | str) -> Iterator[Model]:
    """Make every agent that runs inside the `with` block use this model, whatever it names."""
    chosen = _choose(model)
    token = _forced.set(chosen)
    try:
        yield chosen
    finally:
        _forced.reset(token)


def _wants_stand_ins() -> bool:
    """Asked for each run, so that choosing an LLM takes effect in a running kernel."""
    from agentkit.models.catalog import identify

    return setting("AGENTKIT_LESSONS") == "recorded" or identify(None).provider == "practice"


def _choose(spec: Model | str | None) -> Model:
    # A `FallbackModel` has each of its models chosen now, so a backup's missing key shows early.
    if with_each := getattr(type(spec), "_with_each", None):
        return cast(Model, with_each(spec, _choose))
    record, replay = setting("AGENTKIT_RECORD"), setting("AGENTKIT_REPLAY")
    if record and replay:
        raise SetupError("AGENTKIT_RECORD and AGENTKIT_REPLAY are both set. Remove one.")
    is_string = spec is None or isinstance(spec, str)
    asked_for = str(spec or "default") if is_string else getattr(spec, "asked_for", None)
    if is_string and asked_for in stand_ins and not (record or replay) and _wants_stand_ins():
        return stand_ins[asked_for]
    # A script, the practice model or a user's own model was pinned on purpose, and is not recorded.
    if not (path := record or replay) or not asked_for or asked_for.lower().startswith("practice"):
        return build(spec)
    from agentkit.models.recorded import by_setting

    return by_setting(path, asked_for, build(spec) if record else None)
