"""Guardrails hold wherever an agent works, and blocked text goes no further."""

import asyncio
import json
import re

import pytest
from pydantic import BaseModel

from agentkit import (
    Agent,
    Budget,
    Debate,
    GuardrailTripped,
    LimitExceeded,
    Map,
    Message,
    ModelError,
    Parallel,
    Pipeline,
    Reply,
    Session,
    SetupError,
    SQLiteStore,
    Swarm,
    tool,
)
from agentkit.messages import REMOVED
from tests.helpers import Rule, call, results, scripted
from tests.servers import PROVIDERS, Call, Say, Server
from tests.widgets.test_chat import User

SECRET = "swordfish"


def no_secret(text):
    return f"It says: {text}" if SECRET in text else None  # The reason quotes the text.


IN, OUT = {"input_guardrails": [no_secret]}, {"output_guardrails": [no_secret]}


class Watched:
    """Runs agents in one stored session, and keeps all that a listener could have seen."""

    def __init__(self, path, **options):
        self.path, self.options, self.events, self.shown = path, options, [], []

    @property
    def session(self):
        return Session("s", store=SQLiteStore(self.path), **self.options)  # As after a restart.

    def run(self, agent, task=None, **options):
        result = agent.run(
            task, session=self.session, on_event=self.events.append, all_text=True, **options
        )
        self.shown += [result.text, result.output, result.pending]
        return result

    def blocked(self, agent, task=None, **options):
        with pytest.raises(GuardrailTripped) as caught:
            self.run(agent, task, **options)
        self.shown += [str(caught.value), caught.value.result.text, caught.value.result.output]
        return caught.value

    def assert_nothing_leaked(self):
        """Also take one more turn, with an agent that has no guardrails."""
        session, later = self.session, scripted("later", "ok")
        session.active_agent = None
        later.run("And now?", session=session)
        streamed = "".join(event.text for event in self.events)
        everything = [self.events, streamed, self.shown, session.history, later.model.requests]
        assert SECRET not in repr(everything)


@pytest.fixture
def watched(tmp_path):
    return Watched(tmp_path / "sessions.db")


@pytest.fixture
def done():
    return []


@pytest.fixture
def refund(done):
    def refund(note: str = "") -> str:
        done.append(note)
        return f"Refunded. {note}"

    return refund


# At the top.


def test_a_blocked_message_is_never_sent_or_stored(watched):
    desk = scripted("desk", **IN)
    error = watched.blocked(desk, SECRET)
    assert (desk.model.requests, watched.session.history, watched.events) == ([], [], [])
    assert error.result.trace.input == REMOVED
    watched.assert_nothing_leaked()


def test_a_blocked_message_leaves_a_waiting_call_waiting(watched, refund, done):
    tools = [tool(refund, needs_approval=True)]
    desk = scripted("desk", call("refund"), "Done.", tools=tools, **IN)
    [pending] = watched.run(desk, "Refund me.").pending
    watched.blocked(desk, SECRET)
    assert watched.run(desk, decisions={pending.id: True}).text == "Done."
    assert done == [""]


def test_a_message_from_a_seeded_history_is_checked_before_it_is_answered():
    session = Session(history=[Message("user", SECRET)])
    with pytest.raises(GuardrailTripped):
        scripted("desk", **IN).run(session=session)
    assert SECRET not in repr(session.history)


def test_a_blocked_answer_closes_its_turn(watched):
    error = watched.blocked(scripted("desk", f"It is {SECRET}.", **OUT), "The password?")
    assert [message.text for message in watched.session.history] == ["The password?", REMOVED]
    [request] = error.result.trace.find("model")
    assert (request.output, request.reply.text) == (REMOVED, REMOVED)
    assert error.result.usage.requests == 1
    watched.assert_nothing_leaked()


def test_text_beside_tool_calls_is_checked_before_they_run(watched, refund, done):
    reply = Reply(f"Using {SECRET}.", [call("refund", note=SECRET)])
    watched.blocked(scripted("desk", reply, tools=[refund], **OUT), "Refund me.")
    assert done == []
    watched.assert_nothing_leaked()


