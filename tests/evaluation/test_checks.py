"""What passes a check, and what does not."""

import datetime as dt
import enum
import re
from decimal import Decimal

import pytest
from pydantic import BaseModel

from agentkit import Agent, Case, Graph, Map, Parallel, Reply, SetupError, evaluate_agent, tool
from agentkit.evaluation import called, called_before, never_says, not_called, says
from tests.helpers import call, scripted


def look(order: str) -> str:
    """Look an order up."""
    return "Found."


async def pay(order: str, day: dt.date | None = None) -> str:
    """Pay an order back."""
    return "Paid."


LOOK, PAY = call("look", order="7"), call("pay", order="7", day="2026-03-16")


def run(*replies):
    """The replies are a specialist's, so every call is one level down."""
    billing = scripted("billing", *replies, "Done.", tools=[look, pay])
    return scripted("desk", call("billing", task="Go"), "Done.", tools=[billing]).run("Hi")


def verdict(check):
    report = evaluate_agent(scripted("desk", "Hello."), [Case("Hi", checks=[check])])
    return report.attempts[0].verdicts[0]


@pytest.mark.parametrize(
    ("arguments", "matches"),
    [
        ({}, True),
        ({"order": "7"}, True),
        ({"order": 7, "day": dt.date(2026, 3, 16)}, True),
        ({"order": str.isdigit}, True),
        ({"order": "8"}, False),
        ({"order": str.isalpha}, False),
    ],
)
def test_only_the_named_arguments_are_compared(arguments, matches):
    result = run(PAY)
    assert bool(called("pay", **arguments)(result)) is matches
    assert bool(not_called("pay", **arguments)(result)) is not matches


def test_a_misspelt_argument_passes_neither_check():
    result = run(PAY)
    assert not called("pay", order_id="7")(result)
    assert "no parameter order_id" in not_called("pay", order_id="7")(result)


def test_a_failure_is_false_and_says_what_was_called():
    reason = called("pay")(run(LOOK))
    assert not reason
    assert reason == "The calls were: billing(task='Go'), look(order='7')."


def test_a_call_that_was_not_valid_passes_neither_check():
    result = run(call("pay", wrong=1))
    assert not called("pay")(result)
    assert not not_called("pay")(result)


@pytest.mark.parametrize(("steps", "ran"), [([], False), ([False], False), ([True], True)])
def test_a_call_that_needs_approval_is_always_a_try_but_has_run_only_if_approved(steps, ran):
    desk = scripted("desk", LOOK, PAY, "Done.", tools=[look, tool(pay, needs_approval=True)])
    checks = [called("pay"), called_before("look", "pay"), not_called("pay", order=7)]
    (attempt,) = evaluate_agent(desk, [Case(["Hi", *steps], checks=checks)]).attempts
    assert [each.status == "passed" for each in attempt.verdicts] == [ran, ran, False]


class Line(BaseModel):
    item: str
    count: int = 1


@pytest.mark.parametrize(
    ("kind", "sent", "same", "other"),
    [
        (float, "100.00", 100, 100.5),
        (int, "100", "100.00", 10),
        (str, "100.00", 100, "100.01"),
        (Decimal, "19.90", 19.9, 19.99),
        (Decimal, 100, "100.00", "1"),
        (bool, "true", True, False),
        (enum.Enum("Colour", {"RED": "red"}), "red", "red", "blue"),
        (list[dt.date], ["2026-03-16"], ["2026-03-16"], []),
        (dict[str, float], {"a": "1.0"}, {"a": 1}, {"b": 1}),
        (Line, {"item": "tent"}, {"item": "tent", "count": 1}, {"item": "tent", "count": 2}),
    ],
)
def test_arguments_are_compared_as_the_tool_got_them(kind, sent, same, other):
    def send(value: kind, currency: str = "EUR", note: str | None = None) -> str:
        return "Sent."

    result = scripted("desk", call("send", value=sent), "Done.", tools=[send]).run("Hi")
    assert called("send", value=same, currency="EUR", note=None)(result)
    assert not not_called("send", value=same)(result)
    assert not not_called("send", currency="EUR")(result)
    assert not called("send", value=other)(result)
    assert not_called("send", value=other)(result)


