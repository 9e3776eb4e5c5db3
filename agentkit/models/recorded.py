"""Record what a model says, and replay it with no network, no key and no cost."""

import asyncio
import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from agentkit.errors import ModelError, SetupError
from agentkit.messages import ToolCall
from agentkit.models.build import build
from agentkit.models.fallback import FallbackModel
from agentkit.models.protocol import Model, Reply, Request
from agentkit.models.recorded_earlier import as_recorded
from agentkit.models.recording import REPLAYED, Exchange, Recording
from agentkit.models.service import ServiceModel
from agentkit.models.usage import Usage
from agentkit.system.env import setting

KEY_VARIABLES = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "AGENTKIT_API_KEY", "OLLAMA_API_KEY")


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
        self._exchanges()  # A bad file is refused before anything is spent.

    def __repr__(self) -> str:
        recorded = "" if self._model is None else f", {self.name!r}"
        return f"RecordedModel({self._file.path.name!r}{recorded})"

    @property
    def name(self) -> str:
        """The name of the model that is or was recorded."""
        if self._model is not None:
            return str(getattr(self._model, "name", type(self._model).__name__))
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
            return self._replay(request)
        try:
            reply = await self._model.respond(request)
        except ModelError as error:
            await asyncio.to_thread(self._file.add, self._exchange(request, error))
            raise
        await asyncio.to_thread(self._file.add, self._exchange(request, reply))
        return reply

    def _exchange(self, request: Request, outcome: Reply | ModelError) -> Exchange:
        data: dict[str, object] = {"model": self.name, "asked_for": self._asked_for}
        data["request"] = _describe(request)
        if isinstance(outcome, ModelError):
            data["error"] = {
                "message": str(outcome),
                "status": outcome.status,
                "outage": outcome.outage,
            }
        else:  # The file keeps a part of this.
            calls = [vars(call) for call in outcome.calls]
            data["reply"] = {**vars(outcome), **vars(outcome.usage), "calls": calls}
            data["model"] = outcome.model or self.name
        return Exchange(**self._without_keys(data), exact=True)

    def _asked(self, request: Request) -> Any:
        """A request in the form in which it is saved."""
        return self._without_keys(_describe(request))

    def _find(self, request: Request) -> list[Exchange]:
        asked = self._asked(request)
        return [each for each in self._mine() if each.request == asked] or [
            each
            for each in self._mine()
            if not each.exact and as_recorded(asked, each.request) == each.request
        ]

    def _replay(self, request: Request) -> Reply:
        found = self._find(request)
        if not found:
            raise SetupError(self._difference(request))
        # A repeated request gets its replies in turn, and then over again: cells get re-run.
        key = json.dumps([self._asked_for, self._asked(request)], sort_keys=True)
        exchange = found[self._played[key] % len(found)]
        self._played[key] += 1
        return self._play(exchange, request)

    def _play(self, exchange: Exchange, request: Request) -> Reply:
        if exchange.error:
            failed = exchange.error
            error = ModelError(failed.message, status=failed.status, outage=failed.outage)
            error.add_note(REPLAYED)
            raise error
        saved = deepcopy(exchange.reply)
        assert saved is not None
        if request.on_text:
            for word in re.findall(r"\S+\s*|\s+", saved.text):
                request.on_text(word)
        return Reply(
            text=saved.text,
            calls=[ToolCall(**vars(call)) for call in saved.calls],
            usage=Usage(1, saved.input_tokens, saved.output_tokens, saved.cost, saved.estimated),
            stop=saved.stop,
            notes=[*saved.notes, REPLAYED],
            scores=saved.scores,
            model=exchange.model,
        )

    def _exchanges(self) -> list[Exchange]:
        exchanges = self._file.read()
        if not exchanges and self._model is None:
            raise SetupError(
                f"There is no recording in {self._file.path}. Check the path, or make one with "
                "RecordedModel(path, model) or AGENTKIT_RECORD."
            )
        return exchanges

    def _mine(self) -> list[Exchange]:
        """By a setting, one file holds several models: "cheap" must not get what "smart" said."""
        wanted = self._asked_for
        return [
            each for each in self._exchanges() if not wanted or each.asked_for in (wanted, None)
        ]

    def _without_keys(self, data: object) -> Any:
        """Plain JSON with keys blanked out, in case a user or a tool put one in the text."""
        keys = [setting(name) for name in KEY_VARIABLES]
        models = self._model.models if isinstance(self._model, FallbackModel) else [self._model]
        keys += [each.endpoint().key for each in models if isinstance(each, ServiceModel)]
        text = json.dumps(data, ensure_ascii=False, default=str)
        for key in keys:
            if key and len(key) >= 12:  # A shorter one is a stand-in, such as "ollama".
                text = text.replace(key, "[key]")
        text = re.sub(r"(?:\b|(?<=\\[nrt]))sk-[\w-]{20,}", "[key]", text)
        return json.loads(text.encode(errors="replace"), parse_constant=str)

    def _changes(self, new: Request) -> dict[str, tuple[str, str]]:
        """Each field in which a request differs from the closest one: as it was, and as it is."""
        asked = self._asked(new)

        def compare(each: Exchange) -> tuple[dict[str, str], dict[str, str]]:
            request = asked if each.exact else as_recorded(asked, each.request)
            return (
                dict(_fields({"model": self._asked_for and each.asked_for, **each.request})),
                dict(_fields({"model": self._asked_for, **request})),
            )

        pairs = map(compare, self._exchanges())
        then, now = min(pairs, key=lambda pair: len(pair[0].items() ^ pair[1].items()))
        return {
            name: (then.get(name, "(nothing)"), now.get(name, "(nothing)"))
            for name in now | then
            if now.get(name) != then.get(name)
        }

    def _difference(self, request: Request) -> str:
        changed = self._changes(request)
        lines = [
            f"{self._file.path.name} has no reply to this request. The closest one differs in:"
        ]
        for name, (old, new) in list(changed.items())[:4]:
            start = max(first_difference(old, new) - 40, 0)
            lines += [
                f"  {name}",
                f"    recorded: {_clip(old, start)}",
                f"    now:      {_clip(new, start)}",
            ]
        if len(changed) > 4:
            lines.append(f"  and {len(changed) - 4} more")
        return "\n".join([*lines, "Undo the change, or record again."])


