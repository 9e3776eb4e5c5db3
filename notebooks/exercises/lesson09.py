"""Lesson 09: orchestrator and workers."""

import re
from collections.abc import Callable

from agentkit import Agent, Request, Result, ScriptedModel, ToolCall, use_model
from exercises import NotAttempted, NotYet, exercise, scorecard
from exercises._support import need_agent

_RAIN = {"September": "82", "October": "214", "November": "127"}

WORKER = '''
@tool(ends_run=True)
def rainfall(month: str) -> str:
    """Look up the rain in one month."""
    return f"[rain.csv] {month} had {RAIN[month]} millimetres of rain."


weather = Agent(name="weather", description="Knows each month's rain.", tools=[rainfall])
'''


@exercise(
    title="A third worker",
    minutes=5,
    difficulty="easy",
    hints=[
        "Follow the analyst: a tool whose result starts with the label, and an agent with it.",
        "Which option makes a tool's result the worker's answer, word for word?",
        "Put `@tool(ends_run=True)` above `rainfall`.",
    ],
    solution=WORKER,
)
def third_worker(worker: Agent) -> str:
    need_agent(worker)
    for month, figure in _RAIN.items():
        result = _ask_carelessly(worker, month)
        steps = result.trace.find("tool")
        if not steps:
            raise NotYet(f"`{worker.name}` has no tool. Give it one that reads `RAIN`.", result)
        if any(isinstance(step.error, NotImplementedError) for step in steps):
            raise NotAttempted
        if failed := next((step for step in steps if step.error), None):
            raise NotYet(f"`{failed.name}` failed: {failed.output}", result)
        if not any(_has(step.output, figure) for step in steps):
            raise NotYet(f"No tool returned {figure}, the rain in {month}.", result)
        if not _has(result.text, figure):
            raise NotYet(
                "The tool found the figure, but the model forgot it. How does the analyst avoid "
                "that?",
                result,
            )
        if "[rain.csv]" not in result.text:
            raise NotYet(f'There is no `[rain.csv]` label in: "{result.text}"', result)
        if sum(_has(result.text, each) for each in _RAIN.values()) > 1:
            raise NotYet(f"The question was about {month}. The answer has other months.", result)
    return "Each month's figure arrived with its label, and no model had to copy it."


def _has(text: str, figure: str) -> bool:
    return figure in re.findall(r"\d+", text)


def _ask_carelessly(worker: Agent, month: str) -> Result:
    """Play a model that calls its tool, and forgets what the tool said."""

    def careless(request: Request) -> str | ToolCall:
        if not request.tools or request.messages[-1].calls:
            return "I looked it up."
        schema = request.tools[0]
        return ToolCall(schema.name, dict.fromkeys(schema.parameters.get("properties", ()), month))

    with use_model(ScriptedModel([careless] * 10)):
        return worker.run(f"How much rain fell in {month}?")


SUPPORTED = """
def supported(sentence: str) -> bool:
    passages = library.citations(sentence).values()
    if not passages or None in passages:
        return False
    sources = " ".join(passage.text for passage in passages)
    return figures(sentence) <= figures(sources)
"""
_SENTENCES = [
    ("Harbour was closed for 26 days [flood.md#2].", True, "its figure is in its passage"),
    ("Salt spray rusts the chains [maintenance.md#2].", True, "a real passage, and no figure"),
    (
        "The docks cost £14,000 [flood.md#4], and a ride costs £1.50 [fares.md#1].",
        True,
        "each figure is in one of its passages",
    ),
    ("Harbour was closed for 26 days [flood.md#1].", False, "26 is in another passage"),
    ("Harbour was closed for 6 days [flood.md#2].", False, "6 is only a part of 26"),
    ("Trips fell from 1,790 to 140 [flood.md#2].", False, "one of two figures is wrong"),
    ("The bikes are popular.", False, "no citation"),
    ("Gulls peck the tyres [maintenance.md#9].", False, "no such passage"),
    ("A day pass costs £5 [fares.md#1] [prices.md#1].", False, "one of two labels is invented"),
]


@exercise(
    title="The right figure from the right source",
    minutes=10,
    difficulty="medium",
    hints=[
        "Start with `passages = library.citations(sentence).values()`. It may be empty, or hold "
        "`None`.",
        "Join the passages' `.text`. For two sets, `a <= b` says that all of `a` is in `b`.",
    ],
    solution=SUPPORTED,
)
def right_source(supported: Callable[[str], object]) -> str:
    lines = []
    for sentence, wanted, why in _SENTENCES:
        if isinstance(accepted := supported(sentence), str):
            raise NotYet("`supported` returned text. Return `True` or `False`.")
        verdict = "Accepted" if accepted else "Refused"
        lines.append((bool(accepted) == wanted, f'{verdict} "{sentence}" ({why})'))
    return scorecard(lines)
