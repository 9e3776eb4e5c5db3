"""Step 3 of the loop: check a model's tool calls, run them, and record each result.

When the model makes a mistake or a tool raises, the error becomes the call's result. The model
reads it in its next request, and can try again. Only a `SetupError` or a used-up budget is raised.
"""

import asyncio
import copy
import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from agentkit.conversion.json_text import decode_object
from agentkit.conversion.results import result_text, truncate
from agentkit.conversion.signature import read_by_schema
from agentkit.errors import NoAnswer, SetupError, describe, list_problems
from agentkit.messages import UNKNOWN, ToolCall
from agentkit.models.protocol import Reply
from agentkit.result import Result
from agentkit.run.context import RunContext
from agentkit.run.scope import Delegation, Scope
from agentkit.run.start import Run
from agentkit.run.team import ActiveAgent
from agentkit.safeguards import approval, guarding
from agentkit.sessions.conversation import Conversation
from agentkit.system.threads import together
from agentkit.tools import Tool

CUT_OFF = "Not run: the reply was cut off at the max_tokens limit. Try again with less text."


class ToolCallError(Exception):
    """A call went wrong. The message is written for the model to read."""


async def parse_tool_calls(
    reply: Reply, active: ActiveAgent, conversation: Conversation
) -> list[ToolCall]:
    """Copy the calls out of a reply, and mark those that must not run now."""
    calls = [_copy(call) for call in reply.calls]
    conversation.assign_ids(calls)
    for position, call in enumerate(calls):
        try:
            if reply.stop == "length":
                raise ToolCallError(CUT_OFF)
            if call.name in active.handoffs:
                call.defer()  # `hand_off` carries it out, once the other calls are done.
                continue
            tool, arguments = _validate(call, active)
            if await approval.is_needed(tool.name, tool.needs_approval, arguments, conversation):
                call.defer(approval_id=conversation.new_approval_id(position))
        except ToolCallError as error:
            call.settle("error", truncate(f"Error: {error}"))
    return calls


async def run_tool_calls(active: ActiveAgent, run: Run) -> None:
    """Run the calls of the latest reply, all at once. Handoffs are left for step 4."""
    calls = run.conversation.calls
    calls = [call for call in calls if not (call.is_deferred and call.name in active.handoffs)]
    await together(_handle(call, active, run) for call in calls)


async def resume_tool_calls(active: ActiveAgent, run: Run) -> None:
    """Run or deny the calls that waited for approval. Calls that had finished do not run again."""
    if run.conversation.pending and (caller := run.conversation.messages[-1].agent) != active.name:
        raise SetupError(
            f"The waiting calls are those of {caller}, not {active.name}. Run the agent that "
            "paused, or send a new message to deny them."
        )
    await together(_handle(call, active, run) for call in run.conversation.calls if call.is_pending)


async def _handle(call: ToolCall, active: ActiveAgent, run: Run) -> None:
    """Run one call if it may run. Either way, put it in the trace and tell the listeners."""
    is_new = call.status == "unknown"  # A call that an earlier run left unknown never comes here.
    with run.scope.open("tool", call.name, call.arguments) as scope:
        scope.span.details["call_id"] = call.id
        with suppress(ToolCallError):
            scope.span.arguments = _validate(call, active)[1]
        announcement = guarding.Announcement(call, active, scope)  # The "tool_call" event.
        if approval.is_denied(call, run.decisions):
            call.settle("denied", approval.DENIED)
            await run.conversation.save(call)
        elif is_new or approval.is_decided(call, run.decisions):
            await _run_and_record(call, active, run, announcement.scope)
        announcement.send()  # In case it had to wait for a guardrail.
        scope.span.output = call.result
        scope.span.status = "failed" if call.status in ("error", "unknown") else call.status
    if not call.is_pending:
        run.scope.emit("tool_result", call=replace(call))


