"""One step of the practice model. It follows five rules:

1. Choose by meaning, with a threshold and a margin (choosing.py).
2. Fill an argument only from words that plainly give it. Otherwise ask for it (arguments.py).
3. Call a tool only for a plain request (requests.py).
4. Quote what tools return, and only what is relevant to the question (quoting.py).
5. Otherwise say that this is beyond it, and how to switch to a real LLM (here).
"""

import asyncio
import json
import re
from collections.abc import Sequence
from dataclasses import replace

from agentkit.messages import ToolCall
from agentkit.models.practice import choosing, quoting
from agentkit.models.practice.planned_call import PlannedCall
from agentkit.models.practice.planning import Planner
from agentkit.models.practice.requests import Clause
from agentkit.models.practice.schemas import OfferedTool
from agentkit.models.practice.structured import structured
from agentkit.models.practice.transcript import Transcript, question
from agentkit.models.practice.words import listed, mention
from agentkit.models.protocol import NO_TOOL, Reply, Request
from agentkit.models.usage import Usage

CHARACTERS_PER_TOKEN = 4
REAL_LLM = "For a real LLM, set AGENTKIT_MODEL=local."
BEYOND = (
    "I cannot help with that, and have done nothing: it is beyond the practice model, which only "
    f"follows plain requests. {REAL_LLM}"
)


class PracticeModel:
    """A stand-in for an LLM that needs no key. It chooses by meaning, and answers by quoting."""

    name = "practice"
    priced = False
    unreadable = ("image", "pdf")

    def __repr__(self) -> str:
        return "PracticeModel()"

    async def respond(self, request: Request) -> Reply:
        """Answer one request. The same request always gets the same reply."""
        reply = await asyncio.to_thread(_step, request)
        if request.on_text:
            for piece in re.findall(r"\s*\S+\s*|\s+", reply.text):
                request.on_text(piece)
                await asyncio.sleep(0)
        return replace(reply, usage=_estimate(request, reply))


def _step(request: Request) -> Reply:
    talk = Transcript(request)
    tools = [tool for tool in map(OfferedTool, request.tools) if not _had_turn(tool, talk)]
    peers = [tool for tool in tools if tool.hands_to and tool.parameters]  # as in a Swarm
    planner = Planner(talk, [tool for tool in tools if tool not in peers])
    steps = planner.plan() + (Planner(talk, peers).plan() if peers else [])
    agents = {tool.name for tool in tools if tool.is_agent}
    results = [
        quoting.report(call, _wanted(call, steps, talk), from_agent=call.name in agents)
        for call in talk.calls[-20:]
        if call.arguments or not call.name.startswith("transfer_to_")
    ]
    quoted = quoting.from_request(talk, has_tools=bool(request.tools))
    scores = choosing.score(talk.text, tools, talk.instructions) if not results else {}
    weak = [s for s in steps if s.tool.is_agent and scores.get(s.tool.name, 1) < quoting.BEARS]
    if quoted and weak == steps and not peers and not talk.background:
        steps = []  # it has the answer already, and no other agent is clearly meant

    calls = _calls(talk, steps or _way_back(talk, tools, quoted), results)
    text = "" if calls else _answer(talk, steps, results, quoted, planner.unserved)
    if request.output_schema is not None and not calls:
        answer = "" if text == BEYOND else text
        text = json.dumps(structured(request.output_schema, talk, answer), ensure_ascii=False)

    if scores:
        least = min(map(choosing.threshold, tools))
        scores[NO_TOOL] = max(choosing.small_talk(talk.text)[0], least)
    count = sum(len(message.calls) for message in request.messages)
    return Reply(
        text=text,
        calls=[replace(call, id=f"call_{count + i}") for i, call in enumerate(calls, 1)],
        scores={  # -0.0 + 0.0 is 0.0
            name: round(scores[name], 2) + 0.0 for name in sorted(scores, key=lambda n: -scores[n])
        },
    )


def _had_turn(tool: OfferedTool, talk: Transcript) -> bool:
    """Whether a handoff leads to an agent that has already seen this message."""
    seen = [message.agent or "" for message in talk.turn if message.calls]
    seen += [call.name.partition("_to_")[2] for call in talk.calls]
    seen += re.findall(r"(?m)^## .*", talk.background)
    return bool(tool.hands_to) and any(mention(tool.hands_to, each) for each in seen)


def _way_back(talk: Transcript, tools: Sequence[OfferedTool], quoted: str) -> list[PlannedCall]:
    """With nothing to offer, an agent hands back to the one that first sent the user on."""
    senders = [m.agent for m in talk.before for call in m.calls if "transfer_to_" in call.name]
    back = [PlannedCall(tool, talk.text, {}) for tool in tools if [tool.hands_to] == senders[:1]]
    return [] if quoted or talk.calls or choosing.is_small_talk(talk.text) else back


def _calls(talk: Transcript, steps: list[PlannedCall], results: list[str]) -> list[ToolCall]:
    """The planned calls that can be made now. A handoff waits for the agent's own work."""
    if any(call.status == "denied" for call in talk.calls):
        return []
    done = {call.name for call in talk.calls}
    ready = [step for step in steps if not step.missing and step.tool.name not in done]
    if own := [step for step in ready if not step.tool.hands_to]:
        return [step.call() for step in own]
    note = "\n".join(results) or "Over to you."
    return [ToolCall(s.tool.name, dict.fromkeys(s.arguments, note)) for s in ready[:1]]


def _wanted(call: ToolCall, steps: list[PlannedCall], talk: Transcript) -> str:
    """The words that asked for a call."""
    return next((step.text for step in steps if step.arguments == call.arguments), talk.text)


def _answer(
    talk: Transcript, steps: list[PlannedCall], results: list[str], quoted: str, left: list[Clause]
) -> str:
    """What the tools returned and what is still needed, or else a quotation, or else rule 5."""
    denied = any(call.status == "denied" for call in talk.calls)
    waiting = [step for step in steps if step.missing and not denied]
    if not results and not waiting:
        chat, pleasantry = choosing.small_talk(talk.text or "hello")
        return quoted or (pleasantry if chat > 0.3 else BEYOND)

    others_work = quoted if talk.background.startswith("## ") else ""
    if others_work and results:  # a question that another agent has answered is dealt with
        waiting = [s for s in waiting if s.tool.acts or not quoting.may_answer(s.text, quoted)]
        left = [c for c in left if c.mood != "question" or not quoting.may_answer(c.text, quoted)]
    undone = listed([f'"{clause.text}"' for clause in left if results], "or")
    undone = undone and f"I did nothing about {undone}: it is beyond me. {REAL_LLM}"
    asks = [question(step.tool.name, step.missing) for step in waiting]
    return "\n\n".join(filter(None, dict.fromkeys([others_work, *results, undone, *asks])))


def _estimate(request: Request, reply: Reply) -> Usage:
    """Tokens, guessed from the length of everything that an LLM would read and write."""

    def size(call: ToolCall) -> int:
        return len(call.name) + len(str(call.arguments))

    read = len(request.instructions) + len(str(request.output_schema or ""))
    read += sum(len(t.name) + len(t.description) + len(str(t.parameters)) for t in request.tools)
    for message in request.messages:
        read += len(message.text) + sum(size(call) + len(call.result) for call in message.calls)
    written = len(reply.text) + sum(map(size, reply.calls))
    return Usage(
        requests=1,
        input_tokens=read // CHARACTERS_PER_TOKEN + 1,
        output_tokens=written // CHARACTERS_PER_TOKEN + 1,
        estimated=True,
    )