@pytest.mark.parametrize("stop", ["refusal", "length"])
def test_a_reply_that_declines_or_is_cut_off_is_checked_too(watched, stop):
    watched.blocked(scripted("desk", Reply(SECRET, stop=stop), **OUT), "Go.")
    watched.assert_nothing_leaked()


class Note(BaseModel):
    text: str


@pytest.mark.parametrize(
    "replies",
    [
        [f"Not JSON, and {SECRET}."],
        ["Not JSON.", json.dumps({"text": SECRET})],
        ['{"text": "\\u0073wordfish"}'],
    ],
    ids=["a misfit", "the retry", "escaped"],
)
def test_every_try_at_an_output_type_is_checked(watched, replies):
    watched.blocked(scripted("desk", *replies, output_type=Note, **OUT), "Go.")
    watched.assert_nothing_leaked()


@tool(ends_run=True)
def finish(answer: str) -> str:
    return answer


def test_an_answer_from_a_tool_is_checked_and_other_calls_still_finish(watched):
    async def slow() -> str:
        await asyncio.sleep(0.02)
        return "Booked."

    desk = scripted("desk", [call("finish", answer=SECRET), call("slow")], tools=[finish, slow])
    watched.blocked(desk.replace(**OUT), "Go.")
    assert [each.status for each in watched.session.history[-1].calls] == ["error", "ok"]
    watched.assert_nothing_leaked()


def test_a_specialist_that_gives_the_answer_is_not_streamed_past_the_check(watched):
    writer = tool(lambda: scripted("writer", SECRET).run("Write.").text, name="w", ends_run=True)
    watched.blocked(scripted("desk", call("w"), tools=[writer], **OUT), "Go.")
    watched.assert_nothing_leaked()


def test_an_approved_tool_that_gives_the_answer_is_checked(watched):
    reveal = tool(lambda: SECRET, name="reveal", ends_run=True, needs_approval=True)
    desk = scripted("desk", call("reveal"), tools=[reveal], **OUT)
    [pending] = watched.run(desk, "Go.").pending
    watched.blocked(desk, decisions={pending.id: True})
    watched.assert_nothing_leaked()


def test_guardrails_that_pass_change_no_event():
    def events_with(**guardrails):
        billing, events = scripted("billing", "Paid.", **guardrails), []
        replies = Reply("One moment.", [call("billing", task="Paid?")]), call("finish", answer="Y")
        desk = scripted("desk", *replies, tools=[billing, finish], **guardrails)
        desk.run("Go.", on_event=events.append, all_text=True)
        return repr(events)

    assert events_with(**IN, **OUT) == events_with()


# Streaming, through the SDKs.


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_stream_gives_each_reply_whole_once_it_has_passed(provider, refund):
    async def read(agent):
        async for event in agent.stream("Refund me."):
            events.append(event)

    events = []
    with Server() as server:
        server.script(Say("One moment, please.", [Call("refund")]), f"The word is {SECRET}.")
        with pytest.raises(GuardrailTripped):
            asyncio.run(read(Agent("desk", model=server.model(provider), tools=[refund], **OUT)))
    assert [event.text for event in events if event.kind == "text"] == ["One moment, please."]


# As a specialist.


def test_a_blocked_task_is_an_error_result_and_leaves_the_callers_history(watched):
    billing = scripted("billing", **IN)
    desk = scripted("desk", call("billing", task=SECRET), "Sorry.", tools=[billing])
    assert watched.run(desk, "Go.").text == "Sorry."
    assert results(desk) == ["Error: The guardrail no_secret blocked the input of billing."]
    assert SECRET not in repr(desk.model.requests)
    assert [event.kind for event in watched.events if event.call] == ["tool_call", "tool_result"]
    watched.assert_nothing_leaked()


