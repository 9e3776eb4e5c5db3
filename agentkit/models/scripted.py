"""A stand-in that says what it was told to, in order. For tests, and for planned failures."""

from __future__ import annotations

import asyncio
import inspect
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from agentkit.errors import SetupError
from agentkit.messages import ToolCall
from agentkit.models.protocol import Reply, Request
from agentkit.models.usage import Usage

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


def estimate_usage(request: Request, reply: Reply) -> Usage:
    """The usage of a model that has no tokens of its own, at four characters to a token."""
    read = [request.instructions, json.dumps(request.output_schema or "")]
    read += [tool.name + tool.description + json.dumps(tool.parameters) for tool in request.tools]
    for message in request.messages:
        read += [message.text, *(_written(call) + call.result for call in message.calls)]
    written = [reply.text, *map(_written, reply.calls)]
    tokens = (-(-sum(map(len, texts)) // 4) for texts in (read, written))
    return Usage(1, next(tokens), next(tokens), estimated=True)


def _written(call: ToolCall) -> str:
    return call.name + json.dumps(call.arguments, default=str)
