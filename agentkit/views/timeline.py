"""When each part of a run took place, and which parts the run had to wait for."""

from collections.abc import Iterator

from agentkit.patterns.edges import Edge
from agentkit.patterns.graph_shape import reachable
from agentkit.tracing.span import Span

CANCELLING = 0.05
"""The seconds that it may take to cancel a run, such as the loser of a race."""


def critical_path(span: Span) -> list[Span]:
    """The requests and calls that decided how long `span` took, first to last.

    Each had to finish before the next could start. Making anything else faster gains nothing.
    """
    return [step for step in _critical(span) if not _waited_for(step) and step.kind != "handoff"]


def solid_bars(run: Span) -> set[Span]:
    """Each span that the run had to wait for. Whoever has a guardrail always waits for it."""
    steps = set(_critical(run))
    return steps | {each for step in steps for each in step.children if each.kind == "guardrail"}


def extent(span: Span, run: Span) -> tuple[float, ...]:
    """Where a span's bar begins and ends, from 0 at the run's start to 1 at its end."""
    shares = ((moment - run.start) / (run.seconds or 1) for moment in (span.start, ended(span)))
    return tuple(min(max(share, 0), 1) for share in shares)


def ended(span: Span) -> float:
    """When it ended; or now, if it has not."""
    return span.end or span.start + span.seconds


def _critical(span: Span) -> Iterator[Span]:
    """The spans on the critical path, parents first."""
    stack = [span]  # Not recursion: a run can be deeper than Python's own stack.
    while stack:
        yield (step := stack.pop())
        stack += _waited_for(step)


def _waited_for(span: Span) -> list[Span]:
    """The children that decided how long a span took, last to first."""
    chain: list[Span] = []
    worked = (c for c in span.children if c.status != "skipped" and "restored" not in c.details)
    for child in sorted(worked, key=_waited_until, reverse=True):
        if not chain or (ended(child) <= chain[-1].start and _could_wait(span, chain[-1], child)):
            chain.append(child)
    return chain


def _waited_until(span: Span) -> float:
    """A span that was cancelled as soon as another ended held nobody up. The other one did."""
    return max(span.start, ended(span) - (CANCELLING if span.status == "interrupted" else 0))


def _could_wait(pattern: Span, later: Span, earlier: Span) -> bool:
    """Whether the edges let one member wait for another. Times cannot tell two branches apart."""
    edges, source, target = pattern.details.get("edges"), earlier.agent, later.agent
    if edges is None or not {source, target} <= set(pattern.details.get("members", ())):
        return True
    links = {Edge(edge["source"], edge["target"]): edge.get("loop") for edge in edges}
    is_next_round = any(is_loop and edge.target == target for edge, is_loop in links.items())
    in_one_round = source in reachable([target], links) and not is_next_round
    return target in reachable([source], (e for e in links if not (in_one_round and links[e])))
