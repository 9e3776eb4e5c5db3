"""Step 3 of the loop: check a model's tool calls, run them, and record each result.

When the model makes a mistake or a tool raises, the error becomes the call's result. The model
reads it in its next request, and can try again. Only a `SetupError` or a used-up budget is raised.
"""

import asyncio
import copy
import json
import time
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pydantic import ValidationError

from agentkit.attachments import Attachment
from agentkit.conversion.json_text import decode_object
from agentkit.conversion.results import result_text, truncate
from agentkit.conversion.signature import fits
from agentkit.errors import GuardrailTripped, NoAnswer, SetupError, describe, list_problems
from agentkit.messages import REMOVED, UNKNOWN, ToolCall, blanked
from agentkit.models.protocol import Reply
from agentkit.result import Result
from agentkit.run.context import RunContext
from agentkit.run.run import Paused, Run
from agentkit.run.scope import Loan, Scope
from agentkit.safeguards import approval, guarding, hooks
from agentkit.sessions.conversation import Conversation, pending_in
from agentkit.sessions.decisions import Approve, Deny
from agentkit.system.threads import together
from agentkit.team import Caller
from agentkit.tools import Tool

CUT_OFF = "Not run: the reply was cut off at the max_tokens limit. Try again with less text."


class ToolCallError(Exception):
    """A call went wrong. The message is written for the model to read."""


@dataclass
class Job:
    """A call, and all that we know of it beyond what is stored."""

    call: ToolCall
    tool: Tool | None = None
    arguments: dict[str, Any] | None = None
    """As the tool gets them. This and `tool` are `None` if the call is not valid."""
    is_due: bool = False
    """Whether it runs now."""
    verdict: Approve | Deny | None = None
    """The decision on it that this run was given."""


async def plan_calls(reply: Reply, caller: Caller, run: Run) -> list[Job]:
    """Copy the calls out of a reply, and find out which of them may run now."""
    jobs = [Job(_copy(call)) for call in reply.calls]
    run.conversation.assign_ids([job.call for job in jobs])
    for job in jobs:
        call = job.call
        call.unchecked = bool(caller.agent.output_guardrails) and guarding.is_answer(call, caller)
        try:
            if reply.stop == "length":
                raise ToolCallError(CUT_OFF)
            if call.name in caller.handoffs:
                call.defer()  # `hand_off` carries it out, once the other calls are done.
                continue
            job.tool, job.arguments = _validate(call, caller)
            job.is_due = not await _must_wait(job, run)
            call.unchecked |= job.is_due and _checks_its_task(job.tool)
        except ToolCallError as error:
            call.settle("error", _error_text(error))
    return jobs


def resume_calls(caller: Caller, run: Run) -> list[Job]:
    """The calls that had paused. Those that had finished, or were cut off, never run again."""
    verdicts = run.conversation.verdicts
    jobs = [Job(call) for call in run.conversation.calls if call.approval_id or call.inner]
    for job in jobs:
        call, job.verdict = job.call, verdicts.unused.get(job.call.approval_id or "")
        edited = job.verdict.arguments if isinstance(job.verdict, Approve) else None
        try:
            job.tool, job.arguments = _validate(
                call if edited is None else replace(call, arguments=edited), caller
            )
        except ToolCallError as error:
            if edited is not None:
                problem = f"The edit of {call.name} was refused, and the call still waits. {error}"
                verdicts.refusal, verdicts.unused = SetupError(problem), {}
    for job in jobs:
        job.verdict = verdicts.unused.pop(job.call.approval_id or "", None)
        waits_for = {each.id for each in pending_in(job.call.inner)}
        can_go_on = not waits_for or bool(job.tool and waits_for & verdicts.unused.keys())
        job.is_due = isinstance(job.verdict, Approve) or (bool(job.call.inner) and can_go_on)
    return jobs


async def run_calls(jobs: list[Job], caller: Caller, run: Run) -> None:
    """Run the calls, all at once. Handoffs are left for step 4."""
    jobs = [job for job in jobs if not (job.call.is_deferred and job.call.name in caller.handoffs)]
    for blocked in await together(Execution(job, caller, run).handle() for job in jobs):
        if blocked:  # A result that was to be the answer. By now, the other calls have finished.
            raise blocked


