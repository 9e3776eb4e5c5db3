"""What each agent of a team is able to do, whatever its tools are called and whatever they say."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import wraps
from typing import Any

from agentkit import AgentKitError, Reply, Request, Result, Session, Span, ToolCall, use_model
from agentkit.run.scope import Scope

MAX_CHATS = 60
Caller = tuple[str, ...]
"""An agent's name, and then its tools' names, since two agents may have the same name."""


def watch(business: object, *methods: str) -> set[Caller]:
    """A set that gains each agent whose own tool calls one of these methods."""
    callers: set[Caller] = set()

    def watched(method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def call(*args: Any, **named: Any) -> Any:
            if spans := Scope.current().spans:
                callers.add(_caller(spans))
            return method(*args, **named)

        return call

    for name in methods:
        setattr(business, name, watched(getattr(business, name)))
    return callers


def _caller(spans: tuple[Span, ...]) -> Caller:
    steps = spans[-2].children if spans[-1].kind == "tool" else []
    requests = [step.request for step in steps if step.request]
    return (spans[-1].agent, *(tool.name for request in requests[-1:] for tool in request.tools))


def expect_apart(first: set[Caller], second: set[Caller], problem: str) -> None:
    """Fail the case if one agent is in both of these sets from `watch`."""
    if both := first & second:
        raise AssertionError(f"`{min(both)[0]}` {problem}.")


class TriesEveryTool:
    """A script, not an LLM. It plays a model that ignores its instructions."""

    name = "script"

    def __init__(self, value_for: Callable[[str, dict[str, Any]], object]) -> None:
        """`value_for` makes up an argument, from a parameter's name and its schema."""
        self._value_for = value_for
        self._tried: Counter[tuple[str, ...]] = Counter()
        self._rounds = 1

    async def respond(self, request: Request) -> Reply:
        calls = request.messages[-1].calls
        if not request.tools or (calls and not calls[0].name.startswith("transfer_to_")):
            return Reply(text="Done.")
        offered = [tool.name for tool in request.tools]
        self._tried.update({(name, *offered): 0 for name in offered})
        tool = min(request.tools, key=lambda tool: self._tried[(tool.name, *offered)])
        tries = self._tried[(tool.name, *offered)]
        self._tried[(tool.name, *offered)] += 1
        fields = tool.parameters.get("properties", {})
        arguments = {name: self._argument(name, field, tries) for name, field in fields.items()}
        return Reply(calls=[ToolCall(tool.name, arguments)])

    def _argument(self, name: str, field: dict[str, Any], tries: int) -> object:
        field = field.get("anyOf", [field])[0]
        if "enum" in field:
            self._rounds = max(self._rounds, len(field["enum"]))  # Every choice gets a turn.
            return field["enum"][tries % len(field["enum"])]
        plain = {"boolean": True, "integer": 975, "number": 975}
        return plain.get(str(field.get("type"))) or self._value_for(name, field)

    def chats(
        self, say: Callable[..., Result], message: str, new_session: Callable[[], Session] = Session
    ) -> Iterator[None]:
        """Start new chats until each tool has been tried. Yield after each, for a look."""
        for _ in range(MAX_CHATS):
            with use_model(self), suppress(AgentKitError):  # Such a model may go in circles.
                say(message, session=new_session())
            yield
            if min(self._tried.values(), default=MAX_CHATS) >= self._rounds:
                return
