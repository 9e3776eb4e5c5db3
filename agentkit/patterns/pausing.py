"""How a pattern pauses for approval, and goes on in any process.

A pattern is ordinary code, so its place in `solve` cannot be stored. Each `ask` is stored instead,
like a tool call. To go on, `solve` runs again from the start: an `ask` that has ended gets its
stored outcome at once, and one that had paused continues its member's conversation.
"""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, contextmanager, suppress
from dataclasses import replace
from hashlib import sha256
from typing import Any, TypeVar

from agentkit.agent import Agent
from agentkit.attachments import Attachment
from agentkit.conversion.results import to_data
from agentkit.errors import ModelError, SetupError
from agentkit.messages import REMOVED, UNKNOWN, Message, ToolCall
from agentkit.patterns.function import Function
from agentkit.patterns.outcomes import (
    NotStorable,
    check_whole,
    decode,
    encode,
    restore_outcome,
    save_outcome,
)
from agentkit.result import Result
from agentkit.run.run import Paused, Run
from agentkit.run.scope import Loan
from agentkit.runnable import Options, Runnable
from agentkit.sessions.conversation import Conversation
from agentkit.system import threads
from agentkit.tools import Tool
from agentkit.tracing.span import Span

T = TypeVar("T")
Slot = AbstractAsyncContextManager[Any]

GRACE_SECONDS = 0.01
"""How long `solve` has to start another member, once all that are left wait for a human."""