class Execution:
    """One call, from its "tool_call" event to its "tool_result" event."""

    def __init__(self, job: Job, caller: Caller, run: Run) -> None:
        self.job, self.call, self.caller, self.run = job, job.call, caller, run
        self.is_approved = job.verdict is not None or bool(
            job.call.inner and job.tool and job.tool.needs_approval
        )
        self.is_guarded = bool(caller.agent.output_guardrails) and guarding.is_answer(
            job.call, caller
        )
        self.unannounced = copy.copy(job.call) if run.scope.listeners else None
        self.text: str | None = None
        """What the tool gave when it last ran. If it failed, the span has the error."""
        self.files: tuple[Attachment, ...] = ()

    async def handle(self) -> GuardrailTripped | None:
        """Run the call if it is due. Either way, put it in the trace and tell the listeners."""
        job, call, run, blocked = self.job, self.call, self.run, None
        with run.scope.open("tool", call.name, call.arguments) as scope:
            span = scope.span
            span.details["call_id"], span.arguments = call.id, _snapshot(job.arguments)
            if job.verdict is not None:
                call.unchecked |= job.is_due and _checks_its_task(job.tool)
                await approval.carry_out(job.verdict, call, span, run.conversation)
            elif job.is_due and call.inner:
                call.status, call.result = "unknown", UNKNOWN  # In case of a crash.
                await run.conversation.save(call)
            if not call.unchecked:
                self.announce()
            if job.is_due:
                blocked = await self.run_and_record(scope)
            self.announce()
            span.input, span.output = call.arguments, call.result
            span.attachments = call.attachments
            span.status = "failed" if call.status in ("error", "unknown") else call.status
        if run.scope.listeners and not call.is_deferred:
            run.scope.emit("tool_result", call=copy.copy(call))
        return blocked

    def announce(self) -> None:
        """Send the "tool_call" event, once. It waits while a guardrail may block the arguments."""
        if call := self.unannounced:
            self.unannounced, call.arguments = None, self.call.arguments
            self.run.scope.emit("tool_call", call=call)

    async def run_and_record(self, scope: Scope) -> GuardrailTripped | None:
        """Get the result, and store it. If it was to be the answer and is blocked, say so."""
        call, span, agent, blocked = self.call, scope.span, self.caller.agent, None
        try:
            inside = scope.but(listeners=()) if self.is_guarded else scope
            if agent.hooks:
                call_next = partial(self.invoke_for_hook, inside, asyncio.Lock())
                text = truncate(await hooks.around_tool(agent.hooks, call, inside, call_next))
            else:
                text = await self.invoke(inside)
            if call.is_deferred:  # A hook has caught `Paused`.
                raise Paused
            if self.is_guarded and span.error is None:
                try:
                    await guarding.check_output(text, self.caller, self.run)
                except GuardrailTripped as error:
                    blocked = span.error = error
                    text = _error_text(error)
            call.settle("ok" if span.error is None else "error", text)
            # A hook that withholds the result also withholds its files.
            call.attachments = tuple(each for each in self.files if f"<{each.kind} " in text)
        except Paused:
            pass
        except Exception as error:  # From a hook, or one that stops the whole run.
            if not call.is_deferred:
                done = " The tool had already run." if span.ran and span.error is None else ""
                call.settle("error", _error_text(error, done))
            span.error = error
            scope.raise_if_stopped(error)
        finally:
            if call.status != "unknown":
                await self.run.conversation.save(call)
        if scope.state:
            await scope.state.save()
        return blocked

    async def invoke_for_hook(self, scope: Scope, turn: asyncio.Lock, changed: ToolCall) -> str:
        """What `call_next` does in the last hook. The hooks may have changed the call."""
        async with turn:
            if self.call.is_deferred:
                raise Paused
            if self.is_approved:  # It runs once, and as it was approved.
                return await self.invoke(scope) if self.text is None else self.text
            if (span := scope.span).ran:  # A hook calls again. The trace keeps the earlier run.
                earlier = replace(span, children=[], details={}, end=time.perf_counter())
                earlier.status, earlier.output = "failed" if span.error else "ok", self.text or ""
                span.children.append(earlier)
            try:
                self.job.tool, self.job.arguments = _validate(changed, self.caller)
            except ToolCallError as error:
                scope.span.error = error
                return _error_text(error)
            scope.span.name, scope.span.arguments = changed.name, _snapshot(self.job.arguments)
            if await _must_wait(self.job, self.run):
                self.call.name, self.call.arguments = changed.name, changed.arguments
                raise Paused
            return await self.invoke(scope)

    async def invoke(self, scope: Scope) -> str:
        """Call the tool, and return what the model should read: its result, or its error."""
        call, span, loan, inner = self.call, scope.span, None, None
        tool, arguments = self.job.tool, self.job.arguments
        if tool is None or arguments is None:  # It has changed since the call paused.
            tool, arguments = _validate(call, self.caller)
        if tool.specialist:
            inner = self.run.conversation.inside(call)
            loan = Loan(tool.specialist.name, inner, on_start=self.task_has_passed)
        span.ran, span.error, earlier = True, None, len(span.children)
        self.text, self.files = UNKNOWN, ()
        try:
            with scope.but(loan=loan, may_call=self.is_approved).entered() as here:
                value = await _within_time(tool, arguments, RunContext(here))
            self.text = result_text(value)
            if "<image " in self.text or "<pdf " in self.text:  # That is how one reads as text.
                self.files = Attachment.find(value)
        except Paused:
            pass
        except asyncio.CancelledError:
            if not call.inner and any(child.input == REMOVED for child in span.children):
                call.arguments = blanked(call.arguments)  # Their check was cut off.
                await self.run.conversation.save(call)
            raise
        except Exception as error:
            self.text, span.error = _error_text(error, _already_done(inner)), error
        call.unchecked, call.inner = self.is_guarded, []
        if inner and inner.pending:  # The specialist has paused, so its caller pauses too.
            call.defer(inner=inner.messages)
        elif any(child.input == REMOVED for child in span.children[earlier:]):
            span.input = call.arguments = blanked(call.arguments)  # They hold a blocked task.
        if span.error:
            scope.raise_if_stopped(span.error)  # Raises a SetupError, or a used-up budget's error.
        if call.is_deferred:
            raise Paused
        return self.text

    async def task_has_passed(self) -> None:
        """The specialist's guardrails have no objection, so the arguments may be seen."""
        if self.call.unchecked and not self.is_guarded:
            self.call.unchecked = False
            await self.run.conversation.save(self.call)
            self.announce()


