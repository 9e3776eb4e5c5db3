"""Does an agent send each message to the right place? A test set, and a score."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from agentkit.agent import Agent
from agentkit.errors import ModelError, SetupError
from agentkit.evaluation.checks import require
from agentkit.evaluation.runner import HOPELESS
from agentkit.messages import Message
from agentkit.models.protocol import OutOfCredit
from agentkit.models.usage import Usage
from agentkit.run.scope import Scope, wait_for
from agentkit.system import threads
from agentkit.system.display import HasView
from agentkit.system.progress import progress_bar
from agentkit.team import ActiveAgent, Team
from agentkit.tracing.span import Span

Cases = Mapping[str, str | None] | Iterable[tuple[str, str | None]]

TRIES, LONGEST_WAIT = 6, 60
"""After a 429, a message is sent again. The wait in seconds doubles, unless one is given."""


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
    require(isinstance(agent, Agent), "evaluate_routing takes an Agent, and then the cases.")
    require(isinstance(concurrency, int) and concurrency > 0, "concurrency= must be 1 or more.")
    scope, todo = Scope.current(), _read(cases)
    context = scope.context if context is None else context
    scope = replace(scope, path=(*scope.path, agent.name), listeners=(), context=context)
    done: dict[int, RoutingCase] = {}

    async def worker(waiting: Iterator[Any], active: ActiveAgent, inner: Scope) -> None:
        for position, case in waiting:
            done[position] = case = await _try(case, active, inner)
            advance()
            is_enough = len(done) == min(HOPELESS, len(todo))
            if case.error and is_enough and all(each.error for each in done.values()):
                raise case.error  # There is nothing to score.

    async def evaluate() -> RoutingReport:
        with scope.open("pattern", agent.name) as inner:
            active = await Team(agent, inner).prepare(agent)
            waiting = enumerate([_with_known_name(case, active) for case in todo])
            await threads.together(worker(waiting, active, inner) for _ in todo[:concurrency])
        routes = [*_routes(active).values(), None]
        return RoutingReport([done[position] for position in sorted(done)], routes, inner.span)

    with progress_bar(len(todo), f"Routing with {agent.name}") as advance:
        return wait_for(evaluate, "evaluate_routing", fix="Call it in a thread.")


async def _try(case: RoutingCase, active: ActiveAgent, scope: Scope, tries: int = 1) -> RoutingCase:
    try:
        reply = await active.ask((Message("user", case.message),), scope)
    except ModelError as error:
        if error.status in (401, 403, 404) or isinstance(error, OutOfCredit):
            raise  # The key, the model or the account is wrong for every case.
        wait = 2 ** (tries - 1) if error.retry_after is None else error.retry_after
        if error.status != 429 or tries == TRIES or wait > LONGEST_WAIT:
            return replace(case, error=error)
        await asyncio.sleep(wait)
        return await _try(case, active, scope, tries + 1)
    # A run would carry out none of these replies, so they are no choice.
    if reply.stop != "done" or not (reply.calls or reply.text.strip()):
        why = {"refusal": "declined", "length": "was cut off: increase its max_tokens"}
        return replace(case, error=ModelError(f"The model {why.get(reply.stop, 'said nothing')}."))
    routes, name = _routes(active), reply.calls[0].name if reply.calls else None
    invented = f"{name} (no such tool)" if name in routes.values() else name
    scores = {routes.get(name, name): score for name, score in reply.scores.items()}
    return replace(case, chosen=routes.get(name or "", invented), scores=scores)


def _routes(active: ActiveAgent) -> dict[str, str]:
    """By the name that the model calls, the name that the report shows."""
    tools = {name: name for name in active.tools}
    return tools | {k: k if to.name in tools else to.name for k, to in active.handoffs.items()}


def _with_known_name(case: RoutingCase, active: ActiveAgent) -> RoutingCase:
    """The case, with the name that the report shows for what it expects."""
    shown = [*_routes(active).values(), None]
    names: dict[Any, Any] = {tool.given_name: name for name, tool in active.tools.items()}
    names |= _routes(active) | {name: name for name in shown}
    require(case.expected in names, f"A case expects {case.expected!r}. Use one of: {shown}.")
    return replace(case, expected=names[case.expected])


def _read(cases: Cases) -> list[RoutingCase]:
    given: Any = cases.items() if isinstance(cases, Mapping) else cases
    pairs = list(given) if isinstance(given, Iterable) else []
    for pair in pairs or [None]:
        match pair:
            case (str(message), str() | None) if message.strip():
                continue
        example = '[("I was charged twice", "billing"), ("Hello", None)]'
        raise SetupError(f"The cases must be pairs, as in {example}, not {pair!r:.100}.")
    return [RoutingCase(*pair) for pair in pairs]
