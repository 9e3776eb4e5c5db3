"""The base class of every pattern. A pattern is plain async Python that starts child runs."""

from __future__ import annotations

import asyncio
import copy
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from agentkit.attachments import Attachment
from agentkit.conversion.callbacks import Callback, context_parameters
from agentkit.errors import AgentKitError, GuardrailTripped, SetupError, describe
from agentkit.messages import REMOVED, Message
from agentkit.patterns.edges import Edge
from agentkit.patterns.function import Function
from agentkit.patterns.pausing import Work
from agentkit.result import Part, Result
from agentkit.run.context import RunContext
from agentkit.run.run import Paused, Run
from agentkit.run.scope import Scope
from agentkit.runnable import Options, Runnable
from agentkit.safeguards.approval import NO_RETRY
from agentkit.system import threads
from agentkit.tools import Tool
from agentkit.tracing.span import Kind, Span

Member = Runnable | Tool | Callable[..., Any]


class Pattern(Runnable):
    """Subclass this and write `solve`. The trace, the budget, cancelling and pausing come with it.

    Many runs may share one pattern, so keep what belongs to a run in local variables.
    """

    span_kind: ClassVar[Kind] = "pattern"
    description = ""
    members: tuple[Runnable, ...] = ()
    """Who takes part, in the order given. Functions are wrapped so that they run like agents."""

    def __init_subclass__(cls) -> None:
        cls.name = cls.__dict__.get("name", cls.__name__.lower())

    def __init__(
        self,
        members: Iterable[Member] | None = None,
        *,
        name: str | None = None,
        description: str = "",
    ) -> None:
        self.name = name or self.name
        self.description = description or self.description
        if members is not None:
            self.members = _team(members, self.name)

    @abstractmethod
    async def solve(self, task: str) -> str | Result:
        """Do the task. Any run that this starts shows in the trace and in `result.parts`.

        After a pause for approval it runs again, so do anything that must happen once in a member.
        """

    @property
    def trace(self) -> Span:
        """Inside `solve`: the record of this run. Its `details` may hold any plain data."""
        return Scope.current().span

    @property
    def attachments(self) -> tuple[Attachment, ...]:
        """Inside `solve`: the pictures and files that came with the task."""
        return Scope.current().attachments

    async def ask(
        self,
        member: Member,
        task: Any,
        *,
        label: str | None = None,
        attachments: Iterable[Attachment] | None = None,
        limit: asyncio.Semaphore | None = None,
    ) -> Part:
        """Run a member. If it fails, that is in the part, unless it must stop the whole run.

        By default, a member gets the pattern's attachments if its task includes the pattern's.
        `limit` is held while the member runs, and not while it waits for a human.
        """
        scope, member = Scope.current(), _runnable(member)
        work: Work | None = scope.work
        if not (isinstance(task, str) or member.takes_list):
            raise SetupError(f"{member.name} takes text, not a {type(task).__name__}.")
        if attachments is None and work and scope.attachments:
            is_text = isinstance(task, str) and isinstance(work.task, str)
            has_task = work.task in task if is_text else work.task == task
            attachments = scope.attachments if has_task else ()
        attachments, label = tuple(attachments or ()), label or member.name
        options, slot = Options[Any](attachments=attachments), limit or nullcontext()
        try:
            if member.span_kind == "agent" and not (task.strip() or attachments):
                with _under(scope, member).open("agent", label, task):  # No provider takes that.
                    raise AgentKitError(f"{member.name} got no text. Look at what came before it.")
            if work is None:  # It was called from somewhere other than `solve`.
                async with slot:
                    return Part("ok", await member.run_async(task, **options))
            return Part("ok", await work.ask(member, task, label, options, slot))
        except Exception as error:
            scope.raise_if_stopped(error)
            return Part("failed", getattr(error, "result", None), error)

    def skip(self, member: Member) -> None:
        """Record that a member did not run."""
        member = _runnable(member)
        with _under(Scope.current(), member).open(member.span_kind, member.name) as its:
            its.span.status = "skipped"

    def failure(self, parts: Mapping[str, Part]) -> AgentKitError:
        """The error to raise when these parts leave no answer. It has the first one's class."""
        errors = {name: part.error for name, part in parts.items() if part.error}
        if not errors:
            return AgentKitError(f"{self.name} got only empty answers.")
        name, first = next(iter(errors.items()))
        others = f" (and {len(errors) - 1} more)" if len(errors) > 1 else ""
        error = copy.copy(first) if isinstance(first, AgentKitError) else AgentKitError()
        why = describe(first).replace(NO_RETRY, "")
        error.args = (f"{self.name} has no answer, as {name}{others} failed: {why}",)
        error.__cause__ = first
        return error

    @staticmethod
    async def call(function: Callable[..., Any], *args: Any) -> Any:
        """Call a plain or an async function, without blocking others. It may take a context."""
        scope, name = Scope.current(), getattr(function, "__qualname__", "")
        if len(args) == 1 and context_parameters(function):
            function = partial(Callback(function, "function", "value").call, ctx=RunContext(scope))
        work: Work | None = scope.work
        return await (work.call(name, function, *args) if work else threads.call(function, *args))

    async def _take_turn(self, run: Run) -> Result:
        """Run `solve`. A session's history gets the task and the answer."""
        scope, conversation = run.scope, run.conversation
        work = scope.work = Work(run, [_runnable(each) for each in self.members])
        if self.members:
            scope.span.details["members"] = [each.name for each in work.members]
        scope.emit("start")
        await work.begin()
        try:
            answer = await work.until_paused(self.solve(work.task))
        except Paused:
            return Result(scope.span, last_agent=self.name, pending=conversation.pending)
        except GuardrailTripped as error:
            if error.side == "input":
                await work.blank_task()
                await conversation.add(Message("assistant", REMOVED, agent=self.name))
            raise
        finally:
            _record_edges(getattr(self, "edges", None), scope.span)
        if any(child.input == REMOVED for child in scope.span.children):
            await work.blank_task()  # `solve` has run an agent itself, and its task was blocked.

        if isinstance(answer, Result):
            result = replace(answer, trace=scope.span, last_agent=answer.last_agent or self.name)
        elif isinstance(answer, str):
            result = Result(scope.span, answer, last_agent=self.name)
        else:
            raise SetupError(f"{self.name} must return text or a Result: {type(answer).__name__}.")
        if result.text.strip():
            await conversation.add(Message("assistant", result.text, agent=self.name))
            scope.emit("text", text=result.text)
        return result


