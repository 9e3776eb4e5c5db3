import json
import subprocess
import sys

import pytest
from pydantic import BaseModel

from agentkit import (
    Agent,
    LimitExceeded,
    Parallel,
    RecordedModel,
    Reply,
    ScriptedModel,
    Session,
    Settings,
    ToolCall,
    Usage,
    tool,
    use_model,
)
from tests.views.helpers import both, lookup, read, scripted


def desk():
    billing = scripted(
        "billing",
        ToolCall("lookup", {"order": "4471"}),
        "Two charges.",
        instructions="Be exact.",
        tools=[lookup],
        settings=Settings(temperature=0.2, extra={"token": "hunter2"}),
    )
    replies = [ToolCall("billing", {"task": "Check 4471"}), "Sorry.\nWe will refund one."]
    return scripted("support", *replies, tools=[billing]).run("I paid twice")


def test_the_answer_comes_first_and_then_the_calls_in_order():
    for view in both(desk()):
        story = ["Sorry.", "I paid twice", "Check 4471", 'lookup(order="4471")', "Two charges."]
        places = [view.index(each) for each in story]
        assert places == sorted(places)
        assert "script (not an LLM)" in view


def test_the_answer_keeps_its_line_breaks():
    assert "Sorry.<br>We will" in desk()._repr_html_()
    assert repr(desk()).startswith("Sorry.\nWe will refund one.\n")


def test_structured_output_is_shown_as_fields():
    class Ticket(BaseModel):
        topic: str
        urgent: bool

    result = scripted("clerk", '{"topic": "refund", "urgent": true}', output_type=Ticket).run("Go")
    assert "topic refund urgent true" in read(result)
    assert repr(result).startswith("topic: refund\nurgent: true\n")


def test_what_each_agent_saw_is_folded_and_each_message_stands_once():
    result = desk()
    assert "<details><summary>What each agent saw" in result._repr_html_()
    saw = read(result).partition("What each agent saw")[2]
    for expected in ("Be exact.", "Find the charges on an order.", '"required": ["order"]'):
        assert expected in saw
    assert saw.count("I paid twice") == 1
    assert "the messages of request 1, and then:" in saw
    assert "tool result Order 4471 was charged twice." in saw


def test_settings_are_shown_without_the_values_of_extra():
    view = read(desk())
    assert "temperature=0.2, timeout=600, extra: token" in view
    assert "hunter2" not in view


@pytest.mark.parametrize("cached", [0, 1024])
def test_cached_tokens_are_in_the_bill_if_there_are_any(cached):
    used = Usage(1, 1200, 5, 0.01, cached_tokens=cached)
    result = scripted("a", Reply("Hi", usage=used)).run("Hello")
    for view in both(result):
        assert ("1,205 tokens, 1,024 of them cached" in view) == ("cached" in view) == bool(cached)
    assert ("Total 1 1,200 1,024 5" if cached else "Total 1 1,200 5") in read(result.usage)


def test_a_bill_of_many_agents_leaves_some_out_but_not_of_the_total():
    team = [scripted(f"a{n}", Reply("Hi", usage=Usage(1, 10, 1, 0.5))) for n in range(65)]
    result = Parallel(team).run("Go")
    for view in (read(result), read(result.usage)):
        assert "5 more agents left out" in view and "Total 65 650 65 $32.50" in view


def test_showing_a_result_loads_no_evaluation_code():
    code = (
        "import sys; from agentkit import Agent, ScriptedModel\n"
        "result = Agent('a', model=ScriptedModel(['Hi'])).run('Go')\n"
        "print(repr(result), result._repr_html_(), *sys.modules)"
    )
    shown = subprocess.check_output([sys.executable, "-X", "utf8", "-c", code])
    assert b"agentkit.views.run" in shown and b"agentkit.evaluation" not in shown


