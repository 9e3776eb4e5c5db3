"""The SDK's client, over stdio or HTTP."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TextIO
from urllib.parse import urlsplit

import httpx2
from mcp import Client, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client

MAX_PAGES = 1000
DENIALS = {
    401: "The server answered 401: you must authenticate. Give MCPConnection a valid, unexpired "
    'token, as in headers={"Authorization": "Bearer ..."}. OAuth sign-in is not supported.',
    403: "The server answered 403: access is forbidden. Authenticate with a token that has "
    'permission, as in MCPConnection(url, headers={"Authorization": "Bearer ..."}).',
}


class AccessDenied(httpx2.RequestError, ConnectionError):
    """The server wants credentials, or better ones."""


@asynccontextmanager
async def connect(
    server: str | StdioServerParameters, headers: dict[str, str], log: TextIO
) -> AsyncIterator[Client]:
    """A client with no cache, so that it asks the server each time."""
    if isinstance(server, StdioServerParameters):
        async with Client(stdio_client(server, errlog=log), cache=None) as client:
            yield client
        return
    is_local = urlsplit(server).hostname in ("localhost", "127.0.0.1", "::1")
    http = httpx2.AsyncClient(
        headers=headers,
        timeout=None,
        event_hooks={"response": [_check_status]},
        # With a transport of its own, a client ignores HTTP_PROXY and the like.
        transport=httpx2.AsyncHTTPTransport() if is_local else None,
    )
    transport = streamable_http_client(server, http_client=http, keep_open_on_network_error=True)
    async with http, Client(transport, cache=None) as client:
        yield client


async def all_tools(client: Client) -> list[types.Tool]:
    """Every page of the server's tools."""
    tools: list[types.Tool] = []
    cursor = None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if (cursor := page.next_cursor) is None:  # An empty string is a cursor like any other.
            return tools
    raise ConnectionError(f"its list of tools goes on past the limit of {MAX_PAGES:,} pages")


def raise_if_denied(error: Exception) -> None:
    """Raise the `AccessDenied` behind an error of the SDK, if there is one."""
    if isinstance(error.__cause__, AccessDenied):
        raise error.__cause__ from None


async def _check_status(response: httpx2.Response) -> None:
    """The SDK hides a status, but it passes on a `RequestError` as the cause of its own error."""
    request, status = response.request, response.status_code
    if request.method == "POST" and status in DENIALS:
        raise AccessDenied(DENIALS[status])
    # The protocol says 404 for a session that is unknown, and many servers say 400.
    has_session = "mcp-session-id" in request.headers
    if status == 400 and has_session and b'"tools/list"' in await request.aread():
        raise httpx2.RequestError("The server no longer knows the session.")
