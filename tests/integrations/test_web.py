"""Addresses are judged by a pure function. Every request goes to a server that a test started."""

import asyncio
import gzip
import socket
import ssl
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme

from agentkit import Agent, SetupError
from agentkit.integrations.web import FetchError, is_public, web_fetch
from agentkit.scenarios import research


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(self.headers)
        status, headers, body = self.server.answer
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        with suppress(OSError):
            for chunk in [body] if isinstance(body, bytes) else body:
                self.wfile.write(chunk)

    def log_message(self, *args):
        pass


@pytest.fixture
def serve():
    servers = []

    def start(body=b"<p>Hello</p>", status=200, tls=None, **headers):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.answer, server.seen = (status, headers, body), []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def fetch(url, **options):
    return asyncio.run(web_fetch(**{"allow": [url]} | options)(url))


@pytest.mark.parametrize(
    "address",
    [
        *["127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1"],
        *["100.64.0.1", "224.0.0.1", "255.255.255.255", "::", "::1", "fe80::1%eth0", "fd00::1"],
        *["ff0e::1", "fec0::1", "::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"],
    ],
)
def test_special_addresses_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["8.8.8.8", "172.32.0.1", "2606:4700::1", "64:ff9b::808:808"])
def test_ordinary_addresses_are_public(address):
    assert is_public(address)


def test_a_page_comes_back_as_its_article_without_the_site_around_it():
    with research.serve_library() as site:
        text = fetch(f"{site.url}/flood")
    flood = [p.text for p in research.library().passages if p.source.startswith("flood")]
    assert text == "\n\n".join([f"[{site.url}/flood]\nThe October flood", *flood])


PROSE = "<div>" + "<p>The museum, built in 1890, holds boats, nets and charts.</p>" * 30 + "</div>"
HOURS = "<table><tr><th>Day<th>Open<tr><td>Monday<td>9 to 5</table>"


@pytest.mark.parametrize(
    "page",
    [
        f"{PROSE}{HOURS}",
        f"<article>{PROSE}</article><div><h2>Visit</h2>{HOURS}</div>",
        f"{PROSE}<footer>{HOURS}</footer>",
        f"<main>{PROSE}<aside>{HOURS}</aside></main>",
        f"<main>{PROSE}</main><aside>{HOURS}</aside>",
        f"<main>{PROSE}</main><main>{HOURS}</main>",
        f"<main> </main>{PROSE}{HOURS}",
        f"<table><tr><td>{PROSE}<td>{HOURS}</table>",
    ],
    ids=range(8),
)
def test_a_short_table_beside_long_prose_is_kept(serve, page):
    text = fetch(serve(f"<nav>Menu</nav>{page}".encode()).url)
    assert text.count("Day | Open\nMonday | 9 to 5") == 1
    assert text.count("The museum") == 30
    assert "Menu" not in text


@pytest.mark.parametrize(
    ("page", "text"),
    [
        (f"{PROSE}<ul><li>Adults £5</ul>", "* Adults £5"),
        (f"<main>{PROSE}</main><footer><address>1 Quay Road</address></footer>", "1 Quay Road"),
        ("<table><caption>Winter</caption><tr><td>9<br>12</table>", "Winter\n9 12"),
        ("<table><tr><td rowspan=2>Mon<td>9<tr><td>14</table>", "Mon | 9\nMon | 14"),
        ("<table><tr><td colspan=2>Shut<td>1</table>", "Shut | Shut | 1"),
        ("<p><del>£20</del>£15 for 10<sup>3</sup>", "[struck out: £20] £15 for 10^3"),
        ("<select><option>1<option>2</select>", "1; 2;"),
    ],
    ids=range(7),
)
def test_facts_keep_their_meaning_as_text(serve, page, text):
    assert fetch(serve(page.encode()).url).endswith(text)


def test_a_table_that_is_too_long_is_cut_and_says_so(serve):
    page = b"<table><tr><td colspan=900>Shut</table>" * 3
    assert fetch(serve(page).url, max_characters=50).endswith("(Cut at 50 characters.)")


def test_an_agent_reads_a_page(serve):
    url = serve(b"<p>The ferry leaves at noon.</p>").url
    agent = Agent("reader", tools=[web_fetch(allow=[url], public=False)])
    assert "The ferry leaves at noon." in agent.run(f"Read {url}/ferry").text


def test_loopback_is_refused_before_any_request(serve):
    server = serve()
    with pytest.raises(FetchError, match=r"private or loopback.*allow="):
        fetch(server.url, allow=[])
    assert server.seen == []


def test_a_redirect_is_checked_like_the_first_url(serve):
    inner = serve()
    outer = serve(status=302, Location=inner.url)
    with pytest.raises(FetchError, match="private or loopback"):
        fetch(outer.url)
    with pytest.raises(FetchError, match=f"may fetch only from {outer.url}"):
        fetch(outer.url, public=False)
    assert inner.seen == []
    assert fetch(outer.url, allow=[outer.url, inner.url]) == f"[{inner.url}]\nHello"


