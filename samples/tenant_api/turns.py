"""One turn of one tenant's conversation."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import HTTPException
from team import is_local

from agentkit import Agent, Budget, Session, Store
from tools import Account

T = TypeVar("T")
SECONDS = 120
STILL_WAITING = "Your request is still waiting for approval. Please write again once it is decided."


class StillWaitingError(Exception):
    """Stops a new message, which would deny the calls that wait for approval."""


async def off_loop(work: Callable[[], T]) -> T:
    """Wait for a database on a thread of its own. A shared pool would fill up while it is slow."""
    return await to_thread.run_sync(work, limiter=CapacityLimiter(1))


async def open_session(store: Any, account: Account, id: str) -> Session:
    """Each tenant has ids of its own, so no id that it sends can name another's session."""
    return await off_loop(lambda: Session(f"{account.tenant.id}/{id}", store=store, max_turns=6))


async def take_turn(
    team: Agent, store: Store, account: Account, id: str, said: str | dict[str, bool], on_event: Any
) -> dict[str, Any]:
    """Run on a message or on decisions. The trace holds your prompts, so it is not returned."""
    message, decisions = (said, {}) if isinstance(said, str) else (None, said)

    @contextmanager
    def lock_and_check(key: str) -> Iterator[None]:
        with store.lock(key):  # Before the lock is ours, another request may still pause.
            pending = Session(key, store=store).pending
            if message and pending:
                raise StillWaitingError(pending)
            if decisions.keys() - (ids := [account.describe(call)["id"] for call in pending]):
                raise HTTPException(404, f"No such call is waiting. These are: {ids}.")
            yield

    checked = SimpleNamespace(load=store.load, append=store.append, lock=lock_and_check)
    try:
        result = await team.run_async(
            message,
            session=await open_session(checked, account, id),
            context=account,
            budget=Budget(requests=30, seconds=None if is_local(team.model) else SECONDS),
            decisions={call.rpartition(".")[0]: decisions[call] for call in decisions},
            on_event=on_event,
        )
        text, pending = result.text, result.pending
        usage = {"requests": result.usage.requests, "tokens": result.usage.tokens}
    except StillWaitingError as error:
        text, pending, usage = STILL_WAITING, error.args[0], {"requests": 0, "tokens": 0}
    described = await off_loop(lambda: list(map(account.describe, pending)))
    return {"session_id": id, "text": text, "pending": described, "usage": usage}
