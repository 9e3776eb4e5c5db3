"""The routes."""

import uuid
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from opentelemetry import trace
from pydantic import BaseModel, Field, StrictBool, StringConstraints
from replies import AsciiJSON, explain, respond
from team import build_team
from tenants import digest, owners
from turns import off_loop, open_session, take_turn

from agentkit import AgentKitError, Model, SQLiteStore
from agentkit.integrations.otel import instrument
from tools import Account

MAX_BODY_BYTES = 64 * 1024
NO_SESSION = "You have no session with this id. POST /api/chat starts one."

SessionId = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
Text = Annotated[str, StringConstraints(pattern=r"[^\s\x00-\x1f]", max_length=8000)]
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


class Chat(BaseModel, extra="forbid"):
    message: Text
    session_id: SessionId | None = None


class Approval(BaseModel, extra="forbid"):
    session_id: SessionId
    decisions: dict[Text, StrictBool] = Field(min_length=1)


async def authenticate(request: Request, bearer: Bearer) -> Account:
    """The API key says who is asking. Nothing else in a request has a say."""
    if not (tenant := bearer and request.app.state.owners.get(digest(bearer.credentials))):
        fix = "Send a valid API key in the header Authorization: Bearer KEY."
        raise HTTPException(401, fix, {"WWW-Authenticate": "Bearer"})
    trace.get_current_span().set_attribute("tenant.id", tenant.id)
    return Account(tenant, request.app.state.ledger)


Caller = Annotated[Account, Depends(authenticate)]
routes = APIRouter(prefix="/api", default_response_class=AsciiJSON)


@routes.post("/chat")
async def chat(body: Chat, request: Request, account: Caller) -> Any:
    """Send a message. With `Accept: text/event-stream`, the answer comes as events."""
    return await run(request, account, body.session_id or uuid.uuid4().hex, body.message)


@routes.post("/approvals")
async def decide(body: Approval, request: Request, account: Caller) -> Any:
    """Approve or deny the calls that a reply listed as `pending`, and let the run go on."""
    return await run(request, account, body.session_id, body.decisions)


@routes.get("/sessions/{session_id}")
async def read(session_id: SessionId, request: Request, account: Caller) -> Any:
    """The conversation so far and what waits for approval, for a client that lost its place."""
    session = await open_session(request.app.state.store, account, session_id)
    pending = await off_loop(lambda: list(map(account.describe, session.pending)))
    if not (history := await off_loop(lambda: session.history)):
        raise HTTPException(404, NO_SESSION)
    said = [{"role": each.role, "text": each.text} for each in history if each.text]
    return {"messages": said, "pending": pending}


@routes.delete("/sessions/{session_id}", status_code=204)
async def delete(session_id: SessionId, request: Request, account: Caller) -> None:
    """Erase a conversation for good. A call that waits for approval in it will never run."""
    session = await open_session(request.app.state.store, account, session_id)
    if not await off_loop(lambda: session.history):
        raise HTTPException(404, NO_SESSION)
    await off_loop(session.delete)


async def run(request: Request, account: Account, id: str, said: str | dict[str, bool]) -> Any:
    team, store = request.app.state.team, request.app.state.store
    return await respond(request, id, partial(take_turn, team, store, account, id, said))


async def refuse(request: Request, error: Exception) -> AsciiJSON:
    if isinstance(error, RequestValidationError):  # FastAPI's own answer would echo the input.
        wrong = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:5]]
        fix = "/docs shows the JSON to send, as application/json. A message must not be blank."
        return AsciiJSON({"detail": f"{'; '.join(wrong)}. {fix}"}, 422)
    told = explain(error)
    return AsciiJSON({"detail": told.detail}, told.status_code, told.headers)


def create_app(
    keys: dict[str, str],
    folder: Path,
    backup: Model | str | None = None,
    tracer_provider: trace.TracerProvider | None = None,
) -> FastAPI:
    """The service, for these API keys by tenant id. It keeps its files in `folder`."""
    app = FastAPI(
        title="Tenant API",
        max_body_size=MAX_BODY_BYTES,
        exception_handlers={AgentKitError: refuse, RequestValidationError: refuse},
        telemetry={"tracer_provider": tracer_provider, "operation_spans": False},
    )
    if tracer_provider:  # FastAPI makes a span for each request, and the agents' spans go under it.
        instrument(tracer_provider)
    app.state.team, app.state.owners = build_team(backup), owners(keys)
    app.state.store, app.state.ledger = SQLiteStore(folder / "sessions.db"), folder / "refunds.db"
    app.include_router(routes)
    return app