def test_a_name_is_looked_up_once_and_that_address_is_used(serve, monkeypatch):
    server, asked, real = serve(), [], socket.getaddrinfo

    def look_up(host, *args, **options):
        asked.append(host)
        return real("127.0.0.1", *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    host = f"library.test:{server.server_port}"
    assert fetch(f"http://{host}").endswith("Hello")
    assert asked == ["library.test"]
    assert server.seen[0]["Host"] == host
    with pytest.raises(FetchError, match="private or loopback"):
        fetch(f"http://{host}", allow=[])


def test_https_checks_the_certificate_against_the_name(serve, monkeypatch, tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("localhost").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    port = serve(tls=tls).server_port
    assert fetch(f"https://localhost:{port}").endswith("Hello")
    with pytest.raises(FetchError, match="CERTIFICATE_VERIFY_FAILED"):
        fetch(f"https://127.0.0.1:{port}")


def test_only_http_and_https_are_taken(serve, tmp_path):
    server = serve()
    for url in [(tmp_path / "notes.txt").as_uri(), server.url.replace("http", "ftp"), "", "a b"]:
        with pytest.raises(FetchError, match="not an http"):
            fetch(url, allow=[server.url])
    with pytest.raises(FetchError, match="not an http"):
        fetch(serve(status=302, Location=tmp_path.as_uri()).url)
    with pytest.raises(SetupError, match="In `allow`"):
        web_fetch(allow=["just-a-name"])


def test_redirects_stop_at_the_limit(serve):
    server = serve(status=302, Location="/again")
    with pytest.raises(FetchError, match="limit of 2 redirects"):
        fetch(server.url, max_redirects=2)
    assert len(server.seen) == 3


def test_size_is_counted_after_decompression(serve):
    with pytest.raises(FetchError, match="limit of 2,000,000 bytes"):
        fetch(serve(gzip.compress(b" " * 5_000_000), Content_Encoding="gzip").url)
    assert fetch(serve(gzip.compress(b"Small"), Content_Encoding="gzip").url).endswith("Small")


def test_the_time_limit_covers_a_page_that_trickles(serve):
    trickle = (time.sleep(0.02) or b"x" for _ in range(500))
    with pytest.raises(FetchError, match=r"limit of 0\.3 seconds"):
        fetch(serve(trickle).url, timeout=0.3)


def test_long_text_is_cut_and_says_so(serve):
    text = fetch(serve(b"abcdefgh", Content_Type="text/plain").url, max_characters=3)
    assert text.endswith("\nabc\n\n(Cut at 3 characters.)")


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("<p>Café</p>".encode(), "text/html"),
        ("<p>Café</p>".encode("cp1252"), "text/html; charset=ISO-8859-1"),
        ('<meta charset="windows-1252"><p>Café</p>'.encode("cp1252"), "text/html"),
        ("Café".encode("cp1252"), "text/plain; charset=windows-1252"),
        ("Café".encode("cp1252"), "text/csv"),
        ("Café".encode("utf-16"), "text/plain"),
        ("Café".encode("utf-8-sig"), "text/plain; charset=iso-8859-1"),
        ("Café".encode("utf-8-sig"), "application/json; charset=utf-8"),
        ("<meta charset=utf8mb4><p>Café".encode(), "text/html"),
        ("<meta charset=latin1><p>Café".encode("cp1252"), "text/html; charset=none"),
        *[
            ("Café".encode(), f"{kind}; charset={name}")
            for kind in ("text/html", "text/plain")
            for name in ("utf8mb4", "utf_8", "binary", "hex", '""', "", "utf-8-sig", "utf-8,gbk")
        ],
    ],
)
def test_a_page_is_read_in_its_own_charset(serve, body, kind):
    assert fetch(serve(body, Content_Type=kind).url).endswith("]\nCafé")


@pytest.mark.parametrize("kind", ["text/html", "text/plain"])
@pytest.mark.parametrize(
    ("text", "codec", "name"),
    [
        ("“€5”", "cp1252", "iso-8859-1"),
        ("これは日本語のページです", "cp932", "cp932"),
        ("Это страница на русском языке", "cp1251", "win-1251"),
    ],
)
def test_a_charset_means_what_it_does_to_a_browser(serve, kind, text, codec, name):
    page = serve(text.encode(codec), Content_Type=f"{kind}; charset={name}")
    assert fetch(page.url).endswith(f"\n{text}")


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"status": 404}, "answered 404 Not Found"),
        ({"Content_Type": "application/pdf"}, "is application/pdf"),
        ({"Content_Encoding": "gzip"}, "Could not fetch"),
        ({"Content_Length": "999"}, "Could not fetch"),
    ],
)
def test_a_page_that_cannot_be_read_says_why(serve, answer, message):
    with pytest.raises(FetchError, match=message):
        fetch(serve(**answer).url)
