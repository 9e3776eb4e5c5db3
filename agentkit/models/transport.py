"""Sending JSON through a provider's SDK, which signs in and retries.

A connection belongs to the event loop that opened it, so each loop gets its own pools. All of a
loop's SDK clients share them, which makes one client for each tenant's key cheap.
"""

import asyncio
import json
import os
from collections.abc import AsyncIterator, Callable, Collection, Iterable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from http.cookiejar import CookieJar
from ipaddress import ip_address
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx2

from agentkit.errors import SetupError
from agentkit.models import browser
from agentkit.models.failures import NO_CREDIT, retry_after
from agentkit.models.history import JSON
from agentkit.system.browser import IN_BROWSER

MAX_CLIENTS = 256
LONGEST_WAIT = 60
"""Seconds. If a service asks for more before the next try, the request fails at once."""
NO_RETRY = {"x-should-retry": "false"}
"""Both SDKs obey this header in a response."""
ABOUT_THIS_COMPUTER = [f"X-Stainless-{n}" for n in ("OS", "Arch", "Runtime", "Runtime-Version")]
"""No service needs these headers, and each one costs CPU in every request."""
TOO_SLOW = httpx2.TimeoutException if IN_BROWSER else httpx2.ReadTimeout

OnEvent = Callable[[JSON], None] | None

_certificates = cache(httpx2.create_ssl_context)
_timeout = lru_cache(64)(lambda seconds: httpx2.Timeout(seconds, connect=min(seconds or 5, 5)))
_loops: dict[asyncio.AbstractEventLoop, tuple[Callable[..., Any], AsyncIterator[Any]]] = {}


@dataclass(frozen=True, repr=False)  # A debugger or a test report must not show the key.
class Endpoint:
    """Where requests go, and as whom."""

    url: str
    key: str
    account: tuple[tuple[str, str | None], ...] | None = None
    """Headers that name your own account. `None` if the key is not the one in your settings."""


class Pool(httpx2.AsyncClient):
    """Connections that tell the SDKs when another try would not help."""

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if IN_BROWSER:
            browser.prepare(request)
        try:
            response = await super().send(request, **options)
        except TOO_SLOW:
            # The service is probably still writing this reply, and would charge for each try.
            marked = {"timed_out": True}
            return httpx2.Response(408, headers=NO_RETRY, request=request, extensions=marked)
        if response.is_error:
            await response.aread()
            patience = min(LONGEST_WAIT, request.extensions["timeout"]["read"] or LONGEST_WAIT)
            is_final = NO_CREDIT.search(response.text) or "image input" in response.text
            if is_final or (retry_after(response) or 0) > patience:
                response.headers.update(NO_RETRY)
        return response


class NoCookies(CookieJar):
    """Tenants share a pool, so one's cookie must not go with another's request."""

    def extract_cookies(self, response: object, request: object) -> None:
        pass  # A policy that refuses cookies would still spend CPU on parsing them.


async def post(client: Any, url: str, sent: bytes, seconds: float, on_event: OnEvent) -> Any:
    """Send through a client of ours, which then spends no CPU on typed objects."""
    options = {"timeout": _timeout(seconds), "security": {"bearer_auth": True}}  # No admin key.
    response = await client.post(
        url, content=sent, cast_to=httpx2.Response, options=options, stream=bool(on_event)
    )
    if not on_event:
        return response.json()
    response.headers["content-type"] = "text/event-stream"  # Not every server says so.
    async with aclosing(response):
        async for frame in httpx2.EventSource(response, max_event_size=None):
            if frame.data.lstrip().startswith("{"):  # Other frames only keep a connection open.
                on_event(json.loads(frame.data))


