"""The connection to one MCP server, made again whenever it is lost.

The SDK's client must be opened and closed by the same task. No notebook cell lives that long, so
a task on a background loop holds the client, and callers on any thread send their requests there.
"""

import asyncio
import atexit
import contextvars
import math
import os
import tempfile
import threading
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import urlsplit

import anyio
from mcp import Client, StdioServerParameters, types
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from agentkit.errors import SetupError
from agentkit.integrations.mcp.client import AccessDenied, all_tools, connect, raise_if_denied

MIN_PATIENCE = 5
"""However short `timeout` is, a server gets these seconds to answer before it counts as hung."""

Holder = tuple[asyncio.Task[None], anyio.CancelScope] | None
"""The task that holds a client open, and the scope that ends it."""


class Link:
    """Any thread may use the public methods. The others run on the background loop."""

    def __init__(
        self,
        server: str | StdioServerParameters,
        headers: dict[str, str],
        timeout: float,
        start_timeout: float,
    ) -> None:
        # Keys travel in arguments, paths and queries, so the name for messages leaves those out.
        if isinstance(server, str):
            self.name, self._secrets = urlsplit(server).netloc.rpartition("@")[2], headers
        else:
            self.name, self._secrets = Path(server.command).name, server.env or {}
        self.closed = False
        self._server, self._headers = server, headers
        self._timeout, self._start_timeout = timeout, start_timeout
        self._process = os.getpid()
        self._loop = _background_loop(self._process)
        self._client: Client
        self._started: asyncio.Future[list[types.Tool]] | None = None
        self._holder: Holder = None
        atexit.register(self._close_at_exit)

    def list_tools(self) -> Future[list[types.Tool]]:
        """The tools that the server has now, or a `ConnectionError` that says why not."""
        return asyncio.run_coroutine_threadsafe(self._list_tools(), self._loop)

    def call(self, name: str, arguments: dict[str, Any]) -> Future[types.CallToolResult]:
        """Call once. A call that fails is never repeated, because it may have had its effect."""
        return asyncio.run_coroutine_threadsafe(self._call(name, arguments), self._loop)

    def close(self) -> Future[None]:
        """Disconnect for good. The future is done when the server's process has gone."""
        self.closed = True
        return asyncio.run_coroutine_threadsafe(self._close(), self._loop)

    async def _close(self) -> None:
        await _end(self._holder)
        atexit.unregister(self._close_at_exit)

    def _close_at_exit(self) -> None:
        if os.getpid() == self._process:  # A fork has no background loop to wait for.
            self.close().result()

    async def _call(self, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        try:
            # Find a lost server first: after the call, we could not tell whether it had run.
            with suppress(MCPError):  # One that answers with an error is there.
                await self._list_tools()
        except AccessDenied:
            raise
        except ConnectionError:
            raise ConnectionError(f"The MCP server {self.name} is down. Nothing ran.") from None
        try:
            with anyio.fail_after(self._timeout):  # The SDK tells the server to drop this request.
                return await self._client.call_tool(name, arguments)
        except TimeoutError:
            problem = f"did not answer within {self._timeout:g} seconds"
        except ConnectionClosedError as error:
            raise_if_denied(error)
            problem = "stopped before it answered"
        raise ConnectionError(
            f"The MCP server {self.name} {problem}, so the outcome of {name} is unknown."
        )

    async def _list_tools(self) -> list[types.Tool]:
        if (started := self._started) and started.done() and not self.closed:
            try:
                # When this runs out, every call that was sent earlier has had all of its time.
                with anyio.fail_after(max(self._timeout, MIN_PATIENCE)):
                    return await all_tools(self._client)
            except (TimeoutError, ConnectionClosedError, SessionNotFoundError) as error:
                raise_if_denied(error)
                if self._started is started:  # Otherwise another request has replaced it.
                    self._started = None
        if self.closed:
            raise SetupError(f"The connection to {self.name} was used after close(). Make another.")
        if self._started is None:
            self._started, scope = self._loop.create_future(), anyio.CancelScope()
            holding = self._hold(self._started, scope, earlier=self._holder)
            # An empty context, so that the task does not keep this caller's run in memory.
            self._holder = self._loop.create_task(holding, context=contextvars.Context()), scope
        return await asyncio.shield(self._started)

    async def _hold(
        self, started: asyncio.Future[list[types.Tool]], scope: anyio.CancelScope, earlier: Holder
    ) -> None:
        """Connect, and stay connected until `scope` is cancelled. Then the SDK ends the process."""
        await _end(earlier)
        failure: BaseException = ConnectionError("it was closed while starting")
        # A real file, because a notebook's stderr cannot be handed to another process.
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
            try:
                with scope, anyio.fail_after(self._start_timeout) as starting:
                    async with connect(self._server, self._headers, log) as self._client:
                        started.set_result(await all_tools(self._client))
                        starting.deadline = math.inf
                        await anyio.sleep_forever()
            except Exception as error:
                failure = error
            if self._started is started:
                self._started = None
            if not started.done():
                started.set_exception(self._explain(failure, log))

    def _explain(self, failure: BaseException, log: TextIO) -> ConnectionError:
        """Why the server did not start, with the end of its stderr and none of its keys."""
        while isinstance(failure, BaseExceptionGroup):
            failure = failure.exceptions[0]
        message = f"Could not connect to the MCP server {self.name}"
        if isinstance(failure.__cause__, AccessDenied):
            return AccessDenied(f"{message}. {failure.__cause__}")
        why = str(failure) or type(failure).__name__
        if isinstance(failure, TimeoutError):
            why = f"no answer within start_timeout={self._start_timeout:g} seconds"
        fix = "the URL and headers" if isinstance(self._server, str) else "that the command runs"
        message += f": {why}. Check {fix}."
        log.seek(max(0, log.seek(0, os.SEEK_END) - 4000))
        if lines := log.read().strip().splitlines()[-5:]:
            message += "\n".join([" It wrote:", *lines])
        for word in " ".join(self._secrets.values()).split():
            message = message.replace(word, "***") if len(word) > 7 else message
        return ConnectionError(message)


@cache
def _background_loop(process: int) -> asyncio.AbstractEventLoop:
    """One for each process, because a fork does not inherit the thread."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="mcp", daemon=True).start()
    return loop


async def _end(holder: Holder) -> None:
    if holder:
        task, scope = holder
        scope.cancel()
        await asyncio.wait([task])
