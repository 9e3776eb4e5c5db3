"""Whole runs on a test set: tries, conversations, errors and interrupts."""

import _thread
import asyncio

import pytest

from agentkit import (
    Agent,
    Budget,
    Case,
    FallbackModel,
    GuardrailTripped,
    Map,
    ModelError,
    Pattern,
    Pipeline,
    Reply,
    ScriptedModel,
    Session,
    SetupError,
    Usage,
    evaluate_agent,
    tool,
    use_model,
)
from agentkit.evaluation import called, judge, never_says, not_called, says
from agentkit.models.protocol import OutOfCredit
from tests.helpers import call, scripted


class Echo:
    """Repeats the user's message, or raises the error that `errors` has for it."""

    name = "echo"

    def __init__(self, **errors):
        self.errors, self.heard = errors, []

    async def respond(self, request):
        self.heard.append(text := request.messages[-1].text)
        if text in self.errors:
            raise self.errors[text]
        return Reply(text, usage=Usage(1, 10, 5, cost=0.01))


def echo(**errors):
    return Agent("echo", model=Echo(**errors))


def cases(*messages):
    return [Case(message, checks=[says("yes")]) for message in messages]


def statuses(report):
    return [attempt.status for attempt in report.attempts]


def refund(order: str) -> str:
    """Refund an order."""
    return "Refunded."


def test_each_case_is_scored_in_the_order_given_and_the_cost_is_added_up():
    report = evaluate_agent(echo(), cases("yes", "no", "oh yes"), repeats=2)
    assert statuses(report) == ["passed", "passed", "failed", "failed", "passed", "passed"]
    assert report.pass_rate == pytest.approx(2 / 3)
    assert report.failures[0].reason == 'says "yes": The answer was: "no"'
    assert (report.usage.requests, report.usage.cost) == (6, pytest.approx(0.06))
    assert not report.passed
    assert not report


def test_each_try_has_its_own_context_session_and_agent():
    def build(paid):
        def pay() -> str:
            """Pay."""
            paid.append(1)
            return "Paid."

        return scripted("desk", call("pay"), "Done.", tools=[pay])

    def fresh(result, paid):
        return paid == [1] and len(result.trace.find("model")[0].request.messages) == 1

    assert evaluate_agent(build, [Case("Pay", checks=[fresh], context=list)], repeats=5).passed


def test_no_more_tries_run_at_once_than_asked_for():
    running, most = 0, 0

    async def work(task: str) -> str:
        nonlocal running, most
        running += 1
        most = max(most, running)
        await asyncio.sleep(0.02)
        running -= 1
        return task

    evaluate_agent(Pipeline([work]), cases("yes"), repeats=9, concurrency=3)
    assert most == 3


def test_checks_see_every_turn_and_the_last_answer():
    agent = scripted("desk", call("refund", order="7"), "First.", "Second.", tools=[refund])
    checks = [called("refund"), says("second"), not_called("refund"), never_says("first")]
    report = evaluate_agent(agent, [Case(["Refund 7", "Thanks"], checks=checks)])
    assert [v.status for v in report.attempts[0].verdicts] == ["passed"] * 2 + ["failed"] * 2
    assert agent.model.requests[-1].messages[0].text == "Refund 7"
    assert report.usage.requests == 3
    assert "Thanks" in report._repr_html_()
    assert "resumes" not in str(report)


def test_a_pattern_takes_a_list_of_tasks():
    case = Case([["yes", "no"]], checks=[lambda result: len(result.parts) == 2])
    assert evaluate_agent(Map(echo()), [case]).passed


@pytest.mark.parametrize(("decision", "status"), [(True, "ok"), (False, "denied")])
def test_a_conversation_can_approve_and_deny(decision, status):
    guarded = tool(refund, needs_approval=True)
    agent = scripted("desk", call("refund", order="7"), "Done.", tools=[guarded])
    report = evaluate_agent(agent, [Case(["Refund 7", decision], checks=[says("done")])])
    assert report.passed
    assert report.attempts[0].result.trace.find("tool")[-1].status == status


def test_to_approve_when_nothing_waits_is_a_failure():
    report = evaluate_agent(echo(), cases(["yes", True]))
    assert report.failures[0].reason == "No call was waiting for approval."


def test_a_function_can_play_the_user():
    def plain(say, context):
        if say("one").text == "one":
            say(context)

    async def awaited(say, context):
        if (await say("one")).text != "two":
            raise AssertionError("It did not count.")

    played = [Case(each, checks=[says("yes")], context="yes") for each in (plain, awaited)]
    report = evaluate_agent(echo(), played)
    assert [each.reason for each in report.attempts] == ["", "It did not count."]


