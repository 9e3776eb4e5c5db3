"""A call that needs approval pauses any pattern, and no finished member runs again."""

import re
import subprocess
import sys
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from http import HTTPStatus
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel, SecretStr

from agentkit import (
    Agent,
    AgentKitError,
    Approve,
    Attachment,
    Debate,
    Deny,
    Graph,
    Map,
    ModelError,
    Parallel,
    Pattern,
    Pipeline,
    RunContext,
    Session,
    SetupError,
    SQLiteStore,
    Swarm,
    together,
    tool,
)
from tests.helpers import Rule, call, relay, scripted


@pytest.fixture
def ran():
    return Counter()


@pytest.fixture
def pay(ran):
    @tool(needs_approval=True)
    def pay(invoice: str) -> str:
        ran["pay"] += 1
        return "A: paid"

    return pay


@pytest.fixture
def step(ran):
    def step(name):
        def function(text):
            ran[name] += 1
            return f"A: {name}"

        function.__name__ = name
        return function

    return step


class Mine(Pattern):
    async def solve(self, task):
        parts = await together(self.ask(member, task) for member in self.members)
        return " ".join(part.result.text for part in parts)


SHAPES = {
    "pipeline": lambda a, pay, b: Pipeline([a, pay, b]),
    "parallel": lambda a, pay, b: Parallel([a, pay, b]),
    "map": lambda a, pay, b: Pipeline([a, Map(pay), b]),
    "graph": lambda a, pay, b: Graph([(a, pay), (pay, b), (a, b)]),
    "proposer": lambda a, pay, b: Debate([a, pay], b),
    "judge": lambda a, pay, b: Debate([a, b], pay, order=reversed),
    "swarm": lambda a, pay, b: Pipeline([a, Swarm([pay]), b]),
    "your own": lambda a, pay, b: Mine([a, pay, b]),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("through_agent", [False, True])
@pytest.mark.parametrize("as_specialist", [False, True])
def test_it_pauses_and_each_member_runs_once(shape, through_agent, as_specialist, pay, step, ran):
    def decide(request):
        if request.output_schema and request.messages[-1].calls:
            return '{"reason": "So.", "winner": "A"}'
        return relay("pay", invoice="7")(request)

    payer = Agent("payer", model=Rule(decide), tools=[pay]) if through_agent else pay
    top = SHAPES[shape](step("a"), payer, step("b"))
    expected = Pipeline([SHAPES[shape](step("a"), step("pay"), step("b"))]).run("go").text
    ran.clear()
    with pytest.raises(SetupError, match="needs approval and did not run"):
        top.run("go")
    assert not ran["pay"]
    ran.clear()

    if as_specialist:
        top = Agent("desk", model=Rule(relay(top.name, task="go")), tools=[top])
    session = Session()
    [pending] = top.run("go", session=session).pending
    assert (pending.tool, pending.path[0], ran["pay"]) == ("pay", top.name, 0)
    assert top.run(session=session).pending == session.pending == [pending]
    done = top.run(session=session, decisions={pending.id: True})
    assert ran == {"a": 1, "pay": 1, "b": 1}
    assert done.text.count("A: ") == expected.count("A: ")
    assert [each.text for each in session.history if each.text] == ["go", done.text]


def test_each_task_of_a_list_is_decided_on_its_own(pay, ran):
    team, session = Map(pay, limit=2), Session()
    result, asked = team.run(["1", "1", "2\n3"], session=session), []
    assert len(result.pending) == 3  # One that waits does not hold up the next.
    while result.pending:
        asked.append((last := result.pending[-1]).arguments["invoice"])
        result = team.run(session=session, decisions={last.id: last.arguments["invoice"] == "1"})
    assert (sorted(asked), ran["pay"]) == (["1", "1", "2\n3"], 2)
    assert [part.status for part in result.parts.values()] == ["ok", "ok", "failed"]
    assert "A human denied this call" in result.text


def test_the_error_of_a_denied_graph_has_no_advice_for_a_model(pay, step):
    team, session = Graph([(step("draft"), pay)], name="office"), Session()
    [pending] = team.run("go", session=session).pending
    with pytest.raises(AgentKitError) as raised:
        team.run(session=session, decisions={pending.id: Deny("No receipt.")})
    assert str(raised.value) == (
        "office has no answer, as pay failed: A human denied this call, so it did not run. "
        "Their reason: No receipt."
    )


def test_a_denied_stage_stops_the_pipeline_and_gives_the_reason(pay, step, ran):
    team, session = Pipeline([pay, step("thank")]), Session()
    [pending] = team.run("go", session=session).pending
    with pytest.raises(AgentKitError, match="Their reason: No receipt"):
        team.run(session=session, decisions={pending.id: Deny("No receipt.")})
    assert (ran, session.pending) == ({}, [])


def test_a_new_message_denies_what_waits_in_a_pattern(pay, ran):
    session, agent = Session(), scripted("a", "Hello.")
    Pipeline([pay]).run("go", session=session)
    agent.run("Hi", session=session)
    assert [each.text for each in agent.model.requests[0].messages] == ["go", "Hi"]
    assert (ran, session.pending) == ({}, [])


def test_only_the_pattern_that_paused_can_go_on(pay):
    session = Session()
    [pending] = Pipeline([pay]).run("go", session=session).pending
    for other in (Parallel([pay]), Pipeline([str.upper]), scripted("a")):
        with pytest.raises(SetupError, match=r"Run the agent"):
            other.run(session=session, decisions={pending.id: True})
    assert session.pending == [pending]


@pytest.mark.parametrize("make", [Pipeline, lambda members: Graph([members])])
def test_a_tool_with_several_parameters_reads_json_and_can_be_edited(make):
    @tool(needs_approval=True)
    def pay(ctx: RunContext[str], who: str, amount: Decimal = Decimal(1)) -> dict:
        return {"by": ctx.context, who: amount}

    def read(text, ctx: RunContext[str]):
        return {"who": f"{ctx.context}'s Ana", "amount": 90}

    team, options = make([read, pay]), {"session": Session(), "context": "acme"}
    [pending] = team.run("go", **options).pending
    edit = Approve(pending.arguments | {"amount": 50})
    done = team.run(decisions={pending.id: edit}, **options)
    assert done.output == {"by": "acme", "acme's Ana": Decimal(50)}


def test_a_finished_member_keeps_its_typed_output_its_parts_and_its_error(pay):
    class Claim(BaseModel):
        day: date

    @dataclass
    class Total:
        amount: Decimal

    class Odd(Exception):
        def __init__(self, first, second):
            super().__init__(first + second)

    def fail(text):
        raise Odd("No", "pe.")

    value = [Total(Decimal("1.10")), {3: (date(2030, 1, 2), {"a"})}]
    reader = scripted("reader", '{"day": "2030-01-02"}', output_type=Claim)
    first = Parallel([reader, lambda text: value, fail], name="first")
    team, session = Pipeline([first, pay]), Session()
    [pending] = team.run("go", session=session).pending
    done = team.run(session=session, decisions={pending.id: True})
    claim, total, failed = done.parts["first"].result.parts.values()
    assert (claim.result.output, total.result.output) == (Claim(day="2030-01-02"), value)
    assert (failed.status, type(failed.error), str(failed.error)) == ("failed", Odd, "Nope.")
    assert done.usage.requests == 0
    assert "first" in str(done.trace)
    assert "first" in done._repr_html_()


def test_after_an_outage_the_next_try_goes_on_and_pays_nothing_again(pay, ran):
    writer = scripted("writer", ModelError("Down."), "Thanks.")
    team, session = Pipeline([pay, Pipeline([writer], name="inner")]), Session()
    [pending] = team.run("go", session=session).pending
    with pytest.raises(ModelError):
        team.run(session=session, decisions={pending.id: True})
    assert (team.run(session=session).text, ran["pay"]) == ("Thanks.", 1)


def test_a_condition_and_an_order_are_not_asked_again(pay, step, ran):
    orders, answers = iter([["b", "a"]]), iter([True])
    debate = Debate([step("a"), step("b")], pay, order=lambda names: next(orders))
    team, session = Graph([(step("first"), debate, lambda result, ctx: next(answers))]), Session()
    [pending] = team.run("go", session=session).pending
    assert team.run(session=session, decisions={pending.id: True}).output.winner == "b"


class Approved(BaseModel):
    why: str


class Rejected(BaseModel):
    why: str


class Ruling(BaseModel):
    verdict: Approved | Rejected
    cents: Annotated[int, AfterValidator(lambda dollars: dollars * 100)]


@pytest.mark.parametrize(
    "value",
    [
        Ruling(verdict=Rejected(why="No."), cents=5),
        [Attachment(b"%PDF-1.7"), b"\xff", float("inf"), Counter("aab"), HTTPStatus.OK],
    ],
)
def test_an_output_comes_back_equal(pay, value):
    team, session = Pipeline([lambda text: value, pay]), Session()
    [pending] = team.run("go", session=session).pending
    done = team.run(session=session, decisions={pending.id: True})
    assert done.parts["function 1"].result.output == value


@pytest.mark.parametrize("value", [SecretStr("hush"), {"lock": object()}])
def test_an_output_that_would_not_is_refused_when_the_pattern_pauses(pay, value):
    with pytest.raises(SetupError, match="output of function 1 cannot be stored"):
        Pipeline([lambda text: value, pay]).run("go", session=Session())


def test_each_condition_gets_its_own_answer_back(pay, step, ran):
    first = step("first")
    edges = [(first, step("ban"), lambda r: re.search("x", r.text)), (first, pay, lambda r: True)]
    team, session = Graph(edges), Session()
    team.run(session=session, decisions={team.run("go", session=session).pending[0].id: True})
    assert ran == {"first": 1, "pay": 1}


def test_a_solve_that_takes_another_way_does_not_drop_the_decision(pay):
    class Fickle(Pattern):
        async def solve(self, task):
            return "Nothing." if session.pending else (await self.ask(pay, task)).result

    session = Session()
    [pending] = Fickle().run("go", session=session).pending
    with pytest.raises(SetupError, match="took another way"):
        Fickle().run(session=session, decisions={pending.id: True})
    assert session.pending == [pending]


def test_members_words_are_stored_only_by_a_pattern_that_may_pause(pay, tmp_path):
    late = scripted("late", call("pay", invoice="7"), "Paid.")
    late = late.replace(prepare=lambda agent, ctx: agent.replace(tools=[pay]))
    with closing(SQLiteStore(tmp_path / "s.db")) as store:
        session = Session("s", store=store)
        Pipeline([lambda text: "4111 1111", lambda text: "Hidden."]).run("go", session=session)
        assert "4111" not in str(list(store.load("history:s")))
        [pending] = Pipeline([str.upper, late]).run("go", session=session).pending
        done = Pipeline([str.upper, late]).run(session=session, decisions={pending.id: True})
        assert done.text == "Paid."


def test_a_slow_member_finishes_before_the_pattern_pauses(pay):
    slow = Agent("slow", model=Rule(lambda request: "Done.", delay=0.05))
    result = Parallel([pay, Pipeline([slow, str.upper])]).run("go", session=Session())
    assert [part.status for part in result.parts.values()] == ["pending", "ok"]


VICTIM = """
import os, sys
from agentkit import SQLiteStore
from tests.patterns.test_pausing import claim, finish

class Dying(SQLiteStore):
    def append(self, key, record):
        if next(lives) == 0:
            os._exit(9)
        super().append(key, record)

for number in range(int(sys.argv[3])):
    if os.fork() == 0:
        lives = iter(range(number, -99, -1))
        folder = f"{sys.argv[1]}/{number}"
        finish(claim(folder, sys.argv[2]), Dying(f"{folder}.db"))
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]))
"""


def claim(ledger, shape):
    """Read, pay and thank. Each step writes its name in a file, which outlives the process."""

    def note(name):
        with open(ledger, "a") as file:
            print(name, file=file)
        return name

    def read(text):
        return note("read")

    @tool(needs_approval=True)
    def pay(invoice: str) -> str:
        return note("pay")

    def thank(text):
        return f"{text}, {note('thank')}"

    payer = Agent("payer", model=Rule(relay("pay", invoice="7")), tools=[pay])
    team = Pipeline([read, payer if shape == "agent" else pay, thank])
    if shape == "specialist":
        return Agent("desk", model=Rule(relay("pipeline", task="go")), tools=[team])
    return team


def finish(team, store):
    session = Session("s", store=store)
    if (history := session.history) and history[-1].role == "assistant" and not history[-1].calls:
        return history[-1].text
    try:
        result = team.run(None if history else "go", session=session)
        while result.pending:
            result = team.run(session=session, decisions={result.pending[0].id: True})
    except AgentKitError as error:
        return str(error)
    return result.text


@pytest.mark.posix
@pytest.mark.parametrize("shape", ["tool", "agent", "specialist"])
def test_a_kill_at_any_step_loses_nothing_finished_and_pays_nothing_twice(shape, tmp_path):
    command = [sys.executable, "-c", VICTIM, tmp_path, shape, "24"]
    codes = subprocess.check_output(command, text=True).split()
    assert (codes[0], codes[-1]) == ("9", "0")
    endings = []
    for number in range(len(codes)):
        ledger = tmp_path / str(number)
        with closing(SQLiteStore(tmp_path / f"{number}.db")) as store:
            endings.append(ending := finish(claim(ledger, shape), store))
        steps = ledger.read_text().split() if ledger.exists() else []
        assert max(Counter(steps).values(), default=0) <= 1
        assert "outcome unknown" in ending or (ending, steps) == (
            "pay, thank",
            ["read", "pay", "thank"],
        )
    # Only a kill between a step's start and the record of its end leaves that step unknown.
    assert 1 <= sum("outcome unknown" in each for each in endings) <= 3
