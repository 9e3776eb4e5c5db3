"""The page, and the one app that serves it beside MCP and A2A."""

from pathlib import Path
from typing import Any

from a2a_server import CARD_PATH, a2a_routes
from assistant import Visit, assistant
from claims import MAX_RECEIPT, MAX_REQUEST, TOO_LARGE, Claims, as_receipt
from ledger import Expense, NotFound, Refused
from mcp_server import mcp_app
from signin import COOKIE, Gate, SignIn
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.templating import Jinja2Templates
from starlette.types import ASGIApp
from starlette.websockets import WebSocket
from team import unreadable
from web_chat import serve_chat

from agentkit import Session, SessionBusy
from agentkit.widgets import asset
from tools import CURRENCY, LIMITS, POLICY

PAGE = Path(__file__).parent / "page"
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; frame-ancestors 'none'; form-action 'self'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
templates = Jinja2Templates(PAGE)
templates.env.globals.update(currency=CURRENCY, categories=LIMITS, policy=POLICY, limit=MAX_RECEIPT)


class Pages:
    """Starlette calls a plain method on a thread, so those may wait for the store."""

    def __init__(self, claims: Claims, sign_in: SignIn) -> None:
        self.claims, self.sign_in = claims, sign_in

    def show(self, request: Request, name: str, status: int = 200, **values: Any) -> Response:
        values |= {"me": request.user, "people": self.claims.people}
        return templates.TemplateResponse(request, f"{name}.html", values, status)

    async def enter(self, request: Request) -> Response:
        if request.method != "POST":
            return self.show(request, "sign_in")
        if not (person := self.sign_in.by_secret(str((await request.form()).get("secret")))):
            return self.show(request, "sign_in", 401, problem="That is nobody's secret.")
        response = RedirectResponse("/", 303)
        self.sign_in.remember(person, response, secure=request.url.scheme == "https")
        return response

    def leave(self, request: Request) -> Response:
        response = RedirectResponse("/sign-in", 303)
        response.delete_cookie(COOKIE)
        return response

    def home(self, request: Request) -> Response:
        mine, inbox = self.claims.mine(request.user), self.claims.inbox(request.user)
        return self.show(request, "home", mine=mine, inbox=inbox, unreadable=unreadable())

    def claim(self, request: Request) -> Response:
        claim = self.claims.get(request.user, request.path_params["id"])
        return self.show(request, "claim", claim=claim, traces=self.claims.traces(claim))

    def receipt(self, request: Request) -> Response:
        file = self.claims.receipt(request.user, request.path_params["id"])
        return Response(file.data, media_type=file.media_type)

    async def submit(self, request: Request) -> Response:
        async with request.form(max_files=1, max_fields=10) as form:
            file, receipt = form.get("receipt"), None
            if isinstance(file, UploadFile) and file.filename:
                receipt = as_receipt(await file.read())
            details = {name: form[name] for name in Expense.model_fields if form.get(name)}
        claim = await run_in_threadpool(self.claims.submit, request.user, details, receipt)
        return PlainTextResponse(str(claim), 201 if claim.status in ("paid", "waiting") else 422)

    async def decide(self, request: Request) -> Response:
        form, id = await request.form(max_files=0), request.path_params["id"]
        given = (str(form.get(name, "")) for name in ("choice", "amount", "reason"))
        claim = await run_in_threadpool(self.claims.decide, request.user, id, *given)
        return PlainTextResponse(str(claim))

    async def chat(self, socket: WebSocket) -> None:
        def session() -> Session:
            return Session(f"chat:{socket.user.id}", store=self.claims.store, max_turns=10)

        visit = Visit(socket.user, self.claims)
        await serve_chat(socket, assistant, session, context=visit, max_bytes=MAX_RECEIPT)


def refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, SessionBusy):
        return PlainTextResponse("This claim is being decided right now. Reload the page.", 409)
    return PlainTextResponse(str(error), 404 if isinstance(error, NotFound) else 422)


async def guard(request: Request, call_next: RequestResponseEndpoint) -> Response:
    """A body that does not declare its size is stopped while it is read, by the next middleware."""
    if int(request.headers.get("content-length", 0)) > MAX_REQUEST:
        return PlainTextResponse(TOO_LARGE, 413)
    response = await call_next(request)
    response.headers.update(HEADERS)
    return response


def create_app(claims: Claims, sign_in: SignIn, hosts: list[str]) -> ASGIApp:
    """`hosts` are the names that it answers to, besides this computer's own."""
    pages = Pages(claims, sign_in)
    app = mcp_app(claims)  # It has to start and stop with the server, so the rest is added to it.
    app.router.routes += [
        Route("/", pages.home),
        Route("/sign-in", pages.enter, methods=["GET", "POST"], max_body_size=1000),
        Route("/sign-out", pages.leave, methods=["POST"]),
        Route("/claims", pages.submit, methods=["POST"]),
        Route("/claims/{id}", pages.claim),
        Route("/claims/{id}/receipt", pages.receipt),
        Route("/claims/{id}/decision", pages.decide, methods=["POST"]),
        WebSocketRoute("/chat", pages.chat),
        Route("/widget.js", lambda _: Response(asset("chat.js"), media_type="text/javascript")),
        Route("/widget.css", lambda _: Response(asset("chat.css"), media_type="text/css")),
        Mount("/static", StaticFiles(directory=PAGE / "static")),
        *a2a_routes(claims),
    ]
    app.exception_handlers.update({Refused: refusal, SessionBusy: refusal})
    app.user_middleware += [
        Middleware(TrustedHostMiddleware, ["localhost", "127.0.0.1", "[::1]", *hosts]),
        Middleware(BaseHTTPMiddleware, guard),
        Middleware(RequestBodyLimitMiddleware, MAX_REQUEST),
        Middleware(Gate, sign_in, ("/sign-in", "/static/", CARD_PATH)),
    ]
    return app
