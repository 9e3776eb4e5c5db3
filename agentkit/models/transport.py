"""Sending a body through an SDK. What comes back is plain JSON: a body, or a stream's events."""

import asyncio
import json
from collections.abc import AsyncGenerator, Collection, Mapping
from functools import lru_cache
from typing import Any

import httpx2

from agentkit.errors import SetupError
from agentkit.models.failures import Unfinished
from agentkit.models.history import JSON


def encode(body: JSON, extra: Mapping[str, Any]) -> bytes:
    """A body with `Settings.extra` added, and without the fields that are `None`."""
    body = dict(body)
    for name, value in extra.items():
        both = isinstance(value, dict) and isinstance(body.get(name), dict)
        body[name] = body[name] | value if both else value
    body = {name: value for name, value in body.items() if value is not None}
    try:
        text = json.dumps(body, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except (TypeError, ValueError) as error:
        raise SetupError(f"Settings and tool schemas must hold only JSON: {error}.") from None
    return text.encode(errors="replace")  # Half an emoji, from a cut string, becomes "?".


async def post(client: Any, url: str, sent: bytes, seconds: float, stream: bool) -> Any:
    """Send through a client of ours. The SDK signs in and retries, and builds no typed objects."""
    options = {"timeout": _timeout(seconds), "security": {"bearer_auth": True}}  # No admin key.
    response = await client.post(
        url, content=sent, cast_to=httpx2.Response, options=options, stream=stream
    )
    return _events_in(response) if stream else response.json()


async def create(
    client: Any, resource: Any, sent: bytes, seconds: float, known: Collection[str]
) -> Any:
    """Send through a user's client. Clouds and monitors do their work on the way from `create`.

    `known` names the fields that `create` is sure to take.
    """
    extra = json.loads(sent)
    named = {name: extra.pop(name) for name in known if name in extra}
    # Between its tries, a client sleeps for as long as a service tells it to.
    async with asyncio.timeout(seconds and seconds * (getattr(client, "max_retries", 2) + 1)):
        answer = await resource.create(**named, extra_body=extra or None, timeout=_timeout(seconds))
    return _events_from(answer) if named.get("stream") else _plain(answer)


async def _events_in(response: httpx2.Response) -> AsyncGenerator[Any]:
    response.headers["content-type"] = "text/event-stream"  # Not every server says so.
    try:
        async for frame in httpx2.EventSource(response, max_event_size=None):
            # Gateways send blank frames to keep a connection open.
            if frame.data.strip() not in ("", "[DONE]") and isinstance(event := frame.json(), dict):
                if event.get("error"):
                    raise Unfinished(event)
                yield event
    finally:
        await response.aclose()


async def _events_from(stream: Any) -> AsyncGenerator[Any]:
    try:
        async for event in stream:
            yield _plain(event)
    finally:  # A monitor may have put a generator in the stream's place.
        await (stream.close() if hasattr(stream, "close") else stream.aclose())


def _plain(value: Any) -> Any:
    return value.to_dict(mode="json", warnings=False) if hasattr(value, "to_dict") else value


@lru_cache(maxsize=64)  # These are slow to make.
def _timeout(seconds: float) -> httpx2.Timeout:
    return httpx2.Timeout(seconds, connect=min(seconds or 5, 5))
