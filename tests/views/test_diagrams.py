import random
import re
from itertools import combinations

import pytest

from agentkit import (
    Agent,
    Debate,
    Graph,
    LimitExceeded,
    Map,
    Parallel,
    Pattern,
    Pipeline,
    Registry,
    Swarm,
    ToolCall,
    tool,
)
from agentkit.views import critical_path
from nbcheck.screen import sanitised
from tests.views.helpers import lookup, read, scripted


def needs_work(result):
    return result.text == "Again"


def never(result):
    return False


def report(slow="left"):
    plan, unused = scripted("plan", "Plan"), scripted("unused")
    left, right = (scripted(n, n.upper(), delay=0.05 * (n == slow)) for n in ("left", "right"))
    writer, critic = scripted("writer", "One", "Two"), scripted("critic", "Again", "Good")
    edges = [(plan, left), (plan, right), (plan, unused, never), (left, writer), (right, writer)]
    return Graph([*edges, (writer, critic), (critic, writer, needs_work)])


def test_an_agent_shows_its_whole_team():
    refund = tool(name="refund", needs_approval=True)(lookup)
    billing = Agent("billing", description="Charges.", tools=[refund], model="smart")
    menu = Agent("menu", handoffs=["desk"], model="practice")
    chain = Pipeline([Agent("first"), Agent("second", tools=[lookup])])
    view = read(Agent("desk", tools=[billing.as_tool("ask_billing"), chain], handoffs=[menu]))
    for expected in (
        "billing smart as ask_billing Charges.",
        "refund needs approval",
        "first → second",
        "lookup Find the charges",
        "hands off to ▸ menu practice model (not an LLM)",
        "hands off to ▸ desk by name",
    ):
        assert expected in view


def test_an_agent_that_is_reached_twice_is_drawn_once():
    shared = Agent("shared", tools=[lookup])
    view = read(Registry(Agent("a", tools=[shared]), Agent("b", tools=[shared])))
    assert view.count("lookup") == 1 and "shared see above" in view


def test_a_graph_shows_its_edges_before_a_run_and_their_fate_after():
    graph = report()
    assert "task → plan" in read(graph) and "critic → writer (needs work)" in read(graph)
    view = read(graph.run("Write"))
    assert "plan → left: taken" in view and "plan → unused (never): skipped" in view
    assert "critic → writer (needs work): taken" in view and "writer✓ ×2" in view


def test_a_join_names_its_inputs_and_not_the_headings_in_their_answers():
    pair = Parallel([scripted("a", "One"), scripted("b", "Two")], name="pair")
    notes, join = scripted("notes", "Intro\n\n## Prices\nLow"), scripted("join", "Done")
    assert "join reads the task + pair + notes (" in repr(
        Graph([(pair, join), (notes, join)]).run("Go")
    )


def test_a_failed_branch_is_marked():
    view = read(Parallel([scripted("good", "Fine"), scripted("bad", OSError("Down"))]).run("Go"))
    assert "good → answer: taken" in view and "bad → answer: failed" in view and "Down" in view


def test_a_graph_that_was_stopped_draws_no_way_to_an_answer():
    writer, critic = scripted("writer", "One"), scripted("critic", "Again")
    graph = Graph([(writer, critic), (critic, writer, needs_work)], max_visits=1)
    with pytest.raises(LimitExceeded) as stopped:
        graph.run("Write")
    assert "critic → answer: skipped" in read(stopped.value.result)


def test_a_swarm_shows_its_path_with_the_notes():
    first = scripted("a", ToolCall("hand_to_b", {"note": "Yours"}), "Over")
    swarm = Swarm([first, scripted("b", "Done"), scripted("c")])
    assert "a ↔ b" in read(swarm)
    view = read(swarm.run("Go"))
    assert "1. a → b: Yours" in view and "not asked" in view


def test_a_debate_shows_the_winning_text_and_the_reason():
    judge = scripted("judge", '{"reason": "Safer.", "winner": "B"}')
    result = Debate([scripted("pro", "Ship."), scripted("con", "Wait.")], judge).run("Ship?")
    assert "Wait. winner con reason Safer." in read(result) and "con★ winner" in read(result)


def test_a_learners_own_pattern_is_shown_without_a_made_up_diagram():
    class Twice(Pattern):
        async def solve(self, task):
            agent = scripted("echo", "One", "Two")
            return await agent.run_async((await agent.run_async(task)).text)

    assert read(Twice()) == "twice Twice"
    result = Twice().run("Go")
    assert "echo → One" in read(result) and "<svg" not in result._repr_html_()


@pytest.mark.parametrize("slow", ["left", "right"])
def test_the_critical_path_goes_through_the_slower_branch(slow):
    result = report(slow).run("Write")
    path = [span.agent for span in critical_path(result.trace)]
    assert path == ["plan", slow, "writer", "critic", "writer", "critic"]
    assert result._repr_html_().count('data-timed="slack"') == 1


def test_only_what_nbval_sanitises_depends_on_timing():
    one, other = report("left").run("Write"), report("right").run("Write")
    for show in (repr, lambda r: r._repr_html_(), lambda r: r.usage._repr_html_()):
        assert sanitised(show(one)) == sanitised(show(other))


def test_a_map_counts_its_outcomes():
    pattern = Map(scripted("reader", "One", OSError("Down"), "Three"), limit=2)
    assert "2 at a time" in read(pattern)
    assert "✓ ×2 ✗ failed ×1" in read(pattern.run(["a", "b", "c"]))


@pytest.mark.parametrize("seed", range(30))
def test_no_two_boxes_overlap_and_all_are_inside_the_picture(seed):
    chance = random.Random(seed)
    agents = [Agent("x" * chance.randint(1, 30) + str(n)) for n in range(chance.randint(2, 9))]
    edges = [(chance.choice(agents[:n]), agents[n]) for n in range(1, len(agents))]
    edges += [(b, a, never) for a, b in chance.sample(edges, 1)]
    edges += [(a, b) for a, b in combinations(agents, 2) if (a, b) not in edges and seed % 3 == 0]
    for pattern in (Graph(edges), Swarm(agents)):
        page = pattern._repr_html_()
        width, height = map(float, re.search(r'viewBox="0 0 (\S+) (\S+)"', page).groups())
        found = re.findall(r'class="box[^"]*" style="--x:(.*?);--y:(.*?);--w:(.*?)"', page)
        boxes = [tuple(map(float, box)) for box in found]
        assert len(boxes) == len(agents)
        assert all(w / 2 <= x <= width - w / 2 and 1.3 <= y <= height - 1.3 for x, y, w in boxes)
        for (x, y, w), (x2, y2, w2) in combinations(boxes, 2):
            assert abs(x - x2) >= (w + w2) / 2 or abs(y - y2) >= 2.7
