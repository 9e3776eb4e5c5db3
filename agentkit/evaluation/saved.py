"""The format of a saved report. Each trace in it has the format of a saved trace."""

from __future__ import annotations

import json
from hashlib import sha256
from typing import Any

from pydantic import BaseModel, PositiveInt, ValidationError

from agentkit.errors import SetupError, list_problems
from agentkit.evaluation.attempt import Attempt
from agentkit.evaluation.checks import Outcome, Verdict
from agentkit.system.keys import redact
from agentkit.tracing.span import Span

FORMAT, VERSION = "agentkit-report", 1


class SavedAttempt(BaseModel):
    name: str
    repeat: PositiveInt
    status: Outcome
    reason: str
    verdicts: list[tuple[str, Outcome, str]]
    trace: dict[str, Any] | None
    checking: dict[str, Any] | None


class SavedReport(BaseModel):
    names: list[str]
    repeats: PositiveInt
    stopped: str
    attempts: list[SavedAttempt]


def saved_name(name: str) -> str:
    """A case's name with no key in it. Names that differ only in a key still differ."""
    safe = redact(name)
    return name if safe == name else f"{safe} ({sha256(ascii(name).encode()).hexdigest()[:6]})"


def write(attempts: list[Attempt], names: list[str], repeats: int, stopped: str) -> str:
    """The fields of a report, as JSON."""
    saved = [
        {
            "name": saved_name(each.name),
            "repeat": each.repeat,
            "status": each.status,
            "reason": redact(each.reason),
            "verdicts": [(redact(v.check), v.status, redact(v.reason)) for v in each.verdicts],
            "trace": json.loads(each.result.trace.to_json()) if each.result else None,
            "checking": json.loads(each.checking.to_json()) if each.checking else None,
        }
        for each in attempts
    ]
    top = {"format": FORMAT, "version": VERSION, "repeats": repeats, "stopped": redact(stopped)}
    return json.dumps(top | {"names": [*map(saved_name, names)], "attempts": saved})


def read(text: str | bytes) -> tuple[list[Attempt], list[str], int, str]:
    """The fields that `write` saved."""
    try:
        data = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise ValueError("it is not an agentkit report")
        if type(data.get("version")) is not int or not 1 <= data["version"] <= VERSION:
            raise ValueError("its version is not known, so upgrade agentkit if it is newer")
        saved = SavedReport.model_validate(data)
        tries, planned = len(saved.attempts), len(saved.names) * saved.repeats
        if not {each.name for each in saved.attempts} <= set(saved.names):
            raise ValueError("a try belongs to no case")
        if not (saved.stopped or 0 < tries == planned):  # Or it could pass with its failures gone.
            raise ValueError(f"it has {tries} of its {planned} tries")
        return [*map(_attempt, saved.attempts)], saved.names, saved.repeats, saved.stopped
    except (ValueError, TypeError, RecursionError, SetupError) as error:
        why = list_problems(error) if isinstance(error, ValidationError) else str(error)
        raise SetupError(
            f"This report cannot be opened ({why:.300}). Pass all of the text that "
            "report.to_json() returned. For a file, that is Path(name).read_bytes()."
        ) from None


def _attempt(saved: SavedAttempt) -> Attempt:
    spans = saved.trace, saved.checking
    trace, checking = (Span.from_json(json.dumps(each)) if each else None for each in spans)
    verdicts = [Verdict(*each) for each in saved.verdicts]
    first = saved.name, saved.repeat, saved.status, saved.reason, trace.result if trace else None
    return Attempt(*first, verdicts=verdicts, checking=checking)
