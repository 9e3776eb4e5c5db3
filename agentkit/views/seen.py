"""Exactly what each agent saw, with nothing said twice.

Every request carries the whole conversation again. Here each shows only what is new in it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from agentkit.messages import Message
from agentkit.models.protocol import Request
from agentkit.tracing.span import Span
from agentkit.views import words
from agentkit.views.outline import PREVIEW


@dataclass
class Step:
    """One request, as what it adds to those before it."""

    number: int
    run: Span
    span: Span
    new: Sequence[Message]
    same_as: int
    """The first request with the same instructions, tools and settings. It may be this one."""
    answer: str
    """Its answer, if that is too long for the outline and stands nowhere else."""


def seen_in(top: Span, shown: str) -> list[list[Step]]:
    """The first requests, grouped where one agent made several. `shown` is on the page already."""
    requests = [(top, top, top.request)] if top.request else []
    requests += [(run, s, s.request) for run in top.walk() for s in run.children if s.request]
    steps, setups, old = list[Step](), list[Request](), list[Message]()
    for number, (run, span, request) in enumerate(requests[: words.MAX_ITEMS], 1):
        setups.append(replace(request, messages=()))
        messages = list(request.messages)
        goes_on = steps and steps[-1].run is run and messages[: len(old)] == old
        new, old = messages[len(old) if goes_on else 0 :], messages
        answer = span.output if len(span.output) > PREVIEW and span.output not in shown else ""
        steps.append(Step(number, run, span, new, setups.index(setups[-1]) + 1, answer))
    return [list(stint) for _, stint in groupby(steps, lambda step: (step.run, step.span.agent))]