def _record_edges(edges: object, span: Span) -> None:
    """Note which edges were taken, going by their sources, unless `solve` has done that itself."""
    if isinstance(edges, tuple) and "edges" not in span.details:
        outcome = {child.name: child.status for child in span.children}
        passed_on = {"ok": "taken", "failed": "failed", "skipped": "failed"}
        span.details["edges"] = [
            edge.record(passed_on.get(outcome.get(edge.source, ""), "skipped"))
            for edge in edges
            if isinstance(edge, Edge)
        ]


def _runnable(member: Member, position: int = 1) -> Runnable:
    if isinstance(member, Runnable):
        return member
    if not (callable(member) or isinstance(member, Tool)):
        raise SetupError(
            f"A member of a pattern must be an agent, a pattern or a function, not {member!r}."
        )
    return Function(member, position)


def _team(members: Iterable[Member], owner: str) -> tuple[Runnable, ...]:
    if isinstance(members, str) or not isinstance(members, Iterable):
        raise SetupError(
            f"{owner} takes a list of members, even if there is only one: [{members!r}]."
        )
    team: dict[str, Runnable] = {}
    given = members.values() if isinstance(members, Mapping) else members
    for position, each in enumerate(given, 1):
        member = _runnable(each, position)
        if member.name in team:
            raise SetupError(
                f"Two members of {owner} are named {member.name!r}, but each needs its own name, "
                "because results are stored by name. Rename one: use agent.replace(name=...) for "
                "an agent, or name=... for a pattern."
            )
        team[member.name] = member
    if not team:
        raise SetupError(f"{owner} needs at least one member.")
    return tuple(team.values())


def _under(scope: Scope, member: Runnable) -> Scope:
    return scope.but(path=(*scope.path, member.name))
