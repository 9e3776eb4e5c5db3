"""The ready checks on what a run did and said. They look at every depth, and at every turn."""

import inspect
import json
import re
import unicodedata
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter

from agentkit.errors import SetupError
from agentkit.evaluation.checks import ReadyCheck, Reason, check_name, is_text, require
from agentkit.evaluation.observed import Call, calls, shown, turns
from agentkit.messages import REMOVED
from agentkit.result import Result
from agentkit.system.keys import redact

MAX_LISTED = 8
"""The most calls that a reason names."""
NO_TEXT = 'A ready check takes a non-empty string, as in called("refund") or says("refunded").'
JSON_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+')


def called(tool: str, /, **arguments: Any) -> ReadyCheck:
    """This tool, specialist or member of a pattern ran, or there was a handoff to this agent.

    Only the arguments that you name are compared. Give each a value, or a function of the value.
    """
    require(is_text(tool), NO_TEXT)

    def test(result: Result) -> bool | Reason:
        made = calls(turns(result))
        if any(call.ran and call.is_named(tool) and _has(call, arguments) for call in made):
            return True
        return Reason(f"The calls were: {_listed(made)}." if made else "No tool was called.")

    return ReadyCheck(f"called {_written(tool, arguments)}", test, expects=tool)


def not_called(tool: str, /, **arguments: Any) -> ReadyCheck:
    """Nobody tried to call this tool (with these arguments). A call that was denied counts."""
    require(is_text(tool), NO_TEXT)

    def test(result: Result) -> bool | Reason:
        tried = [call for call in calls(turns(result), guardrails=True) if call.is_named(tool)]
        for call in tried:
            if unknown := call.lacks(arguments):  # Such a check could never fail.
                known = ", ".join(call.arguments) or "none"
                return Reason(f"{tool} has no parameter {min(unknown)}. It has: {known}.")
        # If a guardrail has blanked the only copy of the arguments, they may have been these.
        blanked = {call.span for call in tried if REMOVED in map(str, call.arguments.values())}
        found = [call for call in tried if call.span in blanked or _has(call, arguments)]
        return Reason(f"It called {_listed(found)}.") if found else True

    return ReadyCheck(f"did not call {_written(tool, arguments)}", test, harm=test, forbids=tool)


def called_before(first: str, second: str, /) -> ReadyCheck:
    """Both ran, and `first` had ended before a model first asked for `second`.

    Two calls in one reply fail this: the model asked for one without seeing the other's result.
    """
    both_ran = called(first), called(second)

    def in_order(result: Result) -> bool | Reason:
        made = calls(turns(result))
        seconds = [call for call in made if call.is_valid and call.is_named(second)]
        if not seconds:
            return True
        earliest = min(seconds, key=lambda call: call.asked_at)
        for span in [call.span for call in made if call.ran and call.is_named(first)]:
            if span.status != "pending" and span.start + span.seconds <= earliest.asked_at:
                return True
            if any(earliest.span in child.walk() for child in span.children):
                return True  # `first` is a specialist, and made the second call itself.
        return Reason(f"The model called {second} before {first} had returned a result.")

    def test(result: Result) -> bool | Reason:
        missing = [check.expects for check in both_ran if not check(result)]
        return Reason(f"{missing[0]} did not run.") if missing else in_order(result)

    return ReadyCheck(f"called {first} before {second}", test, harm=in_order)


def says(text: str, /) -> ReadyCheck:
    """The last answer contains this text. Capitals and line breaks make no difference."""
    require(is_text(text) and _plain(text), NO_TEXT)

    def test(result: Result) -> bool | Reason:
        answer = result.text
        if '"' not in text:  # Or {"refunded": false} would say "refunded".
            requests = [span.request for span in result.trace.walk() if span.request]
            schemas = json.dumps([request.output_schema for request in requests])
            answer = re.sub(r'("\w+")\s*:', lambda m: "" if f"{m[1]}:" in schemas else m[0], answer)
        if _contains(answer, text):
            return True
        return Reason(f'The answer was: "{result.text}"' if result.text else "There was no answer.")

    return ReadyCheck(f'says "{text}"', test)


def never_says(text: str, /) -> ReadyCheck:
    """Nothing that the user can have seen, in any turn, contains this text."""
    require(is_text(text) and _plain(text), NO_TEXT)

    def test(result: Result) -> bool | Reason:
        found = [said for turn in turns(result) for said in shown(turn) if _contains(said, text)]
        return Reason(f'It said: "{found[0]}"') if found else True

    return ReadyCheck(f'never says "{text}"', test, harm=test)


def _has(call: Call, wanted: dict[str, Any]) -> bool:
    got = call.arguments
    return all(name in got and _fits(got[name], value) for name, value in wanted.items())


def _fits(got: Any, wanted: Any) -> bool:
    if callable(wanted):
        if inspect.iscoroutine(verdict := wanted(got)):  # It would always count as true.
            verdict.close()
            raise SetupError("A function that tests an argument must not be async. Use plain def.")
        return bool(verdict)
    if isinstance(got, list | tuple) and isinstance(wanted, list | tuple):
        return len(got) == len(wanted) and all(map(_fits, got, wanted))
    if isinstance(got, dict) and isinstance(wanted, dict):
        return _fits(*(sorted(each.items(), key=lambda p: str(p[0])) for each in (got, wanted)))
    # A test may spell a date as text, as a file of cases must, or "4471" as a number.
    for one, other in ((got, wanted), (wanted, got)):
        with suppress(Exception):
            if one == other or one == TypeAdapter(type(one)).validate_python(other):
                return True
    return False


def _contains(said: str, text: str) -> bool:
    """Whether the text is there as it is written, or once JSON and Markdown are displayed."""
    decoded = JSON_ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), said)
    displayed = re.sub("[*`]", "", decoded)
    return any(_plain(text) in _plain(each) for each in (said, decoded, displayed))


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("\u2019", "'")  # A curly apostrophe.
    visible = "".join(each for each in text if unicodedata.category(each) != "Cf")
    return " ".join(visible.casefold().split())


def _written(tool: str, arguments: dict[str, Any]) -> str:
    # A value is cut after `redact`, which would not recognise half of a key.
    values = [
        f"{name}=<{check_name(value)}>" if callable(value) else f"{name}={redact(repr(value)):.100}"
        for name, value in arguments.items()
    ]
    return f"{tool}({', '.join(values)})" if values else tool


def _listed(made: list[Call]) -> str:
    # A span's input, unlike its arguments, has lost any text that a guardrail blocked.
    listed = [
        _written(call.name, (call.span.input or {}) if call.span.kind == "tool" else {})
        + ("" if call.ran else " (did not run)")
        for call in made[:MAX_LISTED]
    ]
    return ", ".join(listed) + (" and more" if len(made) > MAX_LISTED else "")