@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_reasoning_behind_a_blocked_task_is_not_sent_again(provider):
    def second_request(task):
        with Server() as server:
            server.script(Say(calls=[Call("billing", {"task": task})], think=True), "Sorry.")
            tools = [scripted("billing", "Paid.", **IN)]
            Agent("desk", model=server.model(provider), tools=tools).run("Go.")
        return json.dumps(server.requests[1].body.get("input") or server.requests[1].body)

    mark = {"openai": "encrypted_content", "anthropic": "signature"}.get(provider, "reasoning_")
    assert mark in second_request("Paid?")
    blocked = second_request(SECRET)
    assert mark not in blocked
    assert SECRET not in blocked


def test_a_blocked_answer_is_an_error_result_at_any_depth(watched, refund):
    billing = scripted("billing", call("refund"), SECRET, tools=[refund], **OUT)
    manager = scripted("manager", call("billing", task="Pay."), "It failed.", tools=[billing])
    desk = scripted("desk", call("manager", task="Pay."), "Sorry.", tools=[manager], **OUT)
    assert watched.run(desk, "Go.").text == "Sorry."
    assert results(manager) == [
        "Error: The guardrail no_secret blocked the output of billing. It had already run: refund."
    ]
    assert manager.model.requests[1].messages[1].calls[0].arguments == {"task": "Pay."}
    watched.assert_nothing_leaked()


def test_a_specialist_is_guarded_after_an_approval_and_its_task_is_checked_once(watched, refund):
    checked, tools = [], [tool(refund, needs_approval=True)]
    billing = scripted(
        "billing", call("refund"), SECRET, tools=tools, input_guardrails=[checked.append], **OUT
    )
    desk = scripted("desk", call("billing", task="Pay."), "Sorry.", tools=[billing])
    [pending] = watched.run(desk, "Go.").pending
    assert watched.run(desk, decisions={pending.id: True}).text == "Sorry."
    assert checked == ["Pay."]
    watched.assert_nothing_leaked()


def test_a_task_that_a_tool_of_your_own_passes_on_leaves_the_history_too(watched):
    def ask(question: str) -> str:
        return scripted("billing", **IN).run(question).text

    desk = scripted("desk", call("ask", question=SECRET), "Sorry.", tools=[ask])
    watched.run(desk, "Go.")
    assert SECRET not in repr(desk.model.requests)
    watched.events.pop(1)  # The "tool_call" event came before the function had run.
    watched.assert_nothing_leaked()


# After a handoff.

TRANSFER = call("transfer_to_billing")


def test_a_handoff_is_refused_and_the_turn_is_withdrawn(watched, refund):
    billing = scripted("billing", **IN)
    replies = "Hello.", call("refund", note=SECRET), Reply(f"About {SECRET}:", [TRANSFER])
    desk = scripted("desk", *replies, tools=[refund], handoffs=[billing])
    watched.run(desk, "Hi.")
    error = watched.blocked(desk, f"My word is {SECRET}.")
    assert "input of billing" in str(error)
    assert (billing.model.requests, watched.session.active_agent) == ([], "desk")
    history = watched.session.history
    assert [message.text for message in history[:3]] == ["Hi.", "Hello.", REMOVED]
    calls = [(each.name, each.status) for message in history for each in message.calls]
    assert calls == [("refund", "ok"), ("transfer_to_billing", "denied")]
    assert "handoff" not in [event.kind for event in watched.events]
    watched.events.clear()  # The desk has no guardrails, and had spoken before the handoff.
    watched.assert_nothing_leaked()


def test_both_sides_hold_in_later_turns(watched):
    billing = scripted("billing", "Hello.", SECRET, **IN, **OUT)
    desk = scripted("desk", TRANSFER, handoffs=[billing])
    watched.run(desk, "A bill.")
    assert watched.blocked(desk, SECRET).side == "input"
    assert watched.blocked(desk, "The word?").result.last_agent == "billing"
    watched.assert_nothing_leaked()


def test_the_agent_that_is_run_checks_every_message_but_only_its_own_output(watched):
    desk = scripted("desk", TRANSFER, handoffs=[scripted("billing", SECRET)], **IN, **OUT)
    assert watched.run(desk, "A bill.").text == SECRET
    assert "input of desk" in str(watched.blocked(desk, SECRET))


