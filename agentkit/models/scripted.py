"""A stand-in that says what it was told to, in order. For tests, and for planned failures."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from agentkit.errors import SetupError
from agentkit.messages import ToolCall
from agentkit.models.prices import estimate_usage
from agentkit.models.protocol import Reply, Request

Line = str | ToolCall | Sequence[ToolCall] | Reply | Exception


class ScriptedModel:
    """Not an LLM: each request gets the next reply of a script.

    A reply is text, a `ToolCall`, a list of them, a whole `Reply`, an exception to raise, or a
    function from the `Request` to one of those. As a `with` block, it checks that none is left.
    """

    name = "script"

    def __init__(
        self, replies: Iterable[Line | Callable[[Request], Line]], *, delay: float = 0
    ) -> None:
        if isinstance(replies, str) or not isinstance(replies, Iterable):
            raise SetupError('ScriptedModel takes a list of replies: ScriptedModel(["Hello."]).')
        self._replies = list(replies)
        self._delay = delay
        self.requests: list[Request] = []
        """Every request so far."""

    async def respond(self, request: Request) -> Reply:
        number = len(self.requests)
        self.requests.append(request)
        if number >= len(self._replies):
            raise SetupError(
                f"The script ran out: it has {len(self._replies)} replies, and this is request "
                f"{number + 1}. Add a reply, or make a new ScriptedModel to start again."
            )
        await asyncio.sleep(self._delay)
        line = self._replies[number]
        line = line(request) if callable(line) else line
        line = await line if inspect.isawaitable(line) else line
        if isinstance(line, Exception):
            raise line
        if isinstance(line, Reply):
            return line
        if isinstance(line, str):
            reply = Reply(line)
        else:
            reply = Reply(calls=[line] if isinstance(line, ToolCall) else line)
        return replace(reply, usage=estimate_usage(request, reply))

    def check_finished(self) -> None:
        """Raise if any reply was never asked for."""
        if (left := len(self._replies) - len(self.requests)) > 0:
            raise SetupError(
                f"The script has {left} of its {len(self._replies)} replies left over. Remove "
                "them, or look at the trace to see why the run ended early."
            )

    def __enter__(self) -> ScriptedModel:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is None:
            self.check_finished()
