"""Proxies, and why a connection failed. Every name here is resolved by the test itself."""

import asyncio
import socket
import ssl
import sys
import threading
from contextlib import suppress

import pytest
import trustme

from agentkit import ModelError, OpenAIModel, Request, Settings, SetupError
from tests.models.asking import ask
from tests.servers import KEY, Server


@pytest.fixture(autouse=True)
def network(monkeypatch):
    """A network on which model.test is this computer, and no other name exists."""
    real = socket.getaddrinfo

    def resolve(host, *more, **options):
        name = host.decode() if isinstance(host, bytes) else host
        if name not in ("model.test", "localhost", "127.0.0.1"):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return real("127.0.0.1", *more, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr("openai._base_client.INITIAL_RETRY_DELAY", 0)
    monkeypatch.setattr("anthropic._base_client.INITIAL_RETRY_DELAY", 0)
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("NO_PROXY", "other.test")  # With none set, the system's settings are read.


@pytest.fixture
def deaf():
    """A socket that is bound and not listening."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound


def address(bound):
    return f"127.0.0.1:{bound.getsockname()[1]}"


def at(url):
    return OpenAIModel("cheap", api_key=KEY, base_url=f"{url}/v1")


def failure(model, **fields):
    with pytest.raises(ModelError) as caught:
        ask(model, **fields)
    return str(caught.value)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize(
    ("variable", "scheme"),
    [
        ("HTTP_PROXY", "http"),
        ("http_proxy", "http"),
        ("ALL_PROXY", "socks5"),
        ("ALL_PROXY", "socks"),
    ],
)
def test_a_model_on_this_computer_is_reached_directly(
    server, provider, deaf, monkeypatch, host, variable, scheme
):
    monkeypatch.setenv(variable, f"{scheme}://{address(deaf)}")
    server.url = server.url.replace("127.0.0.1", host)
    assert ask(server.model(provider)).text == "ok"


def test_other_hosts_go_through_the_proxy_unless_no_proxy_names_them(server, monkeypatch):
    remote = at(server.url.replace("127.0.0.1", "model.test"))

    async def both():
        return [(await model.respond(Request())).text for model in (remote, server.model())]

    with Server(lambda seen: "proxy") as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        monkeypatch.setenv("ALL_PROXY", proxy.url.replace("http", "socks5"))
        assert asyncio.run(both()) == ["proxy", "ok"]
        monkeypatch.setenv("NO_PROXY", "model.test")
        assert asyncio.run(both()) == ["ok", "ok"]


def test_a_proxy_that_is_down_is_named_without_its_password(deaf, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:hunter2@{address(deaf)}")
    message = failure(at("https://model.test"))
    assert f"through the proxy http://{address(deaf)}." in message
    assert "hunter2" not in message


@pytest.mark.parametrize(
    ("scheme", "fix"), [("socks5", "pip install"), ("socks", "Write a proxy as")]
)
def test_a_proxy_that_cannot_be_used_names_the_fix(deaf, monkeypatch, scheme, fix):
    monkeypatch.setitem(sys.modules, "socksio", None)
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://me:hunter2@{address(deaf)}")
    with pytest.raises(SetupError, match=fix) as caught:
        ask(at("https://model.test"))
    assert ("hunter2" in str(caught.value), caught.value.__context__) == (False, None)


def test_an_unknown_host_and_a_closed_port_are_told_apart(server, provider, deaf):
    server.url = "http://misspelt.test"
    assert "Name or service not known" in failure(server.model(provider))
    server.url = f"http://{address(deaf)}"
    assert "All connection attempts failed" in failure(server.model(provider))


def test_a_connection_that_never_opens_is_not_blamed_on_a_slow_model(deaf):
    deaf.listen()
    message = failure(at(f"https://{address(deaf)}"), settings=Settings(timeout=0.05))
    assert "could not be reached" in message
    assert "ConnectTimeout" in message


@pytest.mark.parametrize(("speaks_tls", "fix"), [(True, "SSL_CERT_FILE"), (False, "http or https")])
def test_a_failed_handshake_is_named(deaf, speaks_tls, fix):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)

    def serve():
        for _ in range(3):  # The SDK tries three times.
            with suppress(OSError), deaf.accept()[0] as connection:
                connection.settimeout(30)
                if speaks_tls:
                    with context.wrap_socket(connection, server_side=True) as secure:
                        secure.recv(1)
                else:
                    connection.recv(65536)
                    connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    deaf.listen()
    threading.Thread(target=serve, daemon=True).start()
    with pytest.raises(ModelError, match=fix) as caught:
        ask(at(f"https://{address(deaf)}"))
    assert not caught.value.outage  # It is a mistake in set-up, which a fallback must not hide.
