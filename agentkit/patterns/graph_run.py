"""One run of a graph: which member may start, what it is sent, and when a loop repeats.

Every edge settles as "taken", "skipped" or "failed". A member waits until all its input edges have
settled. Then it runs if one was taken and none failed, and otherwise it is skipped. Either way the
edges that leave it settle, which may free the next members.

An edge that leads back is a loop edge, and nobody waits for it. Taking one makes its target, and
everything after the target, wait again.
"""

from __future__ import annotations

from collections import Counter, deque
from typing import TYPE_CHECKING

from agentkit.errors import AgentKitError, LimitExceeded, SetupError
from agentkit.patterns.common import labelled, text_of
from agentkit.patterns.edges import Edge
from agentkit.patterns.graph_shape import reachable
from agentkit.result import Part
from agentkit.system.threads import together

if TYPE_CHECKING:
    from agentkit.patterns.graph import Graph


class GraphRun:
    """All that changes while a graph runs. Members go by their names."""

    def __init__(self, graph: Graph, task: str) -> None:
        self.graph, self.task = graph, task
        self.members = {member.name: member for member in graph.members}
        self.forward_edges = [edge for edge in graph.edges if edge not in graph.loops]
        self.inputs: dict[str, list[Edge]] = {name: [] for name in self.members}
        self.outputs: dict[str, list[Edge]] = {name: [] for name in self.members}
        for edge in self.forward_edges:
            self.inputs[edge.target].append(edge)
        for edge in graph.edges:
            self.outputs[edge.source].append(edge)
        self.positions = {name: position for position, name in enumerate(self.members)}
        self.waiting = set(self.members)
        self.to_check = deque(self.members)
        """The members that may have become free to start, as one of their inputs has settled."""
        self.running: set[str] = set()
        self.settled: dict[Edge, str] = {}
        """The status of each edge whose source is done, in the current round."""
        self.parts: dict[str, Part] = {}
        """Each member's latest outcome."""
        self.visits = Counter[str]()
        self.sent_back: list[Edge] = []
        """Loop edges that were taken, and whose loop has not started again yet."""
        self.feedback: dict[str, dict[str, str]] = {}
        """For a member whose loop has started again: the texts that were sent back to it."""
        self.record = GraphRecord(graph)

    async def run_ready_members(self) -> None:
        """Run every member that can start, all at once. Each calls this again when it ends."""
        ready = self.take_ready_members()
        while self.sent_back and self.restart_a_loop():
            ready += self.take_ready_members()
        await together(self.run_member(name) for name in ready)

    def take_ready_members(self) -> list[str]:
        """Find the waiting members that can run now, and skip those that never will."""
        ready = []
        while self.to_check:
            name = self.to_check.popleft()
            if not (name in self.waiting and self.inputs_have_settled(name)):
                continue
            self.waiting.remove(name)
            self.record.note_step(name)
            statuses = {self.settled[edge] for edge in self.inputs[name]}
            if "failed" in statuses:
                self.skip_member(name, "failed")
            elif statuses == {"skipped"} and name not in self.feedback:
                self.skip_member(name, "skipped")
            else:
                self.running.add(name)
                ready.append(name)
        return sorted(ready, key=lambda name: self.positions[name])

    def inputs_have_settled(self, name: str) -> bool:
        # The last input is the likeliest to be open, so a wide join is seldom read through.
        return all(edge in self.settled for edge in reversed(self.inputs[name]))

    def skip_member(self, name: str, status: str) -> None:
        """Record that a member does not run, and pass the reason on along its edges."""
        self.graph.skip(self.members[name])
        self.parts[name] = Part("skipped")
        for edge in self.outputs[name]:
            self.settle(edge, status)

    def settle(self, edge: Edge, status: str) -> None:
        self.settled[edge] = status
        self.to_check.append(edge.target)
        self.record.note_edge(edge, status)

    async def run_member(self, name: str) -> None:
        """Run one member, settle the edges that leave it, and start whoever that frees."""
        self.visits[name] += 1
        if self.visits[name] > self.graph.max_visits:
            raise LimitExceeded(
                f"{name} has run max_visits={self.graph.max_visits} times, and the loop goes on. "
                "Look at error.result: can its condition ever be met? If so, raise max_visits.",
                limit="max_visits",
            )
        part = self.parts[name] = await self.graph.ask(self.members[name], self.message_for(name))
        statuses = {edge: await self.status_of(edge, part) for edge in self.outputs[name]}
        loops_taken = [edge for edge in self.graph.loops if statuses.get(edge) == "taken"]
        for edge in loops_taken:
            self.sent_back.append(edge)
            self.record.note_edge(edge, "taken")
        if not loops_taken:  # Work that was sent back goes no further, so its edges stay open.
            for edge, status in statuses.items():
                self.settle(edge, status)
        self.running.remove(name)
        await self.run_ready_members()

    def message_for(self, name: str) -> str:
        """All that a member sees: the task, then its inputs in order, then any feedback."""
        sources = [edge.source for edge in self.inputs[name] if self.settled[edge] == "taken"]
        texts = {source: text_of(self.parts[source]) for source in sources}
        texts |= self.feedback.pop(name, {})
        return f"{self.task}\n\n{labelled(texts)}" if texts else self.task

    async def status_of(self, edge: Edge, part: Part) -> str:
        """How an edge settles, given the outcome of its source."""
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

    def restart_a_loop(self) -> bool:
        """Start one loop again, if its round is over. Return whether there was one."""
        edges = self.loop_edges_of_a_finished_round()
        if not edges:
            return False
        for edge in edges:
            self.sent_back.remove(edge)
            texts = self.feedback.setdefault(edge.target, {})
            if self.visits[edge.target]:
                texts[f"{edge.target} (your last answer)"] = text_of(self.parts[edge.target])
            if edge.source != edge.target:
                texts[edge.source] = text_of(self.parts[edge.source])
        ends = [name for edge in edges for name in (edge.target, edge.source)]
        again = reachable(ends, self.forward_edges)
        self.waiting.update(again)
        self.to_check += again
        self.settled = {e: status for e, status in self.settled.items() if e.source not in again}
        return True

    def loop_edges_of_a_finished_round(self) -> list[Edge]:
        """The edges that send work back, in a loop where nobody else can still do anything.

        When two critics read one draft, the first to send it back waits for the second. So the
        writer revises once, and hears both.
        """
        # Whoever comes after a critic that sent work back cannot run in this round.
        held_up = reachable((edge.source for edge in self.sent_back), self.forward_edges)
        busy = {*self.waiting, *self.running}.difference(held_up)
        rounds = {edge: set(reachable([edge.target], self.graph.edges)) for edge in self.sent_back}
        finished = [members for members in rounds.values() if members.isdisjoint(busy)]
        if not finished:
            return []
        smallest = min(finished, key=len)
        return [edge for edge in self.graph.loops if rounds.get(edge) == smallest]

    def final_parts(self) -> dict[str, Part]:
        """The outcomes that make up the answer: of members that ran, and passed nothing on."""
        passed_on = {edge.source for edge, status in self.settled.items() if status == "taken"}
        parts = {name: self.parts[name] for name in self.members if name not in passed_on}
        return {name: part for name, part in parts.items() if part.status != "skipped"}


