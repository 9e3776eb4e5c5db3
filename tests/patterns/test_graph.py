import asyncio
import random
from collections import Counter

import pytest

from agentkit import AgentKitError, Graph, LimitExceeded, SetupError
from tests.patterns.members import broken, edges, node, says, soon, statuses


def always(result):
    return True


def never(result):
    return False


def times(count):
    """A condition that holds this many times."""
    answers = iter([True] * count)
    return lambda result: next(answers, False)


def test_a_join_runs_once_on_one_message_and_a_slow_node_delays_no_other_branch():
    async def scenario():
        free = asyncio.Event()
        start, quick, join = node("start"), node("quick"), says("join")
        slow = node("slow", lambda text: free.wait())
        after = node("after", lambda text: free.set() or "after spoke")
        graph = Graph([(start, slow), (start, quick), (quick, after), (slow, join), (after, join)])
        return await soon(graph.run_async("Go.")), join.model.requests

    result, (request,) = asyncio.run(scenario())
    assert [each.text for each in request.messages] == [
        "Go.\n\n## slow\ntrue\n\n## after\nafter spoke"
    ]
    assert result.text == "join spoke"


def test_a_failure_blocks_what_needs_it_and_nothing_else():
    a, b, c, join = node("a"), broken("b"), node("c"), node("join")
    diamond = [(a, b), (a, c), (b, join), (c, join)]
    with pytest.raises(AgentKitError, match="b broke") as failure:
        Graph(diamond).run("Go.")
    assert statuses(failure.value.result) == {
        "a": "ok",
        "b": "failed",
        "c": "ok",
        "join": "skipped",
    }
    result = Graph([*diamond, (c, node("side"))]).run("Go.")
    assert result.text == "## b\n(Failed, and gave no answer.)\n\n## side\nside spoke"


def test_a_loop_reruns_its_target_and_only_the_last_round_goes_on():
    facts, draft, review, publish = map(node, ["facts", "draft", "review", "publish"])
    links = [(facts, draft), (draft, review), (review, draft, times(2)), (review, publish)]
    result = Graph([*links, (draft, publish)], max_visits=3).run("Go.")
    names = [span.name for span in result.trace.children]
    assert names == ["facts", *["draft", "review"] * 3, "publish"]
    assert draft.got[1] == (
        "Go.\n\n## facts\nfacts spoke\n\n## draft (your last answer)\ndraft spoke"
        "\n\n## review\nreview spoke"
    )
    assert set(edges(result).values()) == {"taken"}


def test_two_critics_cause_one_revision_that_hears_both():
    draft, quick = node("draft"), node("quick")
    slow = node("slow", lambda text: asyncio.sleep(0.01, "slow spoke"))
    links = [(draft, slow), (draft, quick), (slow, draft, times(1)), (quick, draft, times(1))]
    Graph(links).run("Go.")
    assert len(draft.got) == 2
    assert draft.got[1].endswith("## slow\nslow spoke\n\n## quick\nquick spoke")


def test_a_loop_does_not_wait_for_a_slow_node_beside_it():
    async def scenario():
        free, draft, end = asyncio.Event(), node("draft"), node("end")

        def again(result):
            return len(draft.got) < 3

        review = node("review", lambda text: len(draft.got) == 3 and free.set())
        slow = node("slow", lambda text: free.wait())
        graph = Graph([(draft, review), (review, draft, again), (review, end), (slow, end)])
        await soon(graph.run_async("Go."))
        return len(draft.got), len(end.got)

    assert asyncio.run(scenario()) == (3, 1)


def test_an_endless_loop_stops_at_max_visits_and_can_still_be_drawn():
    a, b = node("a"), node("b")
    with pytest.raises(LimitExceeded, match="a has run max_visits=3") as stop:
        Graph([(b, a, always), (a, b), (b, node("c"))], max_visits=3).run("Go.")
    assert (stop.value.limit, len(a.got)) == ("max_visits", 3)
    assert edges(stop.value.result) == {
        ("b", "a"): "taken",
        ("a", "b"): "taken",
        ("b", "c"): "skipped",
    }


A, B, C = node("a"), node("b"), node("c")


@pytest.mark.parametrize(
    ("links", "complaint"),
    [
        ([], "at least one member"),
        ([(C, A, always), (A, B, always), (B, C)], "no start: a and b"),
        ([(A, B), (B, A)], "a → b → a has no condition"),
        ([(A, A)], "a → a has no condition"),
        ([(A, B), (B, C, always), (C, B)], r"no condition.*\(c, b, when\)"),
        ([(A, node("a"))], "named 'a'"),
        ([A, B], "An edge must be"),
        ([(A, B, "yes")], "An edge must be"),
        ([("a", "b")], "an agent, a pattern or a function"),
    ],
)
def test_a_bad_graph_is_refused_at_construction(links, complaint):
    with pytest.raises(SetupError, match=complaint):
        Graph(links)


