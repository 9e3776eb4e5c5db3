"""An id decides one call. A decision may edit it or give a reason, and is stored."""

import functools
import shutil
from contextlib import closing
from datetime import UTC, date, datetime
from pathlib import Path

import pytest

from agentkit import (
    Agent,
    Approve,
    Debate,
    Deny,
    Graph,
    Pipeline,
    RunContext,
    Session,
    SetupError,
    SQLiteStore,
    tool,
)
from tests.helpers import Rule, call, relay, results, scripted


@pytest.fixture
def paid():
    return []


@pytest.fixture
def pay(paid):
    @tool(needs_approval=True)
    def pay(amount: int, day: date | None = None) -> str:
        paid.append(amount)
        return f"Paid {amount} on {day}."

    return pay


@pytest.fixture
def store(tmp_path):
    with closing(SQLiteStore(tmp_path / "s.db")) as store:
        yield store


@pytest.mark.parametrize("second", [1001, 2002])
def test_an_id_decides_no_call_after_a_delete_or_in_another_session(pay, paid, store, second):
    agent = scripted("a", call("pay", amount=1001), *[call("pay", amount=second)] * 2, tools=[pay])
    [first] = agent.run("go", session=Session("s", store=store)).pending
    Session("s", store=store).delete()
    for id in ("s", "other"):
        agent.run("go", session=Session(id, store=store))
        with pytest.raises(SetupError, match="No call with id"):
            agent.run(session=Session(id, store=store), decisions={first.id: True})
    assert paid == []


def test_no_other_part_of_a_run_can_call_a_tool_that_needs_approval(pay, paid):
    def direct(value):
        return pay(5)

    for runnable in [
        Pipeline([direct]),
        Graph([(str.strip, str.upper, direct)]),
        Debate([str.strip, str.upper], str.lower, order=direct),
        scripted("a", input_guardrails=[direct]),
        scripted("a", prepare=lambda agent, ctx: pay(5)),
        scripted("a", call("direct", value=1), tools=[direct]),
        scripted(
            "a", call("direct", value=1), tools=[tool(direct, needs_approval=lambda _: False)]
        ),
    ]:
        with pytest.raises(SetupError, match="pay needs approval and did not run"):
            runnable.run("go", session=Session())
    assert paid == []


def test_your_own_code_can_call_it_and_so_can_a_tool_with_a_rule_of_its_own(pay, paid):
    pay(1)
    for each in (tool(pay, needs_approval=False), functools.partial(pay.__wrapped__)):
        scripted("a", call("pay", amount=2), "ok", tools=[each]).run("go")
    assert paid == [1, 2, 2]


def test_a_rule_may_take_a_context():
    def over_limit(arguments, ctx: RunContext[int]):
        return arguments["amount"] > ctx.context

    def agent(rule):
        pay = tool(lambda amount: "Paid.", name="pay", needs_approval=rule)
        return Agent("a", model=Rule(relay("pay", amount=50)), tools=[pay])

    assert agent(over_limit).run("go", session=Session(), context=10).pending
    assert agent(over_limit).run("go", session=Session(), context=90).text == "Paid."


@pytest.mark.parametrize("is_nested", [False, True])
def test_an_edit_is_what_runs_and_what_everyone_sees(pay, paid, store, is_nested):
    clerk = top = scripted("clerk", call("pay", amount=500), "ok", tools=[pay])
    if is_nested:
        top = scripted("top", call("clerk", task="x"), "ok", tools=[clerk])
    [pending] = top.run("go", session=Session("s", store=store)).pending
    edit, events = Approve({"amount": "50", "day": date(2030, 1, 2)}, by="Ana"), []
    result = top.run(
        session=Session("s", store=store), decisions={pending.id: edit}, on_event=events.append
    )
    ran = {"amount": "50", "day": "2030-01-02"}
    assert (paid, results(clerk)) == ([50], ["Paid 50 on 2030-01-02."])
    assert clerk.model.requests[-1].messages[1].calls[0].arguments == ran
    [span] = result.trace.find("tool", "pay")
    assert (span.input, span.arguments["amount"], span.details["decided_by"]) == (ran, 50, "Ana")
    assert "500" not in repr([Session("s", store=store).history, [e.call for e in events]])
    [made] = Session("s", store=store).decisions
    assert (made.id, made.by, made.approved, made.arguments) == (pending.id, "Ana", True, ran)
    assert made.proposed == {"amount": 500}
    assert 0 <= (datetime.now(UTC) - made.at).total_seconds() < 600


