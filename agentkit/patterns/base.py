"""The base class of every pattern. A pattern is plain async Python that starts child runs."""

from __future__ import annotations

import copy
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, ClassVar

from pydantic_core import to_json

from agentkit.conversion.results import to_data
from agentkit.errors import AgentKitError, GuardrailTripped, SetupError, describe
from agentkit.messages import Message
from agentkit.patterns.edges import Edge
from agentkit.result import Part, Result
from agentkit.run.budget import Budget
from agentkit.run.events import OnEvent
from agentkit.run.scope import Scope
from agentkit.run.start import Run, start_run
from agentkit.runnable import Runnable
from agentkit.safeguards.guarding import withdraw_turn
from agentkit.sessions.session import Session
from agentkit.system import threads
from agentkit.tracing.span import Kind, Span

Member = Runnable | Callable[[str], Any]


class Pattern(Runnable):
    """Subclass this and write `solve`. The trace, the budget and cancelling come with it.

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
        """Do the task. Any run that this starts shows in the trace and in `result.parts`."""

    @property
    def trace(self) -> Span:
        """Inside `solve`: the record of this run. Its `details` may hold any plain data."""
        return Scope.current().span

    async def ask(self, member: Member, task: Any, *, label: str | None = None) -> Part:
        """Run a member. If it fails, that is in the part, unless it must stop the whole run."""
        scope, member = Scope.current(), _runnable(member)
        if not (isinstance(task, str) or member.takes_list):
            raise SetupError(f"{member.name} takes text, not a {type(task).__name__}.")
        try:
            if (
                member.span_kind == "agent" and not task.strip()
            ):  # No provider takes an empty message.
                with _under(scope, member).open("agent", label or member.name, task):
                    raise AgentKitError(f"{member.name} got no text. Look at what came before it.")
            with scope.passing(label=label):
                result = await member.run_async(task)
        except Exception as error:
            scope.raise_if_stopped(error)
            return Part("failed", getattr(error, "result", None), error)
        return Part("ok", result)

    def skip(self, member: Member) -> None:
        """Record that a member did not run."""
        member = _runnable(member)
        with _under(Scope.current(), member).open(member.span_kind, member.name) as its:
            its.span.status = "skipped"

    def failure(self, parts: Mapping[str, Part]) -> AgentKitError:
        """The error to raise when these parts leave no answer. It has the first one's class."""
        errors = {name: part.error for name, part in parts.items() if part.error}
        if not errors:
            return AgentKitError(f"{self.name} got only empty answers. Look at error.result.")
        name, first = next(iter(errors.items()))
        others = f" (and {len(errors) - 1} more)" if len(errors) > 1 else ""
        error = copy.copy(first) if isinstance(first, AgentKitError) else AgentKitError()
        error.args = (f"{self.name} has no answer, as {name}{others} failed: {describe(first)}",)
        error.__cause__ = first
        return error

    @staticmethod
    async def call(function: Callable[..., Any], *args: Any) -> Any:
        """Call a plain or an async function, without blocking any other member."""
        return await threads.call(function, *args)

    async def run_async(
        self,
        task: Any = None,
        *,
        session: Session | None = None,
        context: Any = None,
        budget: Budget | None = None,
        on_event: OnEvent | None = None,
        decisions: Mapping[str, bool] | None = None,
        all_text: bool = False,
    ) -> Result:
        """Run `solve`. A session gets the task and the answer."""
        async with start_run(
            self, task, session, context, budget, on_event, decisions, all_text
        ) as run:
            return run.finish(await self._take_turn(run))

    async def _take_turn(self, run: Run) -> Result:
        scope, task = run.scope, run.task
        if self.members:
            scope.span.details["members"] = [_runnable(each).name for each in self.members]
        scope.emit("start")
        said = task if isinstance(task, str) else "\n".join(map(str, task))
        await run.conversation.start_turn(said)
        try:
            answer = await self.solve(task)
        except GuardrailTripped as error:
            if error.side == "input" and run.conversation.messages:
                await withdraw_turn(run)  # The task is stored, and may be what was blocked.
            raise
        finally:
            _record_edges(getattr(self, "edges", None), scope.span)
        if isinstance(answer, Result):
            result = replace(answer, trace=scope.span, last_agent=answer.last_agent or self.name)
        elif isinstance(answer, str):
            result = Result(scope.span, answer, last_agent=self.name)
        else:
            raise SetupError(f"{self.name} must return text or a Result: {type(answer).__name__}.")
        if result.text.strip():
            await run.conversation.add(Message("assistant", result.text, agent=self.name))
            scope.emit("text", text=result.text)
        return result


class Function(Pattern):
    """A plain function of the text, as a member of a pattern."""

    span_kind = "function"

    def __init__(self, function: Callable[[str], Any], position: int = 1) -> None:
        written = getattr(function, "func", function)  # Look inside a functools.partial.
        name = getattr(written, "__name__", type(written).__name__)
        super().__init__(name=f"function {position}" if name == "<lambda>" else name)
        self.description = (getattr(written, "__doc__", None) or "").strip().partition("\n")[0]
        self.function = function

    async def solve(self, task: str) -> str | Result:
        value = await self.call(self.function, task)
        if isinstance(value, str | Result):
            return value
        text = "" if value is None else to_json(to_data(value, for_model=True)).decode()
        return Result(self.trace, text, output=value)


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
    if not callable(member):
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
    return replace(scope, path=(*scope.path, member.name))