async def _run_and_record(call: ToolCall, active: ActiveAgent, run: Run, scope: Scope) -> None:
    # A specialist's history is empty, as for any run with no session. We make it here only so that
    # we can store it if the specialist pauses for approval, and give it back when it continues.
    delegation = Delegation(run.conversation.for_specialist(call), run.decisions)
    try:
        if call.is_pending:  # Use up the approval first, so that a crash cannot run the tool twice.
            call.settle("unknown", UNKNOWN)
            await run.conversation.save(call)
        try:
            result = await _invoke(call, active, scope, delegation)
            await guarding.check_result(call, result, active, run)
            call.settle("ok", result)
        except Exception as error:  # The error becomes the result, for the model to read.
            reason = str(error) if isinstance(error, ToolCallError) else describe(error)
            call.settle("error", truncate(f"Error: {reason}{_already_done(delegation)}"))
            guarding.remove_arguments(call, error, scope)
            scope.span.error = error
            scope.raise_if_stopped(error)  # Re-raises a SetupError, or a used-up budget's error.
    finally:
        if delegation.conversation.pending:  # The specialist has paused, so its caller pauses too.
            call.defer(paused=delegation.conversation.messages)
        if call.status != "unknown":
            await run.conversation.save(call)
    if scope.state:
        await scope.state.save()


async def _invoke(call: ToolCall, active: ActiveAgent, scope: Scope, delegation: Delegation) -> str:
    """Call the tool, and return what the model should read."""
    tool, arguments = _validate(call, active)
    scope.span.ran = True
    try:
        # The specialist's `start_run` finds the delegation in the scope, which is a context
        # variable. A function gets none, because it could not stop halfway and continue later.
        with scope.passing(delegation=delegation if tool.specialist else None):
            async with asyncio.timeout(tool.timeout) as timer:
                value = await tool.invoke(arguments, RunContext(scope))
        if isinstance(value, Result) and not (value.pending or value.text.strip()):
            raise NoAnswer(call.name)
    except NoAnswer:
        raise ToolCallError(f"{call.name} gave no answer.") from None
    except TimeoutError:
        if not timer.expired():
            raise
        late = f"{call.name} timed out after {tool.timeout} s, outcome unknown."
        raise ToolCallError(late) from None
    return result_text(value)


def _validate(call: ToolCall, active: ActiveAgent) -> tuple[Tool, dict[str, Any]]:
    """Find the tool and convert the arguments, or raise an error that lists the valid choices."""
    tool = active.tools.get(call.name)
    if tool is None:
        names = ", ".join([*active.tools, *active.handoffs]) or "none"
        raise ToolCallError(f"There is no tool named {call.name!r}. Your tools are: {names}.")
    try:
        if call.malformed is None:
            return tool, read_by_schema(call.arguments, tool.schema.parameters, tool.parse)
        wrong = "they must be one JSON object"
    except Exception as error:  # A validator that the user wrote may raise anything.
        wrong = list_problems(error) if isinstance(error, ValidationError) else describe(error)
    names = ", ".join(tool.schema.parameters.get("properties", ())) or "no arguments"
    raise ToolCallError(f"Bad arguments ({wrong}). {call.name} takes: {names}.")


def _copy(sent: ToolCall) -> ToolCall:
    """Take only the request from a model's call, so that no model can supply its own result."""
    text = sent.arguments if sent.malformed is None else sent.malformed
    if isinstance(text, str) and (arguments := decode_object(text)) is not None:
        return ToolCall(sent.name, arguments, sent.id)  # It was in a fence, or was encoded twice.
    if isinstance(sent.arguments, dict):
        return ToolCall(sent.name, copy.deepcopy(sent.arguments), sent.id, malformed=sent.malformed)
    return ToolCall(sent.name, {}, sent.id, malformed=json.dumps(sent.arguments, default=str))


def _already_done(delegation: Delegation) -> str:
    """Say what a failed specialist got done, so that its caller does not ask for that again."""
    calls = [call for message in delegation.conversation.messages for call in message.calls]
    done = sorted({call.name for call in calls if call.status == "ok"})
    return f" It had already run: {', '.join(done)}." if done else ""
