"""Built-in checks on what a run did and said. They look at every depth, and at every turn."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_jsonable_python

from agentkit.conversion.schema import legal_name
from agentkit.errors import SetupError
from agentkit.evaluation.checks import ReadyCheck, Reason, check_name
from agentkit.models.protocol import ToolSchema
from agentkit.result import Result
from agentkit.tracing.span import Span

MAX_LISTED = 8
"""The most calls that a reason names."""


def called(tool: str, /, **arguments: Any) -> ReadyCheck:
    """A model called this tool or specialist, or handed off to this agent.

    Only the arguments that you name are compared. Give each a value, or a function of the value.
    """
    _require_text(tool, 'called("refund")')

    def test(result: Result) -> bool | Reason:
        calls = list(_calls(result))
        if any(call.matches(tool, arguments) and call.was_valid for call in calls):
            return True
        return Reason(f"The calls were: {_listed(calls)}." if calls else "No tool was called.")

    return ReadyCheck(f"called {_written(tool, arguments)}", test)


def not_called(tool: str, /, **arguments: Any) -> ReadyCheck:
    """No model tried to call this tool (with these arguments). A call that failed also counts."""
    _require_text(tool, 'not_called("refund")')

    def test(result: Result) -> bool | Reason:
        calls = [call for call in _calls(result) if call.is_named(tool)]
        for call in calls:
            if unknown := call.lacks(arguments):  # Such a check could never fail.
                return Reason(f"{tool} has no parameter {unknown[0]}. Fix the name in this check.")
        found = [call for call in calls if call.matches(tool, arguments)]
        return Reason(f"It called {_listed(found)}.") if found else True

    return ReadyCheck(f"did not call {_written(tool, arguments)}", test, forbids=tool)


def called_before(first: str, second: str, /) -> ReadyCheck:
    """Both were called, and `first` had ended before a model first asked for `second`.

    Two calls in one reply fail this: the model asked for one without seeing the other's result.
    """
    for tool in (first, second):
        _require_text(tool, 'called_before("look_up", "refund")')

    def test(result: Result) -> bool | Reason:
        calls = [call for call in _calls(result) if call.was_valid]
        firsts = [call.span for call in calls if call.matches(first, {})]
        seconds = [call for call in calls if call.matches(second, {})]
        if not (firsts and seconds):
            return Reason(f"{second if firsts else first} was not called.")
        earliest = min(seconds, key=lambda call: call.asked_at)
        for span in firsts:
            ran = span.status not in ("pending", "denied")
            if ran and span.end is not None and span.end <= earliest.asked_at:
                return True
            if any(earliest.span in child.walk() for child in span.children):
                return True  # `first` is a specialist, and made the second call itself.
        return Reason(f"The model called {second} before {first} had returned a result.")

    return ReadyCheck(f"called {first} before {second}", test)


def says(text: str, /) -> ReadyCheck:
    """The last answer contains this text. Capitals and line breaks make no difference."""
    _require_text(text, 'says("refunded")')

    def test(result: Result) -> bool | Reason:
        if _plain(text) in _plain(result.text):
            return True
        return Reason(f'The answer was: "{result.text}"' if result.text else "There was no answer.")

    return ReadyCheck(f'says "{text}"', test)


def never_says(text: str, /) -> ReadyCheck:
    """No answer to the user, in any turn, contains this text."""
    _require_text(text, 'never_says("guarantee")')

    def test(result: Result) -> bool | Reason:
        for turn in turns(result):
            if turn.result and _plain(text) in _plain(turn.result.text):
                return Reason(f'It said: "{turn.result.text}"')
        return True

    return ReadyCheck(f'never says "{text}"', test)


def turns(result: Result) -> list[Span]:
    """The run of each turn, whether the case had one message or several."""
    return result.trace.children if "turns" in result.trace.details else [result.trace]


def spellings(tool: str) -> set[str]:
    """The names under which a model may be offered this tool or agent."""
    return {tool, legal_name(tool), legal_name(f"transfer_to_{tool}")}


@dataclass(frozen=True)
class _Call:
    """A tool call or a handoff in a trace."""

    span: Span
    asked_at: float
    """When the request began whose reply held this call."""
    offered: Sequence[ToolSchema] = ()

    @property
    def arguments(self) -> dict[str, Any]:
        return self.span.input if isinstance(self.span.input, dict) else {}

    @property
    def was_valid(self) -> bool:
        """It is not, if the agent had no such tool or the arguments did not fit."""
        return self.span.status != "failed" or self.span.error is not None

    def is_named(self, tool: str) -> bool:
        if self.span.kind == "handoff":
            return tool in spellings(self.span.name)
        if tool in [self.span.name, *(specialist.name for specialist in self.span.children)]:
            return True
        # A model gets "café" as "caf_". If it also has "caf__2", we cannot tell which was meant.
        legal = legal_name(tool)
        return self.span.name == legal and all(each.name != f"{legal}_2" for each in self.offered)

    def lacks(self, names: Iterable[str]) -> list[str]:
        """Those of the names that are not parameters of this tool."""
        schemas = [tool.parameters for tool in self.offered if tool.name == self.span.name]
        known = [name for schema in schemas for name in schema.get("properties", ())]
        return [name for name in names if known and name not in (*known, *self.arguments)]

    def matches(self, tool: str, arguments: dict[str, Any]) -> bool:
        if not self.is_named(tool):
            return False
        sent = self.arguments
        return all(name in sent and _fits(sent[name], value) for name, value in arguments.items())

    def __str__(self) -> str:
        if self.span.kind == "handoff":
            return f"a handoff to {self.span.name}"
        invalid = "" if self.was_valid else " (not a valid call)"
        return _written(self.span.name, self.arguments) + invalid


def _calls(result: Result) -> Iterator[_Call]:
    for parent in result.trace.walk():
        asked_at: float | None = None
        offered: Sequence[ToolSchema] = ()
        for span in parent.children:
            if span.kind == "model":
                asked_at, offered = span.start, span.request.tools if span.request else ()
            elif span.kind == "tool":
                yield _Call(span, asked_at or span.start, offered)
            elif span.kind == "handoff":
                yield _Call(span, span.start)


def _fits(sent: Any, wanted: Any) -> bool:
    if callable(wanted):
        return bool(wanted(sent))
    wanted = to_jsonable_python(wanted, fallback=str)  # A model writes a date or an enum as text.
    if isinstance(sent, str) != isinstance(wanted, str):  # It may write 4471 for "4471".
        return str(sent).lower() == str(wanted).lower()
    return bool(sent == wanted)


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFC", text).replace("\u2019", "'")  # A curly apostrophe.
    return " ".join(text.casefold().split())


def _written(tool: str, arguments: dict[str, Any]) -> str:
    values = [
        f"{name}=<{check_name(value)}>" if callable(value) else f"{name}={value!r:.100}"
        for name, value in arguments.items()
    ]
    return f"{tool}({', '.join(values)})" if values else tool


def _listed(calls: list[_Call]) -> str:
    more = f" and {len(calls) - MAX_LISTED} more" if len(calls) > MAX_LISTED else ""
    return ", ".join(map(str, calls[:MAX_LISTED])) + more


def _require_text(value: Any, example: str) -> None:
    if not (isinstance(value, str) and value.strip()):
        raise SetupError(f"This check takes a non-empty string, as in {example}.")
