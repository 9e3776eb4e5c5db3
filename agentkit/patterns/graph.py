"""Members joined by edges: fan out, join, branch on a condition, loop back.

1. When a member is done, each edge that leaves it settles as "taken", "skipped" or "failed".
2. A member waits until its inputs have settled. It runs if one was taken and none failed.
3. A loop runs in rounds, for as long as a back edge is taken. From outside, it is like one member:
   it waits for all its inputs, and the members after it see only how its last round went.
"""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from agentkit.errors import AgentKitError, LimitExceeded, SetupError
from agentkit.patterns.base import Member, Pattern
from agentkit.patterns.common import all_answers, at_least_one, labelled, text_of
from agentkit.patterns.edges import Edge
from agentkit.patterns.graph_shape import Loop, find_loops, reachable
from agentkit.result import Part, Result
from agentkit.system.threads import together

Link = tuple[Member, Member] | tuple[Member, Member, Callable[[Result], Any]]


class Graph(Pattern):
    """An edge is `(a, b)`, or `(a, b, when)` to be taken only if `when(result_of_a)`."""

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
        self.outer_loops = find_loops(list(self.edges), self.edges)
        self.loops = {edge for loop in self.outer_loops for edge in loop.all_back_edges()}
        """The back edges of all its loops."""

    async def solve(self, task: str) -> str | Result:
        run = GraphRun(self, task)
        try:
            await run.run_round(set(run.members), self.outer_loops)
        finally:
            run.record()
        ends = {name: run.ends[name] for name in run.members if name in run.ends}
        first, *others = ends.values()
        if first.result and not first.error and not others:
            return first.result
        return all_answers(self, ends)


