"""One run of a graph: who may start, what each member sees, and when a loop goes round."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from agentkit import AgentKitError, LimitExceeded, Part, SetupError, together
from agentkit.patterns.common import labelled, text_of
from agentkit.patterns.wiring import Edge, reach

if TYPE_CHECKING:
    from agentkit.patterns.graph import Graph


class Walk:
    """Every edge settles as "taken", "skipped" or "failed", and that is all a member waits for."""

    def __init__(self, graph: Graph, task: str) -> None:
        self.graph, self.task = graph, task
        self.members = {member.name: member for member in graph.members}
        self.forward = [edge for edge in graph.edges if edge not in graph.loops]
        self.inputs = {name: [e for e in self.forward if e.target == name] for name in self.members}
        self.waiting = list(self.members)
        self.running: set[str] = set()
        self.parts: dict[str, Part] = {}
        """Each member's latest outcome."""
        self.settled: dict[Edge, str] = {}
        """The status of each edge whose source is done."""
        self.going_back: list[Edge] = []
        """Loop edges that were taken, until the loop starts again."""
        self.feedback: dict[str, dict[str, str]] = {}
        """What those edges carry, for their targets."""
        self.earlier: dict[Edge, str] = {}
        """How edges settled in rounds that are over, for the record."""
        self.visits = Counter[str]()
        self.steps = {name: [0] for name in self.members}
        """How many steps led up to each outcome of a member. Unlike time, it never varies."""

    async def advance(self) -> None:
        """Start every member that can start. Each does the same as it ends."""
        await together([self.visit(name) for name in self.ready()])

    def ready(self) -> Iterator[str]:
        """The members to run now. Those that can no longer run are skipped on the way."""
        while (name := next(filter(self.has_inputs, self.waiting), None)) or self.go_back():
            if name:
                self.waiting.remove(name)
                inputs = {self.settled[edge] for edge in self.inputs[name]}
                before = [name, *(e.source for e in self.graph.edges if e.target == name)]
                self.steps[name].append(1 + max(self.steps[each][-1] for each in before))
                if "failed" not in inputs and (inputs != {"skipped"} or name in self.feedback):
                    self.running.add(name)
                    yield name
                else:
                    self.graph.skip(self.members[name])
                    self.parts[name] = Part("skipped")
                    status = "failed" if "failed" in inputs else "skipped"
                    self.settled |= dict.fromkeys(self.outputs(name), status)

    async def visit(self, name: str) -> None:
        """Run one member, and settle the edges that leave it."""
        self.visits[name] += 1
        if self.visits[name] > self.graph.max_visits:
            raise LimitExceeded(
                f"{name} has run max_visits={self.graph.max_visits} times, and the loop goes on. "
                "Look at error.result: can its condition ever be met? If so, raise max_visits.",
                limit="max_visits",
            )
        part = self.parts[name] = await self.graph.ask(self.members[name], self.message(name))
        statuses = {edge: await self.decide(edge, part) for edge in self.outputs(name)}
        back = [edge for edge in self.graph.loops if statuses.get(edge) == "taken"]
        self.going_back += back
        if not back:  # Work that was sent back goes no further.
            self.settled |= statuses
        self.running.remove(name)
        await self.advance()

    def message(self, name: str) -> str:
        """All that a member sees: the task, then its inputs in the order of their edges."""
        taken = [edge.source for edge in self.inputs[name] if self.settled[edge] == "taken"]
        texts = {source: text_of(self.parts[source]) for source in taken}
        texts |= self.feedback.pop(name, {})
        return f"{self.task}\n\n{labelled(texts)}" if texts else self.task

    async def decide(self, edge: Edge, part: Part) -> str:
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

    def go_back(self) -> bool:
        """Start a loop again once its round is over, so that two critics cause one revision."""
        held = reach((edge.source for edge in self.going_back), self.forward)
        busy = {*self.waiting, *self.running}.difference(held)
        rounds = {edge: set(reach([edge.target], self.graph.edges)) for edge in self.going_back}
        over = min((each for each in rounds.values() if not each & busy), key=len, default=None)
        edges = [edge for edge in self.graph.loops if over and rounds.get(edge) == over]
        for edge in edges:
            self.going_back.remove(edge)
            self.earlier[edge] = "taken"
            texts = self.feedback.setdefault(edge.target, {})
            if self.visits[edge.target]:
                texts[f"{edge.target} (your last answer)"] = text_of(self.parts[edge.target])
            if edge.source != edge.target:
                texts[edge.source] = text_of(self.parts[edge.source])
        again = reach((name for e in edges for name in (e.target, e.source)), self.forward)
        self.waiting = [name for name in self.members if name in again or name in self.waiting]
        self.earlier |= {e: how for e, how in self.settled.items() if e not in self.graph.loops}
        self.settled = {e: status for e, status in self.settled.items() if e.source not in again}
        return bool(edges)

    def has_inputs(self, name: str) -> bool:
        return all(edge in self.settled for edge in self.inputs[name])

    def outputs(self, name: str) -> list[Edge]:
        return [edge for edge in self.graph.edges if edge.source == name]

    def ends(self) -> dict[str, Part]:
        """The members that ran, and from which no edge was taken."""
        passed = {edge.source for edge, status in self.settled.items() if status == "taken"}
        parts = {name: self.parts[name] for name in self.members if name not in passed}
        return {name: part for name, part in parts.items() if part.status != "skipped"}

    def put_on_record(self) -> None:
        """Note how each edge fared, and put the trace in an order that timing cannot change."""
        trace = self.graph.trace
        looped = [edge for edge in self.graph.loops if edge in self.earlier] + self.going_back
        statuses = self.earlier | self.settled | dict.fromkeys(looped, "taken")
        trace.details["edges"] = [e.drawn(statuses.get(e, "skipped")) for e in self.graph.edges]
        places = {
            name: iter([(step, position) for step in steps[1:]])
            for position, (name, steps) in enumerate(self.steps.items())
        }
        trace.children.sort(key=lambda span: next(places.get(span.name, iter(())), (0, 0)))
