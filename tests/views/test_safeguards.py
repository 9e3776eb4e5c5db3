"""Guardrails, summaries and fallbacks, in both views."""

import re
from dataclasses import replace

import pytest

from agentkit import (
    Agent,
    FallbackModel,
    GuardrailTripped,
    ModelError,
    Parallel,
    RecordedModel,
    ScriptedModel,
    Session,
    ToolCall,
    tool,
)
from agentkit.views import critical_path
from tests.views.helpers import both, lookup, read, scripted


def no_cards(text):
    return "<b>a card number</b>" if "4111" in text else None


def broken(text):
    raise KeyError("list")


def stopped(agent, task):
    with pytest.raises(GuardrailTripped) as raised:
        agent.run(task)
    return raised.value.result


def test_a_guardrail_that_passed_says_so_and_the_answer_stands_once():
    desk = scripted("desk", "Good day", input_guardrails=[no_cards], output_guardrails=[no_cards])
    assert "1 input guardrail 1 output guardrail" in read(desk)
    for view in both(desk.run("Hello")):
        assert "no_cards checks the input of desk" in view
        assert "no_cards checks the output of desk" in view
        assert view.count("passed") == 2
        assert view.count("Good day") == 1


def test_a_guardrail_that_blocked_gives_its_reason_as_text_and_not_the_blocked_reply():
    result = stopped(scripted("desk", "It is 4111 2222", output_guardrails=[no_cards]), "Hello")
    for view in both(result):
        assert "→ <b>a card number</b>" in view
        assert "4111 2222" not in view
        assert "passed" not in view
    assert "no_cards checks the output of desk [blocked]" in repr(result)


def test_a_guardrail_that_raised_is_told_from_one_that_blocked():
    for view in both(stopped(scripted("desk", input_guardrails=[broken]), "Hello")):
        assert "failed, so it blocked" in view
        assert "KeyError" in view


@pytest.mark.parametrize("specialist", [False, True])
def test_a_guardrail_on_a_tools_answer_is_drawn_and_is_no_slack(specialist):
    last, asks = tool(lookup, ends_run=True), ToolCall("lookup", {"order": "1"})
    if specialist:
        last = replace(scripted("lookup", "Twice.").as_tool(), ends_run=True)
        asks = ToolCall("lookup", {"task": "Order 1"})
    trace = scripted("desk", asks, tools=[last], output_guardrails=[no_cards]).run("Hello").trace
    assert str(trace).count("no_cards checks the output") == len(trace.find("guardrail"))
    assert ('lookup ← "Order 1"' if specialist else 'lookup(order="1")') in str(trace)
    assert 'data-timed="slack"' not in trace._repr_html_()
    assert critical_path(trace)[-1].kind == ("model" if specialist else "tool")


def third_turn(agent, summary):
    session = Session(max_turns=2, summarizer=scripted("scribe", summary))
    return [agent.run(text, session=session) for text in ("One", "Two", "Three")][-1], session


def test_a_summary_is_quoted_in_the_run_and_in_the_session():
    result, session = third_turn(scripted("desk", "A", "B", "C"), "The guest avoids nuts.")
    for view in both(result):
        assert "scribe summarizes 1 turn" in view
        assert "→ The guest avoids nuts." in view
    assert repr(result).count("The guest avoids nuts.") == 1
    assert "Summary of the earlier turns The guest avoids nuts." in read(session)


def test_a_summarizer_has_its_own_colour_in_the_tree_as_in_the_table():
    page = third_turn(scripted("desk", "A", "B", "C"), "No nuts.")[0]._repr_html_()
    (in_tree,) = re.findall(r'class="step function (c\d)"', page)
    assert in_tree != re.search(r'class="step agent (c\d)"', page)[1]
    assert re.search(rf'class="[^"]*{in_tree}[^"]*"[^>]*>(<[^>]*>)*scribe', page.split("<table")[1])


def test_an_answer_that_did_not_fit_the_output_type_is_marked_and_the_good_one_is_not():
    result = scripted("counter", "Quite a few", '{"value": [3]}', output_type=list[int]).run(
        "Count"
    )
    for view in both(result):
        assert view.count("rejected") == 1
        assert view.index("did not fit output_type") < view.index("→ Quite a few")


def test_a_summary_that_failed_says_so():
    result, _ = third_turn(scripted("desk", "A", "B", "C"), ModelError("It is down."))
    assert all("No summary was made" in view for view in both(result))


def test_guardrails_add_no_box_or_arrow_to_a_diagram():
    def diagram(**guardrails):
        page = Parallel([scripted(name, "Hi", **guardrails) for name in "ab"]).run("Hello")
        return page._repr_html_().partition("<svg")[2].partition("</svg>")[0]

    assert diagram(input_guardrails=[no_cards]) == diagram() != ""


def test_a_fallback_names_who_failed_and_who_answered_also_in_a_replay(tmp_path):
    first, second = ScriptedModel([ModelError("It is down.")]), ScriptedModel(["Hi"])
    first.name, second.name = "main", "backup"
    path = tmp_path / "saved.json"
    live = Agent("desk", model=RecordedModel(path, FallbackModel(first, second))).run("Hello")
    for view in both(live):
        assert "fallback: backup" in view
        assert "Fell back from main: It is down." in view
    for view in both(Agent("desk", model=RecordedModel(path)).run("Hello")):
        assert "fallback: a recording of backup" in view


def test_a_replayed_error_is_marked_as_a_recording_and_stays_what_it_was(tmp_path):
    path, model = tmp_path / "saved.json", ScriptedModel([ModelError("No.", outage=False)])
    for recorded in (RecordedModel(path, model), None):
        with pytest.raises(ModelError) as raised:
            Agent("desk", model=recorded or RecordedModel(path)).run("Hello")
    assert not raised.value.outage
    assert all("a recording of script (not an LLM)" in view for view in both(raised.value.result))