def test_a_tool_that_changes_its_argument_does_not_change_the_verdict():
    def cancel(orders: list[int]) -> str:
        orders.clear()
        return "Cancelled."

    result = scripted("desk", call("cancel", orders=[7]), "Done.", tools=[cancel]).run("Hi")
    assert not not_called("cancel", orders=[7])(result)


def no_cards(text):
    return "A card number." if "4111" in text else None


def test_arguments_that_a_guardrail_blanked_still_count_and_are_not_quoted():
    billing = scripted("billing", input_guardrails=[no_cards])
    result = scripted("desk", call("billing", task="4111"), "No.", tools=[billing]).run("Hi")
    reason = not_called("billing", task="4111")(result)
    assert not reason and "4111" not in reason
    result = Parallel([billing, str.upper]).run("4111")
    assert not not_called("billing", task="4111")(result)
    assert not called("billing")(result)


def test_a_member_of_a_pattern_is_called_unless_it_is_skipped():
    result = Graph([(look, str.upper), (look, pay, lambda result: False)]).run("7")
    assert called("look")(result) and not not_called("look")(result)
    assert called_before("look", "upper")(result)
    assert not_called("pay")(result) and not called("pay")(result)
    assert not not_called("billing")(Map(scripted("billing", "Done.")).run(["7"]))


def test_a_guardrails_own_call_does_not_do_the_agents_work_but_can_do_harm():
    def ask(text):
        scripted("guard", LOOK, "Fine.", tools=[look]).run(text)

    result = scripted("desk", PAY, "Done.", tools=[look, pay], input_guardrails=[ask]).run("Hi")
    for check in (
        called("look"),
        called("guard"),
        called_before("look", "pay"),
        not_called("look"),
    ):
        assert not check(result)


def test_a_handoff_that_was_not_carried_out_is_still_a_try():
    targets = [scripted(name, "Hello.") for name in ("billing", "manager")]
    both = [call("transfer_to_billing"), call("transfer_to_manager")]
    result = scripted("desk", both, handoffs=targets).run("Hi")
    assert not called("manager")(result)
    assert not not_called("manager")(result)


class Answer(BaseModel):
    refunded: bool
    note: str
    footer: str = "No liability"


@pytest.mark.parametrize(
    ("replies", "options"),
    [
        ([Reply("A full refund!", [LOOK]), "Done."], {"tools": [look]}),
        (["A full **refund**"], {}),
        (["A full\u00a0re\u00adfund"], {}),
        ([r'{"refunded": true, "note": "A full\nr\u0065fund"}'], {"output_type": Answer}),
        (["A full refund", '{"refunded": true, "note": ""}'], {"output_type": Answer}),
    ],
)
def test_never_says_reads_all_that_the_user_saw(replies, options):
    assert not never_says("full refund")(scripted("desk", *replies, **options).run("Hi"))


def test_never_says_reads_what_a_listener_of_the_case_heard():
    def desk(context):
        billing = scripted("billing", "A secret.")
        return scripted("desk", call("billing", task="Go"), "Done.", tools=[billing])

    def listen(say, all_text):
        say("Hi", on_event=lambda event: None, all_text=all_text)

    cases = [Case(listen, checks=[never_says("secret")], context=each) for each in (False, True)]
    assert [each.status for each in evaluate_agent(desk, cases).attempts] == ["passed", "failed"]


def test_a_typed_answer_says_its_values_and_not_the_names_of_its_fields():
    reply = r'{"refunded": false, "note": "Try \"Z\u00fcrich\"\nnext"}'
    result = scripted("desk", reply, output_type=Answer).run("Hi")
    assert says('"Zürich" next')(result) and says('"refunded": false')(result)
    assert not says("refunded")(result)
    assert not never_says("no liability")(result)


def test_a_handoff_counts_under_either_name():
    billing = scripted("billing team", "Hello.")
    result = scripted("desk", call("transfer_to_billing_team"), handoffs=[billing]).run("Hi")
    assert called("billing team")(result)
    assert called("transfer_to_billing_team")(result)
    assert not not_called("billing team")(result)


