"""One turn of a chat in the terminal. Answers go to stdout, and all else to stderr."""

import sys
from collections.abc import Callable, Collection
from typing import Any

from agentkit import AgentKitError, Deny, Event, GuardrailTripped, Pending, Result, Session
from agentkit.runnable import Runnable
from agentkit.views.words import harmless


def run_in_terminal(
    agent: Runnable,
    task: str | None,
    *,
    session: Session,
    describe: Callable[[Pending], str] = lambda call: f"Run {call.tool} with {call.arguments}",
    show: Collection[str] = (),
    **options: Any,
) -> Result | AgentKitError:
    """Stream the answer, ask about each call that waits, and return the result or the error.

    With no task, it starts at the calls that wait. `options` go to `run`. `describe` words the
    question, or raises `ValueError` to deny. Results of the tools named in `show` are printed too.
    """
    shown: list[str] = []
    is_mid_line = False

    def on_event(event: Event) -> None:
        nonlocal is_mid_line
        was_mid_line = is_mid_line
        is_mid_line = event.kind == "text" and event.text.removeprefix("\n\n") not in shown
        _write(event.text if is_mid_line else "\n" * was_mid_line)
        if event.kind == "handoff":
            _write(f"[{event.agent} -> {event.to}]\n", aside=True)
        elif event.kind == "tool_result" and (call := event.call) and call.name in show:
            if call.status == "ok":
                shown.append(call.result)  # With `ends_run`, it comes again as the answer's text.
                _write(f"{call.result}\n")
            else:
                _write(f"[{call.name} did not go through]\n", aside=True)

    def decide() -> dict[str, bool | Deny]:
        return {call.id: _ask(call, describe) for call in session.pending}

    try:
        decisions = decide() if task is None else {}
        while True:
            result = agent.run(
                task, session=session, decisions=decisions or None, on_event=on_event, **options
            )
            if not result.pending or not all(decisions.values()):  # After a no, ask no more.
                return result
            task, decisions = None, decide()
    except AgentKitError as error:
        if isinstance(error, GuardrailTripped) and error.side == "input":
            _write(f"{error.reason}\n")  # The reason for blocking an output may quote it.
        else:
            _write("\n" * is_mid_line + f"Error: {error}\n", aside=True)
        return error


def _ask(call: Pending, describe: Callable[[Pending], str]) -> bool | Deny:
    try:
        _write(f"{describe(call)}?\nApprove? [y/N] ", aside=True)
        answer = sys.stdin.readline().strip().lower()
    except ValueError as error:  # What cannot be shown cannot be approved.
        _write(f"{error}\n", aside=True)
        return Deny(str(error))
    if answer == "/quit":
        raise EOFError  # As `input` does when the user leaves. The calls still wait.
    approved = answer in ("y", "yes")
    _write("Approved.\n" if approved else "Not approved, so it was not done.\n", aside=True)
    return approved


def _write(text: str, *, aside: bool = False) -> None:
    stream = sys.stderr if aside else sys.stdout
    encoding = stream.encoding or "utf-8"  # A pipe on Windows cannot carry every character.
    stream.write(harmless(text).encode(encoding, "backslashreplace").decode(encoding))
    stream.flush()