class GraphRecord:
    """What the trace keeps of a graph's run. No decision depends on it."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.statuses = dict.fromkeys(graph.edges, "skipped")
        self.ever_taken: set[Edge] = set()
        self.steps: dict[str, list[int]] = {member.name: [] for member in graph.members}
        """For each outcome of a member, how many steps led up to it."""
        self.sources: dict[str, list[str]] = {name: [] for name in self.steps}
        for edge in graph.edges:
            self.sources[edge.target].append(edge.source)

    def note_edge(self, edge: Edge, status: str) -> None:
        """Keep an edge's latest status. A loop edge that was ever taken counts as taken."""
        if status == "taken":
            self.ever_taken.add(edge)
        if not (edge in self.graph.loops and self.statuses[edge] == "taken"):
            self.statuses[edge] = status

    def note_step(self, name: str) -> None:
        before = [name, *self.sources[name]]
        self.steps[name].append(1 + max(max(self.steps[each], default=0) for each in before))

    def write(self) -> None:
        """Add the edges to the trace, and sort its runs by step, which timing cannot change."""
        trace, loops = self.graph.trace, self.graph.loops
        trace.details["edges"] = [
            {**edge.record(status), "loop": edge in loops, "ever_taken": edge in self.ever_taken}
            for edge, status in self.statuses.items()
        ]
        places = {
            name: iter([(step, position) for step in steps])
            for position, (name, steps) in enumerate(self.steps.items())
        }
        trace.children.sort(key=lambda span: next(places.get(span.name, iter(())), (0, 0)))
