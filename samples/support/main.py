"""A support desk in the terminal. Give it one message, or none to start a conversation."""

import argparse
import json
import sys

from agents import make_desk

from agentkit import Agent, AgentKitError, Budget, Session, evaluate_routing
from tools import DATA, Tools

BUDGET = Budget(requests=20, depth=2)
"""For each message, over the desk and all its specialists."""


def main(argv: list[str] | None = None) -> int:
    """Exit with 0 if all went well, 1 if a test case was misrouted, and 2 on an error."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("message", nargs="*", help="put it in quotes")
    parser.add_argument("--trace", action="store_true", help="show who called whom, and the bill")
    parser.add_argument("--evaluate", action="store_true", help="test data/routing.json")
    args = parser.parse_args(argv)
    try:
        desk = make_desk(Tools())
    except (OSError, ValueError) as error:
        return fail(f"Mend data/shop.json. {error}")

    if args.evaluate:
        return evaluate(desk)
    if message := " ".join(args.message).strip():
        return answer(desk, message, Session(), trace=args.trace)
    return chat(desk, trace=args.trace)


def answer(desk: Agent, message: str, session: Session, *, trace: bool) -> int:
    """Print the desk's answer to one message."""
    try:
        result = desk.run(message, session=session, budget=BUDGET)
    except AgentKitError as error:
        if trace and error.result:
            print(error.result.trace)
        return fail(str(error))
    print(repr(result) if trace else result.text)
    return 0


def chat(desk: Agent, *, trace: bool) -> int:
    """Answer messages until the user leaves. The session lets the desk remember earlier ones."""
    print('Larkspur support. Try "I was charged twice for order #4471." Type quit to leave.')
    session = Session(max_turns=20)
    try:
        while (message := input("\n> ").strip()).lower() not in ("quit", "exit"):
            if message:
                answer(desk, message, session, trace=trace)
    except (EOFError, KeyboardInterrupt):
        print()
    return 0


def evaluate(desk: Agent) -> int:
    """Print how the desk routes the test set. No tool runs."""
    try:
        cases = json.loads((DATA / "routing.json").read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        return fail(f"Mend data/routing.json. {error}")
    try:
        report = evaluate_routing(desk, cases)
    except AgentKitError as error:
        return fail(str(error))
    print(report)
    return 2 if report.errors else 1 if report.misses else 0


def fail(message: str) -> int:
    print(f"Error: {message}", file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main())
