"""Exactly what each agent saw, with nothing said twice.

Every request carries the whole conversation again. Here each shows only what is new in it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from agentkit.messages import Message
from agentkit.models.protocol import Request
from agentkit.sessions.session import Session
from agentkit.tracing.span import Span
from agentkit.views.outline import PREVIEW
from agentkit.views.page import render

MAX_REQUESTS = 60


@dataclass
class Step:
    """One request, as what it adds to those before it."""

    number: int
    span: Span
    new: Sequence[Message]
    same_as: int
    """The first request with the same instructions, tools and settings. It may be this one."""
    after: int | None = None
    """The request whose messages all come first in this one."""
    answer: str = ""
    """Its answer, if that is too long for the outline and stands nowhere else."""


def seen_in(top: Span, shown: str) -> list[list[Step]]:
    """The first requests under a span, grouped where one agent made several in a row.

    `shown` is text that is on the page already.
    """
    requests = [(top, top, top.request)] if top.request else []
    requests += [(run, s, s.request) for run in top.walk() for s in run.children if s.request]
    steps: list[tuple[Span, Step]] = []
    setups: list[Request] = []
    for number, (run, span, request) in enumerate(requests[:MAX_REQUESTS], 1):
        setups.append(replace(request, messages=()))
        step = Step(number, span, request.messages, same_as=setups.index(setups[-1]) + 1)
        if number > 1 and requests[number - 2][0] is run:
            old = list(requests[number - 2][2].messages)
            if old == list(request.messages[: len(old)]):
                step.after, step.new = number - 1, request.messages[len(old) :]
        if len(span.output) > PREVIEW and span.output not in shown:
            step.answer = span.output
        steps.append((run, step))
    stints = groupby(steps, key=lambda each: (each[0], each[1].span.agent))
    return [[step for _, step in stint] for _, stint in stints]


def request_html(request: Request) -> str:
    """One request by itself."""
    return render("request", ["seen"], request=request)


def session_html(session: Session) -> str:
    """The latest messages, the summary, the active agent, the state, and the calls that wait."""
    return render("session", ["session"], session=session)
