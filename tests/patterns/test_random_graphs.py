"""Random graphs, with random timing and shuffled edges, against a plain sequential interpreter."""

import asyncio
import os
import random
from collections import defaultdict
from itertools import product

import pytest

from agentkit import AgentKitError, Graph, LimitExceeded, SetupError
from tests.patterns.members import node, soon

CASES = int(os.environ.get("AGENTKIT_TEST_CASES", "100"))
MAX_VISITS = 12


class Case:
    """Edges `(a, b, has_a_condition)`. What happens at each visit follows from the seed."""

    def __init__(self, seed):
        self.seed, chance = seed, random.Random(seed)
        names = "abcdefg"[: chance.randint(2, 7)]
        # Most edges without a condition go one way in the alphabet, so that few graphs are refused.
        pairs = chance.sample(list(product(names, names)), chance.randint(2, len(names) + 2))
        pairs += [(a, b) for a, b in product(names, names) if a < b and chance.random() < 0.2]
        self.edges = [(a, b, chance.random() < (0.97 if a >= b else 0.3)) for a, b in pairs]
        self.edges += [
            ("s", name, chance.random() < 0.2) for name in chance.sample(names, seed % 3)
        ]
        self.edges = list({edge[:2]: edge for edge in self.edges}.values())
        self.names = {name for edge in self.edges for name in edge[:2]}

    def fails(self, text):
        return random.Random(f"{self.seed} {text}").random() < 0.05

    def holds(self, edge, text):
        return not edge[2] or random.Random(f"{self.seed} {edge} {text}").random() < 0.5


def paths(edges):
    """Each pair of members with a way from the first to the second."""
    found = {edge[:2] for edge in edges}
    while more := {(a, d) for a, b in found for c, d in found if b == c} - found:
        found |= more
    return found


class Refused(Exception):
    pass


class Endless(Exception):
    pass


class Interpreter:
    """The manual's rules, one member at a time."""

    def __init__(self, case, written):
        self.case, self.written = case, written
        self.back, self.got, self.said = set(), defaultdict(list), {}
        self.status, self.feedback, self.ends = {}, defaultdict(dict), {}
        self.plan = self.arrange(case.names, case.edges)

    def arrange(self, names, edges):
        """Members, and loops as `(members, edges, back edges, plan)`, in a workable order."""
        way, plan = paths(edges), {}
        for name in sorted(names, key=lambda b: sum((a, b) in way or a == b for a in names)):
            ring = frozenset(b for b in names if (name, b) in way and (b, name) in way)
            if not ring:
                plan[name] = name
            elif ring not in plan:
                inside = [edge for edge in edges if edge[0] in ring and edge[1] in ring]
                back = [edge for edge in inside if edge[1] in self.beginnings(ring, inside)]
                self.back.update(back)
                onward = [edge for edge in inside if edge not in back]
                plan[ring] = ring, inside, back, self.arrange(ring, onward)
        return list(plan.values())

    def beginnings(self, ring, inside):
        sure = paths([edge for edge in inside if not edge[2]])
        if any(a == b for a, b in sure):
            raise Refused
        entered = {b for a, b, _ in self.written if b in ring and a not in ring}
        could = {b for b in entered or ring if not any((a, b) in sure for a in entered or ring)}
        if not entered and len(could) > 1:
            could &= {next(a for a, _, _ in self.written if a in ring)}
        if not could:
            raise Refused
        return could

    def run(self, plan, due):
        for step in plan:
            if isinstance(step, str) and step in due:
                self.member(step)
            elif not isinstance(step, str) and step[0] & due:
                self.loop(*step)

    def loop(self, ring, inside, back, plan):
        self.run(plan, ring)
        way = paths([edge for edge in inside if edge not in back])
        while taken := [edge for edge in back if self.status[edge] == "taken"]:
            for edge, status in self.status.items():
                if edge in taken or (edge[0] in ring and status == "held"):
                    self.status[edge] = "skipped"
            for a, b, _ in taken:
                self.feedback[b] |= {a: self.said[a]} if a != b else {}
                self.feedback[b] |= {f"{b} (your last answer)": self.said[b]} if self.got[b] else {}
            targets = {b for _, b, _ in taken}
            self.run(plan, targets | {b for a, b in way if a in targets})
        if any(self.status[edge] == "failed" for edge in inside):
            self.status |= {e: "failed" for e in self.written if e[0] in ring and e[1] not in ring}

    def member(self, name):
        inputs = {e[0]: self.status[e] for e in self.written if e[1] == name and e not in self.back}
        outputs = [edge for edge in self.written if edge[0] == name]
        read = {a: self.said[a] for a in inputs if inputs[a] == "taken"}
        read |= self.feedback.pop(name, {})
        self.ends.pop(name, None)
        for reason in "failed", "held":
            if reason in inputs.values():
                return self.status.update(dict.fromkeys(outputs, reason))
        if inputs and not read:
            return self.status.update(dict.fromkeys(outputs, "skipped"))

        if len(self.got[name]) == MAX_VISITS:
            raise Endless
        self.got[name].append({"Go.", *(f"{label}\n{text}" for label, text in read.items())})
        text = self.said[name] = f"<{name}{len(self.got[name])}>"
        if self.case.fails(text):
            self.ends[name] = self.said[name] = "(Failed, and gave no answer.)"
            return self.status.update(dict.fromkeys(outputs, "failed"))
        taken = {edge for edge in outputs if self.case.holds(edge, text)}
        for edge in outputs:
            self.status[edge] = "taken" if edge in taken else "skipped"
            if taken & self.back and edge not in self.back:
                self.status[edge] = "held"
        if not taken:
            self.ends[name] = text
        return None


