"""Exactly what each agent saw, with nothing said twice.

Every request carries the whole conversation again. Here each shows only what is new in it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from agentkit.messages import Message
from agentkit.models.protocol import Request
from agentkit.sessions.session import Session
from agentkit.tracing.span import Span
from agentkit.views import words
from agentkit.views.outline import PREVIEW
from agentkit.views.page import as_html, render

MAX_REQUESTS = 60
MAX_TEXT = 8_000
MAX_HTML = 300_000
"""The most characters of quoted text in one view, once escaped."""


class Quoter:
    """Quotes texts in full, until the view has no more room."""

    def __init__(self) -> None:
        self.room = MAX_HTML

    def __call__(self, text: str) -> str:
        quoted = words.clip(text, MAX_TEXT if self.room > 0 else 40)
        self.room -= len(as_html(quoted)) + 60  # With the tags around it.
        return quoted


@dataclass
class Step:
    """One request, as what it adds to the one before."""

    number: int
    span: Span
    request: Request
    after: int | None
    """The request whose messages all come first in this one."""
    new: Sequence[Message]


@dataclass
class Stint:
    """The requests that one agent made in a row, all with the same instructions and tools."""

    agent: str
    steps: list[Step]
    same_as: int | None
    """An earlier request with the same instructions, tools and settings."""
    reply: str = ""
    """Its answer, if that is too long for the outline and stands nowhere else."""


@dataclass
class Seen:
    """The requests of a run: all of them, or the first `MAX_REQUESTS`."""

    stints: list[Stint] = field(default_factory=list)
    requests: int = 0
    quote: Quoter = field(default_factory=Quoter)


def seen_in(top: Span, shown: str = "") -> Seen:
    """The requests under a span, agent by agent. `shown` is text that is on the page already."""
    seen, setups = Seen(), list[tuple[Request, int]]()
    for run in top.walk():
        spans = [run] if run is top and top.request else run.children
        requests = [(span, span.request) for span in spans if span.request]
        previous = None
        for agent, group in groupby(requests, key=lambda each: each[0].agent):
            steps = []
            for span, request in group:
                seen.requests += 1
                if seen.requests <= MAX_REQUESTS:
                    steps.append(previous := _step(seen.requests, span, request, previous))
            if steps:
                setup = replace(steps[0].request, messages=())
                same_as = next((number for other, number in setups if other == setup), None)
                setups.append((setup, steps[0].number))
                said = steps[-1].span.output
                reply = said if len(said) > PREVIEW and said not in shown else ""
                seen.stints.append(Stint(agent, steps, same_as, reply))
    return seen


def request_html(request: Request) -> str:
    """One request by itself."""
    return render("request", ["seen"], request=request, quote=Quoter())


def _step(number: int, span: Span, request: Request, previous: Step | None) -> Step:
    old = list(previous.request.messages) if previous else []
    if previous and old == list(request.messages[: len(old)]):
        return Step(number, span, request, previous.number, request.messages[len(old) :])
    return Step(number, span, request, None, request.messages)


def session_html(session: Session) -> str:
    """The latest messages, the summary, the active agent, the state, and the calls that wait."""
    return render(
        "session",
        ["session"],
        history=session.history,
        summary=session.summary,
        active=session.active_agent,
        state=words.plain(session.state),
        pending=session.pending,
        quote=Quoter(),
    )
