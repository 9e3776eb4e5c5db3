"""A model's tool calls: checking them, running them, and recording what came of each.

The model's mistakes go back to it as results, with the valid options. Ours are raised.
"""

import asyncio
import copy
import json
from dataclasses import replace
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from agentkit.approval import DENIED, WAITING, Decisions, is_decided, pending_in
from agentkit.context import RunContext
from agentkit.conversation import Conversation
from agentkit.errors import SetupError, problems
from agentkit.messages import UNKNOWN, Message, ToolCall
from agentkit.models.protocol import Reply
from agentkit.result import Result
from agentkit.scope import Scope, describe
from agentkit.team import Active
from agentkit.threads import together
from agentkit.tools import Tool
from agentkit.trace import Status

MAX_RESULT = 100_000
"""The most characters of one result that a model is shown."""
CUT_OFF = "Not run: the reply was cut off at the max_tokens limit. Try again with less text."
SHOWN_AS: dict[str, Status] = {"ok": "ok", "pending": "pending", "denied": "denied"}


class Mistake(Exception):
    """Something that the model should be told, in just these words."""


def receive(reply: Reply, active: Active, chat: Conversation) -> list[ToolCall]:
    """Our own copies of a reply's calls, each with a unique id, and marked if it must not run."""
    taken = {call.id for message in chat.messages for call in message.calls} | {""}
    calls = []
    for position, sent in enumerate(reply.calls):
        id = sent.id if sent.id not in taken else f"call_{chat.count + 1}_{position + 1}"
        while id in taken:
            id += "_"
        taken.add(id)
        call = ToolCall(sent.name, copy.deepcopy(sent.arguments), id, malformed=sent.malformed)
        if not isinstance(call.arguments, dict):
            call.arguments, call.malformed = {}, json.dumps(call.arguments, default=str)
        calls.append(call)
        try:
            if reply.stop == "length":
                raise Mistake(CUT_OFF)
            if call.name in active.handoffs:
                call.settle("pending", WAITING)  # Until the other calls are done.
            elif _is_gated(*_check(call, active), chat):
                call.settle("pending", WAITING)
                call.approval_id = chat.place(position, ahead=1)
        except Mistake as mistake:
            call.settle("error", _cut(f"Error: {mistake}"))
    return calls


async def run_calls(active: Active, chat: Conversation, scope: Scope) -> None:
    """Run the calls of the step that has just been saved, all at once."""
    await together(
        _run(position, active, chat, scope, {})
        for position, call in enumerate(chat.calls)
        if call.name not in active.handoffs or call.status != "pending"
    )


async def resume_calls(
    active: Active, chat: Conversation, scope: Scope, decisions: Decisions
) -> None:
    """Carry out the decisions on a paused step. Calls that have finished are left alone."""
    await together(
        _run(position, active, chat, scope, decisions)
        for position, call in enumerate(chat.calls)
        if call.approval_id or call.paused
    )


async def _run(
    position: int, active: Active, chat: Conversation, scope: Scope, decisions: Decisions
) -> None:
    call = chat.calls[position]
    paused = call.paused
    with scope.open("tool", call.name, call.arguments) as inner:
        scope.emit("tool_call", call=replace(call))
        if decisions.get(call.approval_id or "") is False:
            call.settle("denied", DENIED)
            chat.save(position)
        elif is_decided(call, decisions):
            call.settle("unknown", UNKNOWN)
            chat.save(position)  # First, so that a crash cannot let it be approved twice.
        if call.status == "unknown":
            child = _child_conversation(chat, position, paused)
            try:
                call.settle("ok", _cut(await _invoke(call, active, child, inner, decisions)))
            except Exception as error:
                told = str(error) if isinstance(error, Mistake) else describe(error)
                call.settle("error", _cut(f"Error: {told}{_already_done(child)}"))
                inner.span.error = error
                inner.check(error)
            finally:
                if pending_in(child.messages):  # However the specialist ended, these still wait.
                    call.settle("pending", WAITING)
                    call.paused = child.messages
                if call.status != "unknown":
                    chat.save(position)
            if scope.state:
                scope.state.save()
        inner.span.status, inner.span.output = SHOWN_AS.get(call.status, "failed"), call.result
    if call.status != "pending":
        scope.emit("tool_result", call=replace(call))


async def _invoke(
    call: ToolCall, active: Active, child: Conversation, scope: Scope, decisions: Decisions
) -> str:
    tool, arguments = _check(call, active)
    try:
        async with asyncio.timeout(tool.timeout) as timer:
            if tool.specialist:  # Unlike a function, it can stop halfway and go on later.
                task = None if child.messages else arguments["task"]
                value = await tool.specialist._run(task, scope, child, decisions)
            else:
                value = await tool.invoke(arguments, RunContext(scope))
    except TimeoutError:
        if not timer.expired():
            raise
        raise Mistake(f"{call.name} timed out after {tool.timeout} s, outcome unknown.") from None
    if not isinstance(value, Result):
        return value if isinstance(value, str) else _to_json(value)
    if not value.pending and not value.text.strip():
        raise Mistake(f"{call.name} gave no answer.")
    return value.text


def _check(call: ToolCall, active: Active) -> tuple[Tool, dict[str, Any]]:
    tool = active.agent._toolbox.get(call.name)
    if tool is None:
        names = ", ".join(schema.name for schema in active.schemas) or "none"
        raise Mistake(f"There is no tool named {call.name!r}. Your tools are: {names}.")
    try:
        if call.malformed is None:
            return tool, tool.parse(copy.deepcopy(call.arguments))
        wrong = "they must be one JSON object"
    except Exception as error:  # A validator of the user's own may raise anything.
        wrong = problems(error) if isinstance(error, ValidationError) else describe(error)
    names = ", ".join(tool.schema.parameters.get("properties", ())) or "no arguments"
    raise Mistake(f"Bad arguments ({wrong}). {call.name} takes: {names}.")


def _is_gated(tool: Tool, arguments: dict[str, Any], chat: Conversation) -> bool:
    gate = tool.needs_approval
    try:
        gated = gate(arguments) if callable(gate) else gate
    except Exception as error:
        raise SetupError(
            f"needs_approval of {tool.name} raised an error ({describe(error)}). It must return "
            "True or False for any dict of arguments that a model may send."
        ) from error
    if gated and not chat.can_pause:
        raise SetupError(
            f"{tool.name} needs approval and did not run, because the pause cannot be stored. "
            "Pass session=Session() to run(), and reach the tool through tools=[agent] or "
            "handoffs=, not from inside a hand-written tool or a pattern."
        )
    return bool(gated)


def _child_conversation(chat: Conversation, position: int, paused: list[Message]) -> Conversation:
    """An empty conversation for a specialist, or the one in which it paused."""
    return Conversation(
        messages=list(paused),
        count=len(paused),
        active=paused[-1].agent if paused else None,
        prefix=f"{chat.place(position)}-",
        can_pause=chat.can_pause,
    )


def _already_done(child: Conversation) -> str:
    """What a failed specialist got done, so that its parent does not simply ask for it again."""
    done = {call.name for step in child.messages for call in step.calls if call.status == "ok"}
    return f" It had already run: {', '.join(sorted(done))}." if done else ""


def _to_json(value: Any) -> str:
    plain = to_jsonable_python(value, fallback=str, inf_nan_mode="strings")
    return json.dumps(plain, ensure_ascii=False)


def _cut(text: str) -> str:
    if len(text) <= MAX_RESULT:
        return text
    note = f"[Cut: these are the first {MAX_RESULT:,} of {len(text):,} characters.]"
    return f"{text[:MAX_RESULT]}\n{note}"
