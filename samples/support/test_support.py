"""These tests run on the practice model or a script, so they need no key and cost nothing."""

import io

import pytest
from main import answer, main
from team import make_desk

from agentkit import ModelError, Reply, ScriptedModel, Session, ToolCall, use_model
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


def test_both_answers_to_a_double_question_are_shown(capsys):
    main(["I was charged twice for order #4471, and where is my parcel for order #4502?"])
    printed = capsys.readouterr().out
    assert "$249" in printed
    assert "17 March" in printed


def refunding(*order_ids):
    """The replies of a model that refunds these orders, whatever the customer said."""
    refunds = [ToolCall("refund_duplicate", {"order_id": id}) for id in order_ids]
    return [ToolCall("billing", {"question": "Refund it.", "order_id": "4471"}), refunds]


def test_only_a_duplicate_is_refunded_however_often_a_model_asks():
    tools, session = Tools(), Session()
    desk = make_desk(tools)
    with use_model(ScriptedModel([*refunding("4471", "order #4471", "4502"), "Done."])):
        waiting = desk.run("Refund it all.", session=session).pending
        assert tools.shop.find("4471").charges == [249, 249]
        desk.run(session=session, decisions={each.id: True for each in waiting})
    assert tools.shop.find("4471").charges == [249]
    assert tools.shop.find("4502").charges == [140]


@pytest.mark.parametrize("typed", ["y\n", " Yes\n", "", "\n", "no\n", "yes, but not now\n"])
def test_a_refund_is_shown_and_needs_a_clear_yes(typed, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    tools = Tools()
    with use_model(ScriptedModel([*refunding(4471), "Done.", "Done."])):
        answer("Do not refund order 4471", tools, Session())
    assert "$249 on order 4471 (Ridge tent)?" in capsys.readouterr().err
    assert len(tools.shop.find("4471").charges) == (1 if typed in ("y\n", " Yes\n") else 2)


@pytest.mark.parametrize(("typed", "made"), [("y\n", "$249 on order 4471"), ("n\n", "none")])
def test_a_refund_that_is_announced_and_called_waits_for_approval(typed, made, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    delegate, calls = refunding("4471")
    announces = Reply(text="I'll process the refund for you now.", calls=calls)
    with use_model(ScriptedModel([delegate, announces, "Refunded!"])):
        assert main(["Refund order 4471"]) == 0
    output = capsys.readouterr()
    assert "Approve?" in output.err
    assert output.out.endswith(f"Refunds actually made: {made}.\n")


def test_a_refund_that_is_only_announced_is_followed_by_the_records(capsys):
    with use_model(ScriptedModel([refunding()[0], "Ich habe 249 $ erstattet."])):
        main(["Refund order 4471"])
    assert capsys.readouterr().out.endswith("Refunds actually made: none.\n")


def test_only_the_practice_model_is_announced_and_not_on_stdout(capsys):
    main(["Where is order #4502?"])
    output = capsys.readouterr()
    assert "not an LLM" in output.err
    assert "LLM" not in output.out
    with use_model(ScriptedModel(["Hello.\x1b[2J"])):
        main(["Hello"])
    assert capsys.readouterr() == ("Hello.\\x1b[2J\n", "")


def test_every_case_of_the_test_set_is_routed_right(capsys):
    assert main(["--evaluate"]) == 0
    assert "100%" in capsys.readouterr().out


def test_a_misrouted_case_fails_the_evaluation():
    with use_model(ScriptedModel(["Hello."] * 100)):
        assert main(["--evaluate"]) == 1


def test_a_conversation_remembers_the_order(monkeypatch, capsys):
    typed = "I was charged twice for order #4471.\n\nPlease refund the duplicate.\ny\nquit\n"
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
    again = ToolCall("billing", {"question": "Look again.", "order_id": "4471"})
    with use_model(ScriptedModel([again] * 100)):
        assert main(["Where is it?", "--trace"]) == 2
    output = capsys.readouterr()
    assert "Budget(requests=20)" in output.err
    assert "Look again." in output.out


ESCAPES = "\x1b]0;title\x07\x9b2J\r\u202e"


@pytest.mark.parametrize("arguments", [["Hello"], ["Hello", "--trace"], ["--evaluate"]])
@pytest.mark.parametrize("reply", [ESCAPES, ModelError(ESCAPES), ToolCall(ESCAPES)])
def test_no_control_character_is_printed(arguments, reply, capsys):
    with use_model(ScriptedModel([reply] * 100)):
        main(arguments)
    printed = "".join(capsys.readouterr())
    assert printed
    assert printed.replace("\n", "").isprintable()
