"""Claims as MCP tools. The caller is whoever the gate in signin.py has put in `request.user`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from claims import MAX_REQUEST, Claims, as_receipt, checked
from ledger import Claim, Expense, Refused
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import Base64Bytes
from signin import Person
from starlette.applications import Starlette

from tools import POLICY


@contextmanager
def caller(ctx: Context) -> Iterator[Person]:
    """The SDK hides the message of any exception but its own."""
    request: Any = ctx.request_context.request
    try:
        yield request.user
    except Refused as error:
        raise ToolError(str(error)) from None


def mcp_app(claims: Claims) -> Starlette:
    """It answers at /mcp, and keeps nothing between requests, so any process can answer."""
    server = MCPServer("expenses", instructions=POLICY, log_level="WARNING")

    @server.tool()
    def submit_claim(ctx: Context, expense: Expense | None = None, receipt: str = "") -> Claim:
        """Claim an expense. Give its details, a receipt (an image or a PDF, in base64), or both.

        Only the status "paid" means that it was paid. If it is "waiting", a manager must decide,
        which may take days: ask again with get_claim.
        """
        with caller(ctx) as person:
            file = as_receipt(checked(Base64Bytes, receipt)) if receipt else None
            claim = claims.submit(person, expense, file)
            if claim.status not in ("paid", "waiting"):
                raise Refused(str(claim))
            return claim

    @server.tool()
    def get_claim(ctx: Context, id: str) -> Claim:
        """Get a claim's status."""
        with caller(ctx) as person:
            return claims.get(person, id)

    return server.streamable_http_app(
        stateless_http=True,
        json_response=True,
        max_request_body_size=MAX_REQUEST,
        # Host and Origin are checked in front of this, by the same rules as for the page.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
