"""From a run to an HTTP response: JSON or events, errors that leak nothing, and hanging up."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse, StreamingResponse

from agentkit import Event, LimitExceeded, ModelError, SessionBusy


def explain(error: Exception) -> HTTPException:
    """What the client is told. The error's own words are for you, and go only to the log."""
    if isinstance(error, SessionBusy):
        return HTTPException(409, "Another request has this session.", {"Retry-After": "1"})
    if isinstance(error, LimitExceeded):
        limit = f"The run reached its {error.limit} limit. Ask for less at a time."
        return HTTPException(504 if error.limit == "seconds" else 422, limit)
    logging.error("A run failed: %r", error)  # No traceback: a cause may quote a provider's key.
    if isinstance(error, ModelError):
        return HTTPException(502, "The model failed to answer. Try again in a moment.")
    return HTTPException(500, "Something is wrong on our side. The server's log has the details.")


class AsciiJSON(JSONResponse):
    """JSON with every other character escaped, so it is safe to print in any terminal."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, allow_nan=False).encode()


async def respond(request: Request, id: str, start: Callable[[Any], Awaitable[Any]]) -> Any:
    """Run `start(on_event)`, and answer in the form that the client accepts."""
    loop, events = asyncio.get_running_loop(), asyncio.Queue[Event | None]()

    def put(event: Event | None) -> None:
        if not event or (event.kind != "result" and (event.kind, len(event.path)) != ("start", 1)):
            loop.call_soon_threadsafe(events.put_nowait, event)

    async def frames(event: Event | None) -> AsyncIterator[str]:
        yield frame("session", session_id=id)
        while event:  # Only a tool's name: its result may hold more than a client should see.
            details = {"tool": event.call.name} if event.call else {}
            details |= {"text": event.text} if event.text else {}
            yield frame(event.kind, agent=event.agent, **details)
            event = await events.get()
        try:
            if not running.cancelled():
                yield frame("result", **running.result())
        except Exception as error:
            told = explain(error)
            yield frame("error", status=told.status_code, detail=told.detail)

    streaming = "text/event-stream" in request.headers.get("accept", "")
    running = asyncio.ensure_future(start(put if streaming else None))
    running.add_done_callback(lambda _: put(None))
    # After the body, a client can only hang up. The server would let the run go on.
    request.state.hung_up = asyncio.ensure_future(request.receive())
    request.state.hung_up.add_done_callback(lambda _: running.cancel())
    first = await events.get()  # Until the model's first sign of life, an error can be a status.
    if running.cancelled():
        raise HTTPException(499, "The client hung up.")
    if not streaming or (not first and running.exception()):
        return running.result()
    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return StreamingResponse(frames(first), headers=headers, media_type="text/event-stream")


def frame(kind: str, **data: Any) -> str:
    return f"event: {kind}\ndata: {json.dumps(data)}\n\n"
