"""One step of the practice model: make the calls that the plan still needs, or else answer."""

import asyncio
import json
import re
from dataclasses import replace
from typing import Any

from agentkit.messages import ToolCall
from agentkit.models.practice import quoting
from agentkit.models.practice.arguments import variations
from agentkit.models.practice.conversation import EARLIER, Conversation, clip, question
from agentkit.models.practice.peers import next_peer, peer_name
from agentkit.models.practice.planning import ELLIPSIS, REFERS_BACK, Plan, Planner
from agentkit.models.practice.scoring import ACTS
from agentkit.models.practice.structured import structured
from agentkit.models.practice.values import introduced, scan
from agentkit.models.practice.words import sentences
from agentkit.models.protocol import NO_TOOL, Reply, Request
from agentkit.usage import Usage

CHARACTERS_PER_TOKEN = 4


class PracticeModel:
    """A stand-in for an LLM that needs no key. It chooses by meaning, and answers by quoting."""

    name = "practice"
    priced = False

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
    talk = Conversation(request)
    tools = [tool for tool in request.tools if not peer_name(tool)]
    peers = {tool.name for tool in request.tools if peer_name(tool)}
    if passed := [call for call in talk.calls if call.name in peers]:
        return Reply(text=quoting.report(passed[0], talk.text))

    planner = Planner(talk, tools)
    plan = planner.plan()
    calls, remark = _calls(talk, planner, plan)
    scores = plan.scores if calls or not talk.results else {}
    answer = ""
    if not calls:
        parts = [quoting.report(call, talk.text) for call in talk.results[-20:]]
        answer = "\n\n".join(filter(None, dict.fromkeys([*parts, remark])))
        answer = answer or plan.reply or quoting.from_input(talk)
    if peers and not calls and not plan.reply:
        peer, scores = next_peer(talk, request.tools)
        if peer:
            note = "Over to you." if answer == quoting.NOTHING else answer
            calls, answer = [ToolCall(peer, {"note": note})], ""
        elif talk.results and talk.background:  # the last to work answers for everyone
            answer = f"{quoting.from_input(talk)}\n\n{answer}"
    if request.output_schema is not None and not calls:
        answer = json.dumps(structured(request.output_schema, talk, answer), ensure_ascii=False)
    elif answer == quoting.NOTHING and not request.tools:
        answer = quoting.stance(talk)

    count = sum(len(message.calls) for message in request.messages)
    ranked = sorted(scores.items(), key=lambda pair: -pair[1])
    unsure = calls and ranked and ranked[0][0] == NO_TOOL
    return Reply(
        text=answer,
        notes=["No tool is close, but this is not small talk, so it tries one."] if unsure else (),
        calls=[replace(call, id=f"call_{count + i}") for i, call in enumerate(calls, 1)],
        scores={name: round(score, 2) + 0.0 for name, score in ranked},  # -0.0 + 0.0 is 0.0
    )


def _calls(talk: Conversation, planner: Planner, plan: Plan) -> tuple[list[ToolCall], str]:
    """The calls that can be made now, and what to tell the user about one that cannot."""
    calls, remark = [], ""
    done = {call.name for call in talk.calls}
    refused = any(call.status == "denied" for call in talk.results)
    for tool, text in plan.steps:
        if tool.name in done or refused:
            continue
        filled = planner.arguments(tool, text, answering=plan.answering)
        if "task" in filled.arguments:
            filled.arguments["task"] = _task(talk, plan, text)
        if not filled.evidence and (deed := _already_done(talk, tool.name, filled.arguments)):
            remark = f"That is already done: {quoting.report(deed, text)}"
        elif filled.missing and (first := planner.lookup(tool, text, answering=plan.answering)):
            calls.append(first)
        elif filled.missing:
            remark = remark or question(tool.name, filled.missing)
        else:
            each = variations(filled.arguments, text, talk.today)
            calls += [ToolCall(tool.name, arguments) for arguments in each]
        if plan.in_order:
            break
    return calls, remark


def _already_done(talk: Conversation, name: str, arguments: dict[str, Any]) -> ToolCall | None:
    """The last call, if this would repeat it and it did something: "yes, book it" books once."""
    last = talk.last_call
    same = last and (last.name, last.arguments, last.status) == (name, arguments, "ok")
    return last if same and arguments and "task" not in arguments and ACTS.match(name) else None


def _task(talk: Conversation, plan: Plan, text: str) -> str:
    """A specialist sees nothing but its task, so the task carries what the message leans on."""
    last = talk.last_call
    if plan.answering and last and "task" in last.arguments:
        task, joint, background = str(last.arguments["task"]).partition(EARLIER)
        asked = talk.waiting[0] if talk.waiting else sentences(last.result)[-1]
        return f"{task}\n{asked}\n{text}{joint}{background}"
    if plan.in_order and talk.results:
        results = "\n".join(quoting.report(call, text) for call in talk.results)
        return talk.input + ("\n" if talk.background else EARLIER) + results

    def has(kind: str, said: str) -> bool:
        values = scan(said, talk.today)
        if kind == "code" and any(v.kind == "number" and len(v.said) > 3 for v in values):
            return True
        return any(introduced(v) if kind == "name" else v.kind == kind for v in values)

    if text != talk.text:  # one of several requests in a message
        leans = REFERS_BACK.search(text) or (has("code", talk.text) and not has("code", text))
        return text + EARLIER + talk.text if leans else text
    names = [line for said in talk.said[-30:] for line in sentences(said)[:5] if has("name", line)]
    earlier = [] if has("name", text) else names[-1:]
    recent = talk.said[-3:]
    if ELLIPSIS.search(text) or (REFERS_BACK.search(text) and not has("code", text)):
        earlier += recent + ([clip(quoting.report(last, text), 600)] if last else [])
    elif not has("code", text):
        earlier += [said for said in recent if has("code", said)][-1:]
    if not earlier or talk.background:
        return talk.input
    return talk.input + EARLIER + "\n".join(dict.fromkeys(earlier))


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