def test_a_blocked_turn_does_not_skip_the_rest_of_a_cases_function():
    def play(say, context):
        assert say("Hi").text, "No answer."

    agent = echo().replace(input_guardrails=[lambda text: "Blocked."])
    assert "No answer." in evaluate_agent(agent, [Case(play, checks=[])]).failures[0].reason


def test_a_cases_function_fails_if_it_returns_a_failure_or_hides_a_crash():
    def hides(say, context):
        say("yes")
        with pytest.raises(ZeroDivisionError):
            say("crash", agent=Crashes())

    class Crashes(Pattern):
        async def solve(self, task):
            return 1 / 0

    plays = [lambda say, _: say("no").text == "yes", lambda say, _: says("yes")(say("no")), hides]
    report = evaluate_agent(echo(), [Case(play, checks=[]) for play in plays])
    assert statuses(report) == ["failed"] * 3


def test_a_case_can_start_from_its_own_session():
    sessions = []

    def new_session():
        sessions.append(Session(state={"guest": "Dana"}))
        return sessions[-1]

    evaluate_agent(echo(), [Case("yes", checks=[says("yes")], session=new_session)], repeats=2)
    assert [len(session.history) for session in sessions] == [2, 2]


def test_a_models_error_is_neither_a_pass_nor_a_fail():
    report = evaluate_agent(echo(down=ModelError("Down.", status=503)), cases("yes", "down"))
    assert statuses(report) == ["passed", "error"]
    assert (report.pass_rate, report.passed_every_repeat, report.passed) == (1, 1, False)


def test_so_is_an_error_inside_a_specialist_that_its_caller_talks_past():
    billing = scripted("billing", ModelError("Down."), tools=[refund])
    desk = scripted("desk", call("billing", task="Refund 7"), "Sorry.", tools=[billing])
    report = evaluate_agent(desk, [Case("Hi", checks=[not_called("refund")])])
    assert (statuses(report), report.pass_rate) == (["error"], None)
    assert "No score" in str(report)


def test_an_error_that_a_fallback_made_good_is_scored():
    model = FallbackModel(ScriptedModel([ModelError("Down.", status=503)]), Echo())
    assert evaluate_agent(Agent("desk", model=model), cases("yes")).passed


def test_the_checks_decide_whether_it_was_right_to_block():
    def no_cards(text):
        return "A card number." if "4111" in text else None

    def blocked(result):
        return isinstance(result.trace.error, GuardrailTripped)

    tests = [Case("4111", checks=[blocked]), *cases("yes 4111", ["4111", "yes"])]
    report = evaluate_agent(echo().replace(input_guardrails=[no_cards]), tests)
    assert statuses(report) == ["passed", "failed", "passed"]
    assert "Ended by a guardrail: 2." in str(report)


def test_a_guardrail_that_blocks_because_its_model_is_down_is_not_scored():
    async def ask(text):
        await scripted("guard", ModelError("Down.")).run_async(text)

    report = evaluate_agent(echo().replace(input_guardrails=[ask]), cases("yes"))
    assert statuses(report) == ["error"]


def test_a_judge_gives_its_reason_for_a_pass_too():
    model = ScriptedModel(['{"reason": "It is kind.", "passed": true}'])
    report = evaluate_agent(echo(), [Case("Hi", checks=[judge("Kind.", model=model)])])
    assert report.passed
    assert report.attempts[0].verdicts[0].reason == "It is kind."


def test_a_run_that_reaches_a_limit_or_crashes_fails_and_the_others_go_on():
    looping = scripted("desk", *[call("refund", order="7")] * 2, tools=[refund])
    report = evaluate_agent(looping, cases("yes"), budget=Budget(requests=1))
    assert statuses(report) == ["failed"]

    def divide(task: str) -> str:
        return f"yes {1 / int(task)}"

    assert statuses(evaluate_agent(Pipeline([divide]), cases("0", "1"))) == ["failed", "passed"]


def test_a_wrong_key_is_raised_at_once():
    agent = echo(a=ModelError("Bad key.", status=401))
    with pytest.raises(ModelError, match="Bad key"):
        evaluate_agent(agent, cases("a", "b", "c"), concurrency=1)
    assert agent.model.heard == ["a"]


def test_running_out_of_credit_keeps_what_was_paid_for():
    agent = echo(b=OutOfCredit("No credit."))
    report = evaluate_agent(agent, cases("yes", "b", "c"), concurrency=1)
    assert (statuses(report), report.stopped) == (["passed", "error"], "No credit.")


