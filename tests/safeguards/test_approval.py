import functools
import subprocess
import sys

import pytest

from agentkit import Agent, Budget, RunContext, Session, SetupError, SQLiteStore, tool
from tests.helpers import Rule, call, relay, results, scripted


@pytest.fixture
def ran():
    return []


@pytest.fixture
def cancel(ran):
    @tool(needs_approval=True)
    def cancel(id: int):
        ran.append(id)
        return f"cancelled {id}"

    return cancel


def nested(cancel):
    inner = Agent("inner", model=Rule(relay("cancel", id=7)), tools=[cancel])
    middle = Agent("middle", model=Rule(relay("inner", task="x")), tools=[inner])
    return Agent("top", model=Rule(relay("middle", task="x")), tools=[middle])


def test_a_deep_call_is_approved_in_another_process(tmp_path, cancel, ran):
    session = Session("s", store=SQLiteStore(tmp_path / "s.db"))
    paused = nested(cancel).run("go", session=session)
    [pending] = paused.pending
    assert (pending.tool, pending.arguments, paused.text) == ("cancel", {"id": 7}, "")
    assert pending.path == ("top", "middle", "inner")
    program = """
import sys
from agentkit import Session, SQLiteStore, tool
from tests.safeguards.test_approval import nested
cancel = tool(name="cancel", needs_approval=True)(lambda id: print("ran", id) or "cancelled")
session = Session("s", store=SQLiteStore(sys.argv[1]))
print(nested(cancel).run(session=session, decisions={sys.argv[2]: True}).text)
"""
    command = [sys.executable, "-c", program, str(tmp_path / "s.db"), pending.id]
    assert subprocess.check_output(command, text=True).splitlines() == ["ran 7", "cancelled"]
    with pytest.raises(SetupError, match="is waiting"):
        nested(cancel).run(session=session, decisions={pending.id: True})
    assert ran == []


def test_each_decision_reaches_its_own_call_and_the_undecided_wait(cancel, ran):
    look = tool(name="look")(lambda: ran.append("look"))
    calls = [call("cancel", id=1), call("look"), call("cancel", id=2), call("cancel", id=3)]
    agent, session = scripted("a", calls, "done", tools=[cancel, look]), Session()
    one, two, three = agent.run("go", session=session).pending
    assert agent.run(session=session).pending == session.pending == [one, two, three]
    assert agent.run(session=session, decisions={one.id: False, two.id: True}).pending == [three]
    assert agent.run(session=session, decisions={three.id: True}).text == "done"
    assert ran == ["look", 2, 3]
    assert "denied" in results(agent)[0]


def test_ids_are_unique_across_specialists_turns_and_clear(cancel, ran):
    child = Agent("child", model=Rule(relay("cancel", id=1)), tools=[cancel])
    top = Agent("top", model=Rule(lambda _: [call("child", task="x")] * 2), tools=[child])
    session, ids = Session(max_turns=1), []
    for _ in range(2):
        ids += [p.id for _ in range(2) for p in top.run("go", session=session).pending]
        session.clear()
    assert len(set(ids)) == len(ids) == 8
    assert ran == []


def test_a_specialist_can_pause_twice_and_its_finished_sibling_runs_once(cancel, ran):
    child = scripted("child", call("cancel", id=1), call("cancel", id=2), "both", tools=[cancel])
    calls = [call("child", task="x"), call("other", task="y")]
    top = scripted("top", calls, "done", tools=[child, scripted("other", "once")])
    session = Session()
    result = top.run("go", session=session)
    for _ in range(2):
        result = top.run(session=session, decisions={result.pending[0].id: True})
    assert (ran, results(top)) == ([1, 2], ["both", "once"])


def test_approval_works_after_handoffs_at_each_level(cancel, ran):
    expert = scripted("expert", call("cancel", id=1), "gone", tools=[cancel])
    desk = scripted("desk", call("transfer_to_expert"), handoffs=[expert])
    second = scripted("second", call("desk", task="x"), "done", tools=[desk])
    top, session = scripted("top", call("transfer_to_second"), handoffs=[second]), Session()
    [pending] = top.run("go", session=session).pending
    assert pending.path == ("second", "expert")
    assert top.run(session=session, decisions={pending.id: True}).last_agent == "second"
    assert ran == [1]


def test_a_handoff_waits_for_the_decision(cancel, ran):
    calls = [call("transfer_to_menu"), call("cancel", id=1)]
    top = scripted("top", calls, tools=[cancel], handoffs=[scripted("menu", "soup")])
    session = Session()
    [pending] = top.run("go", session=session).pending
    assert session.active_agent == "top"
    assert top.run(session=session, decisions={pending.id: True}).text == "soup"
    assert ran == [1]


