"""Requests to a running engine, over llama.cpp's HTTP API."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from typing import Any

import httpx2

from agentkit.errors import ModelError
from agentkit.models.history import JSON
from agentkit.models.local.engine import CONTEXT, Engine


class Client:
    """A connection to the engine, for one request of an agent.

    `timeout` is the seconds of silence to allow, once the engine has begun on our request.
    """

    def __init__(self, engine: Engine, timeout: float | None, on_status: Callable[[str], None]):
        self.timeout, self.on_status = timeout, on_status
        self.http = httpx2.AsyncClient(
            base_url=engine.url,
            headers={"Authorization": f"Bearer {engine.key}", "Content-Type": "application/json"},
            timeout=None,
            limits=httpx2.Limits(max_keepalive_connections=0),  # The engine closes a used one.
            trust_env=False,  # A proxy in the environment must not get what is meant for loopback.
            verify=False,  # This is plain HTTP, and loading certificates would take time.
        )

    async def call(self, path: str, body: JSON | None = None) -> Any:
        """Ask for something that does not wait in the engine's queue."""
        response = await self.http.request("POST" if body else "GET", path, content=_encode(body))
        if response.is_error:
            raise _refusal(response.json()["error"])
        return response.json()

    async def generate(self, path: str, body: JSON, on_event: Callable[[JSON], None]) -> list[JSON]:
        """Stream a reply, and return its events. Closing the connection stops the engine."""
        content = _encode(body | {"stream": True, "return_progress": True})
        events: list[JSON] = []
        try:
            # The clock starts with the first event, so waiting behind other requests is free.
            async with (
                asyncio.timeout(None) as clock,
                self.http.stream("POST", path, content=content) as response,
            ):
                if response.is_error:
                    raise _refusal(json.loads(await response.aread())["error"])
                async for event in _events(response):
                    if self.timeout:
                        clock.reschedule(asyncio.get_running_loop().time() + self.timeout)
                    self.on_status(_status(event))
                    on_event(event)
                    events.append(event)
        except TimeoutError:
            raise ModelError(
                f"The local LLM wrote nothing for {self.timeout:g} seconds. Close programs that "
                "keep the processor busy, or wait longer with Settings(timeout=...)."
            ) from None
        return events


def too_long(tokens: int, context: int = CONTEXT) -> ModelError:
    """The error for a prompt that leaves no room for a reply."""
    return ModelError(
        f"The prompt has {tokens:,} tokens, and the local LLM holds {context:,} with its reply. "
        "Nothing was trimmed. Send less: use Session(max_turns=...), or shorten the instructions "
        "or the tools' results.",
        outage=False,
    )


async def _events(response: httpx2.Response) -> AsyncIterator[JSON]:
    async for sent in httpx2.EventSource(response):
        if sent.data.startswith("{"):
            event = json.loads(sent.data)
            if "error" in event:
                raise _refusal(event["error"])
            yield event


def _status(event: JSON) -> str:
    progress = event.get("prompt_progress")
    if progress and progress["processed"] < progress["total"]:
        return f"reading, {progress['processed']:,} of {progress['total']:,} tokens"
    return "writing"


def _refusal(error: JSON) -> ModelError:
    if error.get("type") == "exceed_context_size_error":
        return too_long(error["n_prompt_tokens"], error["n_ctx"])
    said = " ".join(str(error.get("message")).split())[:300]
    return ModelError(
        f'The local LLM could not answer. It said: "{said}" Check the agent\'s tools and '
        "settings, and that AGENTKIT_LOCAL_FILE, if it is set, names a chat model.",
        outage=False,
    )


def _encode(body: JSON | None) -> bytes:
    if body is None:
        return b""
    given = {name: value for name, value in body.items() if value is not None}
    return json.dumps(given, ensure_ascii=False).encode(errors="replace")
