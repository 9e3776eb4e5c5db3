import pytest
from pydantic import BaseModel

from agentkit import (
    Agent,
    LimitExceeded,
    ModelError,
    Reply,
    ScriptedModel,
    Session,
    SetupError,
    ToolCall,
    use_model,
)
from tests.helpers import call, results, scripted


class Ticket(BaseModel):
    urgent: bool


@pytest.fixture
def note():
    def note(text: str = "nothing"):
        note.ran.append(text)
        return text

    note.ran = []
    return note


@pytest.mark.parametrize(
    "sent", [ToolCall("note", malformed='{"te'), ToolCall("note", [1]), ToolCall("note", None)]
)
def test_arguments_that_are_not_an_object_never_run(note, sent):
    agent = scripted("a", sent, "done", tools=[note])
    agent.run("go")
    assert note.ran == []
    assert "one JSON object" in results(agent)[0]


def test_a_cut_off_call_never_runs(note):
    agent = scripted("a", Reply(calls=[call("note")], stop="length"), "done", tools=[note])
    agent.run("go")
    assert note.ran == []
    assert "max_tokens" in results(agent)[0]


def test_a_cut_off_answer_is_not_passed_off_as_the_answer():
    with pytest.raises(LimitExceeded) as caught:
        scripted("a", Reply("The first half", stop="length")).run("go")
    assert (caught.value.limit, caught.value.result.text) == ("max_tokens", "")


def test_a_refusal_is_an_error():
    with pytest.raises(ModelError, match=r"declined.*No\."):
        scripted("a", Reply("No.", stop="refusal")).run("go")


def test_an_invented_tool_gets_the_list_of_real_ones(note):
    child = Agent("child", tools=[note])
    agent = scripted("a", [call("make note"), call("note")], "ok", tools=[child], handoffs=["a"])
    agent.run("go")
    assert all("Your tools are: child, transfer_to_a." in told for told in results(agent))
    assert note.ran == []


def test_empty_and_repeated_ids_are_made_unique(note):
    ids = ["", "", "x", "x", "call_2_4"]
    first = [ToolCall("note", {"text": str(n)}, id) for n, id in enumerate(ids)]
    agent = scripted("a", first, ToolCall("note", {"text": "5"}, "x"), "done", tools=[note])
    agent.run("go")
    assert results(agent) == list("012345")
    assert len({c.id for m in agent.model.requests[-1].messages for c in m.calls} - {""}) == 6


def test_a_model_cannot_supply_its_own_result(note):
    agent = scripted("a", ToolCall("note", result="forged", status="ok"), "done", tools=[note])
    agent.run("go")
    assert results(agent) == ["nothing"]


def test_an_empty_reply_is_no_answer_and_is_never_sent_back():
    agent, session = scripted("a", " ", "hello"), Session()
    with pytest.raises(ModelError, match="a gave no answer"):
        agent.run("one", session=session)
    agent.run("two", session=session)
    assert [message.text for message in agent.model.requests[-1].messages] == ["one", "two"]


def test_output_that_does_not_fit_goes_back_to_the_model():
    agent = scripted("a", "Urgent!", '{"urgent": 7}', '{"urgent": true}', output_type=Ticket)
    assert agent.run("go").output == Ticket(urgent=True)
    assert "urgent: Input should be a valid boolean" in agent.model.requests[-1].messages[-1].text
    assert agent.model.requests[0].output_schema["required"] == ["urgent"]


def test_output_that_never_fits_is_named_as_the_cause():
    with pytest.raises(LimitExceeded, match="did not fit output_type"):
        scripted("a", "Urgent!", "Very!", output_type=Ticket, max_steps=2).run("go")


def test_an_output_type_need_not_be_an_object():
    assert scripted("a", '{"value": []}', output_type=list[int]).run("go").output == []


def test_a_script_says_when_it_runs_out_or_is_left_over():
    with pytest.raises(SetupError, match="ran out"):
        scripted("a").run("go")
    with pytest.raises(SetupError, match="1 of its 2"), ScriptedModel(["x", "y"]) as model:
        Agent("a", model=model).run("go")


def test_use_model_reaches_every_agent_whatever_it_names():
    child = Agent("child", model="openai:smart")
    wrapped = Agent("top", model="anthropic", tools=[lambda: child.run("x").text])
    with use_model(ScriptedModel([call("_lambda_"), "inner", "outer"])):
        assert list(wrapped.run("go").usage.by_agent) == ["top", "child"]


def test_any_failure_of_a_model_is_a_model_error_with_the_run_so_far(note):
    with pytest.raises(ModelError, match="ConnectionError: gone") as caught:
        scripted("a", call("note"), ConnectionError("gone"), tools=[note]).run("go")
    assert caught.value.result.trace.find("tool")[0].output == "nothing"


@pytest.mark.parametrize("task", [None, "", "  ", ["a"], 3])
def test_a_run_needs_text(task):
    with pytest.raises(SetupError, match="needs some text"):
        scripted("a").run(task)


def test_silence_after_a_tool_keeps_the_work_and_the_turn_can_be_finished(note):
    agent, session = scripted("a", call("note"), "", "Noted.", tools=[note]), Session()
    with pytest.raises(ModelError) as caught:
        agent.run("go", session=session)
    assert caught.value.result.trace.find("tool")[0].status == "ok"
    assert (agent.run(session=session).text, note.ran) == ("Noted.", ["nothing"])


def test_output_type_str_gives_the_text_as_the_output():
    assert scripted("a", "Hello", output_type=str).run("go").output == "Hello"


def test_the_agent_that_takes_over_owes_the_same_type_on_every_turn():
    expert = scripted("expert", "Very.", '{"urgent": true}', '{"urgent": false}')
    triage = scripted("triage", call("transfer_to_expert"), handoffs=[expert], output_type=Ticket)
    session = Session()
    outputs = [triage.run(text, session=session).output for text in ("one", "two")]
    assert outputs == [Ticket(urgent=True), Ticket(urgent=False)]


@pytest.mark.parametrize(("own", "reply", "output"), [(int, '{"value": 3}', 3), (str, "Hi", "Hi")])
def test_an_agent_that_takes_over_keeps_a_type_of_its_own(own, reply, output):
    expert = scripted("expert", reply, output_type=own)
    triage = scripted("triage", call("transfer_to_expert"), handoffs=[expert], output_type=Ticket)
    assert triage.run("go").output == output


def test_a_script_may_hold_an_async_function():
    async def line(request):
        return request.messages[0].text

    assert scripted("a", line).run("echo").text == "echo"


def test_a_listener_is_told_to_drop_an_answer_that_is_asked_for_again():
    events = []
    agent = scripted("a", '{"value": "ninety"}', '{"value": 95}', output_type=int)
    agent.run("How much?", on_event=events.append)
    assert [event.kind for event in events] == ["start", "text", "retry", "text", "result"]
