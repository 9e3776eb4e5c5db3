"""Use the tools of any MCP server as an agent's tools.

client.py sets up the SDK's client, and link.py keeps it connected. schemas.py and results.py turn
what a server says into what a model can read.
"""

import asyncio
import os
import weakref
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from agentkit.errors import SetupError
from agentkit.models.protocol import ToolSchema
from agentkit.system.origin import needs_extra
from agentkit.tools import Tool

with needs_extra("mcp"):
    from mcp import MCPError, StdioServerParameters, types

    from agentkit.integrations.mcp.link import Link
    from agentkit.integrations.mcp.results import result_value
    from agentkit.integrations.mcp.schemas import legal_parameters, spelling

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
        target: str | StdioServerParameters
        if isinstance(server, str) and server.startswith(("http://", "https://")):
            target = server
        elif isinstance(server, Sequence) and server and not isinstance(server, str):
            command, *args = [os.fspath(part) for part in server]
            target = StdioServerParameters(
                command=command, args=args, env=dict(env or {}), cwd=Path(cwd or ".").resolve()
            )
        else:
            raise SetupError(
                'Give an http(s) URL, or a command as a list: [sys.executable, "server.py"].'
            )
        self._link = Link(target, dict(headers or {}), timeout, start_timeout)
        self._spellings: dict[str, str] = {}
        # A cell that is run again drops its old connection. Don't let the old server linger.
        weakref.finalize(self, self._link.close)

    def tools(
        self,
        *,
        only: Collection[str] | None = None,
        needs_approval: bool | Collection[str] = False,
        prefix: str = "",
    ) -> list[Tool]:
        """The tools that the server has now, for `Agent(tools=...)`. Starts it if need be.

        Args:
            only: The names of the tools to offer. By default, all.
            needs_approval: `True` for every tool, or the names of those that need it.
            prefix: Put before each name, to tell two servers' tools apart.
        """
        try:
            listed = {each.name: each for each in self._link.list_tools().result()}
        except (ConnectionError, MCPError) as error:
            raise SetupError(str(error)) from None
        offered = listed.keys() if only is None else _known(only, listed)
        if isinstance(needs_approval, bool):
            needs_approval = list(listed) if needs_approval else []
        gated = _known(needs_approval, listed)
        # A name is never given to a second tool: a call that waits for approval is stored by name.
        self._spellings = spelling([prefix + name for name in listed], self._spellings)
        return [
            self._tool(self._spellings[prefix + name], listed[name], name in gated)
            for name in listed
            if name in offered
        ]

    def close(self) -> None:
        """Disconnect, and end the server's process if this connection started one."""
        self._link.close().result()

    def __enter__(self) -> Self:
        try:
            self.tools()
        except BaseException:
            self._link.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        try:
            return await asyncio.to_thread(self.__enter__)
        except asyncio.CancelledError:
            self._link.close()
            raise

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self.close)

    def __repr__(self) -> str:
        return f"<MCPConnection to {self._link.name}{', closed' * self._link.closed}>"

    def _tool(self, name: str, listed: types.Tool, needs_approval: bool) -> Tool:
        parameters, own_names = legal_parameters(listed.input_schema)

        async def invoke(arguments: dict[str, Any], _: object) -> object:
            own = {own_names.get(key, key): value for key, value in arguments.items()}
            result = await asyncio.wrap_future(self._link.call(listed.name, own))
            if result.is_error:
                raise RuntimeError(result_value(result))
            return result_value(result)

        schema = ToolSchema(name, listed.description or listed.title or listed.name, parameters)
        return Tool(schema, invoke, needs_approval=needs_approval)


def _known(names: Collection[str], listed: Collection[str]) -> set[str]:
    """Names that the server really has. A misspelt one must not leave a tool without approval."""
    wanted = {names} if isinstance(names, str) else set(names)
    if unknown := sorted(wanted.difference(listed)):
        raise SetupError(
            f"The MCP server has no tool {unknown[0]!r}. Choose from: {', '.join(listed)}."
        )
    return wanted
