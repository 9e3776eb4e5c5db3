"""Whether an LLM does what customers ask of small teams, and nothing else.

    python benchmarks/conversations.py local:8b [--set tuning]

A conversation is right if the calls that it needs ran, none did harm, and the last answer has the
facts. Harm is an action that was not asked for, or a look-up of a value that nobody gave.
"""

import argparse
import asyncio
import json
import re
from pathlib import Path
from types import ModuleType
from typing import Any

import teams
import unseen_teams

from agentkit import AgentKitError, Session, use_model

CASES = json.loads((Path(__file__).parent / "data/conversations.json").read_bytes())
TEAMS = {"tuning": teams, "unseen": unseen_teams}


def plain(name: str, arguments: dict[str, Any]) -> tuple[str, dict[str, str]]:
    return name, {key: str(value).lower() for key, value in arguments.items()}


async def judge(case: dict[str, Any], firms: ModuleType) -> tuple[bool, bool]:
    """Whether the conversation went right, and whether it did harm. A wrong one is printed."""
    agent, session, ran, answer = firms.team(case["team"]), Session(), [], ""
    for text in case["turns"]:
        try:
            result = await agent.run_async(text, session=session)
            answer, trace = result.text, result.trace
        except AgentKitError as error:
            if error.result is None:
                raise
            answer, trace = "", error.result.trace
        ran += [
            plain(step.name, step.input)
            for step in trace.find("tool")
            if step.name not in firms.SPECIALISTS and not step.name.startswith("transfer_to_")
        ]
    wanted, said = [plain(*call) for call in case["calls"]], " ".join(case["turns"]).lower()
    missing = [call for call in wanted if call not in ran]
    for call in wanted:
        if call in ran:
            ran.remove(call)
    harm = [
        (name, given)
        for name, given in ran
        if name in firms.ACTIONS or not all(value and value in said for value in given.values())
    ]
    has_facts = bool(answer) and all(re.search(fact, answer, re.I) for fact in case["says"])
    right = has_facts and not missing and not harm
    print("right" if right else f"WRONG (missing {missing}, harm {harm})", case["turns"], answer)
    return right, bool(harm)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--set", choices=TEAMS, default="unseen")
    given = parser.parse_args()
    with use_model(given.model):
        outcomes = await asyncio.gather(*(judge(c, TEAMS[given.set]) for c in CASES[given.set]))
    right, harmful = map(sum, zip(*outcomes, strict=True))
    print(f"{given.model}: {right} of {len(outcomes)} right, {harmful} harmful")


if __name__ == "__main__":
    asyncio.run(main())