def by_setting(path: str, asked_for: str, model: Model | None) -> RecordedModel:
    """The stand-in for an agent's model under `AGENTKIT_RECORD` or `AGENTKIT_REPLAY`."""
    recorded = RecordedModel.__new__(RecordedModel)
    recorded._file, recorded._played = _shared(path)
    recorded._model, recorded._asked_for = model, asked_for
    recorded._exchanges()
    return recorded


@cache
def _shared(path: str) -> tuple[Recording, Counter[str]]:
    return Recording(Path(path).resolve()), Counter()


def _describe(request: Request) -> dict[str, Any]:
    """What decides a reply. Call ids, time-outs and providers' private data do not."""
    messages = []
    for message in request.messages:
        calls = [
            {"name": c.name, "arguments": c.arguments, "result": c.result} for c in message.calls
        ]
        messages.append(_filled(role=message.role, text=message.text, calls=calls))
    settings = request.settings
    extra = json.dumps(dict(settings.extra), sort_keys=True, default=str)
    return _filled(
        instructions=request.instructions,
        messages=messages,
        tools=[vars(tool) for tool in request.tools],
        output_schema=request.output_schema,
        temperature=settings.temperature,
        max_tokens=settings.max_tokens,
        effort=settings.effort,
        # Only a hash, because these fields may hold a secret.
        extra=sha256(extra.encode()).hexdigest()[:16] if settings.extra else None,
    )


def _filled(**fields: object) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value not in (None, "", [])}


def _fields(value: object, name: str = "") -> Iterator[tuple[str, str]]:
    """Nested data as pairs, such as ("messages[0].text", "'Hello'")."""
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from _fields(item, f"{name}.{key}".lstrip("."))
    elif isinstance(value, list) and value:
        for index, item in enumerate(value):
            yield from _fields(item, f"{name}[{index}]")
    elif (name, value) != ("model", None):
        yield name, repr(value)


def first_difference(old: str, new: str) -> int:
    """The index at which two texts begin to differ."""
    return next((i for i in range(len(old)) if old[i] != new[i : i + 1]), len(old))


def _clip(text: str, start: int) -> str:
    return (
        ("..." if start else "")
        + text[start : start + 120]
        + ("..." if text[start + 120 :] else "")
    )