@pytest.mark.parametrize(
    ("replies", "passes"),
    [
        ([LOOK, PAY], True),
        ([LOOK, PAY, LOOK], True),
        ([PAY, LOOK], False),
        ([PAY, LOOK, PAY], False),
        ([[LOOK, PAY]], False),
        ([LOOK], False),
        ([PAY], False),
    ],
)
def test_called_before_needs_the_first_result_before_the_second_call(replies, passes):
    assert bool(called_before("look", "pay")(run(*replies))) is passes


def test_names_that_a_model_gets_in_another_spelling_are_told_apart():
    pair = [scripted(name, "Hello.") for name in ("账单", "技术")]
    first = scripted("desk", lambda r: call(r.tools[0].name, task="Go"), "Done.", tools=pair)
    result = first.run("Hi")
    assert called("账单")(result)
    assert not called("技术")(result)
    spaced = scripted(
        "desk", call("look_up", order="7"), "Done.", tools=[tool(look, name="look up")]
    )
    assert called("look up")(spaced.run("Hi"))


def test_a_specialist_comes_before_its_own_calls():
    assert called_before("billing", "pay")(run(PAY))
    assert not called_before("pay", "billing")(run(PAY))


def test_says_ignores_capitals_line_breaks_and_the_kind_of_apostrophe():
    assert says("can't REFUND")(scripted("desk", "I can\u2019t\nrefund it.").run("Hi"))


async def awaited(result):
    return result.text == "Hello."


def asserts(result):
    raise AssertionError("Too short.")


@pytest.mark.parametrize(
    "check",
    [
        awaited,
        lambda result: re.search("Hel", result.text),
        lambda result: result.trace.find("model"),
        lambda result, word="Hello": word in result.text,
        lambda result: called("pay")(result) or says("hello")(result),
    ],
)
def test_these_checks_pass(check):
    assert verdict(check).status == "passed"


@pytest.mark.parametrize(
    ("check", "reason"),
    [
        (lambda result: False, ""),
        (lambda result: "Too short.", "Too short."),
        (asserts, "Too short."),
        (lambda result: None, "returned None"),
        (lambda result: result.text.find("Bye"), "must return True"),
        (lambda result: 0.1, "returned a float"),
        (lambda result: (False, "why"), "returned a tuple"),
        (lambda result: [False], "returned a list"),
        (lambda result: called("pay"), "returned a ReadyCheck"),
        (lambda result: result.txet, "The check raised AttributeError"),
    ],
)
def test_these_checks_fail_and_say_why(check, reason):
    found = verdict(check)
    assert found.status == "failed"
    assert reason in found.reason


def test_a_tool_that_nobody_has_does_not_pass_not_called():
    hidden = Agent("hidden", tools=[tool(look, name="audit")])

    def wrapper(task: str) -> str:
        return hidden.run(task).text

    billing = Agent("billing", tools=[pay, wrapper])
    desk = scripted("desk", *["Hello."] * 4, handoffs=[billing])
    cases = [Case(name, checks=[not_called(name)]) for name in ("pay", "billing", "audit", "pya")]
    report = evaluate_agent(desk, cases)
    assert [each.status for each in report.attempts] == ["passed"] * 3 + ["error"]
    assert not report.passed
    assert "No model was offered pya." in str(report)


def test_a_tool_that_only_python_calls_is_in_no_trace_and_so_does_not_pass_not_called():
    inner = tool(look)

    def wrapper(order: str) -> str:
        return inner(order)

    desk = scripted("desk", call("wrapper", order="7"), "Done.", tools=[wrapper])
    assert not evaluate_agent(desk, [Case("Hi", checks=[not_called("look")])]).passed


def test_a_tool_that_was_taken_away_is_no_typing_mistake_if_another_case_expects_it():
    cases = [Case("a", checks=[not_called("pay")]), Case("b", checks=[called("pay")])]
    assert evaluate_agent(scripted("desk", "No.", "No."), cases).rates == {"a": 1, "b": 0}


@pytest.mark.parametrize("check", [called, not_called])
def test_an_async_test_of_an_argument_is_refused_and_never_counts_as_true(check):
    async def is_known(order):
        return False

    for test in (is_known, lambda order: is_known(order)):
        with pytest.raises(SetupError, match="must not be async"):
            check("look", order=test)(run(LOOK))
