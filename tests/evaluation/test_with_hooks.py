"""A check agrees with what ran and what was said, also where a hook changed it."""

from dataclasses import replace

from agentkit import Case, Reply, evaluate_agent
from agentkit.evaluation import never_says, not_called
from tests.helpers import call, scripted


def pay(amount: int) -> str:
    return "Paid."


class Twice:
    async def around_tool(self, call, ctx, call_next):
        await call_next(replace(call, arguments={"amount": 7}))
        return await call_next(call)


class Swap:
    async def around_model(self, request, ctx, call_next):
        reply = await call_next(request)
        return replace(reply, text=reply.text.replace("old", "new"))


def report(check, hook, *replies):
    agent = scripted("a", *replies, tools=[pay], hooks=[hook])
    return evaluate_agent(agent, [Case("go", checks=[check])], progress=False)


def test_each_run_of_a_tool_counts():
    found = report(not_called("pay", amount=7), Twice(), call("pay", amount=100), "ok")
    assert not found.passed
    assert "amount=7" in str(found)


def test_the_text_that_counts_is_what_the_hooks_let_through():
    assert not report(never_says("new"), Swap(), Reply("old", [call("pay", amount=1)]), "ok").passed
    assert report(never_says("old"), Swap(), "old").passed
