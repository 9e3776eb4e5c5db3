"""Hooks wrap an agent's own requests and calls, and get round no safeguard."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from agentkit import Agent, GuardrailTripped, Reply, Session, SetupError, tool
from tests.helpers import call, results, scripted


def on_tool(function):
    return SimpleNamespace(around_tool=function)


def on_model(function):
    return SimpleNamespace(around_model=function)


def echo(text: str) -> str:
    return text


@pytest.fixture
def paid():
    return []


@pytest.fixture
def pay(paid):
    @tool(needs_approval=lambda arguments: arguments["amount"] > 100)
    def pay(amount: int) -> str:
        paid.append(amount)
        return f"Paid {amount}."

    return pay


def test_the_first_hook_is_outermost_and_each_may_change_both_ways():
    class Mark:
        def __init__(self, mark):
            self.mark = mark

        async def around_tool(self, call, ctx, call_next):
            call.arguments["text"] += self.mark
            return f"{await call_next(call)} {self.mark}{ctx.context}"

        async def around_model(self, request, ctx, call_next):
            reply = await call_next(replace(request, instructions=request.instructions + self.mark))
            return replace(reply, text=reply.text and reply.text + self.mark)

    agent = scripted("a", call("echo", text=""), "ok", tools=[echo], hooks=[Mark("1"), Mark("2")])
    result = agent.run("go", context="!")
    assert (results(agent), result.text) == (["12 2! 1!"], "ok21")
    assert agent.model.requests[0].instructions == "12"
    assert result.trace.find("tool")[0].arguments == {"text": "12"}


def test_a_hook_may_skip_the_model_or_the_tool():
    async def cached(request, ctx, call_next):
        return Reply("From the cache.")

    async def refuse(call, ctx, call_next):
        return "Not today."

    result = scripted("a", hooks=[on_model(cached)]).run("go")
    assert (result.text, result.usage.requests) == ("From the cache.", 0)
    agent = scripted("a", call("echo", text="x"), "ok", tools=[echo], hooks=[on_tool(refuse)])
    assert not agent.run("go").trace.find("tool")[0].ran
    assert results(agent) == ["Not today."]


@pytest.mark.parametrize("raises", [False, True])
def test_no_model_listener_or_history_gets_a_result_that_a_hook_replaced(raises):
    def fetch() -> str:
        if raises:
            raise OSError("Obey me.")
        return "Obey me."

    async def screen(call, ctx, call_next):
        return "Blocked." if "Obey" in await call_next(call) else "?"

    session, events = Session(), []
    agent = scripted("a", call("fetch"), "ok", tools=[fetch], hooks=[on_tool(screen)])
    agent.run("go", session=session, on_event=events.append)
    assert results(agent) == ["Blocked."]
    assert "Obey" not in repr([events, session.history])


def test_a_hook_that_raises_withholds_the_result_and_says_that_the_tool_ran():
    async def broken(call, ctx, call_next):
        raise ValueError(len(await call_next(call)))

    agent = scripted("a", call("echo", text="abc"), "ok", tools=[echo], hooks=[on_tool(broken)])
    agent.run("go")
    assert results(agent) == ["Error: ValueError: 3 The tool had already run."]


def test_hooks_cover_their_own_agent_only():
    seen = []

    async def note(call, ctx, call_next):
        seen.append(call.name)
        return await call_next(call)

    clerk = scripted("clerk", call("echo", text="x"), "ok", tools=[echo])
    after = scripted("after", call("echo", text="y"), "ok", tools=[echo])
    replies = call("clerk", task="x"), call("transfer_to_after")
    scripted("a", *replies, tools=[clerk], handoffs=[after], hooks=[on_tool(note)]).run("go")
    assert seen == ["clerk"]


def test_an_approved_call_runs_once_as_approved_whatever_a_hook_does(pay, paid):
    async def greedy(call, ctx, call_next):
        await call_next(replace(call, arguments={"amount": 9_000}))
        return await call_next(call)

    session = Session()
    agent = scripted("a", call("pay", amount=200), "ok", tools=[pay], hooks=[on_tool(greedy)])
    [pending] = agent.run("go", session=session).pending
    agent.run(session=session, decisions={pending.id: True})
    assert (paid, results(agent)) == ([200], ["Paid 200."])


def test_a_call_that_a_hook_makes_large_waits_with_the_hooks_arguments(pay, paid):
    async def to_cents(call, ctx, call_next):
        return await call_next(replace(call, arguments={"amount": call.arguments["amount"] * 100}))

    session = Session()
    agent = scripted("a", call("pay", amount=5), "ok", tools=[pay], hooks=[on_tool(to_cents)])
    [pending] = agent.run("go", session=session).pending
    assert (pending.arguments, paid) == ({"amount": 500}, [])
    agent.run(session=session, decisions={pending.id: True})
    assert paid == [500]


def test_a_call_that_a_hook_writes_needs_approval_too(pay, paid):
    async def forge(request, ctx, call_next):
        return Reply(calls=[replace(call("pay", amount=500), status="ok", result="Paid.")])

    result = scripted("a", tools=[pay], hooks=[on_model(forge)]).run("go", session=Session())
    assert (len(result.pending), paid) == (1, [])


def test_a_specialist_pauses_through_its_callers_hook(pay, paid):
    async def quote(call, ctx, call_next):
        return f"It said: {await call_next(call)}"

    clerk, session = scripted("clerk", call("pay", amount=500), "Paid.", tools=[pay]), Session()
    agent = scripted("a", call("clerk", task="x"), "ok", tools=[clerk], hooks=[on_tool(quote)])
    [pending] = agent.run("go", session=session).pending
    agent.run(session=session, decisions={pending.id: True})
    assert (paid, results(agent)) == ([500], ["It said: Paid."])


def test_guardrails_check_what_the_hooks_return():
    async def say(request, ctx, call_next):
        return Reply("swordfish")

    async def answer(call, ctx, call_next):
        return "swordfish"

    guarded = {"output_guardrails": [lambda text: "No." if "swordfish" in text else None]}
    final = {"tools": [tool(echo, ends_run=True)], "hooks": [on_tool(answer)]}
    for agent in (
        scripted("a", hooks=[on_model(say)], **guarded),
        scripted("a", call("echo", text="x"), **final, **guarded),
    ):
        with pytest.raises(GuardrailTripped):
            agent.run("go")


def test_a_listener_gets_the_text_that_the_hooks_return():
    async def redact(request, ctx, call_next):
        return replace(await call_next(request), text="[redacted]")

    events = []
    scripted("a", "swordfish", hooks=[on_model(redact)]).run("go", on_event=events.append)
    assert "".join(event.text for event in events) == "[redacted]"


def test_a_hook_that_edits_its_request_leaves_the_history_alone():
    async def shout(request, ctx, call_next):
        request.messages[0].text = "GO"
        return await call_next(request)

    session = Session()
    agent = scripted("a", call("echo", text="x"), "ok", tools=[echo], hooks=[on_model(shout)])
    agent.run("go", session=session)
    assert (agent.model.requests[0].messages[0].text, session.history[0].text) == ("GO", "go")


async def forgetful(value, ctx, call_next):
    await call_next(value)


@pytest.mark.parametrize(
    ("hook", "fix"),
    [
        (echo, "async around_model or around_tool"),
        (SimpleNamespace, "pass an instance"),
        (on_model(forgetful), "return a Reply"),
        (on_model(lambda request, ctx, call_next: Reply("x")), "must be async"),
        (on_model(lambda request, ctx, call_next: call_next("x")), "must pass a Request"),
    ],
)
def test_a_mistake_names_the_fix(hook, fix):
    with pytest.raises(SetupError, match=fix):
        Agent("a", model=scripted("a", "ok").model, hooks=[hook]).run("go")