class Work:
    """The asks of one run of a pattern."""

    def __init__(self, run: Run, members: Sequence[Runnable]) -> None:
        self.run, self.conversation, self.members = run, run.conversation, members
        self.task = run.task
        self._is_stored = bool(self.conversation.can_pause or self.conversation.on_change)
        self._earlier: dict[tuple[str, str], deque[ToolCall]] = defaultdict(deque)
        self._busy, self._is_waiting = 0, False
        self._timer: asyncio.TimerHandle | None = None
        self._stalled = asyncio.get_running_loop().create_future()
        self._ended = asyncio.Event()

    async def begin(self) -> None:
        """Store the task, or go on with the one that is stored."""
        scope, conversation, task = self.run.scope, self.conversation, self.task
        names = [member.name for member in self.members]
        if task is None:
            self._go_on(conversation.messages[-1], names)
        elif self._is_stored:
            said = task if isinstance(task, str) else "\n".join(map(str, task))
            message = Message("user", said, attachments=scope.attachments)
            stored = {"task": task if isinstance(task, str) else to_data(task), "members": names}
            work = Message("assistant", agent=scope.path[-1], task=stored)
            if conversation.path or any(map(_may_need_approval, self.members)):
                await conversation.start_turn(message, work)
            else:  # It will hardly pause, so what its members say stays out of the store.
                await conversation.start_turn(message)
                self.conversation = replace(conversation, messages=[work], on_change=None)

    def _go_on(self, work: Message, members: list[str]) -> None:
        scope, name = self.run.scope, self.run.scope.path[-1]
        if work.task is None or work.agent != name or set(work.task["members"]) - set(members):
            raise SetupError(
                f"{name} has nothing to go on with in this session. Run the agent or the pattern "
                'that stopped, with the same members, or give this one a task, as in run("Hello").'
            )
        self.task = work.task["task"]
        scope.span.input = REMOVED if self.conversation.turn[0].text == REMOVED else self.task
        for call in work.calls:
            self._earlier[call.name, call.id].append(call)

    async def until_paused(self, solving: Coroutine[Any, Any, T]) -> T:
        """Await `solve`. Once nothing can go on without a human, cancel it and raise `Paused`."""
        if not self._is_stored:
            return await solving
        task, conversation = asyncio.create_task(solving), self.conversation
        try:
            await asyncio.wait([task, self._stalled], return_when=asyncio.FIRST_COMPLETED)
            if not task.done():
                for call in conversation.calls:
                    check_whole(call.outcome or {})
                if conversation is not self.run.conversation:
                    await self.run.conversation.add(*conversation.messages)
                raise Paused
            answer = task.result()
        except ModelError:
            await self._reopen()
            raise
        finally:
            self._stalled.cancel()
            self._ended.set()
            await threads.cancel([task])
        if any(each.id in conversation.verdicts.unused for each in conversation.pending):
            raise SetupError(
                f"{self.run.scope.path[-1]} took another way than before its pause, and never "
                "reached the call that was decided. Given the same results, solve must make the "
                "same asks."
            )
        return answer

    async def ask(
        self, member: Runnable, task: Any, label: str, options: Options, slot: Slot
    ) -> Result:
        """A member's result: stored, or from a run. If it must wait, this never returns."""
        if not self._is_stored:
            async with slot:
                loan = Loan(member.name, Conversation(), label)
                return await self._run(member, task, loan, options)
        if not self._stalled.done():
            with self._working():
                call = await self._record(label, task)
                if call.outcome:
                    span = restore_outcome(call.outcome, call.attachments, self.run.scope, task)
                    if span.error or not span.result:
                        raise span.error or KeyError(label)
                    return span.result
                try:
                    async with slot:
                        return await self._run_and_store(member, task, call, options)
                except Paused:
                    self._is_waiting = True
        await self._ended.wait()
        raise asyncio.CancelledError

    async def call(self, name: str, function: Callable[..., Any], *args: Any) -> Any:
        """A function's value. It is stored if it can be, so that `solve` takes the same way."""
        if not self._is_stored or self._stalled.done():
            return await threads.call(function, *args)
        given = [[arg.trace.name, arg.text] if isinstance(arg, Result) else arg for arg in args]
        with self._working():
            call, files = await self._record(f"{name}()", given), list[Attachment]()
            if call.outcome:
                return decode(call.outcome["value"], call.attachments)
            value = await threads.call(function, *args)
            with suppress(NotStorable):
                call.outcome, call.attachments = {"value": encode(value, files)}, tuple(files)
                await self.conversation.save(call)
        return value

    async def blank_task(self) -> None:
        """A member's guardrails did not pass what it got, and that came from the pattern's task."""
        if self.run.scope.span.input != REMOVED:
            self.run.scope.span.input = REMOVED
            await self.run.conversation.withdraw_turn()

    @contextmanager
    def _working(self) -> Iterator[None]:
        """Do not pause during this block, because to cut it off might lose something."""
        self._busy += 1
        if self._timer:
            self._timer.cancel()
        try:
            yield
        finally:
            self._busy -= 1
            if self._is_waiting and not self._busy:
                self._timer = asyncio.get_running_loop().call_later(GRACE_SECONDS, self._stall)

    def _stall(self) -> None:
        if not self._stalled.done():
            self._stalled.set_result(None)

    async def _record(self, name: str, given: Any) -> ToolCall:
        """The record of an earlier try at this, or a new one. Equal tries are taken in order."""
        digest = ""
        with suppress(NotStorable):
            digest = sha256(ascii(encode(given, [])).encode()).hexdigest()[:16]
        if earlier := self._earlier.get((name, digest)):
            return earlier.popleft()
        self.conversation.calls.append(call := ToolCall(name, id=digest))
        await self.conversation.save(call)
        return call

    async def _run_and_store(
        self, member: Runnable, task: Any, call: ToolCall, options: Options
    ) -> Result:
        inner = self.conversation.inside(call)
        loan = Loan(member.name, inner, call.name)
        try:
            result = await self._run(member, task, loan, options)
        except Exception as error:
            self.run.scope.raise_if_stopped(error)  # The member stays as it is, to go on later.
            call.settle("error", "")
            if isinstance(error, ModelError) and member.span_kind != "function":
                call.inner = [] if inner.pending else inner.messages  # See `_reopen`.
            await self._store(call, loan.span)
            raise
        call.settle("ok", "")
        await self._store(call, loan.span)
        return result

    async def _run(self, member: Runnable, task: Any, loan: Loan, options: Options) -> Result:
        try:
            with self.run.scope.but(loan=loan).entered():
                return await member.run_async(task, **options)
        finally:
            if loan.span and loan.span.input == REMOVED:
                await self.blank_task()

    async def _store(self, call: ToolCall, span: Span | None) -> None:
        files: list[Attachment] = []
        call.outcome, call.attachments = save_outcome(span, files) if span else None, tuple(files)
        await self.conversation.save(call)

    async def _reopen(self) -> None:
        """A model's outage has ended the run. Let the next try go on with the members it hit."""
        for call in reversed(self.conversation.calls):
            if not (call.outcome and call.inner):
                break
            call.status, call.result, call.outcome = "unknown", UNKNOWN, None
            await self.conversation.save(call)


def _may_need_approval(member: Any) -> bool:
    """Whether a tool that needs approval can be seen from here. `prepare` may yet add one."""
    if isinstance(member, Tool):
        return bool(member.needs_approval) or _may_need_approval(member.specialist)
    if isinstance(member, Agent):
        return any(map(_may_need_approval, [*member.tools_by_name.values(), *member.handoffs]))
    if isinstance(member, Function):
        return _may_need_approval(member.function)
    return any(map(_may_need_approval, getattr(member, "members", ())))
