"""`web_fetch`: a tool that reads a web page as clean text.

The model chooses the URL, and a page it has read can talk it into choosing badly. So the tool
refuses addresses inside your own network unless you name them.
"""

import asyncio
import ipaddress
import socket
from collections.abc import Coroutine, Iterable
from contextlib import aclosing

import httpx2

from agentkit.errors import SetupError
from agentkit.integrations.web.text import page_text, plain_text
from agentkit.tools import ToolFunction, tool

__all__ = ["FetchError", "is_public", "web_fetch"]

_HTML = ("text/html", "application/xhtml+xml")
_GLOBAL_IPV6 = ipaddress.ip_network("2000::/3")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class FetchError(Exception):
    """A page was refused or could not be read. In a run, the model is told why."""


def is_public(address: str) -> bool:
    """Whether an IP address is on the open internet: not private, loopback or otherwise special."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        # Some IPv6 addresses are an IPv4 address in an envelope. Judge what is inside.
        nat64 = ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64 else None
        if (inner := ip.ipv4_mapped or ip.sixtofour or nat64) is not None:
            return is_public(str(inner))
        return ip in _GLOBAL_IPV6 and ip.is_global
    return ip.is_global and not ip.is_multicast


def web_fetch(
    *,
    allow: Iterable[str] = (),
    public: bool = True,
    max_bytes: int = 2_000_000,
    max_characters: int = 20_000,
    max_redirects: int = 5,
    timeout: float = 15,
) -> ToolFunction[Coroutine[None, None, str]]:
    """Make a tool, named `web_fetch`, that takes a URL and returns the page's text.

    Args:
        allow: Sites to fetch even if they are private, such as "http://localhost:8000".
        public: Whether to fetch from the open web as well.
        max_bytes: The largest page to accept, counted after decompression.
        max_characters: Text beyond this is cut, and the model is told.
        max_redirects: How many redirects to follow. Each is checked like the first URL.
        timeout: Seconds for the whole download, redirects included.
    """
    try:
        allowed = {_origin(_parse(site)) for site in ([allow] if isinstance(allow, str) else allow)}
    except FetchError as error:
        raise SetupError(f"In `allow`: {error}") from None

    async def download(url: httpx2.URL) -> tuple[httpx2.URL, httpx2.Response, bytes]:
        """Follow redirects by hand, so that every hop is checked."""
        for _ in range(max_redirects + 1):
            addresses = await _checked_addresses(url, allowed, public)
            # A bare transport has no proxy, cookies or stored logins, and follows no redirect.
            async with (
                httpx2.AsyncHTTPTransport() as transport,
                aclosing(await _get(transport, url, addresses)) as response,
            ):
                if not response.has_redirect_location:
                    return url, response, await _body(url, response, max_bytes)
            url = _parse(str(url.join(response.headers["location"])))
        raise FetchError(f"Gave up at the limit of {max_redirects} redirects.")

    async def web_fetch(url: str) -> str:
        """Fetch a web page and read its text.

        Args:
            url: The page's address, starting with http:// or https://.
        """
        try:
            async with asyncio.timeout(timeout):
                page, response, body = await download(_parse(url))
            read = page_text if _media_type(response) in _HTML else plain_text
            text = await asyncio.to_thread(read, body, response.charset_encoding, max_characters)
        except TimeoutError:
            raise FetchError(f"{url} took longer than the limit of {timeout:g} seconds.") from None
        # One ValueError is a table whose merged cells run into millions.
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
            raise FetchError(f"Could not fetch {url}: {error!r}") from None
        if len(text) > max_characters:
            text = f"{text[:max_characters]}\n\n(Cut at {max_characters:,} characters.)"
        return f"[{page}]\n{text or 'The page has no text. It may need JavaScript.'}"

    return tool(web_fetch)


async def _checked_addresses(url: httpx2.URL, allowed: set[str], public: bool) -> list[str]:
    if _origin(url) not in allowed and not public:
        sites = ", ".join(sorted(allowed)) or "no site"
        raise FetchError(f"Refused {url}: this tool may fetch only from {sites}.")
    host = url.raw_host.decode("ascii")
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    if _origin(url) not in allowed and not all(map(is_public, addresses)):
        raise FetchError(
            f"Refused {url}: it is a private or loopback address. The programmer can allow it "
            f'with web_fetch(allow=["{_origin(url)}"]).'
        )
    return addresses


async def _get(
    transport: httpx2.AsyncHTTPTransport, url: httpx2.URL, addresses: list[str]
) -> httpx2.Response:
    """Connect to an address that was checked: asked again, DNS could give another."""
    request = httpx2.Request(
        "GET",
        url.copy_with(host=addresses[0]),
        headers={"Host": url.netloc.decode(), "User-Agent": "agentkit", "Accept-Encoding": "gzip"},
        extensions={"sni_hostname": url.raw_host.decode(), "timeout": {"connect": 5}},
    )
    try:
        return await transport.handle_async_request(request)
    except (httpx2.ConnectError, httpx2.ConnectTimeout):
        if len(addresses) == 1:
            raise
        return await _get(transport, url, addresses[1:])


async def _body(url: httpx2.URL, response: httpx2.Response, max_bytes: int) -> bytes:
    if not response.is_success:
        raise FetchError(f"{url} answered {response.status_code} {response.reason_phrase}.")
    kind = _media_type(response)
    if not (kind.startswith("text/") or kind.endswith(("json", "xml"))):
        raise FetchError(f"{url} is {kind}. This tool reads only web pages and text.")
    body = bytearray()
    async for chunk in response.aiter_bytes():  # decompressed, a megabyte at a time at most
        body += chunk
        if len(body) > max_bytes:
            raise FetchError(f"{url} is larger than the limit of {max_bytes:,} bytes.")
    return bytes(body)


def _media_type(response: httpx2.Response) -> str:
    return str(response.headers.get("content-type") or "text/html").split(";")[0].strip().lower()


def _parse(text: str) -> httpx2.URL:
    try:
        url = httpx2.URL(text.strip())
    except (httpx2.InvalidURL, UnicodeError) as error:
        raise FetchError(f"{text[:200]!r} is not a URL: {error}") from None
    if url.scheme not in ("http", "https") or not url.raw_host or not 0 <= (url.port or 0) < 65536:
        raise FetchError(f"{text[:200]!r} is not an http:// or https:// URL.")
    if url.userinfo:
        raise FetchError("A URL with a user name or password in it is refused. Leave them out.")
    return url


def _origin(url: httpx2.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"
