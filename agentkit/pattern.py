"""The base of every pattern: plain async Python that starts child runs."""

from __future__ import annotations

import copy
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, ClassVar

from pydantic_core import to_json

from agentkit import threads
from agentkit.approval import Decisions, deny_pending
from agentkit.conversation import Conversation
from agentkit.errors import AgentKitError, SetupError
from agentkit.messages import Message
from agentkit.result import Part, Result
from agentkit.runnable import Runnable
from agentkit.scope import Scope, describe
from agentkit.trace import Kind, Span

Member = Runnable | Callable[[str], Any]


class Pattern(Runnable):
    """Subclass this and write `solve`. The trace, the budget and cancelling come with it.

    Many runs may share one pattern, so keep what belongs to a run in local variables.
    """

    _kind: ClassVar[Kind] = "pattern"
    description = ""
    members: tuple[Runnable, ...] = ()
    """Who takes part, in the order given. Functions are wrapped so that they run like agents."""
    takes_list = False
    """Whether the task may be a list of texts."""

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
        """Inside `solve`: the record of this run. Its `details` are for those who draw it."""
        return Scope.current().span

    async def ask(self, member: Member, task: Any, *, label: str | None = None) -> Part:
        """Run a member. If it fails, that is in the part, unless it must stop the whole run."""
        scope, member = Scope.current(), _runnable(member)
        if not (isinstance(task, str) or getattr(member, "takes_list", False)):
            raise SetupError(f"{member.name} takes text, not a {type(task).__name__}.")
        try:
            if member._kind == "agent" and not task.strip():  # No provider takes an empty message.
                with _under(scope, member).open("agent", label or member.name, task):
                    raise AgentKitError(f"{member.name} got no text. Look at what came before it.")
            result = await member._run(task, scope, Conversation(), {}, label=label)
        except Exception as error:
            scope.check(error)
            return Part("failed", getattr(error, "result", None), error)
        return Part("ok", result)

    def skip(self, member: Member) -> None:
        """Put on record that a member did not run."""
        member = _runnable(member)
        with _under(Scope.current(), member).open(member._kind, member.name) as its:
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
        """Call a plain or an async function, without holding up any other member."""
        return await threads.call(function, *args)

    def _check_task(self, task: Any, chat: Conversation, decisions: Decisions) -> None:
        is_list = self.takes_list and isinstance(task, list | tuple)
        super()._check_task("a list" if is_list else task, chat, decisions)

    async def _work(
        self, task: Any, scope: Scope, chat: Conversation, decisions: Decisions
    ) -> Result:
        if self.members:
            scope.span.details["members"] = [_runnable(each).name for each in self.members]
        scope.emit("start")
        deny_pending(chat)
        said = task if isinstance(task, str) else "\n".join(map(str, task))
        if said.strip():
            chat.add(Message("user", said))
        answer = await self.solve(task)
        if isinstance(answer, Result):
            result = replace(answer, trace=scope.span, last_agent=answer.last_agent or self.name)
        elif isinstance(answer, str):
            result = Result(scope.span, answer, last_agent=self.name)
        else:
            raise SetupError(f"{self.name} must return text or a Result: {type(answer).__name__}.")
        if result.text.strip():
            chat.add(Message("assistant", result.text, agent=self.name))
            scope.emit("text", text=result.text)
        return result


class Function(Pattern):
    """A plain function of the text, as a member of a pattern."""

    _kind = "function"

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
        text = "" if value is None else to_json(value, fallback=str).decode()
        return Result(self.trace, text, output=value)


def _runnable(member: Member, position: int = 1) -> Runnable:
    if isinstance(member, Runnable):
        return member
    if not callable(member):
        raise SetupError(f"A member is an agent, a pattern or a function, not {member!r}.")
    return Function(member, position)


def _team(members: Iterable[Member], owner: str) -> tuple[Runnable, ...]:
    if isinstance(members, str) or not isinstance(members, Iterable):
        raise SetupError(f"{owner} takes a list of members, even of one: [{members!r}].")
    team: dict[str, Runnable] = {}
    given = members.values() if isinstance(members, Mapping) else members
    for position, each in enumerate(given, 1):
        member = _runnable(each, position)
        if member.name in team:
            raise SetupError(
                f"Two members of {owner} are named {member.name!r}, and results are kept by name. "
                "Rename one: agent.replace(name=...), or name=... for a pattern."
            )
        team[member.name] = member
    if not team:
        raise SetupError(f"{owner} needs at least one member.")
    return tuple(team.values())


def _under(scope: Scope, member: Runnable) -> Scope:
    return replace(scope, path=(*scope.path, member.name))