@pytest.mark.parametrize("task", [SECRET, "A bill."], ids=["input", "output"])
def test_a_handoff_that_waited_for_an_approval_is_guarded(watched, refund, task):
    billing, tools = scripted("billing", SECRET, **IN, **OUT), [tool(refund, needs_approval=True)]
    desk = scripted("desk", [call("refund"), TRANSFER], tools=tools, handoffs=[billing])
    [pending] = watched.run(desk, task).pending
    watched.blocked(desk, decisions={pending.id: True})
    watched.assert_nothing_leaked()


def test_an_agent_that_is_handed_back_to_does_not_check_twice():
    checked = []
    billing = scripted("billing", call("transfer_to_desk"), handoffs=["desk"])
    desk = scripted("desk", TRANSFER, "Hi.", handoffs=[billing], input_guardrails=[checked.append])
    desk.run("Hello.")
    assert checked == ["Hello."]


def test_a_run_that_continues_after_an_outage_is_guarded(watched):
    desk = scripted("desk", ModelError("down"), SECRET, **OUT)
    with pytest.raises(ModelError):
        watched.run(desk, "Go.")
    watched.blocked(desk)
    watched.assert_nothing_leaked()


# In patterns.


@pytest.mark.parametrize("make", [Pipeline, Parallel, Swarm, lambda members: Map(*members)])
@pytest.mark.parametrize("task", [SECRET, "Go."], ids=["input", "output"])
def test_a_pattern_with_no_other_answer_raises_the_members_error(watched, make, task):
    error = watched.blocked(make([scripted("writer", SECRET, **IN, **OUT)]), task)
    assert (error.guardrail, error.reason) == ("no_secret", f"It says: {SECRET}")
    watched.assert_nothing_leaked()


def test_other_members_go_on_without_a_blocked_one(watched):
    leaky, other = Agent("leaky", model=Rule(lambda _: SECRET), **OUT), Agent("other")
    other = other.replace(model=Rule(lambda _: "Fine."))
    result = watched.run(Parallel([leaky, other]), "Go.")
    assert isinstance(result.parts["leaky"].error, GuardrailTripped)
    assert watched.run(Debate([leaky, other], scripted("judge")), "Go.").text == "Fine."
    watched.assert_nothing_leaked()


def test_a_swarms_note_is_output(watched):
    first, second = (
        scripted("first", call("hand_to_second", note=SECRET), **OUT),
        scripted("second"),
    )
    watched.blocked(Swarm([first, second]), "Go.")
    assert second.model.requests == []
    watched.assert_nothing_leaked()


@pytest.mark.parametrize("in_a_list", [False, True])
def test_a_task_that_one_member_blocks_is_blanked_though_others_answer(watched, in_a_list):
    guarded = Agent("guarded", model=Rule(lambda _: "Fine."), **IN)
    watched.run(Map(guarded), [SECRET, "Hello."] if in_a_list else f"{SECRET}\nHello.")
    assert watched.session.history[0].text == REMOVED
    watched.run(guarded, "And now?")
    assert SECRET not in repr(guarded.model.requests)
    watched.assert_nothing_leaked()


def test_an_earlier_turn_is_blanked_for_the_agent_that_would_block_it_and_checked_once(watched):
    checked = []
    guardrails = {"input_guardrails": [checked.append, no_secret]}
    billing = scripted("billing", "Hi.", call("transfer_to_desk"), handoffs=["desk"], **guardrails)
    desk = scripted("desk", "Hello.", f"Noted: {SECRET}.", TRANSFER, "Back.", handoffs=[billing])
    for text in ("Hello.", SECRET, "A bill.", "The desk, please."):
        watched.run(desk, text)
    assert [message.text for message in billing.model.requests[0].messages[:5]] == [
        *["Hello.", "Hello.", REMOVED, REMOVED, "A bill."]
    ]
    assert SECRET not in repr(billing.model.requests)
    assert SECRET in repr(desk.model.requests[-1])
    assert sorted(checked) == ["A bill.", "Hello.", "The desk, please.", SECRET]


