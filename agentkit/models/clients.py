"""SDK clients, kept for reuse, and the connections under them.

A connection belongs to the event loop that opened it, so each loop gets its own pools. All of a
loop's clients share them, which makes one client for each tenant's key cheap.
"""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from http.cookiejar import CookieJar
from ipaddress import ip_address
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx2

from agentkit.errors import SetupError
from agentkit.models.failures import NO_CREDIT, retry_after

MAX_CLIENTS = 256
LONGEST_WAIT = 60
"""Seconds. If a service asks for more before the next try, the request fails at once."""
NO_RETRY = {"x-should-retry": "false"}
"""Both SDKs obey this header in a response."""
ABOUT_THIS_COMPUTER = [f"X-Stainless-{n}" for n in ("OS", "Arch", "Runtime", "Runtime-Version")]
"""No service needs these headers, and each one costs CPU in every request."""

_certificates = cache(httpx2.create_ssl_context)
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
        try:
            response = await super().send(request, **options)
        except httpx2.ReadTimeout:
            # The service is probably still writing this reply, and would charge for each try.
            marked = {"timed_out": True}
            return httpx2.Response(408, headers=NO_RETRY, request=request, extensions=marked)
        if response.is_error:
            await response.aread()
            patience = min(LONGEST_WAIT, request.extensions["timeout"]["read"] or LONGEST_WAIT)
            if NO_CREDIT.search(response.text) or (retry_after(response) or 0) > patience:
                response.headers.update(NO_RETRY)
        return response


class NoCookies(CookieJar):
    """Tenants share a pool, so one's cookie must not go with another's request."""

    def extract_cookies(self, response: object, request: object) -> None:
        pass


async def client_for(adapter: type, endpoint: Endpoint) -> Any:
    """This loop's SDK client for an adapter's class and an endpoint."""
    loop = asyncio.get_running_loop()
    if loop not in _loops:
        for other in list(_loops):
            if other.is_closed():
                _loops.pop(other, None)
        keeper = _keep_clients()
        _loops[loop] = await anext(keeper), keeper
    return _loops[loop][0](adapter, endpoint)


async def _keep_clients() -> AsyncIterator[Callable[..., Any]]:
    # A generator, because asyncio closes those just before it closes their loop.
    pools: dict[str | None, Pool] = {}

    def make_client(adapter: Any, endpoint: Endpoint) -> Any:
        proxy, sdk = proxy_for(httpx2.URL(endpoint.url)), adapter.sdk()
        if proxy not in pools:
            pools[proxy] = _open_pool(proxy)
        where = {"api_key": endpoint.key, "base_url": endpoint.url, "http_client": pools[proxy]}
        headers = _headers(endpoint, sdk, adapter.account_headers)
        return sdk.AsyncClient(**where, default_headers=headers)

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
    try:
        return Pool(
            proxy=proxy,
            trust_env=False,
            verify=_certificates(),
            limits=httpx2.Limits(max_connections=1000, max_keepalive_connections=100),
            cookies=NoCookies(),
            follow_redirects=True,
        )
    except ImportError:
        problem = 'A SOCKS proxy is set, which needs a package: pip install "httpx2[socks]"'
    except (ValueError, httpx2.InvalidURL):  # Its message would show the proxy's password.
        problem = (
            "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY cannot be used. "
            "Write it as http://HOST:PORT or socks5://HOST:PORT."
        )
    except OSError as error:
        problem = f"Certificates cannot be read ({error}). Correct SSL_CERT_FILE or SSL_CERT_DIR."
    raise SetupError(problem)


def proxy_for(url: httpx2.URL) -> str | None:
    """The proxy for an address, if any. Unlike in the SDKs, this computer never has one."""
    is_here = url.host.rstrip(".").rpartition(".")[2] == "localhost"
    with suppress(ValueError):
        is_here = ip_address(url.host).is_loopback or ip_address(url.host).is_unspecified
    proxies = {} if is_here else getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(f"{url.host}:{url.port}" if url.port else url.host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
