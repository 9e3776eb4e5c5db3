"""Calls that wait for a human. They are called pending.

The rule: a tool that needs approval runs only after a decision on that very call, with those
arguments, once. So each pending call gets a random id, and a decision is stored as used before the
tool starts.

Nothing sleeps while a call waits: it is stored, and the run returns.
"""

import secrets
from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from pydantic_core import to_jsonable_python

from agentkit.conversion.callbacks import Callback
from agentkit.errors import AgentKitError, SetupError, describe
from agentkit.messages import UNKNOWN, ToolCall
from agentkit.run.context import RunContext
from agentkit.run.run import Run
from agentkit.run.scope import Scope
from agentkit.sessions.conversation import Conversation
from agentkit.sessions.decisions import Approve, Decision, Decisions, Deny
from agentkit.tracing.span import Span

ApprovalRule = bool | Callable[..., bool | Awaitable[bool]]

NO_RETRY = " Do not try it again unless asked to."
"""Advice for a model, which an error for a person leaves out."""
DENIED = f"A human denied this call, so it did not run.{NO_RETRY}"
MAX_DEPTH = 100
"""How many runs deep a pause can be. Much deeper, pydantic could not write or read its record."""


async def new_id_if_needed(
    tool: str, rule: ApprovalRule, arguments: dict[str, Any], run: Run
) -> str | None:
    """The id to decide a call by, if with these arguments it must wait for approval."""
    if callable(rule) and not await _ask(tool, rule, arguments, run.scope):
        return None
    if not run.conversation.can_pause:
        raise SetupError(
            f"{tool} needs approval and did not run, because the pause cannot be stored. Pass "
            "session=Session() to run(). Mark a hand-written tool that runs an agent with "
            "@tool(specialist=agent), and in a pattern run members with self.ask."
        )
    if len(run.conversation.path) >= MAX_DEPTH:
        raise SetupError(
            f"{tool} needs approval and did not run, because a pause cannot be stored more than "
            f"{MAX_DEPTH} agents deep. Give the tool to an agent nearer the top."
        )
    return secrets.token_hex(8)


def refuse_direct_call(tool: str, function: object) -> None:
    """Keep other parts of a run, such as a guardrail, from calling a tool that needs approval."""
    scope = Scope.current()
    if scope.spans and scope.may_call is not True and scope.may_call is not function:
        raise SetupError(
            f"{tool} needs approval and did not run, because {scope.span.name} called it directly. "
            "Put it in an agent's tools=, or make it a member of a pattern. To call it with no "
            f"approval, call {tool}.__wrapped__."
        )


def accept_decisions(given: Decisions, task: Any, conversation: Conversation, context: Any) -> None:
    """Give the decisions to the conversation. If any is wrong, none takes effect."""
    waiting = [each.id for each in conversation.pending]
    for id, decision in given.items():
        if id not in waiting:
            others = ", ".join(map(repr, waiting))
            now = f"Waiting now: {others}." if waiting else "No other call is waiting."
            raise SetupError(f"No call with id {id!r} is waiting. {now} See session.pending.")
        conversation.verdicts.unused[id] = _as_verdict(id, decision)
    if task is not None:
        raise SetupError(
            "To continue a paused run, pass decisions= with no task, and run the agent that paused."
        )
    # If the approved tool were the one to find the context missing, the approval would be lost.
    if conversation.had_context and context is None:
        raise SetupError(
            "The run that paused had a context, and a context is not stored. Pass context= again."
        )


async def carry_out(
    verdict: Approve | Deny, call: ToolCall, span: Span, conversation: Conversation
) -> None:
    """Use a decision up, and store that before the tool starts, so no crash can run it twice."""
    made = Decision(
        call.approval_id or "", call.name, call.arguments, False, datetime.now(UTC), verdict.by
    )
    if isinstance(verdict, Deny):
        made = replace(made, reason=verdict.reason)
        call.settle("denied", f"{DENIED} Their reason: {made.reason}" if made.reason else DENIED)
    else:
        if verdict.arguments not in (None, call.arguments):
            made = replace(made, arguments=verdict.arguments or {}, proposed=call.arguments)
        made = replace(made, approved=True)
        span.input = call.arguments = made.arguments
        call.settle("unknown", UNKNOWN)
    if made.by:
        span.details["decided_by"] = made.by
    await conversation.save(call, decision=made)


async def _ask(
    tool: str, rule: Callable[..., Any], arguments: dict[str, Any], scope: Scope
) -> bool:
    try:
        function = Callback(rule, "needs_approval", "arguments")
        needed = await function.call(dict(arguments), RunContext(scope))
    except AgentKitError:
        raise
    except Exception as error:
        raise SetupError(
            f"needs_approval of {tool} raised an error ({describe(error)}). It must return "
            "True or False for any dict of arguments that a model may send."
        ) from error
    return bool(needed)


def _as_verdict(id: str, decision: object) -> Approve | Deny:
    match decision:  # "no" is truthy, and must not approve anything.
        case bool():
            return Approve() if decision else Deny()
        case Approve(arguments=dict() | None, by=str() | None):
            return replace(decision, arguments=to_jsonable_python(decision.arguments, fallback=str))
        case Deny(reason=str() | None, by=str() | None):
            return decision
    raise SetupError(
        f"The decision for {id!r} must be True or False, or like "
        'Approve({"amount": 5}, by="Ana") or Deny("It is too much.", by="Ana").'
    )