def test_an_unknown_cost_is_never_zero_nor_a_free_one_unknown_and_estimates_are_marked():
    result = desk()
    assert "(estimated) · free" in repr(result) and "unknown" not in read(result)
    billing = result.usage.by_agent["billing"]
    assert f"billing 2 ~{billing.input_tokens} ~{billing.output_tokens} " in read(result)
    result.trace.find("model")[0].name = "compatible:x"
    for view in (*both(result), read(result.usage)):
        assert view.count("unknown") == 1 and "$0" not in view


def test_scores_and_notes_explain_a_choice():
    scores = {"lookup": 0.61, "b": 0.2, "c": 0.1, "d": 0.05}
    choice = Reply(calls=[ToolCall("lookup", {"order": "1"})], scores=scores, notes=["No effort."])
    result = scripted("a", choice, "Done", tools=[lookup]).run("Go")
    for view in both(result):
        assert "lookup 0.61" in view and "b 0.20" in view and "No effort." in view
    assert "d 0.05" in read(result).partition("saw")[2]


def test_a_handoff_and_a_failed_call_are_shown():
    menu = scripted("menu", ToolCall("nonsense"), "Soup.")
    for view in both(scripted("host", ToolCall("transfer_to_menu"), handoffs=[menu]).run("Food?")):
        assert "host hands off to menu" in view
        assert "failed" in view and "There is no tool named 'nonsense'" in view


def test_a_tool_that_wraps_a_run_shows_its_own_arguments_and_the_run():
    inner = scripted("inner", "Found it.")

    def dig(topic: str, depth: int) -> str:
        return inner.run(f"Research {topic}").text

    call = ToolCall("dig", {"topic": "bees", "depth": 2})
    for view in both(scripted("outer", call, "Done", tools=[dig]).run("Go")):
        assert 'dig(topic="bees", depth=2)' in view and "Research bees" in view


def test_a_stopped_run_says_why_and_shows_what_it_did():
    agent = scripted("a", ToolCall("lookup", {"order": "1"}), tools=[lookup], max_steps=1)
    with pytest.raises(LimitExceeded) as caught:
        agent.run("Go")
    for view in both(caught.value.result):
        assert view.startswith("Stopped") and "max_steps=1" in view
        assert "Order 1 was charged twice." in view


def test_a_paused_run_shows_the_call_and_then_the_denial():
    gated = tool(needs_approval=True)(lookup)
    agent = scripted("a", ToolCall("lookup", {"order": "1"}), "Very well.", tools=[gated])
    session = Session()
    paused = agent.run("Go", session=session)
    id = paused.pending[0].id
    for view in (*both(paused), read(session)):
        assert "aiting for approval" in view and 'lookup(order="1")' in view and id not in view
    for view in both(agent.run(session=session, decisions={id: False})):
        assert "resumes" in view and "denied" in view


def test_any_span_and_any_request_can_be_shown_alone():
    trace = desk().trace
    for span in trace.walk():
        assert span.name in read(span) and span.name in str(span)
    assert "I paid twice" not in read(trace.find("agent", "billing")[0])
    view = read(trace.find("model", agent="billing")[1].request)
    assert "Be exact." in view and "user Check 4471" in view and "charged twice" in view


def test_a_session_reads_as_a_conversation():
    session = Session(state={"guest": "Dana"})
    menu = scripted("menu", "Soup.")
    scripted("host", ToolCall("transfer_to_menu"), handoffs=[menu]).run("Food?", session=session)
    view = read(session)
    assert "Active agent: menu user Food? host hands off to menu menu Soup." in view
    assert "State guest Dana" in view
    assert session.id not in view
    assert read(Session()) == "Session · 0 messages"


def test_a_replay_shows_its_own_times_even_if_the_file_holds_others(tmp_path):
    path, agent = tmp_path / "r.json", Agent("desk")
    with use_model(RecordedModel(path, ScriptedModel(["Hi"]))):
        agent.run("Go")
    saved = json.loads(path.read_bytes())
    saved["exchanges"][0]["seconds"] = 86_400
    path.write_text(json.dumps(saved))
    with use_model(RecordedModel(path)):
        result = agent.run("Go")
    result.trace.end = result.trace.start + 2.5
    for view in both(result):
        assert "Hi" in view and "2.5 s" in view and "8640" not in view
