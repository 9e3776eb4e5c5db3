import pytest

from agentkit import Agent, LimitExceeded, Registry, Session, SetupError, SQLiteStore, tool
from tests.helpers import Rule, call, results, scripted

lookup = tool(name="lookup")(lambda: "found")


@pytest.mark.parametrize("order", [1, -1])
def test_other_calls_finish_before_the_switch(order):
    menu = scripted("menu", "soup", instructions="Know the menu.")
    calls = [call("lookup"), call("transfer_to_menu")][::order]
    result = scripted("triage", calls, tools=[lookup], handoffs=[menu]).run("go")
    assert results(menu) == ["found", "Transferred to menu."][::order]
    assert (menu.model.requests[0].instructions, menu.model.requests[0].tools) == (
        "Know the menu.",
        (),
    )
    assert (result.text, result.last_agent) == ("soup", "menu")
    assert [span.kind for span in result.trace.children] == ["model", "tool", "handoff", "model"]


def test_the_first_handoff_wins_and_the_second_is_told_so():
    a, b = scripted("a"), scripted("b", "hello")
    top = scripted("top", [call("transfer_to_b"), call("transfer_to_a")], handoffs=[a, b])
    assert top.run("go").last_agent == "b"
    assert "only the first handoff" in results(b)[1]


def test_the_target_cannot_use_the_tools_of_the_agent_before():
    menu = scripted("menu", call("lookup"), "done")
    scripted("triage", call("transfer_to_menu"), tools=[lookup], handoffs=[menu]).run("go")
    assert "no tool named 'lookup'" in results(menu)[1]


def test_ping_pong_stops_at_the_entry_agents_cap_and_shows_the_path():
    b = Agent("b", model=Rule(lambda _: [call("transfer_to_a")]), handoffs=["a"], max_steps=99)
    a = Agent("a", model=Rule(lambda _: [call("transfer_to_b")]), handoffs=[b], max_steps=4)
    with pytest.raises(LimitExceeded, match="a → b → a → b → a reached max_steps=4"):
        a.run("go")


def test_an_agent_hands_back_or_across_by_name():
    b = scripted("b", call("transfer_to_c"), handoffs=["c"])
    c = scripted("c", call("transfer_to_a"), handoffs=["a"], description="Sea.")
    a = scripted("a", call("transfer_to_b"), "home", handoffs=[b, c])
    assert a.run("go").text == "home"
    assert b.model.requests[0].tools[0].description == "Sea."


def test_a_name_that_leads_nowhere_lists_those_that_do():
    with pytest.raises(SetupError, match=r"'mneu'.*top, menu"):
        scripted("top", handoffs=[Agent("menu"), "mneu"]).run("go")


def test_two_agents_of_one_name_in_a_team_are_refused():
    with pytest.raises(SetupError, match="refer to it by name"):
        Agent("top", handoffs=[Agent("menu", handoffs=[Agent("top")])])


def test_the_specialist_gets_the_next_turn_after_a_restart(tmp_path):
    def session():
        return Session("guest", store=SQLiteStore(tmp_path / "s.db"))

    booking = scripted("booking", "Which day?", "Booked.")
    triage = scripted("triage", call("transfer_to_booking"), handoffs=[booking])
    triage.run("A table, please", session=session())
    assert session().active_agent == "booking"
    assert triage.run("Friday", session=session()).text == "Booked."
    assert booking.model.requests[-1].messages[0].text == "A table, please"


def test_an_active_agent_that_is_gone_says_how_to_go_on():
    session = Session()
    scripted("top", call("transfer_to_old"), handoffs=[scripted("old", "hi")]).run(
        "1", session=session
    )
    top = scripted("top", "back")
    with pytest.raises(SetupError, match=r"session\.active_agent = None"):
        top.run("2", session=session)
    assert len(session.history) == 3
    session.active_agent = None
    assert top.run("2", session=session).text == "back"


def test_a_session_with_no_handoff_can_move_to_another_agent():
    session = Session()
    scripted("one", "a").run("1", session=session)
    assert scripted("two", "b").run("2", session=session).last_agent == "two"


def test_a_handoff_inside_a_specialist_stays_inside_it():
    desk = scripted("desk", call("transfer_to_expert"), handoffs=[scripted("expert", "42")])
    top, session = scripted("top", call("desk", task="x"), "done", tools=[desk]), Session()
    top.run("go", session=session)
    assert (results(top), session.active_agent) == (["42"], "top")


def test_a_registry_is_a_mapping_by_name():
    a, b = Agent("a"), Agent("b")
    registry = Registry(a, b)
    assert dict(registry) == {"a": a, "b": b}
    assert "c" not in registry
    assert Agent("top", handoffs=registry).handoffs == (a, b)
    with pytest.raises(SetupError, match="Choose from: a, b"):
        registry["c"]
    with pytest.raises(SetupError, match="Two agents"):
        Registry(a, Agent("a"))
