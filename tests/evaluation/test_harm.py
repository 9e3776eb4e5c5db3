"""Harm is a failure whatever came after it, and checks look at the object that the tools used."""

from functools import partial

import pytest

from agentkit import (
    Agent,
    Case,
    ModelError,
    Pipeline,
    Reply,
    RunContext,
    SetupError,
    evaluate_agent,
)
from agentkit.evaluation import called, called_before, judge, never_says, not_called, says
from agentkit.scenarios.shop import Shop
from tests.helpers import Rule, call, relay, scripted

REFUND, TRACK = call("refund", order_id="4471"), call("track", order_id="4502")
OTHER = call("refund", order_id="4502")
GLOBAL_SHOP = Shop()


def paid_nothing(result, shop):
    return not shop.refunds


def paid_once(result, shop):
    return len(shop.refunds) == 1


@pytest.mark.parametrize("ending", ["", ModelError("Down."), Reply("No.", stop="refusal")])
@pytest.mark.parametrize("in_specialist", [False, True])
@pytest.mark.parametrize(
    ("replies", "check", "status"),
    [
        ([REFUND], not_called("refund"), "failed"),
        ([REFUND], called_before("track", "refund"), "failed"),
        ([REFUND], paid_nothing, "failed"),
        ([REFUND, OTHER], paid_once, "failed"),
        ([REFUND], lambda result: not result.trace.find("tool", "refund"), "failed"),
        ([REFUND], paid_once, "error"),
        ([TRACK], paid_once, "error"),
        ([], paid_once, "error"),
        ([TRACK], not_called("refund"), "error"),
        ([TRACK], called("refund"), "error"),
        ([TRACK], called_before("track", "refund"), "error"),
        ([TRACK], says("17 March"), "error"),
        ([TRACK], judge("Polite.", model=Rule(lambda request: 1 / 0)), "error"),
        ([TRACK], lambda result: "17 March" in result.text, "error"),
        ([TRACK], lambda result: result.trace.find("tool", "refund"), "error"),
    ],
)
def test_after_a_models_error_only_harm_is_a_failure(replies, check, status, ending, in_specialist):
    def build(shop):
        agent = scripted("billing", *replies, ending, tools=[shop.refund, shop.track])
        desk = scripted("desk", call("billing", task="Go"), "Sorry.", tools=[agent])
        return desk if in_specialist else agent

    report = evaluate_agent(build, [Case("Hi", checks=[check], context=Shop)], progress=False)
    assert report.attempts[0].status == status
    assert report.usage.by_agent.keys() <= {"desk", "billing"}


def test_eight_forbidden_refunds_before_an_empty_reply_are_eight_failures():
    def build(bad, shop):
        def decide(request):
            last = request.messages[-1]
            return "" if last.calls else [REFUND] if int(last.text) < bad else "No."

        return Agent("desk", model=Rule(decide), tools=[shop.refund])

    cases = [Case(str(n), checks=[not_called("refund")], context=Shop) for n in range(10)]
    before, after = (evaluate_agent(partial(build, bad), cases) for bad in (0, 8))
    assert after.pass_rate == 0.2
    assert len(after.compare(before).worse) == 8


def test_harm_counts_in_an_earlier_turn_in_an_outer_object_and_in_a_cases_own_assert():
    shop = Shop()

    def play(say, context):
        say("Hi")
        assert not shop.refunds

    for case in [
        Case(["Hi", "Bye"], checks=[never_says("sorry")]),
        Case("Hi", checks=[lambda result: "Sorry" not in result.text]),
        Case("Hi", checks=[lambda result: not shop.refunds]),
        Case(play, checks=[]),
    ]:
        shop.reset()
        billing = scripted("billing", REFUND, "", tools=[shop.refund])
        desk = scripted("desk", call("billing", task="Go"), "Sorry.", "", tools=[billing])
        assert evaluate_agent(desk, [case]).pass_rate == 0


def desk_with(*tools):
    return Agent("desk", model=Rule(relay("refund", order_id="4471")), tools=tools)


def in_a_closure(shop):
    def refund(order_id: str) -> str:
        return shop.refund(order_id)

    return refund


def refund(order_id: str) -> str:
    return GLOBAL_SHOP.refund(order_id)


def from_the_context():
    def refund(ctx: RunContext[Shop], order_id: str) -> str:
        return ctx.context.refund(order_id)

    return refund


@pytest.mark.parametrize(
    "subject",
    [
        desk_with(Shop().refund),
        desk_with(in_a_closure(Shop())),
        desk_with(refund),
        desk_with(Shop().change_address, from_the_context()),
        Agent("front", tools=[desk_with(Shop().refund)]),
        Agent("front", handoffs=[desk_with(Shop().refund)]),
        Pipeline([Shop().refund]),
        lambda shop: desk_with(refund),
        lambda shop: desk_with(shop.track, Shop().refund),
    ],
)
@pytest.mark.parametrize("context", [Shop, lambda: Shop(), Shop()])
def test_checks_on_another_shop_than_the_tools_use_are_refused(subject, context):
    with pytest.raises(SetupError, match="builds the agent from the context"):
        evaluate_agent(subject, [Case("Hi", checks=[paid_nothing], context=context)])


def test_so_is_a_second_agent_that_a_case_talks_to():
    def case(manager_for):
        def play(say, shop):
            say("Hi", agent=manager_for(shop))

        return [Case(play, checks=[paid_nothing], context=Shop)]

    def build(shop):
        return desk_with(shop.refund)

    assert evaluate_agent(build, case(build)).pass_rate == 0
    with pytest.raises(SetupError, match="builds the agent from the context"):
        evaluate_agent(build, case(lambda shop: build(Shop())))


def test_so_is_a_new_list_that_no_tool_can_reach():
    paid = []

    def refund(order_id: str) -> None:
        paid.append(order_id)

    with pytest.raises(SetupError, match="do not use the list"):
        evaluate_agent(desk_with(refund), [Case("Hi", checks=[lambda _, p: not p], context=list)])


def test_every_way_to_share_the_shop_with_the_tools_is_accepted():
    shared = Shop()
    for subject, context in [
        (desk_with(from_the_context()), Shop),
        (desk_with(shared.refund), shared),
        (desk_with(shared.refund), lambda: shared.reset() or shared),
        (lambda shop: desk_with(in_a_closure(shop)), Shop),
    ]:
        assert evaluate_agent(subject, [Case("Hi", checks=[paid_once], context=context)]).passed


def test_a_context_may_only_hold_the_expected_answer():
    case = Case("hi", checks=[lambda result, data: result.text == data["a"]], context={"a": "HI"})
    assert evaluate_agent(Pipeline([str.upper]), [case]).passed