def test_a_new_message_denies_what_is_pending(cancel, ran):
    child = scripted("child", call("cancel", id=1), tools=[cancel])
    top = scripted(
        "top", [call("cancel", id=2), call("child", task="x")], "ok", tools=[cancel, child]
    )
    session = Session()
    top.run("go", session=session)
    assert top.run("never mind", session=session).text == "ok"
    assert all("did not run" in told for told in results(top))
    assert (ran, session.pending) == ([], [])


def test_a_bad_resume_changes_nothing(cancel, ran):
    top, session = nested(cancel), Session()
    [pending] = top.run("go", session=session, context="acme").pending
    yes = {pending.id: True}
    broken = top.replace(tools=[top.tools[0].replace(model="openai")])
    for agent, task, decisions, context, why in [
        (top, None, {**yes, "other": True}, "acme", "No call with id 'other'"),
        (top, None, {pending.id: "no"}, "acme", "True or False"),
        (top, "hello", yes, "acme", "with no task"),
        (top, None, yes, None, "context= again"),
        (top.replace(name="stranger"), None, yes, "acme", "those of top"),
        (broken, None, yes, "acme", "OPENAI_API_KEY"),
    ]:
        with pytest.raises(SetupError, match=why):
            agent.run(task, session=session, decisions=decisions, context=context)
        assert (ran, session.pending) == ([], [pending])
    assert top.run(session=session, decisions=yes, context="acme").text == "cancelled 7"


def test_the_approved_call_gets_the_context_given_on_resuming():
    @tool(needs_approval=True)
    def whoami(ctx: RunContext[str]):
        return ctx.context

    agent, session = Agent("a", model=Rule(relay("whoami")), tools=[whoami]), Session()
    [pending] = agent.run("go", session=session, context="old").pending
    assert agent.run(session=session, decisions={pending.id: True}, context="new").text == "new"


def test_a_pause_that_cannot_be_stored_says_why(cancel, ran):
    with pytest.raises(SetupError, match=r"session=Session\(\)"):
        nested(cancel).run("go")
    wrapped = tool(name="wrapped")(lambda: nested(cancel).run("x"))
    with pytest.raises(SetupError, match="hand-written tool"):
        scripted("a", call("wrapped"), tools=[wrapped]).run("go", session=Session())
    assert ran == []


def test_a_gate_can_depend_on_the_checked_arguments():
    @tool(needs_approval=lambda arguments: arguments["amount"] > 50)
    def refund(amount: int):
        return amount

    calls = [call("refund", amount=amount) for amount in ("500", 5, "lots")]
    result = scripted("a", calls, tools=[refund]).run("go", session=Session())
    assert [pending.arguments for pending in result.pending] == [{"amount": "500"}]


def test_a_gate_survives_being_wrapped(cancel, ran):
    logged = functools.wraps(cancel)(lambda id: cancel(id))
    for wrapped in (functools.partial(cancel), tool(timeout=5)(cancel), logged):
        agent = scripted("a", call("cancel", id=1), tools=[wrapped])
        assert agent.run("go", session=Session()).pending
    assert ran == []


@pytest.mark.parametrize(("amount", "waits"), [(5, False), (500, True)])
@pytest.mark.parametrize("wrapped", [False, True])
def test_an_async_rule_is_awaited(amount, waits, wrapped):
    async def is_large(arguments):
        return arguments["amount"] > 100

    def pay(amount: int):
        return "Paid."

    rule = (lambda arguments: is_large(arguments)) if wrapped else is_large
    agent = scripted(
        "a", call("pay", amount=amount), "done", tools=[tool(pay, needs_approval=rule)]
    )
    assert bool(agent.run("go", session=Session()).pending) is waits


def test_a_pause_is_stored_up_to_a_stated_depth_and_refused_below_it():
    def team(depth):
        pay = tool(name="pay", needs_approval=True)(lambda: "paid")
        agent = scripted("clerk", call("pay"), "done", tools=[pay])
        for number in range(depth - 1):
            agent = scripted(f"a{number}", call(agent.name, task="go"), "done", tools=[agent])
        return agent

    agent, options = team(100), {"session": Session(), "budget": Budget(requests=None, depth=None)}
    [pending] = agent.run("go", **options).pending
    assert agent.run(decisions={pending.id: True}, **options).text == "done"
    with pytest.raises(SetupError, match="more than 100 agents deep"):
        team(101).run("go", **options)
