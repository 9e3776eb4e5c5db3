"""The format of a saved report. Each trace in it has the format of a saved trace."""

import json
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, PositiveInt, ValidationError

from agentkit.errors import SetupError, list_problems
from agentkit.evaluation.attempt import Attempt
from agentkit.evaluation.checks import Outcome, Verdict
from agentkit.system.keys import redact
from agentkit.tracing.span import Span

Text = Annotated[str, AfterValidator(redact)]


class SavedAttempt(BaseModel):
    name: Text
    repeat: PositiveInt
    status: Outcome
    reason: Text
    verdicts: list[tuple[Text, Outcome, Text]]
    trace: dict[str, Any] | None
    checking: dict[str, Any] | None


class SavedReport(BaseModel):
    format: Literal["agentkit-report"]
    version: Literal[1]
    repeats: PositiveInt
    stopped: Text
    names: list[Text]
    attempts: list[SavedAttempt]


def write(attempts: list[Attempt], **fields: Any) -> str:
    """The fields of a report, as JSON with no API key in it."""
    saved: list[Any] = []
    for each in attempts:
        spans = {"trace": each.result.trace if each.result else None, "checking": each.checking}
        traces = {name: json.loads(s.to_json()) if s else None for name, s in spans.items()}
        verdicts = [(verdict.check, verdict.status, verdict.reason) for verdict in each.verdicts]
        saved.append(vars(each) | traces | {"verdicts": verdicts})
    report = SavedReport(format="agentkit-report", version=1, attempts=saved, **fields)
    return json.dumps(report.model_dump())


def read(text: str | bytes) -> tuple[list[Attempt], list[str], int, str]:
    """The fields that `write` saved."""
    try:
        data = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
        saved = SavedReport.model_validate(data)
        tries = {(each.name, each.repeat) for each in saved.attempts}
        is_whole = saved.stopped or 0 < len(tries) == len(saved.names) * saved.repeats
        if not is_whole or {name for name, _ in tries} - set(saved.names):
            raise ValueError("its tries do not match its cases")  # Its failures may be gone.
        return [*map(_attempt, saved.attempts)], saved.names, saved.repeats, saved.stopped
    except (ValueError, TypeError, RecursionError, SetupError) as error:
        why = list_problems(error) if isinstance(error, ValidationError) else str(error)
        raise SetupError(
            f"This report cannot be opened ({why:.300}). Pass all the text of report.to_json(), as "
            "in Path(name).read_bytes(). If its version is newer, upgrade agentkit."
        ) from None


def _attempt(saved: SavedAttempt) -> Attempt:
    spans = saved.trace, saved.checking
    trace, checking = (Span.from_json(json.dumps(each)) if each else None for each in spans)
    first = saved.name, saved.repeat, saved.status, saved.reason, trace.result if trace else None
    return Attempt(*first, verdicts=[Verdict(*each) for each in saved.verdicts], checking=checking)
