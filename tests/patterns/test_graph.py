import asyncio
from itertools import permutations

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
        ([(A, B), (B, A, always), (B, C), (C, B)], r"no condition.*\(c, b, when\)"),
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


def ran(result):
    return [span.name for span in result.trace.children if span.status != "skipped"]


def replies(name, *texts):
    """A member that gives these answers, one for each visit."""
    answers = iter(texts)
    return node(name, lambda text: next(answers))


def yes(result):
    return result.text == "yes"


def no(result):
    return result.text == "no"


@pytest.mark.parametrize("failures", [0, 2])
def test_a_repair_loop_begins_where_it_is_entered_however_it_is_written(failures):
    for order in permutations(range(4)):
        code, fix, ship = map(node, ["code", "fix", "ship"])
        test = replies("test", *["no"] * failures, "yes")
        links = [(code, test), (test, fix, no), (fix, test), (test, ship, yes)]
        result = Graph([links[each] for each in order]).run("Go.")
        assert ran(result) == ["code", "test", *["fix", "test"] * failures, "ship"]
        assert result.text == "ship spoke"


def test_a_rejected_draft_is_never_sent():
    write, review = replies("write", "bad", "good"), replies("review", "no", "yes")
    advise, send = node("advise"), node("send")
    loop = [(write, review), (review, advise, no), (advise, write, always)]
    Graph([*loop, (review, send, yes), (write, send)]).run("Go.")
    assert send.got == ["Go.\n\n## review\nyes\n\n## write\ngood"]


@pytest.mark.parametrize("failing", ["review", "advise"])
def test_nothing_goes_on_from_a_loop_that_ends_in_a_failure(failing):
    write, send = node("write"), node("send")
    review, advise = (broken(n) if n == failing else node(n) for n in ["review", "advise"])
    with pytest.raises(AgentKitError, match=f"{failing} broke"):
        Graph([(write, review), (review, advise), (advise, write, always), (write, send)]).run("Go")
    assert not send.got


def test_a_way_out_counts_only_if_the_last_round_takes_it():
    write, review, send = (
        replies("write", "yes", "no"),
        replies("review", "no", "yes"),
        node("send"),
    )
    result = Graph([(write, review), (review, write, no), (write, send, yes)]).run("Go.")
    assert (result.text, send.got, edges(result)["write", "send"]) == ("yes", [], "skipped")


def test_a_loop_that_is_also_fed_in_the_middle_begins_with_the_writer():
    for order in permutations(range(4)):
        facts, rules, write = map(node, ["facts", "rules", "write"])
        review = replies("review", "no", "yes")
        links = [(facts, write), (rules, review), (write, review), (review, write, no)]
        result = Graph([links[each] for each in order]).run("Go.")
        assert ran(result)[2:] == ["write", "review"] * 2


def test_an_inner_loop_ends_in_each_round_of_the_outer_one():
    code, fix, ship = map(node, ["code", "fix", "ship"])
    test, review = replies("test", "no", "yes", "no", "yes"), replies("review", "no", "yes")
    inner = [(test, fix, no), (fix, test)]
    result = Graph([(code, test), *inner, (test, review), (review, code, no), (code, ship)]).run(
        "Go"
    )
    assert ran(result) == [*["code", "test", "fix", "test", "review"] * 2, "ship"]


def test_of_two_writers_only_the_one_who_is_sent_back_writes_again():
    brief, words, chart = map(node, ["brief", "words", "chart"])
    editor = replies("editor", "no", "yes")
    links = [(brief, words), (brief, chart), (words, editor), (chart, editor)]
    result = Graph([*links, (editor, words, no), (editor, chart, never)]).run("Go.")
    assert ran(result) == ["brief", "words", "chart", "editor", "words", "editor"]
    assert editor.got[0] == editor.got[1]
