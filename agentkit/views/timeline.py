"""When each part of a run took place, and which parts the run had to wait for."""

from agentkit.patterns.edges import Edge
from agentkit.patterns.graph_shape import reachable
from agentkit.tracing.span import Span

CANCELLING = 0.05
"""The seconds that it may take to cancel a run, such as the loser of a race."""


class Timeline:
    """Where each span of a run lies between the run's start and its end."""

    def __init__(self, run: Span) -> None:
        self._start, self._seconds = run.start, run.seconds or 1
        self._critical = set(critical_path(run))
        # A guardrail on a tool's result runs within that call's time, but the agent waits for it.
        for agent in run.find("agent"):
            checks = [child for child in agent.children if child.kind == "guardrail"]
            if checks and self.role(agent) == "critical":
                self._critical.update(checks)

    def share(self, moment: float) -> str:
        """How far through the run a moment is, from 0 to 1."""
        return f"{min(max((moment - self._start) / self._seconds, 0), 1):.3f}"

    def extent(self, span: Span) -> tuple[str, str]:
        """Where its bar begins and ends."""
        return self.share(span.start), self.share(ended(span))

    def role(self, span: Span) -> str:
        """Whether the run had to wait for any of this span."""
        return "critical" if any(each in self._critical for each in span.walk()) else "slack"


def critical_path(span: Span) -> list[Span]:
    """The requests and calls that decided how long `span` took, first to last.

    Each had to finish before the next could start. Making anything else faster gains nothing.
    """
    path: list[Span] = []
    stack = [span]  # Not recursion: a run can be deeper than Python's own stack.
    while stack:
        step = stack.pop()
        if chain := _waited_for(step):
            stack += chain
        elif step.kind != "handoff":
            path.append(step)
    return path


def _waited_for(span: Span) -> list[Span]:
    """The children that decided how long a span took, last to first."""
    chain: list[Span] = []
    edges = _Edges(span) if {"members", "edges"} <= span.details.keys() else None
    worked = (child for child in span.children if child.status != "skipped")
    for child in sorted(worked, key=_waited_until, reverse=True):
        if chain and ended(child) > chain[-1].start:
            continue
        if not chain or not edges or edges.could_wait(chain[-1], child):
            chain.append(child)
    return chain


def _waited_until(span: Span) -> float:
    """A span that was cancelled as soon as another ended held nobody up. The other one did."""
    return max(span.start, ended(span) - (CANCELLING if span.status == "interrupted" else 0))


class _Edges:
    """Who waits for whom in a pattern. Times alone cannot tell two branches apart."""

    def __init__(self, pattern: Span) -> None:
        links = pattern.details["edges"]
        self.members = set(pattern.details["members"])
        self.edges = [Edge(link["source"], link["target"]) for link in links]
        self.loop_targets = {link["target"] for link in links if link.get("loop")}
        self.inputs = {(link["source"], link["target"]) for link in links if not link.get("loop")}
        self.first_runs = {child.agent: child for child in reversed(pattern.children)}
        skipped = {child.agent for child in pattern.children if child.status == "skipped"}
        self.into_skipped = [Edge(a, b) for a, b in self.inputs if b in skipped]

    def could_wait(self, later: Span, earlier: Span) -> bool:
        """Whether the edges let the start of one run depend on the end of another."""
        source, target = earlier.agent, later.agent
        if source == target or not {source, target} <= self.members:
            return True
        again = target in self.loop_targets and later is not self.first_runs[target]
        if again and source in reachable([target], self.edges):  # A loop waits for its whole round.
            return True
        # A member also waits to learn that one of its inputs is skipped.
        return any((name, target) in self.inputs for name in reachable([source], self.into_skipped))


def ended(span: Span) -> float:
    """When it ended; or now, if it has not."""
    return span.end or span.start + span.seconds
