"""The base of every pattern: plain async Python that starts child runs."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar

from agentkit import threads
from agentkit.approval import Decisions, deny_pending
from agentkit.conversation import Conversation
from agentkit.errors import SetupError
from agentkit.messages import Message
from agentkit.result import Part, Result
from agentkit.runnable import Runnable
from agentkit.scope import Scope
from agentkit.trace import Kind

Member = Runnable | Callable[[str], Any]


class Pattern(Runnable):
    """Subclass this and write `solve`. The trace, the budget and cancelling come with it."""

    _kind: ClassVar[Kind] = "pattern"
    description = ""

    def __init_subclass__(cls) -> None:
        cls.name = cls.__dict__.get("name", cls.__name__.lower())

    def __init__(self, *, name: str | None = None, description: str = "") -> None:
        self.name = name or self.name
        self.description = description or self.description

    @abstractmethod
    async def solve(self, task: str) -> str | Result:
        """Do the task. Any run that this starts shows in the trace and in `result.parts`."""

    async def ask(self, member: Member, task: str, *, label: str | None = None) -> Part:
        """Run a member. If it fails, that is in the part, unless it must stop the whole run."""
        scope = Scope.current()
        try:
            result = await runnable(member)._run(task, scope, Conversation(), {}, label=label)
        except Exception as error:
            scope.check(error)
            return Part("failed", getattr(error, "result", None), error)
        return Part("ok", result)

    def skip(self, member: Member) -> None:
        """Put on record that a member did not run."""
        scope, member = Scope.current(), runnable(member)
        with replace(scope, path=(*scope.path, member.name)).open(member._kind, member.name) as its:
            its.span.status = "skipped"

    async def _work(
        self, task: Any, scope: Scope, chat: Conversation, decisions: Decisions
    ) -> Result:
        scope.emit("start")
        deny_pending(chat)
        chat.add(Message("user", str(task)))
        answer = await self.solve(task)
        if isinstance(answer, Result):
            result = replace(answer, trace=scope.span)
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

    def __init__(self, function: Callable[[str], Any]) -> None:
        super().__init__(name=getattr(function, "__name__", None))
        self.function = function

    async def solve(self, task: str) -> str | Result:
        value = await threads.call(self.function, task)
        return value if isinstance(value, Result) else str(value)


def runnable(member: Member) -> Runnable:
    """An agent or a pattern as it is, and a function wrapped so that it runs like one."""
    if isinstance(member, Runnable):
        return member
    if not callable(member):
        raise SetupError(f"A member is an agent, a pattern or a function, not {member!r}.")
    return Function(member)