async def create(
    resource: Any, known: Collection[str], sent: bytes, seconds: float, on_event: OnEvent
) -> Any:
    """Send through a user's client. Clouds and monitors do their work on the way from `create`.

    `known` names the fields that `create` is sure to take.
    """
    extra = json.loads(sent)
    named = {name: extra.pop(name) for name in known if name in extra}
    # A client tries three times, and in between sleeps for as long as a service tells it to.
    async with asyncio.timeout(seconds and seconds * 3):
        answer = await resource.create(**named, extra_body=extra or None, timeout=_timeout(seconds))
    if not on_event:
        return answer.to_dict(mode="json", warnings=False)
    try:
        async for event in answer:
            on_event(event.to_dict(mode="json", warnings=False))
    finally:  # A monitor may have put a generator in the stream's place.
        await (answer.close() if hasattr(answer, "close") else answer.aclose())


async def client_for(adapter: type, endpoint: Endpoint) -> Any:
    """This loop's SDK client for an adapter's class and an endpoint."""
    loop = asyncio.get_running_loop()
    if loop not in _loops:
        for closed in [other for other in list(_loops) if other.is_closed()]:
            _loops.pop(closed, None)
        keeper = _keep_clients()
        _loops[loop] = await anext(keeper), keeper
    return _loops[loop][0](adapter, endpoint)


async def _keep_clients() -> AsyncIterator[Callable[..., Any]]:
    # A generator, because asyncio closes those just before it closes their loop.
    pools: dict[str | None, Pool] = {}

    def make_client(adapter: Any, to: Endpoint) -> Any:
        proxy, sdk = proxy_for(httpx2.URL(to.url)), adapter.sdk()
        pool = pools[proxy] = pools.get(proxy) or _open_pool(proxy)
        headers = _headers(to, sdk, adapter.account_headers)
        return sdk.AsyncClient(
            api_key=to.key, base_url=to.url, http_client=pool, default_headers=headers
        )

    try:
        yield lru_cache(MAX_CLIENTS)(make_client)
    finally:
        for pool in pools.values():
            await pool.aclose()


def _headers(endpoint: Endpoint, sdk: Any, account_headers: Iterable[str]) -> dict[str, object]:
    """The SDKs add headers from the environment. Those go only with your own key."""
    lines = os.getenv(f"{sdk.__name__.upper()}_CUSTOM_HEADERS", "").splitlines()
    custom = [line.partition(":")[0].strip() for line in lines]
    unwanted = [*ABOUT_THIS_COMPUTER, *account_headers]
    if endpoint.account is None:
        omitted = {name: sdk.omit for name in unwanted + custom if name.lower() != "authorization"}
        return omitted | {"Authorization": f"Bearer {endpoint.key}"}
    omitted = {name: sdk.omit for name in unwanted if name.lower() not in map(str.lower, custom)}
    return omitted | {name: value for name, value in endpoint.account if value}


def _open_pool(proxy: str | None) -> Pool:
    if IN_BROWSER:  # It sees to connections, proxies, certificates and cookies.
        return Pool(trust_env=False)
    limits = httpx2.Limits(max_connections=1000, max_keepalive_connections=100)
    options: JSON = {"limits": limits, "cookies": NoCookies(), "follow_redirects": True}
    # Not chained, because the cause would show the proxy's password.
    with suppress(ImportError, ValueError, OSError, httpx2.InvalidURL):
        return Pool(proxy=proxy, trust_env=False, verify=_certificates(), **options)
    raise SetupError(
        "HTTPS_PROXY, HTTP_PROXY, ALL_PROXY or SSL_CERT_FILE cannot be used. Write a proxy as "
        'http://HOST:PORT, or as socks5://HOST:PORT after pip install "httpx2[socks]".'
    )


def proxy_for(url: httpx2.URL) -> str | None:
    """The proxy for an address, if any. Unlike in the SDKs, this computer never has one."""
    is_here = url.host.rstrip(".").rpartition(".")[2] == "localhost"
    with suppress(ValueError):
        is_here = ip_address(url.host).is_loopback or ip_address(url.host).is_unspecified
    proxies = {} if is_here else getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(url.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