def build(case, written, chance):
    """The real graph, its members, and a log of when each visit began and ended."""
    log = []

    def member(name):
        async def work(message):
            text = f"<{name}{len(members[name].got)}>"
            log.append(name)
            for _ in range(chance.choice([0, 3, 30])):
                await asyncio.sleep(0)
            log.append(name)
            if case.fails(text):
                raise ValueError(name)
            return text

        return node(name, work)

    def condition(edge):
        async def holds(result):
            return case.holds(edge, result.text)

        return holds if edge[2] else None

    members = {name: member(name) for name in case.names}
    links = [(members[edge[0]], members[edge[1]], condition(edge)) for edge in written]
    return Graph(links, max_visits=MAX_VISITS), members, log


def outcome(graph):
    try:
        return asyncio.run(soon(graph.run_async("Go.")))
    except AgentKitError as error:
        return error


def check(case, chance):
    """Compare one shuffle with the interpreter. Return whether a loop went round again."""
    written = chance.sample(case.edges, len(case.edges))
    try:
        wanted = Interpreter(case, written)
        wanted.run(wanted.plan, case.names)
    except Refused:
        with pytest.raises(SetupError, match=r"no start|no condition"):
            build(case, written, chance)
        return False
    except Endless:
        assert isinstance(outcome(build(case, written, chance)[0]), LimitExceeded)
        return True

    graph, members, log = build(case, written, chance)
    result = outcome(graph)
    for name, member in members.items():
        assert [set(text.split("\n\n## ")) for text in member.got] == wanted.got[name]
    if all("Failed" in text for text in wanted.ends.values()):
        assert "failed: ValueError" in str(result)
        result = result.result
    elif len(wanted.ends) == 1:
        assert [result.text] == list(wanted.ends.values())
    else:
        sections = set(f"\n\n{result.text}".split("\n\n## ")[1:])
        assert sections == {f"{name}\n{text}" for name, text in wanted.ends.items()}

    way = paths(case.edges)
    for a, b in way:  # Whatever comes after a member, and not in a loop with it, waits for it.
        if (b, a) not in way and b in log:
            assert a not in log[log.index(b) :]

    again = outcome(build(case, written, chance)[0])
    again = again.result if isinstance(again, Exception) else again
    steps = [[(s.name, s.input, s.status) for s in each.trace.children] for each in (result, again)]
    assert steps[0] == steps[1]
    assert result.trace.details == again.trace.details
    assert set(result.parts) == case.names
    return any(len(member.got) > 1 for member in members.values())


def test_a_graph_does_what_the_interpreter_does_and_nothing_after_a_loop_runs_early():
    looped = 0
    for seed in range(CASES):
        print("seed", seed)
        looped += check(Case(seed), random.Random(seed))
    assert looped > CASES / 3
