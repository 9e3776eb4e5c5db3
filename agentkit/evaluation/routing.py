"""Does an agent send each message to the right place? A test set, and a score."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from agentkit.agent import Agent
from agentkit.errors import ModelError, SetupError
from agentkit.messages import Message
from agentkit.models.protocol import OutOfCredit, Reply
from agentkit.models.usage import Usage
from agentkit.run.model_call import call_model
from agentkit.run.scope import Scope
from agentkit.run.start import wait_for
from agentkit.run.team import ActiveAgent, Team
from agentkit.system import threads
from agentkit.system.display import HasView
from agentkit.system.progress import progress_bar
from agentkit.tracing.span import Span

Cases = Mapping[str, str | None] | Iterable[tuple[str, str | None]]

TRIES = 6
"""How often one message is sent while the service answers 429."""
FIRST_WAIT, LONGEST_WAIT = 1, 60
"""Seconds. The wait doubles on each try, unless the service says how long."""
HOPELESS = 8
"""If this many cases fail before any is answered, the rest are not sent."""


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
    if not (isinstance(concurrency, int) and concurrency > 0):
        raise SetupError("concurrency= must be 1 or more.")
    scope, pairs = Scope.current(), _pairs(cases)
    scope = replace(scope, path=(*scope.path, agent.name), listeners=())
    if context is not None:
        scope = replace(scope, context=context)

    async def evaluate() -> RoutingReport:
        with scope.open("pattern", agent.name) as inner:
            active = await Team(agent, inner).prepare(agent)
            routes = _routes(active)
            todo = [
                RoutingCase(message, _known(expected, routes, active))
                for message, expected in pairs
            ]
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
        return wait_for(evaluate, "evaluate_routing", fix="Call it from synchronous code.")


async def _try(
    case: RoutingCase, active: ActiveAgent, routes: dict[str, str], scope: Scope
) -> RoutingCase:
    try:
        reply = await _ask_patiently(case.message, active, scope)
    except ModelError as error:
        if error.status in (401, 403, 404) or isinstance(error, OutOfCredit):
            raise  # The key, the model or the account is wrong for every case.
        return replace(case, error=error)
    if reply.stop != "done" and not reply.calls:
        why = "declined" if reply.stop == "refusal" else "was cut off: increase its max_tokens"
        return replace(case, error=ModelError(f"The model {why}."))
    chosen = routes.get(reply.calls[0].name, reply.calls[0].name) if reply.calls else None
    scores = {routes.get(name, name): score for name, score in reply.scores.items()}
    return replace(case, chosen=chosen, scores=scores)


async def _ask_patiently(message: str, active: ActiveAgent, scope: Scope) -> Reply:
    messages = (Message("user", message),)
    for attempt in range(TRIES - 1):
        try:
            return await call_model(active, messages, scope)
        except ModelError as error:
            wait = FIRST_WAIT * 2**attempt if error.retry_after is None else error.retry_after
            if error.status != 429 or isinstance(error, OutOfCredit) or wait > LONGEST_WAIT:
                raise
        await asyncio.sleep(wait)
    return await call_model(active, messages, scope)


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