async def _must_wait(job: Job, run: Run) -> bool:
    """If a call needs approval, defer it and say so. Every route to a tool comes through here."""
    if not (job.tool and job.tool.needs_approval):
        return False
    rule, arguments = job.tool.needs_approval, job.arguments or {}
    if id := await approval.new_id_if_needed(job.tool.name, rule, arguments, run):
        job.call.defer(approval_id=id)
    return id is not None


async def _within_time(tool: Tool, arguments: dict[str, Any], ctx: RunContext[Any]) -> Any:
    try:
        async with asyncio.timeout(tool.timeout) as timer:
            value = await tool.invoke(arguments, ctx)
        if isinstance(value, Result) and not value.text.strip():
            raise NoAnswer(tool.name)
    except NoAnswer:
        raise ToolCallError(f"{tool.name} gave no answer.") from None
    except TimeoutError:
        if not timer.expired():
            raise
        late = f"{tool.name} timed out after {tool.timeout} s, outcome unknown."
        raise ToolCallError(late) from None
    return value


def _validate(call: ToolCall, caller: Caller) -> tuple[Tool, dict[str, Any]]:
    """Find the tool and convert the arguments, or raise an error that lists the valid choices."""
    tool = caller.tools.get(call.name)
    if tool is None:
        names = ", ".join([*caller.tools, *caller.handoffs]) or "none"
        raise ToolCallError(f"There is no tool named {call.name!r}. Your tools are: {names}.")
    try:
        if call.malformed is None and fits(call.arguments, tool.schema.parameters):
            return tool, tool.parse(copy.deepcopy(call.arguments))
        if call.malformed is None:
            from agentkit.conversion.repair import validate_repaired  # Most runs never need it.

            return tool, validate_repaired(call.arguments, tool.schema.parameters, tool.parse)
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


def _snapshot(arguments: dict[str, Any] | None) -> dict[str, Any] | None:
    """The arguments for the trace, safe from a tool that changes them."""
    try:
        return copy.deepcopy(arguments)
    except Exception:  # A default may be any object, such as a lock.
        return copy.copy(arguments)


def _checks_its_task(tool: Tool | None) -> bool:
    """Whether this is a specialist that has input guardrails, or may get some from `prepare`."""
    specialist = tool and tool.specialist
    return any(getattr(specialist, name, None) for name in ("input_guardrails", "prepare"))


def _error_text(error: Exception, more: str = "") -> str:
    reason = str(error) if isinstance(error, ToolCallError) else describe(error)
    return truncate(f"Error: {reason}{more}")


def _already_done(specialist: Conversation | None) -> str:
    """Say what a failed specialist got done, so that its caller does not ask for that again."""
    said = specialist.messages if specialist else []
    done = sorted({call.name for message in said for call in message.calls if call.status == "ok"})
    return f" It had already run: {', '.join(done)}." if done else ""
