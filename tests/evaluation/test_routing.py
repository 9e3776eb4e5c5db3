import asyncio
import io

import pytest

from agentkit import (
    Agent,
    ModelError,
    Reply,
    ScriptedModel,
    SetupError,
    ToolCall,
    evaluate_routing,
    use_model,
)
from tests.servers import Call, Say, Server, Status
from tests.views.helpers import both

BILLING, MENU = ToolCall("billing", {"task": "x"}), ToolCall("transfer_to_menu")
BUSY = ModelError("Too many requests.", status=429, retry_after=0)


def desk(*replies, **options):
    # The specialists have empty scripts: any request to one of them is an error.
    billing, menu = (Agent(name, model=ScriptedModel([])) for name in ("billing", "menu"))
    options = {"model": ScriptedModel(replies), "tools": [billing], "handoffs": [menu]} | options
    return Agent("desk", **options)


def test_it_reports_accuracy_confusion_and_misses():
    cases = [("refund", "billing"), ("charge", "billing"), ("soup", "menu"), ("hi", None)]
    report = evaluate_routing(desk(BILLING, MENU, [MENU, BILLING], "Hello"), cases)
    assert report.accuracy == 0.75
    assert report.confusion == {
        "billing": {"billing": 1, "menu": 1, None: 0},
        "menu": {"billing": 0, "menu": 1, None: 0},
        None: {"billing": 0, "menu": 0, None: 1},
    }
    assert [(m.message, m.expected, m.chosen) for m in report.misses] == [
        ("charge", "billing", "menu")
    ]
    assert report.usage.requests == 4
    for view in both(report):
        assert "75%" in view and "3 of 4" in view and "charge" in view and "not an LLM" in view


def test_no_tool_runs():
    ran = []

    def refund() -> None:
        ran.append(True)

    report = evaluate_routing(desk(ToolCall("refund"), tools=[refund]), {"Pay me": "refund"})
    assert report.accuracy == 1 and not ran


def test_an_invented_tool_is_a_miss_with_a_column_of_its_own():
    report = evaluate_routing(desk(ToolCall("made_up")), {"refund": "billing"})
    assert report.accuracy == 0 and report.confusion["billing"]["made_up"] == 1
    assert all("made_up" in view for view in both(report))


def test_an_invented_tool_with_the_name_of_a_handoffs_target_is_a_miss():
    report = evaluate_routing(desk(ToolCall("menu")), {"soup": "menu"})
    assert report.accuracy == 0 and not report


def test_a_handoff_may_be_expected_by_the_name_of_its_tool():
    assert evaluate_routing(desk(MENU), {"soup": "transfer_to_menu"}).accuracy == 1


def test_an_unknown_name_is_refused_before_any_request():
    agent = desk(BILLING)
    with pytest.raises(SetupError, match=r"'biling'.*'billing', 'menu', None"):
        evaluate_routing(agent, {"refund": "billing", "charge": "biling"})
    assert not agent.model.requests


@pytest.mark.parametrize(
    "cases", [[], "hi", ["hi"], [("a", "b", "c")], {" ": None}, {"a": 1}, None]
)
def test_badly_shaped_cases_are_refused_with_an_example(cases):
    with pytest.raises(SetupError, match="charged twice"):
        evaluate_routing(desk(), cases)


def test_it_honours_use_model_prepare_and_context():
    agent = desk(prepare=lambda agent, ctx: agent.replace(instructions=f"For {ctx.context}."))
    with use_model(ScriptedModel([BILLING])) as model:
        assert evaluate_routing(agent, {"refund": "billing"}, context="Acme").accuracy == 1
    assert model.requests[0].instructions == "For Acme."


def test_no_more_requests_than_the_limit_are_on_their_way():
    class Counting:
        now = most = 0

        async def respond(self, request):
            self.now += 1
            self.most = max(self.most, self.now)
            await asyncio.sleep(0)
            self.now -= 1
            return Reply("Hello")

    model = Counting()
    report = evaluate_routing(desk(model=model), [("hi", None)] * 300, concurrency=3)
    assert model.most == 3 and report.usage.requests == 300
    with pytest.raises(SetupError, match="1 or more"):
        evaluate_routing(desk(), {"hi": None}, concurrency=0)


def test_it_outlasts_more_429s_than_the_sdk_does():
    with Server() as server:
        busy = Status(429)
        server.script(*[busy] * 4, Say(calls=[Call("billing", {"task": "x"})]))
        report = evaluate_routing(desk(model=server.model("openai")), {"refund": "billing"})
    assert report.accuracy == 1 and not report.errors


@pytest.mark.parametrize(
    "failures",
    [
        [BUSY] * 6,
        [ModelError("Come back tomorrow.", status=429, retry_after=86_400)],
        [ModelError("Broken.", status=500)],
        [Reply("Hal", stop="length")],
        [Reply(calls=[BILLING], stop="length")],
        [Reply(" ")],
    ],
)
def test_a_case_that_keeps_failing_is_an_error_and_not_a_miss(failures):
    cases = {"charge": "billing", "refund": "billing"}
    report = evaluate_routing(desk(*failures, BILLING), cases, concurrency=1)
    assert [case.message for case in report.errors] == ["charge"]
    assert report.accuracy == 1 and not report.misses
    assert all("1 error not scored" in view for view in both(report))


@pytest.mark.parametrize(("status", "sent"), [(401, 1), (None, 8)])
def test_a_model_that_answers_nothing_is_an_error_without_trying_every_case(status, sent):
    agent = desk(*[ModelError("No use.", status=status)] * 50)
    with pytest.raises(ModelError, match="No use"):
        evaluate_routing(agent, [("hi", None)] * 50, concurrency=1)
    assert len(agent.model.requests) == sent


def test_it_blocks_like_run_where_a_loop_is_already_running():
    async def cell():
        return evaluate_routing(desk("Hello"), {"hi": None})

    assert asyncio.run(cell()).accuracy == 1


def test_a_terminal_gets_a_progress_bar_and_a_log_does_not(monkeypatch):
    for is_terminal in (True, False):
        screen = io.StringIO()
        screen.isatty = lambda is_terminal=is_terminal: is_terminal
        monkeypatch.setattr("sys.stderr", screen)
        evaluate_routing(desk("Hello"), {"hi": None})
        assert ("Routing with desk" in screen.getvalue()) == is_terminal
