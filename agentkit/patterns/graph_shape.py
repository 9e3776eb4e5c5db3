"""The loops of a graph, found before anything runs."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from agentkit.errors import SetupError
from agentkit.patterns.edges import Edge


@dataclass
class Loop:
    """Members that can all reach each other: a "strongly connected component"."""

    members: set[str]
    back: list[Edge]
    """Its edges to the members where it begins. Taking one starts a new round."""
    onward: list[Edge]
    """Its other edges."""
    inner: list["Loop"]
    """The loops that are left without the back edges."""

    def all_back_edges(self) -> list[Edge]:
        return self.back + [edge for loop in self.inner for edge in loop.all_back_edges()]


def find_loops(edges: list[Edge], whole_graph: tuple[Edge, ...]) -> list[Loop]:
    """The outermost loops that these edges form."""
    if cycle := _find_cycle(edge for edge in edges if not edge.when):
        raise SetupError(
            f"The cycle {' → '.join(cycle)} has no condition, so the loop would never stop. Write "
            f"({cycle[-2]}, {cycle[-1]}, when), where when(result) returns True to repeat the loop."
        )
    loops = []
    while cycle := _find_cycle(edges):
        backwards = [Edge(edge.target, edge.source) for edge in edges]
        members = reachable(cycle, edges) & reachable(cycle, backwards)
        inside = [edge for edge in edges if {edge.source, edge.target} <= members]
        heads = _heads(members, whole_graph)
        back = [edge for edge in inside if edge.target in heads]
        onward = [edge for edge in inside if edge.target not in heads]
        loops.append(Loop(members, back, onward, find_loops(onward, whole_graph)))
        edges = [edge for edge in edges if edge.source not in members]
    return loops


def _heads(members: set[str], edges: tuple[Edge, ...]) -> set[str]:
    """Where a loop begins: where it is entered, but not where another entry is sure to lead."""
    incoming = [edge for edge in edges if edge.target in members]
    entries = {edge.target for edge in incoming if edge.source not in members}
    sure = [edge for edge in incoming if edge.source in members and not edge.when]
    after = reachable(entries or members, sure)
    heads = (entries or members) - {edge.target for edge in sure if edge.source in after}
    if entries or len(heads) == 1:
        return heads
    written_first = next(edge.source for edge in edges if edge.source in members)
    if written_first in heads:
        return {written_first}
    raise SetupError(
        f"The graph has no start: {' and '.join(sorted(heads))} each wait for a condition. Choose "
        "the member that should start, and put one of its outgoing edges first in the list."
    )


def reachable(names: Iterable[str], edges: Iterable[Edge]) -> set[str]:
    """These members, and all that the edges lead to from them."""
    targets = defaultdict(list)
    for edge in edges:
        targets[edge.source].append(edge.target)
    found, to_visit = set(), list(names)
    while to_visit:
        found.add(name := to_visit.pop())
        to_visit += targets.pop(name, [])
    return found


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
