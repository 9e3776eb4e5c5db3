"""Lesson 00: start here."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

from agentkit import Agent
from exercises import NotYet, exercise
from exercises._chooser import ModelChooser
from exercises._side_by_side import side_by_side
from exercises._support import COMPLAINT, ERROR, FACTS, WHERE, answer_all, calls, finder

__all__ = ["ModelChooser", "hire", "mend", "no_keys", "side_by_side"]


@contextmanager
def no_keys() -> Iterator[None]:
    """Hide `.env`, the keys and agentkit's own settings until the end of the `with` block."""
    hidden = [
        name for name in os.environ if name.startswith(("AGENTKIT_", "OPENAI_", "ANTHROPIC_"))
    ]
    with patch.dict(os.environ, dict.fromkeys(hidden, "") | {"AGENTKIT_ENV_FILE": os.devnull}):
        yield


@exercise(
    title="Fix the description",
    minutes=3,
    difficulty="easy",
    hints=[
        "A description is a string. Say what customers come to this agent about.",
        "Name the subjects, as a customer would: being charged, paying, money back.",
    ],
    solution=[
        'my_description = "Card charges, double payments, receipts and refunds."',
        'my_description = "Answers questions about money: what a customer paid or was charged."',
    ],
)
def mend(description: str, desk: Agent) -> str:
    if not isinstance(description, str):
        raise NotYet("A description is text. Put it in quotes.")
    if not description.strip():
        raise NotYet("The description is empty. Say what customers come to billing about.")
    billing, *others = desk.tools
    billing = billing.replace(name="team_b", description=description)  # The name gives no clue.
    desk = desk.replace(tools=[billing, *others])
    result = desk.run(COMPLAINT)
    if billing.name not in result.usage.by_agent:
        raise NotYet(
            f'For "{COMPLAINT}", the desk called {calls(result)}. The check renames billing to '
            f'`team_b`, so the desk had only "{description}" to go by. Be concrete: what words '
            "do customers use with billing?",
            result,
        )
    for message in (WHERE, "Has order #4502 been sent yet?", "Is order #4502 on its way?"):
        result = desk.run(message)
        if billing.name in result.usage.by_agent:
            raise NotYet(
                f'"{description}" claims too much: billing also got "{message}" Leave out words '
                'that fit a parcel too, such as "order".',
                result,
            )
    return "The double charge reached billing, and the questions about a parcel did not."


@exercise(
    title="Hire a third specialist",
    minutes=5,
    difficulty="easy",
    hints=[
        "Copy the cell that makes `shipping`, and change its name, description and tool.",
        "`desk.replace(tools=[...])` makes a desk with another team. List all three specialists.",
    ],
    solution="""
        technical = Agent(
            name="technical",
            description="App errors, crashes and sign-in trouble.",
            tools=[explain_error],
        )
        my_desk = desk.replace(tools=[billing, shipping, technical])
    """,
)
def hire(desk: Agent) -> str:
    *_, result = answer_all(desk, FACTS)
    answer_all(desk, {"The app shows error E-310.": "no room for offline maps"})
    path = finder(result, FACTS[ERROR])
    if len(path) < 2:
        raise NotYet("The desk ran the tool itself. Give it to a specialist instead.", result)
    if len(list(desk.tools)) < 3:
        raise NotYet(f"`{path[-1]}` is doing two jobs. Put a third specialist on the desk.", result)
    for member in desk.tools:
        if isinstance(member, Agent) and not member.description.strip():
            raise NotYet(f"`{member.name}` has no description, so the desk had to guess. Add one.")
    return f"The error went to `{path[-1]}`, and the other two specialists still get their own."
