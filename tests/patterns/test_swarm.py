import pytest

from agentkit import Agent, LimitExceeded, ModelError, ScriptedModel, Swarm, ToolCall, tool
from tests.patterns.members import says, seen


def to(name, note="Yours."):
    return ToolCall(f"hand_to_{name}", {"note": note})


def peer(name, *replies, **options):
    return Agent(name, model=ScriptedModel(replies), **options)


def test_members_share_the_task_and_the_notes_but_no_transcript():
    def look():
        return "SECRET"

    first = peer("a", ToolCall("look"), to("b", "One."), "Done.", tools=[look])
    second = peer("b", to("a", "Two."), description="Knows bees.")
    result = Swarm([first, second]).run("Go.")
    assert (result.text, result.last_agent, result.usage.requests) == ("Done.", "a", 4)
    (message,) = first.model.requests[-1].messages
    assert message.text == "Go.\n\n## Note 1, from a to b\nOne.\n\n## Note 2, from b to a\nTwo."
    assert "SECRET" not in repr(second.model.requests)
    assert {tool.name: tool.description for tool in first.model.requests[0].tools} == {
        "look": "",
        "hand_to_b": "Knows bees.",
    }
    assert result.trace.details["path"][1] == {"source": "b", "target": "a", "note": "Two."}


def test_the_first_of_two_handoffs_wins():
    loser = says("b")
    assert Swarm([peer("a", [to("c"), to("b")]), loser, says("c")]).run("Go.").text == "c spoke"
    assert not seen(loser)


def test_prepare_may_replace_the_tools_and_the_way_on_remains():
    first = peer("a", to("b"), prepare=lambda agent, ctx: agent.replace(tools=[]))
    assert Swarm([first, says("b")]).run("Go.").text == "b spoke"


def rally():
    return [peer("a", *[to("b")] * 9), peer("b", *[to("a")] * 9)]


def test_ping_pong_is_stopped_by_default():
    with pytest.raises(LimitExceeded, match=r"ping-pong: a → b → a → b → a → b\.") as stop:
        Swarm(rally()).run("Go.")
    assert stop.value.limit == "max_bounces"
    assert len(stop.value.result.trace.details["path"]) == 5


def test_handoffs_are_bounded_even_with_that_check_off():
    with pytest.raises(LimitExceeded) as stop:
        Swarm(rally(), max_bounces=None, max_handoffs=7).run("Go.")
    assert (stop.value.limit, stop.value.result.usage.requests) == ("max_handoffs", 8)


def test_going_back_to_a_hub_is_not_ping_pong():
    hub = peer("hub", to("b"), to("c"), to("b"), "Done.")
    spokes = [peer("b", to("hub"), to("hub")), peer("c", to("hub"))]
    assert Swarm([hub, *spokes], max_handoffs=6).run("Go.").text == "Done."


def test_a_failing_member_raises_with_the_notes_so_far():
    with pytest.raises(ModelError, match="b failed") as failure:
        Swarm([peer("a", to("b", "Found it.")), peer("b", ModelError("Down."))]).run("Go.")
    assert failure.value.result.trace.details["path"][0]["note"] == "Found it."


def test_a_member_with_an_output_type_can_hand_on_and_can_answer():
    hand_on = ScriptedModel([ToolCall("hand_to_second", {"note": "Yours."})])
    first = Agent("first", model=hand_on, output_type=bool)
    second = Agent("second", model=ScriptedModel(['{"value": 3}']), output_type=int)
    result = Swarm([first, second]).run("Go.")
    assert (result.output, result.usage.requests) == (3, 2)


def test_only_an_agent_can_hand_on_whatever_a_function_writes():
    handed = Swarm([peer("a", to("b", "Two\nlines. ")), says("b")]).run("Go.")
    assert handed.trace.details["path"][0]["note"] == "Two\nlines. "
    text = handed.parts["a"].result.text
    assert Swarm([lambda task: text, says("b")]).run("Go.").text == text


def test_a_handoff_is_never_joined_to_another_result():
    advise = tool(lambda: "Restart it.", name="advise", ends_run=True)
    first = peer("a", [to("b", "One."), ToolCall("advise")], tools=[advise])
    second = peer("b", [ToolCall("advise"), to("a")], tools=[advise])
    result = Swarm([first, second]).run("Go.")
    assert result.text == "Restart it."
    assert [step["note"] for step in result.trace.details["path"]] == ["One."]
