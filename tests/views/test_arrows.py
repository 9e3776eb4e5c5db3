"""A diagram has the arrows of its pattern and no others, and the critical path follows them."""

import asyncio
import html
import random
import re
from collections import Counter
from itertools import pairwise

import pytest

from agentkit import (
    Agent,
    AgentKitError,
    Debate,
    Graph,
    Parallel,
    Pattern,
    Pipeline,
    SetupError,
    Span,
    Swarm,
    together,
)
from agentkit.views import critical_path
from tests.views.helpers import read, scripted


def arrows(thing):
    """The arrows of a diagram in words. There must be one line in the picture for each."""
    page = thing._repr_html_()
    listed = re.findall(r"<li>(.*?)</li>", re.search(r'class="alt">(.*?)</ul>', page)[1])
    lines = re.findall(r'<path class="\w*" d="(.*?)"', page)
    assert len(lines) == len(listed) and len(set(lines)) >= len(set(listed))
    return sorted(map(html.unescape, listed))


def step(name, seconds=0, fails=False):
    async def member(task):
        await asyncio.sleep(seconds)
        if fails:
            raise OSError("Down")
        return f"<{name}>"

    member.__name__ = name
    return member


def sometimes(chance):
    """A condition that holds a few times, and then never again."""
    answers = iter([chance.random() < 0.6 for _ in range(2)])
    return lambda result: next(answers, False)


def random_graph(seed):
    """Forward edges, and conditional ones anywhere, in any order. None if it is refused."""
    chance = random.Random(seed)
    members = [step(name) for name in "abcdef"[: chance.randint(2, 6)]]
    links = []
    for _ in range(chance.randint(1, 8)):
        a, b = chance.choices(range(len(members)), k=2)
        when = sometimes(chance) if a >= b or chance.random() < 0.3 else None
        links.append((members[a], members[b], when))
    try:
        return Graph(links, max_visits=50)
    except SetupError:
        return None


def pairs(listed):
    return Counter(tuple(re.match(r"(\w+) → (\w+)", each).groups()) for each in listed)


def test_a_random_graph_is_drawn_with_exactly_its_edges_starts_and_ends():
    graphs = {seed: graph for seed in range(80) if (graph := random_graph(seed))}
    assert len(graphs) > 60
    for seed, graph in graphs.items():
        result = graph.run("Go")
        before, after = arrows(graph), arrows(result)
        assert arrows(Span.from_json(result.trace.to_json())) == after, seed
        runs = [run for run in result.trace.children if run.status == "ok"]
        starts = {run.name for run in runs if run.input == "Go"}
        for drawn in pairs(before), pairs(after):
            inner = {pair: n for pair, n in drawn.items() if not {"task", "answer"} & set(pair)}
            assert inner == Counter((edge.source, edge.target) for edge in graph.edges), seed
            assert {b for a, b in drawn if a == "task"} == starts, seed
        taken = pairs(each for each in after if each.endswith("taken"))
        answered = set(re.findall(r"<(\w)>", result.text))
        assert {a for a, b in taken if b == "answer"} == answered, seed
        assert answered <= {a for a, b in pairs(before) if b == "answer"}, seed
        heard = {(a, run.name) for run in runs for a in re.findall(r"## (\w)\n", run.input)}
        assert heard <= set(taken), seed
        assert {a for a, _ in taken} <= {"task", *(run.name for run in runs)}, seed


def test_a_loop_with_a_condition_inside_starts_at_the_member_written_first():
    a, b, c = map(step, "abc")
    graph = Graph([(a, b, lambda result: True), (b, c), (c, a, lambda result: False)])
    drawn = ["a → answer (otherwise)", "a → b (if)", "b → c", "c → a (if)", "c → answer"]
    assert arrows(graph) == [*drawn, "task → a"]
    assert graph.run("Go").text == "<c>"


def test_nothing_leaves_a_stage_that_never_ran():
    with pytest.raises(AgentKitError) as stopped:
        Pipeline([step("a", fails=True), step("b"), step("c")]).run("Go")
    drawn = ["a → b: failed", "b → c: skipped", "c → answer: skipped", "task → a: taken"]
    assert arrows(stopped.value.result) == drawn


def test_the_only_proposal_of_a_debate_goes_past_the_judge():
    drawn = arrows(Debate([step("a"), step("b", fails=True)], step("judge")).run("Go"))
    taken = [each for each in drawn if each.endswith("taken")]
    assert taken == ["a → answer: taken", "task → a: taken", "task → b: taken"]


