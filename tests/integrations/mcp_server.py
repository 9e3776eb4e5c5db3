"""An MCP server for the tests. Give it a port to serve HTTP instead of stdio."""

import asyncio
import os
import signal
import sys
import time

from mcp.server import MCPServer
from mcp.server.mcpserver import Image
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import BlobResourceContents, EmbeddedResource
from pydantic import BaseModel

server = MCPServer("test")
notes = []


class Point(BaseModel):
    x: int
    y: int


@server.tool()
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@server.tool()
def note(text: str) -> str:
    """Keep a note, and list the notes kept so far."""
    notes.append(text)
    return ",".join(notes)


@server.tool(name="geometry.area")
def area(corner: Point) -> int:
    """The area between the origin and a corner."""
    return corner.x * corner.y


@server.tool()
def pid() -> int:
    return os.getpid()


@server.tool()
def variable(name: str) -> str:
    return os.environ.get(name, "unset")


@server.tool()
def picture() -> Image:
    return Image(data=b"png", format="png")


@server.tool()
def receipts():
    bill = BlobResourceContents(uri="file:///bill.pdf", blob="JVBERi0=")
    return ["Two.", Image(data=b"GIF89a", format="gif"), EmbeddedResource(resource=bill)]


@server.tool()
def refuse() -> str:
    raise ToolError("Out of stock.")


@server.tool()
def die() -> str:
    os._exit(1)


@server.tool()
async def wait(seconds: float = 120) -> str:
    try:
        await asyncio.sleep(seconds)
    except asyncio.CancelledError:
        notes.append("cancelled")
        raise
    return "waited"


@server.tool()
def change(add: str = "", remove: str = "") -> None:
    if add:
        server.add_tool(lambda: add, name=add)
    if remove:
        server.remove_tool(remove)


@server.tool()
async def hang() -> str:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    time.sleep(120)  # blocks the whole server, which no longer notices that its input has closed
    return "too late"


if __name__ == "__main__":
    if len(sys.argv) > 1:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