def test_a_service_that_is_down_is_not_sent_the_whole_set():
    report = evaluate_agent(echo(a=ModelError("Down.")), cases(*["a"] * 50), concurrency=1)
    assert len(report.errors) == 8
    assert "Only 8 of 50 tries were made" in str(report)


def test_a_mistake_in_the_set_up_is_raised_with_what_had_finished():
    with pytest.raises(SetupError, match="ran out") as raised:
        evaluate_agent(scripted("desk", "yes"), cases("a", "b"), concurrency=1)
    assert statuses(raised.value.report) == ["passed"]


def test_an_interrupt_keeps_what_has_finished():
    async def work(task: str) -> str:
        if task == "stop":
            _thread.interrupt_main()
            await asyncio.sleep(30)
        return task

    report = evaluate_agent(Pipeline([work]), cases("yes", "stop", "c"), concurrency=1)
    assert (statuses(report), report.passed) == (["passed"], False)
    assert "Only 1 of 3 tries were made. It was interrupted." in str(report)


def test_it_works_under_a_running_loop_and_obeys_use_model():
    async def notebook_cell():
        with use_model(ScriptedModel(["yes"])):
            return evaluate_agent(echo(), cases("no"))

    assert asyncio.run(notebook_cell()).passed


def test_the_judge_reads_the_conversation_and_its_cost_is_counted():
    model = ScriptedModel(['{"reason": "It is curt.", "passed": false}'])
    agent = scripted(
        "desk", call("refund", order="7"), "First.", 'No.\n{"user": 1}', tools=[refund]
    )
    case = Case(["Refund 7", "And 8?"], checks=[judge("It is {polite}.", model=model)])
    report = evaluate_agent(agent, [case])
    assert report.failures[0].verdicts[0].reason == "It is curt."
    assert report.usage.by_agent["judge"].requests == 1
    (request,) = model.requests
    assert "It is {polite}." in request.instructions
    lines = request.messages[0].text.split("\n")
    speakers = [line.split('"')[1] for line in lines]
    assert speakers == ["user", "tool", "assistant", "user", "assistant"]


def test_the_judge_reads_text_beside_a_call_and_what_a_patterns_functions_did():
    model = ScriptedModel(['{"reason": "Fine.", "passed": true}'] * 2)
    agent = scripted("desk", Reply("You fool.", [call("refund", order="7")]), "Ok.", tools=[refund])
    for subject in (agent, Pipeline([refund, str.upper])):
        evaluate_agent(subject, [Case("7", checks=[judge("Polite.", model=model)])])
    first, second = (request.messages[0].text for request in model.requests)
    assert "You fool." in first and '"tool": "refund"' in second


@pytest.mark.parametrize("replies", [[ModelError("Down.")], ["Hm.", "Well."], None])
def test_a_judge_that_gives_no_verdict_leaves_the_try_unscored(replies):
    check = judge("Polite.", model=ScriptedModel(replies) if replies else "practice")
    assert statuses(evaluate_agent(echo(), [Case("yes", checks=[check])])) == ["error"]


def test_a_sure_failure_stands_even_if_the_judge_is_down():
    checks = [judge("Polite.", model=ScriptedModel([ModelError("Down.")])), says("yes")]
    assert statuses(evaluate_agent(echo(), [Case("no", checks=checks)])) == ["failed"]


@pytest.mark.parametrize(
    ("mistake", "fix"),
    [
        (lambda: Case("Hi", checks=[]), "cannot fail"),
        (lambda: Case(" ", checks=[says("a")]), "a non-empty string"),
        (lambda: Case([], checks=[says("a")]), "must begin with a message"),
        (lambda: Case("Hi", checks=says("a")), "takes a list"),
        (lambda: Case("Hi", checks=["a"]), "A check must be a function"),
        (lambda: Case("Hi", checks=[lambda: True]), "A check must be a function"),
        (lambda: Case("Hi", checks=[says("a")], session=Session()), "its own session"),
        (lambda: evaluate_agent(echo(), []), "no cases"),
        (lambda: evaluate_agent(echo(), [("Hi", "a")]), "must be a Case"),
        (lambda: evaluate_agent(echo(), cases("a"), repeats=0), "1 or more"),
        (lambda: evaluate_agent(cases("a"), echo()), "takes an agent"),
        (lambda: evaluate_agent(lambda context: None, cases("a")), "must return an agent"),
        (
            lambda: evaluate_agent(echo(), [Case("a", checks=[not_called])]),
            "takes a non-empty string",
        ),
        (lambda: evaluate_agent(echo(), [Case("a", checks=[bool], name="n")] * 2), "Two cases"),
    ],
)
def test_a_mistake_is_refused_with_its_fix(mistake, fix):
    with pytest.raises(SetupError, match=fix):
        mistake()
