"""From what an SDK raises to a short error that names the fix and holds no key."""

import json
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2

from agentkit.errors import ModelError, describe
from agentkit.models import browser
from agentkit.models.protocol import OutOfCredit, Request
from agentkit.system.browser import IN_BROWSER
from agentkit.system.keys import redact

NO_CREDIT = re.compile(
    "insufficient_quota|billing_not_active|credit_balance_exhausted|credit balance is too low|"
    "spend[_ ]limit|API usage limits"
)
"""How services say that waiting will not help. A plain "quota" may be only this minute's."""
BAD_KEY = re.compile("API key not valid|pass a valid API key|Incorrect API key")
"""Some services answer a bad key with a 400."""
OUR_MISTAKE = re.compile("invalid_|context_length_exceeded|data_residency_mismatch")
"""Codes that are no outage, even when they come in a reply that began well."""
FILES = re.compile(r"(?i)image|pdf|\bfile|\bdocument\b|multi-?modal|content\S* must be|content\[]")
"""What a service names when its model cannot see, or when it will not take one of the files."""
BAD_TLS = re.compile("CERTIFICATE_VERIFY_FAILED|WRONG_VERSION_NUMBER|RECORD_LAYER_FAILURE")
BROKEN = httpx2.RemoteProtocolError, httpx2.ReadError
SEND_LESS = "Send smaller or fewer files. Earlier turns count too: see Session(max_turns=...)."
FIXES = {
    403: "Check what the key in {0.key_source} may use.",
    429: "Wait, or check the account's rate limit and quota.",
    400: "Check the agent's settings and tools, and the length of the conversation.",
    500: "Try again in a moment.",
}


class Unfinished(Exception):
    """The service began a reply and did not complete it."""

    def __init__(self, body: object) -> None:
        self.body = body
        """Its reason, if it gave one. The SDKs' errors have the same attribute."""


def explain(error: Any, model: Any, request: Request, where: str, *secrets: str) -> ModelError:
    """The error for a request that a `ServiceModel` sent to `where`, and that failed."""
    response, status = getattr(error, "response", None), status_of(error)
    kinds = {kind.__name__ for kind in type(error).__mro__}  # Both SDKs name their errors alike.
    words = " ".join(redact(_words(getattr(error, "body", None)), *secrets).split())[:300]
    said = f' It said: "{words}"' if words else ""
    cause = redact(describe(error.__cause__ or error), *secrets).removesuffix(": ")[:200]
    missing = model.if_missing.format(model)
    kind, outage = ModelError, None

    gave_up = "timed_out" in getattr(response, "extensions", ())  # See `Pool`.
    is_late = gave_up or kinds & {"TimeoutError", "TimeoutException", "APITimeoutError"}
    if is_late and not isinstance(error.__cause__, httpx2.ConnectTimeout):
        status, seconds = None, request.settings.timeout
        problem = f"did not answer within {seconds:g} seconds. Raise Settings(timeout=...)."
    elif status == 402 or NO_CREDIT.search(complaint(error)):
        kind, outage = OutOfCredit, False
        problem = f"is out of credit.{said} Add credit to the account, or raise its limit."
    elif status == 401 or BAD_KEY.search(said):  # Its words often quote a part of the key.
        problem = f"refused the API key. Put a valid one in {model.key_source}."
    elif request.attachments and is_about_files(error):
        fix = "Choose a model that reads such files, make them smaller, or send their text."
        problem, outage = f"cannot see the attached files.{said} {fix}", False
    elif status == 404:
        problem = f"was not found at {where}.{said} {missing}"
    elif status:
        fix = FIXES.get(status, FIXES[500 if status >= 500 else 400]).format(model)
        if "anthropic-workspace-id" in said:
            fix = "For your own key, set ANTHROPIC_WORKSPACE_ID."
        problem = f"failed with status {status}.{said} {fix}"
    elif "APIConnectionError" in kinds and not isinstance(error.__cause__, BROKEN):
        outage = not BAD_TLS.search(cause)
        fix = missing if outage else "Check http or https, or trust its issuer with SSL_CERT_FILE."
        fix = browser.why_unreachable(where) if IN_BROWSER else fix
        problem = f"could not be reached at {where}. {fix} ({cause})"
    elif kinds & {"Unfinished", "HTTPError", "APIError"}:
        problem, outage = f"broke off its reply.{said}", not OUR_MISTAKE.search(complaint(error))
    else:  # A web page in place of JSON, or a cloud's client that cannot sign in.
        problem = f"gave no readable reply. Check the address in {model.url_source} ({cause})"
        outage = False
    wait = retry_after(response) if response is not None else None
    return kind(f"{model.name} {problem}", status=status, retry_after=wait, outage=outage)


def status_of(error: Exception) -> int | None:
    """The HTTP status of a failure. An error inside a stream came with a 200, and has none."""
    status = getattr(error, "status_code", 0)
    return status if status >= 300 else None


def is_about_files(error: Exception) -> bool:
    """Whether a service refused a request's images or PDFs. Each has its own status for that."""
    status = status_of(error)
    may_be = status in (None, 400, 404, 415, 422, 500)
    return status == 413 or bool(may_be and FILES.search(complaint(error)))


def complaint(error: Exception) -> str:
    """All that a service said in an error, with its codes."""
    return _words(getattr(error, "body", None), "code", "type", "param", "details", "error_code")


def retry_after(response: Any) -> float | None:
    """The seconds that a response asks us to wait, in any of the forms that the SDKs obey."""
    headers = response.headers
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return min(max(0.0, float(headers[name]) * unit), 1e9)  # JSON has no infinity.
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None


def _words(body: object, *also: str) -> str:
    """The sentences in an error's body. Each service nests them in its own way."""
    if isinstance(body, dict):
        # A gateway puts the real error in metadata.raw, and a validator its field in loc.
        keys = "error", "message", "detail", "loc", "msg", "metadata", "raw", *also
        body = [body.get(key) for key in keys]
    if isinstance(body, list):
        return " ".join(filter(None, (_words(item, *also) for item in body)))
    if not isinstance(body, str):
        return ""
    with suppress(ValueError, RecursionError):
        return _words(json.loads(body), *also) or body
    return body
