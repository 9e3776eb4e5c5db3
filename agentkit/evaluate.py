"""Does an agent send each message to the right place? A test set, and a score."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from agentkit import threads
from agentkit.agent import Agent
from agentkit.asking import ask
from agentkit.conversation import Conversation
from agentkit.errors import ModelError, SetupError
from agentkit.messages import Message
from agentkit.models.protocol import Reply
from agentkit.schema import legal_name
from agentkit.scope import Scope
from agentkit.team import Active, Team
from agentkit.trace import Span
from agentkit.usage import Usage

Cases = Mapping[str, str | None] | Iterable[tuple[str, str | None]]

TRIES = 6
"""How often one message is sent while the service answers 429."""
FIRST_WAIT, LONGEST_WAIT = 1, 60
"""Seconds. The wait doubles on each try, unless the service says how long."""
HOPELESS = 8
"""If this many cases fail before any is answered, the rest are not sent."""


@dataclass(frozen=True)
class Case:
    """One message, where it should have gone, and where it went. `None` is "answers itself"."""

    message: str
    expected: str | None
    chosen: str | None = None
    scores: dict[str, float] = field(default_factory=dict, repr=False)
    """From a model that chooses by score: each option's, best first."""
    error: ModelError | None = field(default=None, repr=False)
    """Set if the model made no choice at all."""


@dataclass(frozen=True, repr=False)
class RoutingReport:
    """How an agent routed a test set. A case with an error counts as neither right nor wrong."""

    cases: list[Case]
    """Every case, in the order given."""
    routes: list[str | None]
    """All that the agent could choose, with `None` last."""
    trace: Span

    @property
    def errors(self) -> list[Case]:
        """The cases on which the model failed."""
        return [case for case in self.cases if case.error]

    @property
    def misses(self) -> list[Case]:
        """The cases that went to the wrong place."""
        return [case for case in self.cases if not case.error and case.chosen != case.expected]

    @property
    def accuracy(self) -> float:
        """The share of the answered cases that went to the right place, from 0 to 1."""
        answered = len(self.cases) - len(self.errors)
        return (answered - len(self.misses)) / answered

    @property
    def confusion(self) -> dict[str | None, dict[str | None, int]]:
        """`confusion[expected][chosen]` is a number of cases."""
        answered = [case for case in self.cases if not case.error]
        columns = [*self.routes, *(case.chosen for case in answered)]  # A model may invent one.
        table = {route: dict.fromkeys(columns, 0) for route in self.routes}
        for case in answered:
            table[case.expected][case.chosen] += 1
        return table

    @property
    def usage(self) -> Usage:
        """What the evaluation used."""
        return self.trace.usage

    def __repr__(self) -> str:
        from agentkit.views.routing import routing_text

        return routing_text(self)

    def _repr_html_(self) -> str:
        from agentkit.views.routing import routing_html

        return routing_html(self)


def evaluate_routing(
    agent: Agent, cases: Cases, *, concurrency: int = 4, context: Any = None
) -> RoutingReport:
    """Send each message to the agent's model once, and see what it chooses first. No tool runs.

    Args:
        agent: The agent whose routing is tested.
        cases: `(message, expected)` pairs, or a dict of them. `expected` names a tool, a
            specialist or a handoff's target, or is `None` if the agent should answer itself.
        concurrency: The most requests that are on their way at one time.
        context: What `prepare` gets, as in `run`.
    """
    from agentkit.views.progress import progress_bar

    if not isinstance(agent, Agent):
        raise SetupError("evaluate_routing takes an Agent, then the cases.")
    if not (isinstance(concurrency, int) and concurrency > 0):
        raise SetupError("concurrency= must be 1 or more.")
    scope, pairs = Scope.current(), _pairs(cases)
    if threads.on_our_loop() or (scope.spans and threads.on_a_loop()):
        raise SetupError("evaluate_routing would block this event loop. Call it from plain code.")
    scope = replace(scope, path=(*scope.path, agent.name), listeners=())
    if context is not None:
        scope = replace(scope, context=context)

    async def evaluate() -> RoutingReport:
        with scope.open("pattern", agent.name) as inner:
            active = await Team(agent, inner).activate(agent)
            routes = _routes(active)
            todo = [Case(message, _known(expected, routes, agent)) for message, expected in pairs]
            waiting = enumerate(todo)  # The workers share it, so no case is taken twice.
            outcomes: list[ModelError | None] = []

            async def worker() -> None:
                for position, case in waiting:
                    todo[position] = await _try(case, active, routes, inner)
                    advance()
                    outcomes.append(todo[position].error)
                    if all(outcomes) and len(outcomes) == min(HOPELESS, len(todo)):
                        raise next(each.error for each in todo if each.error)  # Nothing to score.

            await threads.together(worker() for _ in range(min(concurrency, len(todo))))
        return RoutingReport(todo, [*routes.values(), None], inner.span)

    with progress_bar(len(pairs), f"Routing with {agent.name}") as advance:
        return threads.block(evaluate, nested=bool(scope.spans))


async def _try(case: Case, active: Active, routes: dict[str, str], scope: Scope) -> Case:
    try:
        reply = await _ask_patiently(case.message, active, scope)
    except ModelError as error:
        if error.status in (401, 403, 404):  # The key or the model is wrong for every case.
            raise
        return replace(case, error=error)
    if reply.stop != "done" and not reply.calls:
        why = "declined" if reply.stop == "refusal" else "was cut off: raise its max_tokens"
        return replace(case, error=ModelError(f"The model {why}."))
    chosen = routes.get(reply.calls[0].name, reply.calls[0].name) if reply.calls else None
    scores = {routes.get(name, name): score for name, score in reply.scores.items()}
    return replace(case, chosen=chosen, scores=scores)


async def _ask_patiently(message: str, active: Active, scope: Scope) -> Reply:
    chat = Conversation([Message("user", message)])
    for attempt in range(TRIES - 1):
        try:
            return await ask(active, chat, scope)
        except ModelError as error:
            wait = FIRST_WAIT * 2**attempt if error.retry_after is None else error.retry_after
            if error.status != 429 or wait > LONGEST_WAIT:
                raise
        await asyncio.sleep(wait)
    return await ask(active, chat, scope)


def _routes(active: Active) -> dict[str, str]:
    """By the name that the model calls, the name that the report shows."""
    tools = {name: name for name in active.agent._toolbox}
    handoffs = active.handoffs.items()
    return tools | {name: name if to.name in tools else to.name for name, to in handoffs}


def _known(expected: str | None, routes: dict[str, str], agent: Agent) -> str | None:
    if expected is None or expected in routes.values():
        return expected
    if route := routes.get(expected) or routes.get(legal_name(expected)):
        return route
    choices = "".join(f"{name!r}, " for name in routes.values())
    raise SetupError(
        f"A case expects {expected!r}, which {agent.name} cannot choose. "
        f"Use one of: {choices}None (it answers itself)."
    )


def _pairs(cases: Cases) -> list[tuple[str, str | None]]:
    given: Any = cases.items() if isinstance(cases, Mapping) else cases
    pairs = []
    for case in given if isinstance(given, Iterable) else [given]:
        match case:
            case (str(message), str() | None as expected) if message.strip():
                pairs.append((message, expected))
            case _:
                raise SetupError(
                    'Each case is a message and a name or None, as in ("I was charged twice", '
                    f'"billing"). This one is not: {case!r:.100}'
                )
    if not pairs:
        raise SetupError('There are no cases. Pass some, as in {"I was charged twice": "billing"}.')
    return pairs
