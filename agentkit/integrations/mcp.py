"""Use the tools of any MCP server as an agent's tools."""

import asyncio
import os
import threading
import weakref
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from agentkit.conversion.schema import legal_names
from agentkit.errors import SetupError
from agentkit.integrations._mcp_schemas import legal_parameters
from agentkit.models.protocol import ToolSchema
from agentkit.system.origin import needs_extra
from agentkit.tools import Tool

with needs_extra("mcp"):
    from mcp import StdioServerParameters, types
    from mcp.shared.exceptions import ConnectionClosedError

    from agentkit.integrations._mcp_http import AccessDenied
    from agentkit.integrations._mcp_link import Link
    from agentkit.integrations._mcp_results import result_text

__all__ = ["MCPConnection"]


class MCPConnection:
    """A connection that stays open, across notebook cells too, until `close()`.

    Args:
        server: A command as a list, which is started and spoken to over stdio, or the URL of a
            server that speaks streamable HTTP.
        env: Variables for a command. It inherits only a few of yours, such as PATH, and no keys.
        cwd: The folder to start a command in.
        headers: Sent with each request to a URL.
        timeout: Seconds to wait for a tool call.
        start_timeout: Seconds to wait for the server to start and list its tools.
    """

    def __init__(
        self,
        server: str | Sequence[str | os.PathLike[str]],
        *,
        env: Mapping[str, str] | None = None,
        cwd: str | os.PathLike[str] | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float = 60,
        start_timeout: float = 60,
    ) -> None:
        self._server: str | StdioServerParameters
        # Keys travel in arguments, paths and queries, so the name for messages leaves those out.
        if isinstance(server, str) and server.startswith(("http://", "https://")):
            self._server, self._name = server, urlsplit(server).netloc.rpartition("@")[2]
        elif isinstance(server, Sequence) and server and not isinstance(server, str):
            command, *args = [os.fspath(part) for part in server]
            self._name = Path(command).name
            self._server = StdioServerParameters(
                command=command, args=args, env=dict(env or {}), cwd=Path(cwd or ".").resolve()
            )
        else:
            raise SetupError(
                'Give an http(s) URL, or a command as a list: [sys.executable, "server.py"].'
            )
        self._headers = dict(headers or {})
        self._secrets = [*self._headers.values(), *(env or {}).values()]
        self._timeout, self._start_timeout = timeout, start_timeout
        self._lock = threading.Lock()
        self._closed = False
        self._first = self._link = self._connect()

    def tools(
        self,
        *,
        only: Collection[str] | None = None,
        needs_approval: bool | Collection[str] = False,
        prefix: str = "",
    ) -> list[Tool]:
        """The server's tools, for `Agent(tools=...)`. Waits until the server has started.

        Args:
            only: The names of the tools to offer. By default, all.
            needs_approval: `True` for every tool, or the names of those that need it.
            prefix: Put before each name, to tell two servers' tools apart.
        """
        listed = {each.name: each for each in self._listed()}
        offered = listed.keys() if only is None else _known(only, listed)
        if isinstance(needs_approval, bool):
            needs_approval = list(listed) if needs_approval else []
        gated = _known(needs_approval, listed)
        names = legal_names(prefix + name for name in listed)
        return [
            self._tool(legal, listed[name], name in gated)
            for legal, prefixed in names.items()
            if (name := prefixed.removeprefix(prefix)) in offered
        ]

    def close(self) -> None:
        """Disconnect, and end the server's process if this connection started one."""
        with self._lock:
            self._closed = True
        self._link.close()

    def __enter__(self) -> Self:
        try:
            self._listed()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        try:
            return await asyncio.to_thread(self.__enter__)
        except asyncio.CancelledError:
            self._link.stop()
            raise

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self.close)

    def __repr__(self) -> str:
        return f"<MCPConnection to {self._name}{', closed' * self._closed}>"

    def _connect(self) -> Link:
        link = Link(self._server, self._headers, self._start_timeout)
        # A cell that is run again drops its old connection. Don't let the old server linger.
        weakref.finalize(self, link.stop)
        return link

    def _listed(self) -> list[types.Tool]:
        if (error := self._first.listed.exception()) is None:
            return self._first.listed.result()
        if isinstance(error, AccessDenied):
            raise SetupError(f"Could not connect to the MCP server {self._name}. {error}")
        why = str(error) or type(error).__name__
        if isinstance(error, TimeoutError):
            why = f"no answer within start_timeout={self._start_timeout:g} seconds"
        fix = "the URL and headers" if isinstance(self._server, str) else "that the command runs"
        said = f" It wrote:\n{self._first.log}" if self._first.log else ""
        message = f"Could not connect to the MCP server {self._name}: {why}. Check {fix}.{said}"
        for secret in (word for value in self._secrets for word in value.split() if len(word) > 7):
            message = message.replace(secret, "***")
        raise SetupError(message)

    def _tool(self, name: str, listed: types.Tool, needs_approval: bool) -> Tool:
        parameters, own_names = legal_parameters(listed.input_schema)

        async def invoke(arguments: dict[str, Any], _: object) -> str:
            own = {own_names.get(key, key): value for key, value in arguments.items()}
            result = await self._call(listed.name, own)
            if result.is_error:
                raise RuntimeError(result_text(result))
            return result_text(result)

        schema = ToolSchema(name, listed.description or listed.title or listed.name, parameters)
        return Tool(schema, invoke, needs_approval=needs_approval)

    async def _call(self, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        """Call once. A call that fails is never repeated, because it may have had its effect."""
        link = await self._open_link()
        if await link.is_lost():  # Ask first: after the call, we could not tell if it ran.
            await asyncio.to_thread(link.close)
            link = await self._open_link()
        try:
            return await asyncio.wait_for(link.call(name, arguments), self._timeout)
        except TimeoutError:
            problem = f"did not answer within {self._timeout:g} seconds"
        except (ConnectionError, ConnectionClosedError):
            problem = "stopped before it answered"
        await asyncio.to_thread(link.close)
        raise ConnectionError(
            f"The MCP server {self._name} {problem}, so the outcome of {name} is unknown. "
            "The next call will connect afresh."
        )

    async def _open_link(self) -> Link:
        """The link to the server, once it is ready. If the last one has stopped, a new one."""
        with self._lock:
            if self._closed:
                raise SetupError(f"{self!r} was used after close(). Make a new connection.")
            if self._link.stopping:
                self._link = self._connect()
            link = self._link
        try:
            await asyncio.wrap_future(link.listed)
        except AccessDenied:
            raise
        except Exception:
            raise ConnectionError(f"The MCP server {self._name} is down. Nothing ran.") from None
        return link


def _known(names: Collection[str], listed: Collection[str]) -> set[str]:
    """Names that the server really has. A misspelt one must not leave a tool without approval."""
    wanted = {names} if isinstance(names, str) else set(names)
    if unknown := sorted(wanted.difference(listed)):
        raise SetupError(
            f"The MCP server has no tool {unknown[0]!r}. Choose from: {', '.join(listed)}."
        )
    return wanted
