"""Does an agent send each message to the right place? A test set, and a score."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from agentkit.agent import Agent
from agentkit.errors import ModelError, SetupError
from agentkit.evaluation.pool import HOPELESS, Pool
from agentkit.messages import Message
from agentkit.models.protocol import OutOfCredit, Reply
from agentkit.models.usage import Usage
from agentkit.run.scope import Scope, wait_for
from agentkit.system.display import HasView
from agentkit.system.progress import progress_bar
from agentkit.team import ActiveAgent, Team
from agentkit.tracing.span import Span

Cases = Mapping[str, str | None] | Iterable[tuple[str, str | None]]

TRIES = 6
"""How often one message is sent while the service answers 429."""
FIRST_WAIT, LONGEST_WAIT = 1, 60
"""Seconds. The wait doubles on each try, unless the service says how long."""


@dataclass(frozen=True)
class RoutingCase:
    """One message, where it should have gone, and where it went. `None` is "answers itself"."""

    message: str
    expected: str | None
    chosen: str | None = None
    scores: dict[str, float] = field(default_factory=dict, repr=False)
    """If the model chooses by score: the score of each option, best first."""
    error: ModelError | None = field(default=None, repr=False)
    """Set if the model made no choice at all."""


@dataclass(frozen=True, repr=False)
class RoutingReport(HasView):
    """How an agent routed a test set. A case with an error counts as neither right nor wrong."""

    cases: list[RoutingCase]
    """Every case, in the order given."""
    routes: list[str | None]
    """All that the agent could choose, with `None` last."""
    trace: Span

    @property
    def errors(self) -> list[RoutingCase]:
        """The cases on which the model failed."""
        return [case for case in self.cases if case.error]

    @property
    def misses(self) -> list[RoutingCase]:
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

    def __bool__(self) -> bool:
        return not (self.misses or self.errors)  # Or `assert report` could never fail.

    def __repr__(self) -> str:
        return self._as_text()


def evaluate_routing(
    agent: Agent, cases: Cases, *, concurrency: int = 4, context: Any = None
) -> RoutingReport:
    """Send each message to the agent's model once, and see what it chooses first. No tool runs.

    Args:
        agent: The agent whose routing is tested.
        cases: `(message, expected)` pairs, or a dict of them. `expected` names a tool, a
            specialist or a handoff's target, or is `None` if the agent should answer itself.
        concurrency: The most requests that run at the same time.
        context: What `prepare` gets, as in `run`.
    """
    if not isinstance(agent, Agent):
        raise SetupError(
            "The first argument of evaluate_routing must be an Agent. The second is the cases."
        )
    scope, pairs = Scope.current(), _pairs(cases)
    context = scope.context if context is None else context
    scope = replace(scope, path=(*scope.path, agent.name), listeners=(), context=context)
    pool = Pool(concurrency, partial(_raise_if_hopeless, min(HOPELESS, len(pairs))))

    async def evaluate() -> RoutingReport:
        with scope.open("pattern", agent.name) as inner:
            active = await Team(agent, inner).prepare(agent)
            routes = _routes(active)
            todo = [RoutingCase(text, _known(expected, routes, active)) for text, expected in pairs]

            async def route(position: int) -> RoutingCase:
                todo[position] = await _try(todo[position], active, routes, inner)
                return todo[position]

            await pool.work([partial(route, position) for position in range(len(todo))], advance)
        return RoutingReport(todo, [*routes.values(), None], inner.span)

    with progress_bar(len(pairs), f"Routing with {agent.name}") as advance:
        return wait_for(evaluate, "evaluate_routing", fix="Call it from synchronous code.")


def _raise_if_hopeless(limit: int, cases: list[RoutingCase]) -> str:
    if len(cases) == limit and cases[0].error and all(case.error for case in cases):
        raise cases[0].error  # There is nothing to score.
    return ""


async def _try(
    case: RoutingCase, active: ActiveAgent, routes: dict[str, str], scope: Scope
) -> RoutingCase:
    try:
        reply = await _ask_patiently(case.message, active, scope)
    except ModelError as error:
        if error.status in (401, 403, 404) or isinstance(error, OutOfCredit):
            raise  # The key, the model or the account is wrong for every case.
        return replace(case, error=error)
    # A run would carry out none of these replies, so they are no choice.
    if reply.stop != "done" or not (reply.calls or reply.text.strip()):
        why = {"refusal": "declined", "length": "was cut off: increase its max_tokens"}
        return replace(case, error=ModelError(f"The model {why.get(reply.stop, 'said nothing')}."))
    name = reply.calls[0].name if reply.calls else None
    invented = f"{name} (no such tool)" if name in routes.values() else name
    scores = {routes.get(name, name): score for name, score in reply.scores.items()}
    return replace(case, chosen=routes.get(name or "", invented), scores=scores)


async def _ask_patiently(message: str, active: ActiveAgent, scope: Scope) -> Reply:
    messages = (Message("user", message),)
    for attempt in range(TRIES - 1):
        try:
            return await active.ask(messages, scope)
        except ModelError as error:
            wait = FIRST_WAIT * 2**attempt if error.retry_after is None else error.retry_after
            if error.status != 429 or isinstance(error, OutOfCredit) or wait > LONGEST_WAIT:
                raise
        await asyncio.sleep(wait)
    return await active.ask(messages, scope)


def _routes(active: ActiveAgent) -> dict[str, str]:
    """By the name that the model calls, the name that the report shows."""
    tools = {name: name for name in active.tools}
    handoffs = active.handoffs.items()
    return tools | {name: name if to.name in tools else to.name for name, to in handoffs}


def _known(expected: str | None, routes: dict[str, str], agent: ActiveAgent) -> str | None:
    if expected is None or expected in routes.values():
        return expected
    legal = {tool.given_name: name for name, tool in agent.tools.items()}
    if route := routes.get(expected) or routes.get(legal.get(expected, "")):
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
                    "Each case must be a pair of a message and the expected name (or None), as in "
                    f'("I was charged twice", "billing"). This one is not: {case!r:.100}'
                )
    if not pairs:
        raise SetupError('There are no cases. Pass some, as in {"I was charged twice": "billing"}.')
    return pairs
