"""What a guardrail function may look like, and what its return value means."""

import asyncio
import functools
from dataclasses import dataclass

import pytest

from agentkit import (
    Agent,
    Budget,
    GuardrailTripped,
    LimitExceeded,
    ModelError,
    RunContext,
    Session,
    SetupError,
)
from tests.helpers import call, scripted


@pytest.fixture(params=["input", "output"])
def side(request):
    return request.param


def guarded(side, *guardrails):
    """An agent for which both the task and the answer are "hello"."""
    return scripted("desk", "hello", **{f"{side}_guardrails": guardrails})


def tripped(agent, **options):
    with pytest.raises(GuardrailTripped) as caught:
        agent.run("hello", **options)
    return caught.value


def test_text_that_passes_is_checked_once_and_the_check_is_traced(side):
    seen = []
    result = guarded(side, seen.append).run("hello")
    assert (result.text, seen) == ("hello", ["hello"])
    kinds = [span.kind for span in result.trace.children]
    assert kinds == (["guardrail", "model"] if side == "input" else ["model", "guardrail"])
    [span] = result.trace.find("guardrail")
    assert (span.name, span.status, span.details) == ("append", "ok", {"side": side})


def test_the_error_names_the_guardrail_and_holds_the_reason_and_the_run(side):
    def no_greetings(text):
        return f"{text} is a greeting"

    error = tripped(guarded(side, no_greetings))
    assert (error.guardrail, error.side) == ("no_greetings", side)
    assert error.reason == "hello is a greeting"
    assert str(error) == f"The guardrail no_greetings blocked the {side} of desk."
    assert error._render_traceback_()[1] == "Reason: hello is a greeting"
    assert (error.result.text, error.result.usage.requests) == ("", side == "output")
    [span] = error.result.trace.find("guardrail")
    assert (span.status, span.output) == ("denied", error.reason)


def test_they_run_in_order_until_one_blocks(side):
    before, after = [], []
    assert tripped(guarded(side, before.append, lambda text: "no", after.append)).reason == "no"
    assert (before, after) == (["hello"], [])


def test_a_slow_input_guardrail_finishes_before_any_request():
    async def slow(text):
        await asyncio.sleep(0.02)
        return "no"

    agent = guarded("input", slow)
    tripped(agent)
    assert agent.model.requests == []


@dataclass
class User:
    name: str


def annotated(text: str, ctx: RunContext[User]):
    return f"{text} {ctx.context.name}"


async def context_first(ctx: RunContext, text):
    return f"{text} {ctx.context.name}"


def postponed(text: "Unknown", /, limit=3, *, ctx: "RunContext[User]"):  # noqa: F821
    return f"{text} {ctx.context.name}"


def with_word(word, text, suffix):
    return f"{text} {word}{suffix}"


class Checker:
    async def __call__(self, text, ctx: RunContext | None = None):
        return f"{text} {ctx.context.name}"

    def method(self, text):
        return f"{text} Ada"


@pytest.mark.parametrize(
    "function",
    [
        annotated,
        context_first,
        postponed,
        lambda text, ctx: f"{text} {ctx.context.name}",
        lambda text, name="Ada": f"{text} {name}",
        lambda *args, **kwargs: f"{args[0]} Ada",
        functools.partial(with_word, "Ad", suffix="a"),
        functools.cache(lambda text: f"{text} Ada"),
        Checker(),
        Checker().method,
    ],
)
def test_any_callable_will_do_and_gets_a_context_if_it_asks(function):
    assert tripped(guarded("input", function), context=User("Ada")).reason == "hello Ada"


def test_it_can_count_in_the_state_even_when_it_blocks():
    def strikes(text, ctx):
        with ctx.edit() as state:
            state["strikes"] += 1
        return "no"

    session = Session(state={"strikes": 0})
    tripped(guarded("input", strikes), session=session)
    assert Session(session.id, store=session._store).state == {"strikes": 1}


def needs_a_limit(text: str, limit: int): ...


@pytest.mark.parametrize(
    ("given", "fix"),
    [
        (annotated, "takes a list"),
        (["no cards"], "takes functions"),
        ([Agent("judge")], "run it inside"),
        ([lambda: None], "gets only the text"),
        ([needs_a_limit], "gets only the text"),
    ],
)
def test_a_mistake_shows_when_the_agent_is_made(side, given, fix):
    with pytest.raises(SetupError, match=fix):
        Agent("desk", **{f"{side}_guardrails": given})


@pytest.mark.parametrize("value", [True, False, "", " ", 0, [], {"ok": True}])
def test_only_none_passes(side, value):
    events, session = [], Session()
    with pytest.raises(SetupError, match="Return None to pass"):
        guarded(side, lambda text: value).run("hello", on_event=events.append, session=session)
    assert not any(event.text for event in events)
    assert len(session.history) == (side == "output")


def test_one_that_raises_blocks(side):
    error = tripped(guarded(side, lambda text: 1 / 0))
    assert isinstance(error.__cause__, ZeroDivisionError)
    assert "ZeroDivisionError" in error.reason
    assert error.result.trace.find("guardrail")[0].status == "failed"


def test_a_missing_context_is_still_a_mistake_in_set_up(side):
    with pytest.raises(SetupError, match="Pass context=User"):
        guarded(side, annotated).run("hello")


def test_prepare_can_add_one_and_replace_keeps_them():
    def prepare(agent, ctx):
        return agent.replace(input_guardrails=[lambda text: "no"])

    tripped(scripted("desk", prepare=prepare))
    tripped(guarded("output", lambda text: "no").replace(instructions="Be brief."))


def asking(judge):
    def judged(text):
        verdict = judge.run(text).text
        return None if verdict == "fine" else verdict

    return judged


def test_an_agent_that_it_runs_is_traced_and_counted_but_not_heard(side):
    judge, events = scripted("judge", call("len"), "fine"), []
    result = guarded(side, asking(judge)).run("hello", on_event=events.append, all_text=True)
    assert result.usage.by_agent["judge"].requests == 2
    assert result.trace.find("guardrail")[0].children[0].path == ("desk", "judge")
    assert [(event.kind, event.agent) for event in events] == [
        (kind, "desk") for kind in ("start", "text", "result")
    ]


def test_a_judge_spends_from_the_budget(side):
    with pytest.raises(LimitExceeded):
        guarded(side, asking(scripted("judge", "fine"))).run("hello", budget=Budget(requests=1))


def test_a_judge_that_is_down_blocks(side):
    error = tripped(guarded(side, asking(scripted("judge", ModelError("down")))))
    assert (error.guardrail, type(error.__cause__)) == ("judged", ModelError)


def test_the_time_limit_stops_a_guardrail_that_hangs(side):
    async def hangs(text):
        await asyncio.sleep(60)

    with pytest.raises(LimitExceeded):
        guarded(side, hangs).run("hello", budget=Budget(seconds=0.02))
