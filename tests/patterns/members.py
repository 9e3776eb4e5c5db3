"""Stand-ins for the tests of patterns. They wait on events, so that no test depends on a clock."""

import asyncio
import inspect

from agentkit import Agent, Debate, Graph, Map, Parallel, Pipeline, Reply, Swarm, ToolCall


class Answers:
    """A model that replies with a function of the request, any number of times."""

    def __init__(self, answer):
        self.answer, self.requests = answer, []

    async def respond(self, request):
        self.requests.append(request)
        reply = self.answer(request)
        reply = await reply if inspect.isawaitable(reply) else reply
        return Reply(calls=[reply]) if isinstance(reply, ToolCall) else Reply(reply)


def says(name, text=None):
    return Agent(name, model=Answers(lambda request: f"{name} spoke" if text is None else text))


def seen(agent):
    """The first message of each request that an agent's model got."""
    return [request.messages[0].text for request in agent.model.requests]


def node(name, work=None):
    """An async function of this name, with `.got`: every text that it was given."""

    async def member(text):
        member.got.append(text)
        answer = work(text) if work else f"{name} spoke"
        return await answer if inspect.isawaitable(answer) else answer

    member.__name__, member.got = name, []
    return member


def broken(name):
    def fail(text):
        raise ValueError(f"{name} broke")

    return node(name, fail)


def statuses(result):
    return {name: part.status for name, part in result.parts.items()}


def edges(result):
    return {(e["source"], e["target"]): e["status"] for e in result.trace.details["edges"]}


async def soon(awaitable):
    """Fail, rather than hang, if this never ends."""
    return await asyncio.wait_for(awaitable, 20)


def _swarm(member, name):
    hand_on = Answers(lambda request: ToolCall(f"hand_to_{member.name}", {"note": "Yours."}))
    return Swarm([Agent(f"{name}_first", model=hand_on), member], name=name)


# Each pattern around one member, so that the member's text is in the answer.
AROUND = {
    "parallel": lambda member, name: Parallel([member, node("other")], name=name),
    "map": lambda member, name: Map(member, name=name),
    "pipeline": lambda member, name: Pipeline([node("before"), member], name=name),
    "debate": lambda member, name: Debate(
        [member, node("rival")], node("judge", lambda case: "A: it is first."), name=name
    ),
    "graph": lambda member, name: Graph([(node("start"), member)], name=name),
    "swarm": _swarm,
}
