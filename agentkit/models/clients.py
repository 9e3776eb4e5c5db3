"""SDK clients, kept for reuse.

A connection belongs to the event loop that opened it, so each loop gets its own pool. All of a
loop's clients share that pool, which makes one client for each tenant's key cheap.
"""

import asyncio
import os
from collections.abc import AsyncIterator, Callable
from functools import cache, lru_cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any, NamedTuple

import httpx2

MAX_CLIENTS = 256


class Endpoint(NamedTuple):
    """Where requests go, and as whom."""

    url: str
    key: str
    yours: bool = False
    """Whether this is the provider's key in your settings, as opposed to a tenant's."""
    organization: str | None = None
    project: str | None = None

    def __repr__(self) -> str:
        return "Endpoint(...)"  # A debugger or a test report must not show the key.

    def headers(self, variable: str, omit: object) -> dict[str, object]:
        """An SDK adds the headers in an environment variable. They go only with your own key."""
        if self.yours:
            return {}
        names = (line.partition(":")[0].strip() for line in os.getenv(variable, "").splitlines())
        omitted = {name: omit for name in names if name.lower() != "authorization"}
        return omitted | {"Authorization": f"Bearer {self.key}"}


Connect = Callable[[Endpoint, httpx2.AsyncClient], Any]

_pools: dict[asyncio.AbstractEventLoop, tuple[Callable[..., Any], AsyncIterator[Any]]] = {}
_certificates = cache(httpx2.create_ssl_context)


async def client_for(connect: Connect, endpoint: Endpoint) -> Any:
    """This loop's client for an endpoint, made by `connect` the first time."""
    loop = asyncio.get_running_loop()
    if loop not in _pools:
        for other in list(_pools):
            if other.is_closed():
                _pools.pop(other, None)
        pool = _open_pool()
        http = await anext(pool)
        _pools[loop] = lru_cache(MAX_CLIENTS)(lambda make, where: make(where, http)), pool
    return _pools[loop][0](connect, endpoint)


async def _open_pool() -> AsyncIterator[httpx2.AsyncClient]:
    # A generator, because asyncio closes those just before it closes their loop.
    http = httpx2.AsyncClient(
        verify=_certificates(),
        limits=httpx2.Limits(max_connections=1000, max_keepalive_connections=100),
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),  # Tenants share this pool.
        follow_redirects=True,
    )
    try:
        yield http
    finally:
        await http.aclose()
