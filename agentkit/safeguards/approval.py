"""Calls that wait for a human. They are called pending.

Nothing sleeps while they wait: the call is stored, and the run returns. If the call was a
specialist's, the specialist's conversation is stored inside its parent's call, and so on upward.
"""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from agentkit.errors import SetupError, describe
from agentkit.messages import ToolCall
from agentkit.result import Pending
from agentkit.sessions.conversation import Conversation, pending_in
from agentkit.system import threads

ApprovalRule = bool | Callable[[dict[str, Any]], bool | Awaitable[bool]]
Decisions = Mapping[str, bool]

DENIED = "A human denied this call, so it did not run. Do not try it again unless asked to."
MAX_DEPTH = 100
"""How many agents deep a pause can be. Much deeper, pydantic could not write or read its record."""


async def is_needed(
    tool: str, rule: ApprovalRule, arguments: dict[str, Any], conversation: Conversation
) -> bool:
    """Whether a call with these arguments must wait for approval."""
    try:
        needed = await threads.call(rule, arguments) if callable(rule) else rule
    except Exception as error:
        raise SetupError(
            f"needs_approval of {tool} raised an error ({describe(error)}). It must return "
            "True or False for any dict of arguments that a model may send."
        ) from error
    if needed and not conversation.can_pause:
        raise SetupError(
            f"{tool} needs approval and did not run, because the pause cannot be stored. "
            "Pass session=Session() to run(), and reach the tool through tools=[agent] or "
            "handoffs=, not from inside a hand-written tool or a pattern."
        )
    if needed and conversation.depth > MAX_DEPTH:
        raise SetupError(
            f"{tool} needs approval and did not run, because a pause cannot be stored more than "
            f"{MAX_DEPTH} agents deep. Give the tool to an agent nearer the top."
        )
    return bool(needed)


def check_decisions(decisions: Decisions, pending: list[Pending]) -> None:
    """If any decision is wrong, refuse them all before one takes effect."""
    waiting = [each.id for each in pending]
    for id, decision in decisions.items():
        if id not in waiting:
            now = (
                f"Waiting now: {', '.join(map(repr, waiting))}."
                if waiting
                else "No other call is waiting."
            )
            raise SetupError(f"No call with id {id!r} is waiting. {now} See session.pending.")
        if not isinstance(decision, bool):  # "no" is truthy, and must not approve anything.
            raise SetupError(f"The decision for {id!r} must be True or False.")


def is_denied(call: ToolCall, decisions: Decisions) -> bool:
    """Whether a human has said no to this very call."""
    return decisions.get(call.approval_id or "") is False


def is_decided(call: ToolCall, decisions: Decisions) -> bool:
    """Whether there is a decision on this call, or on a specialist's call inside it."""
    ids = [call.approval_id, *(each.id for each in pending_in(call.paused))]
    return any(id in decisions for id in ids)