class GraphRun:
    """All that changes while a graph runs. Members go by their names."""

    def __init__(self, graph: Graph, task: str) -> None:
        self.graph, self.task = graph, task
        self.members = {member.name: member for member in graph.members}
        self.inputs: dict[str, list[Edge]] = defaultdict(list)
        self.outputs: dict[str, list[Edge]] = defaultdict(list)
        for edge in graph.edges:
            self.outputs[edge.source].append(edge)
            if edge not in graph.loops:  # Nobody waits for a back edge.
                self.inputs[edge.target].append(edge)
        self.status = dict.fromkeys(graph.edges, "skipped")
        """An edge may also be "held": its source sent the work back, so that goes no further."""
        self.texts: dict[str, str] = {}
        """Each member's latest answer."""
        self.feedback: dict[str, dict[str, str]] = defaultdict(dict)
        """The texts that were sent back to a member, for its next visit."""
        self.ends: dict[str, Part] = {}
        """The members that ran and took no edge. They give the graph's answer."""
        self.visits = Counter[str]()
        # The rest is only for the trace.
        self.used: set[Edge] = set()
        self.depth = dict.fromkeys(self.members, 0)
        """How many steps led up to a member's latest outcome."""
        self.steps: dict[str, list[int]] = defaultdict(list)

    async def run_round(self, names: set[str], loops: list[Loop]) -> None:
        """Run these members, and the loops among them, each as soon as its inputs have settled."""
        done = {name: asyncio.Event() for name in names}

        async def run(members: set[str], loop: Loop | None = None) -> None:
            sources = {edge.source for name in members for edge in self.inputs[name]}
            for source in (sources - members) & names:
                await done[source].wait()
            await (self.run_loop(loop) if loop else self.run_member(*members))
            for name in members:
                done[name].set()

        single = names.difference(*(loop.members for loop in loops))
        jobs = [run({name}) for name in self.members if name in single]
        await together(jobs + [run(loop.members, loop) for loop in loops if loop.members <= names])

    async def run_loop(self, loop: Loop) -> None:
        """Run rounds until no back edge is taken. Each repeats all that follows those edges."""
        edges = [edge for name in loop.members for edge in self.outputs[name]]
        due = loop.members
        while due:
            await self.run_round(due, loop.inner)
            self.depth |= dict.fromkeys(loop.members, max(self.depth[name] for name in due))
            sent_back = [edge for edge in loop.back if self.status[edge] == "taken"]
            for edge in sent_back:
                self.send_back(edge)
            if due := reachable((edge.target for edge in sent_back), loop.onward):
                self.status |= {edge: "skipped" for edge in edges if self.status[edge] == "held"}

        # If a reviewer failed, nobody has approved the draft. So the loop fails as a whole.
        if any(self.status[edge] == "failed" for edge in loop.back + loop.onward):
            self.status |= {edge: "failed" for edge in edges if edge.target not in loop.members}

    def send_back(self, edge: Edge) -> None:
        """Use up a back edge. Its target will read its own last answer, and then the feedback."""
        self.status[edge] = "skipped"
        self.used.add(edge)
        feedback = self.feedback[edge.target]
        if edge.target in self.texts:
            feedback[f"{edge.target} (your last answer)"] = self.texts[edge.target]
        if edge.source != edge.target:
            feedback[edge.source] = self.texts[edge.source]

    async def run_member(self, name: str) -> None:
        """Run a member or skip it, and settle the edges that leave it."""
        sources = [edge.source for edge in self.inputs[name]]
        self.depth[name] = 1 + max(self.depth[each] for each in [name, *sources])
        self.steps[name].append(self.depth[name])
        self.ends.pop(name, None)

        statuses = {self.status[edge] for edge in self.inputs[name]}
        feedback = self.feedback.pop(name, {})
        stopped = next((each for each in ("failed", "held") if each in statuses), None)
        if stopped or (statuses == {"skipped"} and not feedback):
            self.graph.skip(self.members[name])
            self.status |= dict.fromkeys(self.outputs[name], stopped or "skipped")
        else:
            await self.settle_edges(name, await self.visit(name, feedback))

    async def visit(self, name: str, feedback: dict[str, str]) -> Part:
        """Run a member on one message: the task, then its inputs in order, then any feedback."""
        self.visits[name] += 1
        if self.visits[name] > self.graph.max_visits:
            raise LimitExceeded(
                f"{name} has run max_visits={self.graph.max_visits} times, and the loop goes on. "
                "If its condition can ever be met, raise max_visits.",
                limit="max_visits",
            )
        taken = [edge for edge in self.inputs[name] if self.status[edge] == "taken"]
        self.used.update(taken)
        texts = {edge.source: self.texts[edge.source] for edge in taken} | feedback
        message = f"{self.task}\n\n{labelled(texts)}" if texts else self.task
        part = await self.graph.ask(self.members[name], message)
        self.texts[name] = text_of(part)
        return part

    async def settle_edges(self, name: str, part: Part) -> None:
        """Decide which edges a member takes, now that it has run."""
        statuses = {edge: await self.status_of(edge, part) for edge in self.outputs[name]}
        if "taken" not in statuses.values():
            self.ends[name] = part
        if any(statuses.get(edge) == "taken" for edge in self.graph.loops):
            statuses |= {edge: "held" for edge in statuses if edge not in self.graph.loops}
        self.status |= statuses

    async def status_of(self, edge: Edge, part: Part) -> str:
        if part.error:
            return "failed"
        try:
            taken = not edge.when or await self.graph.call(edge.when, part.result)
        except AgentKitError:
            raise
        except Exception as error:
            raise SetupError(
                f"The condition on {edge.source} → {edge.target} raised {error!r}. It gets the "
                f"Result of {edge.source}: read its .text or .output."
            ) from error
        return "taken" if taken else "skipped"

    def record(self) -> None:
        """Add the edges to the trace, and sort its runs by step, which timing cannot change."""
        trace = self.graph.trace
        trace.details["edges"] = []
        for edge, status in self.status.items():
            back, ever = edge in self.graph.loops, edge in self.used or status == "taken"
            status = "taken" if back and ever else status.replace("held", "skipped")
            trace.details["edges"].append({**edge.record(status), "loop": back, "ever_taken": ever})
        places = {
            name: iter([(step, position) for step in self.steps[name]])
            for position, name in enumerate(self.members)
        }
        trace.children.sort(key=lambda span: next(places.get(span.name, iter(())), (0, 0)))
