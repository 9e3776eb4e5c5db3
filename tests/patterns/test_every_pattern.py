"""What all patterns promise alike."""

import ast
import asyncio
from pathlib import Path

import pytest

import agentkit
from agentkit import (
    Agent,
    AgentKitError,
    Budget,
    LimitExceeded,
    RunContext,
    ScriptedModel,
    Session,
    SetupError,
    ToolCall,
    together,
    tool,
)
from tests.patterns.members import AROUND, Answers, says, soon


@pytest.fixture(params=AROUND)
def around(request):
    return lambda member: AROUND[request.param](member, "team")


def uses(function, **options):
    """An agent that calls one tool, and answers with its result."""

    def answer(request):
        calls = request.messages[-1].calls
        return calls[0].result if calls else ToolCall(function.__name__)

    return Agent("worker", model=Answers(answer), tools=[function], **options)


def test_it_runs_again_and_again_and_bills_its_members(around):
    team = around(says("worker"))
    for result in (team.run("Go."), asyncio.run(team.run_async("Go."))):
        assert "worker spoke" in result.text
        assert result.usage.by_agent["worker"].requests == 1
        assert result.trace.details["members"] == [member.name for member in team.members]


@pytest.mark.parametrize("all_text", [False, True])
def test_it_streams_its_own_text_and_its_members_only_on_request(around, all_text):
    async def listen():
        return [event async for event in around(says("worker")).stream("Go.", all_text=all_text)]

    events = asyncio.run(listen())
    texts = {event.path: event.text for event in events if event.kind == "text"}
    assert texts[("team",)] == events[-1].result.text
    assert (("team", "worker") in texts) == all_text
    assert ("start", ("team", "worker")) in [(event.kind, event.path) for event in events]


@pytest.mark.parametrize("inner", AROUND)
def test_it_holds_any_other(around, inner):
    result = around(AROUND[inner](says("worker"), "inner")).run("Go.", budget=Budget(depth=1))
    assert "worker spoke" in result.text
    assert result.trace.find("model", agent="worker")[0].path == ("team", "inner", "worker")


def test_it_serves_as_a_tool(around):
    script = ScriptedModel([ToolCall("team", {"task": "Go."}), "Done."])
    result = Agent("boss", model=script, tools=[around(says("worker"))]).run("Start.")
    assert "worker spoke" in script.requests[1].messages[-1].calls[0].result
    assert result.usage.by_agent["worker"].requests == 1


def test_a_used_up_budget_stops_it_and_keeps_the_record(around):
    def look():
        return "Nothing."

    worker = Agent("worker", model=Answers(lambda request: ToolCall("look")), tools=[look])
    with pytest.raises(LimitExceeded) as stop:
        around(worker).run("Go.", budget=Budget(requests=3))
    assert stop.value.limit == "requests"
    assert stop.value.result.usage.requests == 3
    assert stop.value.result.trace.name == "team"
    assert stop.value.result.trace.details["members"]


def test_context_and_prepare_reach_members_and_tenants_stay_apart(around):
    def whose(ctx: RunContext[str]):
        return f"<{ctx.context}>"

    def prepare(agent, ctx):
        return agent.replace(instructions=f"<{ctx.context}>", tools=[whose])

    team = around(uses(whose, prepare=prepare).replace(tools=[]))
    results = asyncio.run(together(team.run_async("Go.", context=str(n)) for n in range(20)))
    for number, result in enumerate(results):
        assert f"<{number}>" in result.text
        requests = [span.request for span in result.trace.find("model", agent="worker")]
        assert {request.instructions for request in requests} == {f"<{number}>"}


def test_it_is_cancelled_whole(around):
    async def scenario():
        started = asyncio.Event()

        async def hang(request):
            started.set()
            await asyncio.Event().wait()

        run = asyncio.create_task(around(Agent("worker", model=Answers(hang))).run_async("Go."))
        await soon(started.wait())
        run.cancel()
        await soon(asyncio.wait([run]))
        assert run.cancelled()
        assert asyncio.all_tasks() == {asyncio.current_task()}

    asyncio.run(scenario())


def test_a_setup_error_in_a_member_stops_it(around):
    with pytest.raises(SetupError, match="script ran out"):
        around(Agent("worker", model=ScriptedModel([]))).run("Go.")


def test_a_gated_tool_does_not_run_inside_it_without_a_session(around):
    ran = []

    @tool(needs_approval=True)
    def refund():
        ran.append(True)

    with pytest.raises(AgentKitError, match="needs approval and did not run"):
        around(uses(refund)).run("Go.")
    assert not ran


def test_a_session_keeps_the_task_and_the_answer(around):
    result = around(says("worker")).run("Go.", session=(session := Session()))
    assert [message.text for message in session.history] == ["Go.", result.text]


@pytest.mark.parametrize("task", [None, "", " \n", 7])
def test_it_needs_a_task(around, task):
    with pytest.raises(SetupError, match="needs some text"):
        around(says("worker")).run(task)


def test_it_draws_itself_before_and_after(around):
    team = around(says("worker"))
    assert "worker" in team._repr_html_()
    assert "worker spoke" in team.run("Go.")._repr_html_()


def test_the_patterns_import_only_public_names():
    """So a learner's own pattern can do all that these do."""
    for file in Path(agentkit.__file__).parent.glob("patterns/*.py"):
        for line in ast.walk(ast.parse(file.read_bytes())):
            outside = isinstance(line, ast.ImportFrom) and line.module.startswith("agentkit")
            if (
                outside
                and file.stem not in ("base", "function", "outcomes", "pausing")
                and ".patterns" not in line.module
            ):
                assert {each.name for each in line.names} <= set(agentkit.__all__), file.name
