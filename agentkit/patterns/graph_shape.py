"""The shape of a graph, worked out before anything runs: where it starts, and where it loops."""

from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from agentkit.errors import SetupError
from agentkit.patterns.edges import Edge


def reachable(names: Iterable[str], edges: Iterable[Edge]) -> list[str]:
    """These members and all that the edges lead to from them, nearest first."""
    targets: dict[str, list[str]] = {}
    for edge in edges:
        targets.setdefault(edge.source, []).append(edge.target)
    found = list(names)
    seen = set(found)
    for name in found:
        for target in targets.get(name, ()):
            if target not in seen:
                seen.add(target)
                found.append(target)
    return found


def find_loops(names: Sequence[str], edges: Sequence[Edge]) -> list[Edge]:
    """The edges that close a cycle.

    That is the one back to the cycle's member nearest a start; or, if that one has no condition,
    the one written last, since a cycle may be fed in the middle too.
    """
    nearest = reachable(_find_starts(names, edges), edges)
    loops: list[Edge] = []
    while cycle := _find_cycle(edge for edge in edges if edge not in loops):
        steps = set(pairwise(cycle))
        ring = [edge for edge in edges if (edge.source, edge.target) in steps and edge not in loops]
        back = min(ring, key=lambda edge: nearest.index(edge.target))
        if not (back.when or ring[-1].when):
            raise _endless(cycle, back.source, back.target)
        loops.append(back if back.when else ring[-1])
    return [edge for edge in edges if edge in loops]


def _find_starts(names: Sequence[str], edges: Sequence[Edge]) -> list[str]:
    """Members with no inputs; and in a cycle that nothing leads to, the one that needs none.

    If several in such a cycle could go first, the member that was written first does, if it can.
    """
    if cycle := _find_cycle(edge for edge in edges if not edge.when):
        raise _endless(cycle, *cycle[-2:])
    fed, always_fed = {e.target for e in edges}, {e.target for e in edges if not e.when}
    starts = [name for name in names if name not in fed]
    backwards = [Edge(edge.target, edge.source) for edge in edges]
    reached = set(reachable(starts, edges))
    for name in names:
        if name not in reached:
            ring = set(reachable([name], backwards))
            if ring <= set(reachable([name], edges)):  # Nothing from outside leads into this ring.
                could_start = ring - always_fed
                if name in could_start:
                    could_start = {name}
                if len(could_start) > 1:
                    raise SetupError(
                        f"The graph has no start: {' and '.join(sorted(could_start))} each wait "
                        "for a condition. Choose the member that should start, and put one of its "
                        "outgoing edges first in the list."
                    )
                starts += could_start
                reached = set(reachable(starts, edges))
    return starts


def _find_cycle(edges: Iterable[Edge]) -> list[str]:
    sorter = TopologicalSorter[str]()
    for edge in edges:
        sorter.add(edge.source)
        sorter.add(edge.target, edge.source)
    try:
        sorter.prepare()
    except CycleError as error:
        return list(error.args[1])
    return []


def _endless(cycle: list[str], source: str, target: str) -> SetupError:
    return SetupError(
        f"The edge that closes the cycle {' → '.join(cycle)} has no condition, so the loop would "
        f"never stop. Write ({source}, {target}, when), where when(result) returns True to repeat "
        "the loop."
    )
