"""Record what a model says, and replay it with no network, no key and no cost."""

import asyncio
import json
import os
import re
from collections import Counter
from functools import cache
from pathlib import Path

from agentkit.errors import ModelError, SetupError
from agentkit.messages import ToolCall
from agentkit.models.build import build
from agentkit.models.matching import NOTHING, describe, differences, without_keys
from agentkit.models.protocol import Model, Reply, Request, name_of
from agentkit.models.recording import REPLAYED, Exchange, Recording
from agentkit.models.sight import as_seen_by
from agentkit.models.usage import Usage


class RecordedModel:
    """`RecordedModel(path, model)` records a model to a file. `RecordedModel(path)` replays it.

    A reply is found by its request, so requests may come in any order. A request that was never
    recorded is a `SetupError` that shows how it differs from the closest one.
    """

    def __init__(self, path: str | os.PathLike[str], model: Model | str | None = None) -> None:
        self._file = Recording(Path(path).expanduser().resolve())
        self._model = None if model is None else build(model)
        self._asked_for: str | None = None
        self._played: Counter[str] = Counter()
        self._mine()  # A bad file is refused before anything is spent.

    def __repr__(self) -> str:
        recorded = "" if self._model is None else f", {self.name!r}"
        return f"RecordedModel({self._file.path.name!r}{recorded})"

    @property
    def name(self) -> str:
        """The name of the model that is or was recorded."""
        if self._model is not None:
            return name_of(self._model)
        return next((each.model for each in reversed(self._mine())), "recording")

    @property
    def priced(self) -> bool:
        """Whether replies come with a cost. In a replay, that is their cost when recorded."""
        if self._model is not None:
            return bool(getattr(self._model, "priced", True))
        return all(each.reply.cost is not None for each in self._mine() if each.reply)

    async def respond(self, request: Request) -> Reply:
        """Ask the model and save its reply, or look the reply up."""
        if self._model is None:
            await asyncio.sleep(0)  # So that what ran side by side overlaps in the trace too.
            return self._replay(request)
        try:
            # Files are hidden from a blind model only here, so that a replay finds the request.
            reply = await self._model.respond(as_seen_by(self._model, request))
        except ModelError as error:
            await asyncio.to_thread(self._file.add, self._exchange(request, error))
            raise
        await asyncio.to_thread(self._file.add, self._exchange(request, reply))
        return reply

    def _exchange(self, request: Request, outcome: Reply | ModelError) -> Exchange:
        data: dict[str, object] = {"model": self.name, "asked_for": self._asked_for}
        if isinstance(outcome, ModelError):  # The file keeps only some of these fields.
            data["error"] = {**vars(outcome), "message": str(outcome), "result": None}
        else:
            calls = [vars(call) for call in outcome.calls]
            data["reply"] = {**vars(outcome), **vars(outcome.usage), "calls": calls}
            data["model"] = outcome.model or self.name
        return Exchange(**without_keys(data), request=describe(request), exact=True)

    def _find(self, request: Request) -> list[Exchange]:
        asked, mine = describe(request), self._mine()
        same = [each for each in mine if each.request == asked]
        return same or [e for e in mine if not any(differences(e.request, asked, e.exact))]

    def _changes(self, request: Request) -> dict[str, tuple[str, str]]:
        """Each field that differs from the closest recorded request: as it was, and as it is."""
        now, found = {"model": self._asked_for, **describe(request)}, []
        for each in self._file.read():
            tier = self._asked_for and (each.asked_for or self._asked_for)
            then = {"model": tier, **each.request}
            found.append({name: (a, b) for name, a, b in differences(then, now, each.exact)})
        return min(found, key=_distance)

    def _replay(self, request: Request) -> Reply:
        if not (found := self._find(request)):
            raise SetupError(_difference(self._file.path.name, self._changes(request)))
        # A repeated request gets its replies in turn, and then over again: cells get re-run.
        key = json.dumps([self._asked_for, found[0].request], sort_keys=True)
        self._played[key] += 1
        return play(found[(self._played[key] - 1) % len(found)], request)

    def _mine(self) -> list[Exchange]:
        """By a setting, one file holds several models: "cheap" must not get what "smart" said."""
        exchanges, wanted = self._file.read(), self._asked_for
        if not exchanges and self._model is None:
            raise SetupError(
                f"There is no recording in {self._file.path}. Check the path, or make one with "
                "RecordedModel(path, model) or AGENTKIT_RECORD."
            )
        return [each for each in exchanges if not wanted or each.asked_for in (wanted, None)]


def by_setting(path: str, asked_for: str, model: Model | None) -> RecordedModel:
    """The stand-in for an agent's model under `AGENTKIT_RECORD` or `AGENTKIT_REPLAY`."""
    recorded = RecordedModel.__new__(RecordedModel)
    recorded._file, recorded._played = _shared(Path(path).expanduser().resolve())
    recorded._model, recorded._asked_for = model, asked_for
    recorded._mine()
    return recorded


@cache
def _shared(path: Path) -> tuple[Recording, Counter[str]]:
    return Recording(path), Counter()


def play(exchange: Exchange, request: Request) -> Reply:
    """Give a recorded reply, or raise a recorded error."""
    if failed := exchange.error:
        error = ModelError(failed.message, status=failed.status, outage=failed.outage)
        error.add_note(REPLAYED)
        raise error
    saved = exchange.model_dump(include={"reply"})["reply"]  # A copy, which a tool may change.
    if request.on_text:
        for word in re.findall(r"\S+\s*|\s+", saved["text"]):
            request.on_text(word)
    usage = {name: saved.pop(name) for name in vars(Usage()) if name in saved}
    saved |= {
        "calls": [ToolCall(**c) for c in saved["calls"]],
        "notes": [*saved["notes"], REPLAYED],
        "model": exchange.model,
    }
    return Reply(**saved, usage=Usage(1, **usage))


def first_difference(old: str, new: str) -> int:
    """The index at which two texts begin to differ."""
    return next((i for i in range(len(old)) if old[i] != new[i : i + 1]), len(old))


def _distance(changed: dict[str, tuple[str, str]]) -> tuple[int, int]:
    """How many values differ and, to break a tie, how many of their words."""
    values = sum(value != NOTHING for pair in changed.values() for value in pair)
    return values, sum(len(set(old.split()) ^ set(new.split())) for old, new in changed.values())


def _difference(file: str, changed: dict[str, tuple[str, str]]) -> str:
    lines = [f"{file} has no reply to this request. The closest one differs in:"]
    for name, texts in list(changed.items())[:4]:
        start = max(first_difference(*texts) - 40, 0)
        old, new = (("..." if start else "") + text[start : start + 120] for text in texts)
        lines += [f"  {name}", f"    recorded: {old}", f"    now:      {new}"]
    return "\n".join([*lines, "Undo the change, or record again."])