def test_a_function_in_a_swarm_cannot_hand_on():
    swarm = Swarm([Agent("a"), step("f"), Agent("b"), step("g")])
    assert arrows(swarm) == ["a → f", "a → g", "a ↔ b", "b → f", "b → g"]


def test_members_that_take_no_time_are_still_side_by_side_in_a_parallel():
    async def a(task):
        return "A"

    async def b(task):
        return "B"

    result = Parallel([a, b]).run("Go")
    assert ("a", "b") not in pairs(arrows(result)) and len(critical_path(result.trace)) == 1


class Rounds(Pattern):
    """Each word of the task names the members that run together."""

    async def solve(self, task):
        members = {member.name: member for member in self.members}
        for names in task.split():
            await together(self.ask(members[name], task) for name in names)
        return "Done"


@pytest.mark.parametrize("task", ["a b c", "c a b", "abc", "a bc", "bc a", "b", "a b a c", "a a"])
def test_a_pattern_of_your_own_is_drawn_in_the_order_in_which_it_ran(task):
    rounds = [["task"], *task.split(), ["answer"]]
    expected = {(a, b) for first, then in pairwise(rounds) for a in first for b in then}
    assert set(pairs(arrows(Rounds(map(step, "abc")).run(task)))) == expected


def test_the_steps_are_numbered_if_a_member_has_several_turns():
    drawn = arrows(Rounds([step("a"), step("b", fails=True)]).run("a b a b"))
    assert drawn[:2] == ["a → b (1, 3): taken", "b → a (2): failed"]


def test_a_pattern_of_your_own_has_no_arrows_before_it_runs():
    pattern = Rounds(map(step, "abc"))
    assert arrows(pattern) == [] and "Run it to see" in read(pattern)


def path_of(result, **times):
    """The critical path, had the members run at these times."""
    for run in result.trace.children:
        run.start, run.end = times.get(run.name, (0, 0))
    return [span.agent for span in critical_path(result.trace)]


def test_the_critical_path_does_not_jump_to_a_branch_that_ended_at_the_same_moment():
    a1, a2, b1, join = map(step, ["a1", "a2", "b1", "join"])
    result = Graph([(a1, a2), (a2, join), (b1, join)]).run("Go")
    times = {"a1": (1, 1.3), "b1": (1, 1.301), "a2": (1.302, 1.8), "join": (1.8, 1.9)}
    assert path_of(result, **times) == ["a1", "a2", "join"]


def test_the_critical_path_goes_through_a_member_whose_branch_was_skipped():
    slow, unused, fast, join = map(step, ["slow", "unused", "fast", "join"])
    result = Graph([(slow, unused, lambda result: False), (unused, join), (fast, join)]).run("Go")
    assert path_of(result, slow=(1, 3), fast=(1, 2), join=(3, 4)) == ["slow", "join"]


def test_the_critical_path_keeps_to_its_branch_inside_a_loop_and_waits_for_the_loop_to_end():
    plan, a1, a2, b1, join, send = map(step, ["plan", "a1", "a2", "b1", "join", "send"])
    loop = [(plan, a1), (plan, b1), (a1, a2), (a2, join), (b1, join)]
    result = Graph([*loop, (join, plan, lambda result: False), (plan, send)]).run("Go")
    times = {"a1": (1, 1.3), "b1": (1, 1.301), "a2": (1.302, 1.8), "join": (1.8, 1.9)}
    path = path_of(result, plan=(0.5, 1), send=(2, 3), **times)
    assert path == ["plan", "a1", "a2", "join", "send"]


def test_the_critical_path_of_a_race_is_the_winner():
    class Race(Pattern):
        async def solve(self, task):
            jobs = [asyncio.ensure_future(self.ask(member, task)) for member in self.members]
            _, losers = await asyncio.wait(jobs, return_when=asyncio.FIRST_COMPLETED)
            for job in losers:
                job.cancel()
            await asyncio.wait(losers)
            return "Done"

    result = Race([step("slow", 60), step("fast")]).run("Go")
    assert path_of(result, slow=(1, 2.001), fast=(1, 2)) == ["fast"]


def test_a_team_is_drawn_with_each_of_its_handoffs_once():
    desk = scripted("desk", handoffs=[Agent("a", handoffs=["desk", "b"]), Agent("b")])
    assert re.findall(r"hands off to ▸ (\w+)", read(desk)) == ["a", "desk", "b", "b"]


def test_a_member_that_always_leads_back_into_its_loop_has_no_arrow_to_the_answer():
    a, b, c = map(step, "abc")
    graph = Graph([(a, b), (b, c, lambda result: False), (c, b)])
    assert ("c", "answer") not in pairs(arrows(graph)) + pairs(arrows(graph.run("Go")))
