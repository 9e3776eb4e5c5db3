import io

import pytest

from agentkit import (
    Agent,
    GuardrailTripped,
    ModelError,
    ScriptedModel,
    Session,
    ToolCall,
    run_in_terminal,
    tool,
)

PAY = ToolCall("pay", {"amount": 5})
ESCAPES = "\x1b]0;title\x07\x9b2J\r\u202e"


@pytest.fixture
def paid():
    return []


@pytest.fixture
def turn(paid, monkeypatch):
    """One turn with a clerk, whose model gives these replies."""
    session = Session()

    @tool(needs_approval=True, ends_run=True)
    def pay(amount: int) -> str:
        paid.append(amount)
        return f"Paid {amount}."

    def run(replies, typed="", task="Pay.", **options):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        clerk = Agent("clerk", tools=[pay], model=ScriptedModel(replies))
        return run_in_terminal(clerk, task, session=session, **options)

    return run


@pytest.mark.parametrize("typed", ["y\n", " Yes\n", "", "\n", "no\n", "yes, but not now\n"])
def test_a_call_needs_a_clear_yes(turn, paid, typed, capsys):
    turn([PAY, "Very well."], typed)
    output, is_yes = capsys.readouterr(), typed in ("y\n", " Yes\n")
    assert "Run pay with {'amount': 5}?" in output.err
    assert (paid, output.out) == (([5], "Paid 5.\n") if is_yes else ([], "Very well.\n"))


def test_a_model_cannot_ask_again_after_a_no(turn, paid, capsys):
    turn([PAY] * 9, "no\ny\n")
    assert capsys.readouterr().err.count("Approve?") == 1
    assert paid == []


def test_a_call_still_waits_after_quit(turn, paid):
    with pytest.raises(EOFError):
        turn([PAY], "/quit\n")
    assert turn([], "y\n", task=None).text == "Paid 5."
    assert paid == [5]


def test_what_cannot_be_described_is_denied(turn, paid):
    def describe(call):
        raise ValueError("There is no such invoice.")

    turn([PAY, "Sorry."], "y\n", describe=describe)
    assert paid == []


def test_each_shown_result_is_printed_once(turn, capsys):
    turn([[PAY, ToolCall("pay", {"amount": 6})]], "y\ny\n", show=["pay"])
    assert sorted(capsys.readouterr().out.splitlines()) == ["Paid 5.", "Paid 6."]


def test_the_reason_for_blocking_an_output_is_not_printed(capsys):
    def quoting(text):
        return f"It says {text}"

    agent = Agent("a", model=ScriptedModel(["the secret"]), output_guardrails=[quoting])
    assert isinstance(run_in_terminal(agent, "Hi", session=Session()), GuardrailTripped)
    assert "secret" not in "".join(capsys.readouterr())


@pytest.mark.parametrize("reply", [ESCAPES, ModelError(ESCAPES), PAY])
def test_control_characters_are_shown_as_text(turn, reply, capsys):
    turn([reply, "No."], describe=lambda call: ESCAPES)
    printed = "".join(capsys.readouterr())
    assert "\\x1b]0;title" in printed
    assert printed.replace("\n", "").isprintable()


def test_a_pipe_in_a_windows_code_page_takes_any_text(turn, monkeypatch):
    monkeypatch.setattr("sys.stdout", stream := io.TextIOWrapper(io.BytesIO(), encoding="cp1252"))
    turn(["Café → 好"])
    assert b"Caf\xe9 \\u2192 \\u597d" in stream.buffer.getvalue()