@pytest.mark.parametrize("field", ["Your number:\n123-45-6789", "No.\t123-45-6789"])
@pytest.mark.parametrize("form", [lambda f: {"lines": [f]}, lambda f: {"lines": json.dumps([f])}])
def test_a_guardrail_sees_a_typed_answer_as_the_user_will(watched, field, form):
    class Letter(BaseModel):
        lines: list[str]

    def no_number(text):
        return "A number." if re.search(r"\b\d{3}-\d\d-\d{4}\b", text) else None

    written = json.dumps(form(field))
    watched.blocked(
        scripted("a", written, output_type=Letter, output_guardrails=[no_number]), "Go."
    )
    watched.blocked(scripted("b", input_guardrails=[no_number]), json.dumps({"lines": [field]}))
    assert "6789" not in repr([watched.events, watched.session.history])


def test_json_in_a_message_is_decoded_in_place():
    seen = []
    scripted("a", "ok", input_guardrails=[seen.append]).run('Order 12: {"a": "\\u00312\\n3"}')
    assert seen[1] == 'Order 12: {"a": "12\n3"}'


def test_a_summary_of_turns_that_passed_is_not_checked_again():
    history = [Message("user", "Hi."), Message("assistant", "Hello.")]
    session = Session(history=history, max_turns=1, summarizer=scripted("s", *["word " * 99] * 2))
    short = [lambda text: "Too long." if len(text) > 200 else None]
    agent = scripted("a", "ok", "ok", input_guardrails=short)
    for text in ("One.", "Two."):
        agent.run(text, session=session)
        assert "word word" in agent.model.requests[-1].messages[0].text


async def hangs(text):
    await asyncio.sleep(60)


@pytest.mark.parametrize("check", [hangs, lambda text: True], ids=["time limit", "set-up error"])
@pytest.mark.parametrize("side", ["an answer", "a task", "a pattern's task"])
def test_text_whose_check_never_ended_is_treated_as_blocked(watched, check, side):
    desk = scripted(
        "desk", call("finish", answer=SECRET), tools=[finish], output_guardrails=[check]
    )
    if side != "an answer":
        billing = scripted("billing", input_guardrails=[check])
        billing = billing if side == "a task" else Pipeline([billing], name="billing")
        desk = scripted("desk", call("billing", task=SECRET), tools=[billing])
    with pytest.raises((LimitExceeded, SetupError)):
        watched.run(desk, "Go.", budget=Budget(seconds=0.5))
    if side == "a pattern's task":
        watched.events.pop(1)  # A pattern has no guardrails, so its "tool_call" is sent at once.
    watched.assert_nothing_leaked()


# Summaries and the chat widget.


def test_a_summarizer_reads_no_blocked_text_and_waits_for_the_input_guardrails(tmp_path):
    summarizer = Agent("summarizer", model=Rule(lambda request: request.messages[0].text[:300]))
    watched = Watched(tmp_path / "sessions.db", summarizer=summarizer, max_turns=1)
    desk = scripted("desk", SECRET, TRANSFER, handoffs=[scripted("billing", **IN)], **OUT)
    watched.blocked(desk, "The word?")
    watched.blocked(desk.replace(**IN), SECRET)
    assert summarizer.model.requests == []
    watched.blocked(desk, SECRET)  # At the handoff.
    watched.assert_nothing_leaked()
    assert len(summarizer.model.requests) == 2
    assert SECRET not in repr(summarizer.model.requests)


def test_the_chat_shows_that_it_was_blocked_and_goes_on():
    user = User(scripted("desk", f"It is {SECRET}.", "Hello.", **IN, **OUT))
    user.say("The word?")
    user.sees("blocked the output of desk")
    assert SECRET not in user.source
    user.say(SECRET)
    user.sees("blocked the input of desk")
    assert not user.view["retry"]
    user.say("Hi.")
    user.sees("Hello.")
    assert SECRET not in repr(user.chat.session.history)
