"""A support desk in the terminal. Give it one message, or none to start a conversation."""

import argparse
import json
import sys
from contextlib import suppress

from team import make_desk

from agentkit import (
    AgentKitError,
    Budget,
    GuardrailTripped,
    Session,
    evaluate_routing,
    get_model,
    run_in_terminal,
)
from tools import DATA, Tools

BUDGET = Budget(requests=20, depth=2)
"""For each message, over the desk and all its specialists."""
PRACTICE = "This is the practice model, which is not an LLM. To choose one, see .env.example."


def main(argv: list[str] | None = None) -> int:
    """Exit with 0 if all went well, 1 on a blocked message or a misrouted case, 2 on an error."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("message", nargs="*", help="put it in quotes")
    parser.add_argument("--trace", action="store_true", help="show who called whom, and the bill")
    parser.add_argument("--evaluate", action="store_true", help="test data/routing.json")
    args = parser.parse_args(argv)
    try:
        tools = Tools()
        if getattr(get_model("cheap"), "name", "") == "practice":
            print(PRACTICE, file=sys.stderr)
        if args.evaluate:
            return evaluate(tools)
    except (AgentKitError, OSError, ValueError) as error:
        where = "" if isinstance(error, AgentKitError) else f" in a file in {DATA}"
        text = "".join(each for each in str(error) if each.isprintable() or each == "\n")
        print(f"Error{where}: {text}", file=sys.stderr)
        return 2

    session = Session(max_turns=20)  # It lets the desk remember earlier messages.
    with suppress(EOFError):
        if message := " ".join(args.message).strip():
            return answer(message, tools, session, trace=args.trace)
        print('Larkspur support. Try "Where is order #4502?" Type quit to leave.')
        while (message := input("\n> ").strip()).lower() not in ("quit", "exit", "/quit"):
            if message:
                answer(message, tools, session, trace=args.trace)
    return 0


def answer(message: str, tools: Tools, session: Session, *, trace: bool = False) -> int:
    """Print the desk's answer to one message, and ask before any refund."""
    desk = make_desk(tools)
    outcome = run_in_terminal(
        desk,
        message,
        session=session,
        budget=BUDGET,
        # The question comes from the records, and not from the model's words.
        describe=lambda call: tools.describe_refund(call.arguments) or f"Run {call}",
        show=desk.tools_by_name,  # The desk may ask two specialists at once. Show both answers.
    )
    if isinstance(outcome, GuardrailTripped):
        return 1
    if trace and (result := outcome.result if isinstance(outcome, AgentKitError) else outcome):
        print(f"\n{result!r}")
    return 2 if isinstance(outcome, AgentKitError) else 0


def evaluate(tools: Tools) -> int:
    """Print how the desk routes the test set. No tool runs."""
    cases = json.loads((DATA / "routing.json").read_bytes())
    report = evaluate_routing(make_desk(tools), cases)
    print(report)
    return 2 if report.errors else 1 if report.misses else 0


if __name__ == "__main__":
    for stream in (sys.stdin, sys.stdout):  # A pipe on Windows cannot carry every character.
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