@pytest.mark.parametrize("edit", [{}, {"amount": "lots"}, {"amount": 5, "tip": 1}])
def test_a_bad_edit_decides_nothing(pay, paid, edit):
    agent = scripted("a", [call("pay", amount=1), call("pay", amount=2)], "ok", tools=[pay])
    session = Session()
    one, two = agent.run("go", session=session).pending
    with pytest.raises(SetupError, match=r"still waits.*pay takes: amount, day"):
        agent.run(session=session, decisions={one.id: True, two.id: Approve(edit)})
    assert (paid, session.pending, session.decisions) == ([], [one, two], [])


@pytest.mark.parametrize("decision", [Approve, Approve("50"), Deny(5), Approve(by=3), None, 1])
def test_a_decision_of_another_form_is_refused(pay, decision):
    agent, session = scripted("a", call("pay", amount=1), tools=[pay]), Session()
    [pending] = agent.run("go", session=session).pending
    with pytest.raises(SetupError, match="True or False"):
        agent.run(session=session, decisions={pending.id: decision})


def test_a_reason_reaches_the_model_and_is_stored(pay, paid):
    agent, session = scripted("a", call("pay", amount=1), "ok", tools=[pay]), Session()
    [pending] = agent.run("go", session=session).pending
    agent.run(session=session, decisions={pending.id: Deny("No receipt.", by="Ana")})
    assert results(agent)[0].endswith("Their reason: No receipt.")
    [made] = session.decisions
    assert (made.approved, made.by, made.reason, paid) == (False, "Ana", "No receipt.", [])


def test_a_marked_wrapper_pauses_and_its_later_lines_wait(pay, paid):
    clerk, after = scripted("clerk", call("pay", amount=1), "Paid.", tools=[pay]), []

    @tool(specialist=clerk)
    def ask_clerk(order: int) -> str:
        assert scripted("other", "fine").run("Any other run is on its own.").text == "fine"
        after.append(text := clerk.run(f"Pay order {order}.").text)
        return f"The clerk says: {text}"

    top, session = scripted("top", call("ask_clerk", order=7), "ok", tools=[ask_clerk]), Session()
    [pending] = top.run("go", session=session).pending
    assert (pending.path, after) == (("top", "clerk"), [])
    top.run(session=session, decisions={pending.id: True})
    assert (paid, results(top)) == ([1], ["The clerk says: Paid."])


def test_the_store_lists_the_sessions_that_wait(pay, store):
    agent = Agent("a", model=Rule(relay("pay", amount=1)), tools=[pay])
    top = Agent("top", model=Rule(relay("a", task="x")), tools=[agent])
    sessions = {id: Session(id, store=store) for id in ("a:1", "b", "c", "d", "e")}
    for id, session in sessions.items():
        (Pipeline([top]) if id == "e" else top).run("go", session=session)
    assert store.waiting() == sorted(sessions)
    top.run(session=sessions["b"], decisions={sessions["b"].pending[0].id: False})
    sessions["c"].clear()
    sessions["d"].delete()
    sessions["a:1"].active_agent = None
    assert store.waiting() == ["a:1", "e"]


@pytest.mark.parametrize("release", ["f75ffbf", "c02edab"])
def test_it_also_lists_those_of_an_older_file(release, tmp_path):
    old = Path(__file__).parents[1] / "released" / release / "sessions.db"
    with closing(SQLiteStore(shutil.copy(old, tmp_path))) as store:
        assert store.waiting() == ["a handoff waits for the approval", "paused in a specialist"]
