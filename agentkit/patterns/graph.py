"""Members joined by edges: fan out, join, branch on a condition, loop back."""

from collections.abc import Callable, Iterable
from typing import Any

from agentkit.errors import SetupError
from agentkit.patterns.base import Member, Pattern
from agentkit.patterns.common import at_least_one, labelled, text_of
from agentkit.patterns.edges import Edge
from agentkit.patterns.graph_run import GraphRun
from agentkit.patterns.graph_shape import find_loops
from agentkit.result import Result

Link = tuple[Member, Member] | tuple[Member, Member, Callable[[Result], Any]]


class Graph(Pattern):
    """An edge is `(a, b)`, or `(a, b, when)` to be taken only if `when(result_of_a)`.

    A member starts once all its inputs have settled, if one was taken and none failed. An edge
    that closes a cycle is not waited for: taking it runs its target and all downstream again.
    """

    def __init__(
        self,
        edges: Iterable[Link],
        max_visits: int = 10,
        *,
        name: str | None = None,
        description: str = "",
    ) -> None:
        links: list[Any] = list(edges) if isinstance(edges, Iterable) else [edges]
        members: list[Member] = []
        for link in links:
            shaped = isinstance(link, tuple | list) and len(link) in (2, 3)
            if not shaped or not all(when is None or callable(when) for when in link[2:]):
                raise SetupError(f"An edge must be (a, b) or (a, b, a_function), not {link!r}.")
            members.extend(each for each in link[:2] if each not in members)
        super().__init__(members, name=name, description=description)
        names = [member.name for member in self.members]
        self.max_visits = at_least_one("max_visits", max_visits)
        self.edges = tuple(
            Edge(names[members.index(a)], names[members.index(b)], *when) for a, b, *when in links
        )
        self.loops = find_loops(names, self.edges)

    async def solve(self, task: str) -> str | Result:
        run = GraphRun(self, task)
        try:
            await run.run_ready_members()
        finally:
            run.record.write()
        ends = run.final_parts()
        if all(part.error for part in ends.values()):
            raise self.failure(ends)
        if len(ends) == 1 and (only := next(iter(ends.values())).result):
            return only
        return labelled({name: text_of(part) for name, part in ends.items()})
