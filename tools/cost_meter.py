"""Run inside a lesson's kernel, to note each request that would go to the learner's own model."""

import json
from pathlib import Path
from unittest import mock

from agentkit import Model, RecordedModel, Reply, Request
from agentkit.models import choose, recorded
from agentkit.models.build import build
from agentkit.models.practice import PracticeModel


def note(log: str, tier: str | None, reply: Reply) -> Reply:
    with Path(log).open("a", encoding="utf-8") as file:
        file.write(json.dumps([tier, reply.usage.input_tokens, reply.usage.output_tokens]) + "\n")
    return reply


class Metered(PracticeModel):
    """The practice model, standing in for the learner's. It logs the size of each request."""

    def __init__(self, log: str, tier: str | None) -> None:
        self._log, self._tier = log, tier

    async def respond(self, request: Request) -> Reply:
        return note(self._log, self._tier, await super().respond(request))


def start(log: str) -> None:
    """Meter the models that follow AGENTKIT_MODEL. Scripts and pinned models stay free."""

    def metered(spec: Model | str | None) -> Model:
        if spec is None or isinstance(spec, str):
            tier = spec and spec.strip().lower()
            if tier in (None, "cheap", "smart"):
                return Metered(log, tier)
        return build(spec)

    def metered_replay(model: RecordedModel, request: Request) -> Reply:
        reply, tier = replay(model, request), model._asked_for
        if model in choose.stand_ins.values():  # A learner's LLM would be asked in its place.
            note(log, None if tier == "default" else tier, reply)
        return reply

    replay = RecordedModel._replay
    mock.patch.object(RecordedModel, "_replay", metered_replay).start()
    for module in (choose, recorded):
        mock.patch.object(module, "build", metered).start()
