"""Calls that wait for a human.

Nothing sleeps while they wait. The call is stored as "pending" and the run returns. If the call was
a specialist's, the specialist's conversation is stored inside its parent's call, and so on up.
"""

from collections.abc import Mapping, Sequence

from agentkit.conversation import Conversation
from agentkit.errors import SetupError
from agentkit.messages import Message, ToolCall
from agentkit.result import Pending

Decisions = Mapping[str, bool]

WAITING = "This call has not run yet."
DENIED = "A human denied this call, so it did not run. Do not try it again unless asked to."


def pending_in(messages: Sequence[Message], path: tuple[str, ...] = ()) -> list[Pending]:
    """Every call that waits for a decision, at any depth."""
    found: list[Pending] = []
    for step in messages[-1:]:
        here = (*path, step.agent or "")
        for call in step.calls:
            if call.approval_id:
                found.append(Pending(call.approval_id, call.name, call.arguments, here))
            found += pending_in(call.paused, here)
    return found


def check_decisions(decisions: Decisions, chat: Conversation) -> None:
    """Refuse the lot before any of them takes effect."""
    waiting = [each.id for each in pending_in(chat.messages)]
    for id, decision in decisions.items():
        if id not in waiting:
            now = f"Waiting now: {', '.join(map(repr, waiting))}." if waiting else "None is."
            raise SetupError(f"No call with id {id!r} is waiting. {now} See session.pending.")
        if not isinstance(decision, bool):  # "no" is truthy, and must not approve anything.
            raise SetupError(f"The decision for {id!r} must be True or False.")


def is_decided(call: ToolCall, decisions: Decisions) -> bool:
    """Whether this call, or one that it waits on, has a decision."""
    ids = [call.approval_id, *(each.id for each in pending_in(call.paused))]
    return any(id in decisions for id in ids)


def deny_pending(chat: Conversation) -> None:
    """The user has moved on, so what was waiting must never run."""
    for position, call in enumerate(chat.calls):
        if call.status == "pending":
            what = ", ".join(each.tool for each in pending_in(call.paused)) or "This call"
            call.settle("denied", f"{what} did not run: denied, as the user sent a new message.")
            chat.save(position)
