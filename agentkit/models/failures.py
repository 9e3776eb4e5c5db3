"""From what an SDK raises to a short error that names the fix and holds no key."""

import json
import re
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2

from agentkit.errors import ModelError
from agentkit.models.protocol import OutOfCredit
from agentkit.system.keys import redact

NO_CREDIT = re.compile(
    "insufficient_quota|billing_not_active|credit_balance_exhausted|credit balance is too low|"
    "spend[_ ]limit|API usage limits"
)
"""How services say that waiting will not help. A plain "quota" may be only this minute's."""
BAD_KEY = re.compile("API key not valid|pass a valid API key|Incorrect API key")
"""Some services answer a bad key with a 400."""
OUR_MISTAKE = re.compile("invalid_|image|context_length_exceeded|data_residency_mismatch")
"""Codes that are no outage, even when they come in a reply that began well."""
UNREADABLE = (json.JSONDecodeError, UnicodeError, LookupError, TypeError, AttributeError)
"""What reading a reply of some other form raises."""


class Unfinished(Exception):
    """The service began a reply and did not complete it."""

    def __init__(self, body: object) -> None:
        self.body = body
        """Its reason, if it gave one. The SDKs' errors have the same attribute."""


@dataclass(repr=False)
class Service:
    """What an error may say about where a request went."""

    name: str
    url: httpx2.URL
    proxy: str | None
    secrets: tuple[str, ...]
    key_source: str
    url_source: str
    if_down: str
    if_unknown: str


def explain(error: Exception, service: Service, timeout: float) -> ModelError:
    """The error for a request that failed."""
    name, causes = service.name, list(_causes(error))
    response, status = getattr(error, "response", None), getattr(error, "status_code", None)
    words = redact(
        " ".join(" ".join(_words(getattr(error, "body", None))).split()), *service.secrets
    )
    said = f' It said: "{words[:300]}"' if words else ""
    kinds = {kind.__name__ for kind in type(error).__mro__}  # Both SDKs name their errors alike.
    timed_out = bool(kinds & {"TimeoutError", "TimeoutException", "APITimeoutError"})
    timed_out = timed_out or "timed_out" in getattr(response, "extensions", {})  # See `Pool`.

    if timed_out and not _find(causes, httpx2.ConnectTimeout):
        fix = "Try again, or wait longer with Settings(timeout=...)."
        return ModelError(f"{name} did not answer within {timeout:g} seconds. {fix}")
    status = status if (status or 0) >= 300 else None  # An error in a stream comes with a 200.
    if status == 402 or NO_CREDIT.search(complaint(error)):
        problem = f"The account for {name} is out of credit.{said} Add credit, or raise its limit."
        return OutOfCredit(problem, status=status, outage=False)
    if status:
        problem = _rejected(status, said, service)
        return ModelError(problem, status=status, retry_after=retry_after(response))
    if "APIConnectionError" in kinds:
        return _unreachable(causes, service)
    if kinds & {"Unfinished", "HTTPError", "APIError"}:
        fields = error_in(getattr(error, "body", None))
        if OUR_MISTAKE.search(str(fields.get("code") or fields.get("type"))):
            return ModelError(f"{name} rejected the request.{said}", outage=False)
        return ModelError(f"{name} broke off its reply.{said} Try again.")
    if isinstance(error, UNREADABLE):
        problem = f"The reply from {_address(service.url)} is not in the form that {name} uses."
        return ModelError(f"{problem} Check the address in {service.url_source}.", outage=False)
    # Such as a cloud client that finds no credentials.
    return ModelError(f"The SDK client for {name} failed. {_brief(error, service)}", outage=False)


def error_in(body: Any) -> dict[str, Any]:
    """The fields of an error, whether they are the whole body or lie under "error"."""
    error = (body.get("error") or body) if isinstance(body, dict) else None
    return error if isinstance(error, dict) else {}


def complaint(error: Exception) -> str:
    """All that a service said in an error, with its codes."""
    labels = "code", "type", "param", "details", "error_code"
    return " ".join(_words(getattr(error, "body", None), labels))


def retry_after(response: Any) -> float | None:
    """The seconds that a response asks us to wait, in any of the forms that the SDKs obey."""
    headers = response.headers
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return min(max(0.0, float(headers[name]) * unit), 1e9)  # JSON has no infinity.
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None


def _rejected(status: int, said: str, service: Service) -> str:
    name = service.name
    if status == 401 or BAD_KEY.search(said):  # Its words often quote a part of the key.
        return f"{name} refused the API key. Put a valid one in {service.key_source}."
    if status == 403:
        return f"{name} refused access.{said} Check what the key in {service.key_source} may use."
    if status == 404:
        return f"{_address(service.url)} does not know {name}.{said} {service.if_unknown}"
    if status == 429:
        return f"{name} is over its rate limit or quota.{said} Wait, or check the account."
    if status >= 500:
        return f"{name} failed with status {status}.{said} Try again in a moment."
    if "anthropic-workspace-id" in said:
        return f"{name} needs a workspace.{said} For your own key, set ANTHROPIC_WORKSPACE_ID."
    fix = "Check the agent's settings and tools, and the length of the conversation."
    return f"{name} rejected the request with status {status}.{said} {fix}"


def _unreachable(causes: list[BaseException], service: Service) -> ModelError:
    """Say where the connection was going, and why it failed. The SDKs say only that it did."""
    where, fix, outage = _address(service.url), service.if_down, True
    if service.proxy:
        where += f" through the proxy {_address(httpx2.URL(service.proxy))}"
        fix = "Check the proxy, or add this host to NO_PROXY."
    cause = _find(causes, httpx2.TimeoutException, ssl.SSLError, socket.gaierror, ConnectionError)
    if isinstance(cause, ssl.SSLCertVerificationError):
        fix, outage = "If you trust its issuer, name that in SSL_CERT_FILE.", False
    elif getattr(cause, "reason", "") in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
        fix, outage = "Check whether the address should begin with http or https.", False
    problem = f"{service.name} could not be reached at {where}."
    return ModelError(f"{problem} {fix} ({_brief(cause or causes[-1], service)})", outage=outage)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """An error, and then what led to it."""
    for _ in range(20):  # A chain can be a circle.
        if error is None:
            return
        yield error
        if isinstance(error, BaseExceptionGroup):  # One for each address that a name has.
            error = error.exceptions[0]
        else:
            error = error.__cause__ or error.__context__


def _find(causes: list[BaseException], *kinds: type) -> BaseException | None:
    return next((each for each in causes if isinstance(each, kinds)), None)


def _words(body: object, also: tuple[str, ...] = ()) -> Iterator[str]:
    """The sentences in an error's body. Each service nests them in its own way."""
    if isinstance(body, list):
        for item in body:
            yield from _words(item, also)
    elif isinstance(body, dict):
        # A gateway puts the real error in metadata.raw, and a validator its field in loc.
        for key in ("error", "message", "detail", "loc", "msg", "metadata", "raw", *also):
            yield from _words(body.get(key), also)
    elif isinstance(body, str):
        inner = None
        with suppress(ValueError, RecursionError):
            inner = json.loads(body)
        yield from (isinstance(inner, dict | list) and list(_words(inner, also))) or [body]


def _brief(error: BaseException, service: Service) -> str:
    return redact(f"{type(error).__name__}: {error}", *service.secrets).removesuffix(": ")[:200]


def _address(url: httpx2.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"  # With no password.
