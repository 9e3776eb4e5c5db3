"""These tests run on the practice model or a script, so they need no key and cost nothing."""

import io

import pytest
from agents import make_desk
from main import main

from agentkit import ModelError, ScriptedModel, ToolCall, use_model
from tools import Tools


@pytest.fixture(autouse=True)
def practice_model():
    with use_model("practice"):
        yield


@pytest.mark.parametrize(
    ("message", "specialist", "fact"),
    [
        ("I was charged twice for order #4471.", "billing", "$249 and $249"),
        ("Where is order #4502?", "shipping", "17 March"),
        ('The app says "E-204: sync failed".', "technical", "sign in again"),
        ("I forgot my password.", "technical", "email you a link"),
        ("Where is order #9999?", "shipping", "There is no order 9999"),
    ],
)
def test_a_message_is_answered_by_its_specialist(message, specialist, fact):
    result = make_desk(Tools()).run(message)
    assert set(result.usage.by_agent) == {"desk", specialist}
    assert fact in result.text


def test_only_a_duplicate_is_refunded_however_often_a_model_asks():
    tools = Tools()
    refunds = [ToolCall("refund_duplicate", {"order_id": id}) for id in ["4471", "4471", "4502"]]
    script = [ToolCall("billing", {"task": "Refund it all."}), refunds, "Done.", "Done."]
    with use_model(ScriptedModel(script)):
        make_desk(tools).run("Refund it all.")
    assert tools.shop.find("4471").charges == [249]
    assert tools.shop.find("4502").charges == [140]


def test_every_case_of_the_test_set_is_routed_right(capsys):
    assert main(["--evaluate"]) == 0
    assert "100%" in capsys.readouterr().out


def test_a_misrouted_case_fails_the_evaluation():
    with use_model(ScriptedModel(["Hello."] * 100)):
        assert main(["--evaluate"]) == 1


def test_a_conversation_remembers_the_order(monkeypatch, capsys):
    typed = "I was charged twice for order #4471.\n\nPlease refund the duplicate.\nquit\n"
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    assert main([]) == 0
    assert "Refunded the duplicate charge of $249" in capsys.readouterr().out


def test_a_conversation_survives_a_failing_model(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("Hello\nHello again\n"))
    with use_model(ScriptedModel([ModelError("The service is down."), "Good morning."])):
        assert main([]) == 0
    output = capsys.readouterr()
    assert "The service is down." in output.err
    assert "Good morning." in output.out


def test_the_budget_stops_a_runaway_and_the_trace_shows_it(capsys):
    with use_model(ScriptedModel([ToolCall("shipping", {"task": "Look again."})] * 100)):
        assert main(["Where is it?", "--trace"]) == 2
    output = capsys.readouterr()
    assert "Budget(requests=20)" in output.err
    assert "Look again." in output.out