def test_a_condition_that_raises_names_its_edge():
    with pytest.raises(SetupError, match="a → b raised AttributeError"):
        Graph([(A, B, lambda result: result.approved)]).run("Go.")


def test_a_condition_may_ask_an_agent():
    graph = Graph([(A, B, lambda result: says("oracle", "yes").run(result.text).text == "yes")])
    result = graph.run("Go.")
    assert (result.text, result.usage.requests) == ("b spoke", 1)


def reference(names, links, failing):
    """The rules for a graph with no loops, one node at a time. `names` is in a workable order."""
    status, settled, inputs = {}, {}, {}
    for name in names:
        mine = {a: settled[a, b] for a, b, _ in links if b == name}
        blocked = "failed" in mine.values()
        runs = not blocked and (not mine or "taken" in mine.values())
        status[name] = "skipped" if not runs else "failed" if name in failing else "ok"
        sections = [f"## {a}\n{a} spoke" for a in mine if mine[a] == "taken"]
        inputs[name] = ["\n\n".join(["Go.", *sections])] if runs else []
        for a, b, when in links:
            if a == name and (blocked or status[name] == "failed"):
                settled[a, b] = "failed"
            elif a == name:
                settled[a, b] = "taken" if runs and when is not never else "skipped"
    return status, settled, inputs


def random_links(chance):
    pairs = [(a, b) for a in "abcdefg" for b in "abcdefg" if a < b]
    chosen = chance.sample(pairs, chance.randint(1, 12))
    links = [(a, b, chance.choice([None, None, always, never])) for a, b in chosen]
    return sorted({name for pair in chosen for name in pair}), links


def run_with_jitter(names, links, failing, chance):
    def member(name):
        async def work(text):
            await asyncio.sleep(chance.choice([0, 0, 0.002]))
            if name in failing:
                raise ValueError(name)
            return f"{name} spoke"

        return node(name, work)

    nodes = {name: member(name) for name in names}
    graph = Graph([(nodes[a], nodes[b], when) for a, b, when in links], max_visits=50)
    try:
        result = asyncio.run(soon(graph.run_async("Go.")))
    except AgentKitError as error:
        assert " failed: ValueError" in str(error)
        result = error.result
    return result, {name: each.got for name, each in nodes.items()}


def test_random_graphs_match_the_reference_in_one_order_whatever_the_timing():
    for seed in range(100):
        chance = random.Random(seed)
        names, links = random_links(chance)
        failing = {name for name in names if chance.random() < 0.15}
        status, settled, inputs = reference(names, links, failing)
        (result, got), (again, _) = (run_with_jitter(names, links, failing, chance) for _ in "12")
        assert (statuses(result), edges(result), got) == (status, settled, inputs), seed
        assert list(result.parts) == list(again.parts), seed
        passed = {a for (a, _), how in settled.items() if how == "taken"}
        ends = {name for name in names if status[name] == "ok" and name not in passed}
        assert {name for name in names if f"{name} spoke" in result.text} == ends, seed


def test_a_random_loop_reruns_what_is_downstream_of_its_target_and_nothing_else():
    for seed in range(60):
        chance = random.Random(seed)
        names, links = random_links(chance)
        links = [(a, b, None) for a, b, _ in links]
        below = {}
        for name in reversed(names):
            below[name] = {name}.union(*(below[b] for a, b, _ in links if a == name))
        target = chance.choice(names)
        source, rounds = chance.choice(sorted(below[target])), chance.randint(0, 2)
        links.append((source, target, times(rounds)))
        result, _ = run_with_jitter(names, links, set(), chance)
        repeated = (below[target] - below[source]) | {source}
        wanted = {name: 1 + rounds * (name in repeated) for name in names}
        assert Counter(span.name for span in result.trace.children) == wanted, seed


def test_any_tangle_of_loops_is_refused_or_settles_every_member():
    for seed in range(100):
        chance = random.Random(seed)
        names, links = random_links(chance)
        links = [link for link in links if link[2] is not always] or [("a", "b", None)]
        names = sorted({name for link in links for name in link[:2]})
        links += [(*sorted(chance.choices(names, k=2), reverse=True), times(1)) for _ in range(3)]
        try:
            result, _ = run_with_jitter(names, links, set(), chance)
        except SetupError as error:
            assert "no start" in str(error) or "no condition" in str(error), seed
        else:
            assert sorted(result.parts) == names, seed
            assert "spoke" in result.text, seed
