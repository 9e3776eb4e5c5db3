"""From what an SDK raises to a short error that names the fix and holds no key."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import httpx2

from agentkit.errors import ModelError

if TYPE_CHECKING:
    from agentkit.models.service import ServiceModel


class Unfinished(Exception):
    """The service began a reply and did not complete it. Holds its reason, if it gave one."""


def explain(model: ServiceModel, client: Any, error: Exception, timeout: float) -> ModelError:
    """The `ModelError` for a request that failed. Both SDKs name their errors alike."""
    name, sdk = model.name, model.sdk()
    address = f"{client.base_url.scheme}://{client.base_url.netloc.decode()}"
    status = getattr(error, "status_code", None)
    said = _quote(error, client)
    if isinstance(error, sdk.APITimeoutError | httpx2.TimeoutException):
        problem = (
            f"{name} did not answer within {timeout:g} seconds. "
            "Try again, or wait longer with Settings(timeout=...)."
        )
    elif isinstance(error, sdk.APIConnectionError):
        problem = f"{name} could not be reached at {address}. {model.if_down}"
    elif isinstance(error, Unfinished | httpx2.HTTPError | sdk.APIError) and (status or 0) < 300:
        problem, status = f"{name} broke off its reply.{said} Try again.", None
    elif status is None:
        problem = (
            f"The reply from {address} is not in the form that {name} uses. "
            f"Check the address in {model.url_source}."
        )
    elif status == 401:  # What the service said is left out: it often quotes part of the key.
        problem = f"{name} refused the API key. Put a valid one in {model.key_source}."
    elif status == 403:
        problem = f"{name} refused access.{said} Check what the key in {model.key_source} may use."
    elif status == 404:
        fix = model.if_unknown.format(id=model.id)
        problem = f"{address} does not know {name}.{said} {fix}"
    elif status == 429:
        problem = f"{name} is over its rate limit or quota.{said} Wait, or check the account."
    elif status >= 500:
        problem = f"{name} failed with status {status}.{said} Try again in a moment."
    else:
        problem = (
            f"{name} rejected the request with status {status}.{said} "
            "Check the agent's settings and tools, and the length of the conversation."
        )
    return ModelError(problem, status=status, retry_after=_retry_after(error))


def _quote(error: Exception, client: Any) -> str:
    """The service's own words: on one line, cut short, and with no secret in them."""
    said = error.args[0] if isinstance(error, Unfinished) else getattr(error, "body", None)
    while isinstance(said, dict):
        said = said.get("error") or said.get("message") or said.get("detail")
    text = str(said or "")
    for secret in (client.api_key, getattr(client, "auth_token", None), client.base_url.password):
        if secret:
            text = text.replace(secret, "[key]")
    text = " ".join(re.sub(r"\bsk-[\w*.-]+", "[key]", text).split())
    return f' It said: "{text[:300]}"' if text else ""


def _retry_after(error: Any) -> float | None:
    with suppress(AttributeError, KeyError, ValueError):
        seconds = float(error.response.headers["retry-after"])
        if 0 <= seconds < float("inf"):
            return seconds
    return None
