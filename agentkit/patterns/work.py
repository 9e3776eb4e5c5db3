"""How a pattern pauses for approval, and goes on in any process.

A pattern is ordinary code, so its place in `solve` cannot be stored. Each `ask` is stored instead,
like a tool call. To go on, `solve` runs again from the start: an `ask` that has ended gets its
stored outcome at once, and one that had paused continues its member's conversation.
"""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from hashlib import sha256
from typing import Any, TypeVar

from agentkit.errors import ModelError
from agentkit.messages import REMOVED, UNKNOWN, Message, ToolCall
from agentkit.patterns.outcomes import decode, encode, restore_outcome, save_outcome
from agentkit.result import Result
from agentkit.run.run import Paused, Run
from agentkit.run.scope import Loan
from agentkit.runnable import Options, Runnable
from agentkit.sessions.conversation import Conversation
from agentkit.system import threads
from agentkit.tracing.span import Span

T = TypeVar("T")

GRACE_SECONDS = 0.01
"""How long `solve` has to start another member, once all that are left wait for a human."""


class Work:
    """The asks of one run of a pattern."""

    def __init__(self, run: Run) -> None:
        self.run, self.conversation = run, run.conversation
        self.task = decode(run.conversation.messages[-1].task) if run.task is None else run.task
        self._is_stored = bool(self.conversation.can_pause or self.conversation.on_change)
        self._earlier: dict[tuple[str, str], deque[ToolCall]] = defaultdict(deque)
        for call in self.conversation.calls if run.task is None else ():
            self._earlier[call.name, call.id].append(call)
        self._busy, self._is_waiting = 0, False
        self._timer: asyncio.TimerHandle | None = None
        self._stalled = asyncio.get_running_loop().create_future()
        self._ended = asyncio.Event()

    async def begin(self) -> None:
        """Store the task, unless this run goes on with one."""
        scope, task = self.run.scope, self.task
        if self.run.task is None:
            scope.span.input = REMOVED if self.conversation.turn[0].text == REMOVED else task
        elif self._is_stored:
            said = task if isinstance(task, str) else "\n".join(map(str, task))
            await self.conversation.start_turn(
                Message("user", said, attachments=scope.attachments),
                Message("assistant", agent=scope.path[-1], task=encode(task)),
            )

    async def until_paused(self, solving: Coroutine[Any, Any, T]) -> T:
        """Await `solve`. Once nothing can go on without a human, cancel it and raise `Paused`."""
        if not self._is_stored:
            return await solving
        task = asyncio.create_task(solving)
        try:
            await asyncio.wait([task, self._stalled], return_when=asyncio.FIRST_COMPLETED)
            if task.done():
                return task.result()
            raise Paused
        except ModelError:
            await self._reopen()
            raise
        finally:
            self._stalled.cancel()
            self._ended.set()
            await threads.cancel([task])

    async def ask(self, member: Runnable, task: Any, label: str, options: Options) -> Result:
        """A member's result: stored, or from a run. If it must wait, this never returns."""
        if not self._is_stored:
            return await self._run(member, task, Loan(member.name, Conversation(), label), options)
        call, is_new = self._find(label, task)
        if call.outcome:
            span = restore_outcome(call.outcome, self.run.scope, task)
            if span.error or not span.result:
                raise span.error or KeyError(label)
            return span.result
        if not self._stalled.done():
            with self._working():
                try:
                    return await self._ask_and_store(member, task, call, is_new, options)
                except Paused:
                    self._is_waiting = True
        await self._ended.wait()
        raise asyncio.CancelledError

    async def call(self, function: Callable[..., Any], *args: Any) -> Any:
        """A function's value. Plain JSON is stored, so that `solve` takes the same way again."""
        if not self._is_stored:
            return await threads.call(function, *args)
        given = [
            [each.trace.name, each.text] if isinstance(each, Result) else each for each in args
        ]
        call, _ = self._find(f"{getattr(function, '__qualname__', '')}()", given)
        if call.outcome:
            return call.outcome["value"]
        with self._working():
            value = await threads.call(function, *args)
            if not self._stalled.done() and ascii(saved := encode(value)) == ascii(value):
                call.outcome = {"value": saved}
                self.conversation.calls.append(call)
                await self.conversation.save(call)
        return value

    async def blank_task(self) -> None:
        """A member's guardrails did not pass what it got, and that came from the pattern's task."""
        if self.run.scope.span.input != REMOVED:
            self.run.scope.span.input = REMOVED
            await self.conversation.withdraw_turn()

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

    def _find(self, name: str, given: Any) -> tuple[ToolCall, bool]:
        """The record of an earlier try at this, or a new one. Equal tries are taken in order."""
        digest = sha256(ascii(encode(given)).encode()).hexdigest()[:16]
        earlier = self._earlier[name, digest]
        return (earlier.popleft(), False) if earlier else (ToolCall(name, id=digest), True)

    async def _ask_and_store(
        self, member: Runnable, task: Any, call: ToolCall, is_new: bool, options: Options
    ) -> Result:
        if is_new:
            self.conversation.calls.append(call)
            await self.conversation.save(call)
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
        call.outcome = save_outcome(span) if span else None
        await self.conversation.save(call)

    async def _reopen(self) -> None:
        """A model's outage has ended the run. Let the next try go on with the members it hit."""
        for call in reversed(self.conversation.calls):
            if not (call.outcome and call.inner):
                break
            call.status, call.result, call.outcome = "unknown", UNKNOWN, None
            await self.conversation.save(call)
