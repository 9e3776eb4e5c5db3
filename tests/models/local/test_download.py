"""The download, from a hub on loopback that redirects to the file as the real one does."""

import hashlib
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import psutil
import pytest
from huggingface_hub import constants

from agentkit import Agent, SetupError
from agentkit.cli.checks import local_llm
from agentkit.models.build import build
from agentkit.models.local import engine, weights
from agentkit.system.progress import own_progress
from tests.cli.command import agentkit
from tests.models.local import tiny

ADDRESSES = [f"/{d.repository}/resolve/{d.revision}/{d.file}" for d in weights.SIZES.values()]


class Handler(BaseHTTPRequestHandler):
    def redirect(self):
        hub = self.server
        hub.requests += 1
        self.send_response(hub.status if self.path in ADDRESSES else 404)
        self.send_header("Location", f"http://localhost:{hub.server_port}/file")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def do_GET(self):
        hub = self.server
        if self.path != "/file":
            return self.redirect()
        start = int(self.headers["Range"].removeprefix("bytes=")[:-1]) if hub.resumes else 0
        hub.starts.append(start)
        self.send_response(206 if hub.resumes else 200)
        self.send_header("Content-Length", str(len(hub.content) - start))
        self.end_headers()
        self.wfile.write(hub.content[start : hub.cut_at])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(home, tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hub:
        hub.content = tiny.write(tmp_path / "published.gguf", tiny.GRANITE).read_bytes()
        tiny_file = {"sha256": hashlib.sha256(hub.content).hexdigest(), "bytes": len(hub.content)}
        hub.status, hub.resumes, hub.cut_at, hub.starts, hub.requests = 302, True, None, [], 0
        template = (
            f"http://127.0.0.1:{hub.server_port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        )
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        for size, real in weights.SIZES.items():
            monkeypatch.setitem(weights.SIZES, size, real._replace(**tiny_file, memory=1e9))
        threading.Thread(target=hub.serve_forever, args=[0.05], daemon=True).start()
        yield hub
        hub.shutdown()


def test_the_setting_alone_says_how_much_then_downloads_and_never_asks_again(hub, capsys):
    assert Agent("a").run("Hello").text == "Hi!"
    assert capsys.readouterr().err.startswith("Downloading the local LLM, Granite 3.3 2B: 0.0 GB")
    engine.stop()
    hub.requests = 0
    assert Agent("a").run("Hello").text == "Hi!"
    assert (hub.requests, capsys.readouterr().err) == (0, "")


def test_the_real_size_is_announced():
    assert "1.5 GB" in weights.announcement() and "8B: 4.9 GB" in weights.announcement("8b")


def test_a_chat_does_not_download_where_nobody_would_see_it(hub):
    with own_progress(), pytest.raises(SetupError, match="agentkit local use"):
        Agent("a").run("Hello")
    assert hub.requests == 0


@pytest.mark.parametrize(("resumes", "second_start"), [(True, 1_000_000), (False, 0)])
def test_a_broken_download_goes_on_where_it_stopped_if_the_server_can(hub, resumes, second_start):
    hub.resumes, hub.cut_at = resumes, 1_000_000
    with pytest.raises(SetupError, match="goes on from where it stopped"):
        weights.fetch()
    assert not weights.is_fetched()
    hub.cut_at, seen = None, []
    assert weights.fetch(lambda done, total: seen.append((done, total))).read_bytes() == hub.content
    assert hub.starts == [0, second_start]
    assert (seen[0][0], seen[-1]) == (1_000_000, (len(hub.content),) * 2)


def test_a_damaged_download_is_not_kept(hub):
    whole, hub.content = hub.content, hub.content[:-1] + b"?"
    with pytest.raises(SetupError, match="damaged on its way"):
        weights.fetch()
    hub.content = whole
    assert weights.fetch().read_bytes() == whole


def test_two_kernels_at_once_download_one_copy(hub):
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: weights.fetch(), range(2))
    assert (first, hub.starts) == (second, [0])


def test_a_refusal_names_the_other_way(hub):
    hub.status = 403
    with pytest.raises(SetupError, match=r"answered 403.*AGENTKIT_LOCAL_FILE"):
        weights.fetch()


def test_too_little_disk_is_found_before_the_download(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=10))
    with pytest.raises(SetupError, match=r"is free\. Make room there, or set AGENTKIT_LOCAL_DIR"):
        weights.fetch()
    assert hub.requests == 0


def test_the_command_downloads_and_saves_the_choice_only_if_that_works(hub, tmp_path):
    hub.status = 500
    assert agentkit("local", "use").exit_code == 1
    assert not (tmp_path / ".env").read_text()
    hub.status = 302
    done = agentkit("local", "use")
    assert done.exit_code == 0
    assert done.output.index("Downloading") < done.output.index("100%")
    assert (tmp_path / ".env").read_text() == "AGENTKIT_MODEL='local'\n"


def with_memory(monkeypatch, gigabytes):
    memory = SimpleNamespace(total=gigabytes * 1e9, available=gigabytes * 1e9)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)


def test_only_its_name_downloads_the_larger(hub, home, tmp_path, monkeypatch):
    for tier in (None, "cheap", "smart"):
        Agent("a", model=tier).run("Hello")
    assert not weights.is_fetched("8b")
    monkeypatch.delenv("AGENTKIT_MODEL")
    assert agentkit("local", "use", "8b").exit_code == 0
    assert (tmp_path / ".env").read_text() == "AGENTKIT_MODEL='local:8b'\n"
    assert "8b-instruct-Q4_K_M.gguf runs as process" in local_llm()


@pytest.mark.parametrize(
    ("has_small", "memory", "cheap"), [(True, 16, "2b"), (True, 12, "8b"), (False, 16, "8b")]
)
def test_the_tiers_are_two_models_if_both_are_here_and_fit(
    home, monkeypatch, has_small, memory, cheap
):
    monkeypatch.setenv("AGENTKIT_MODEL", "local:8B")
    with_memory(monkeypatch, memory)
    if has_small:
        home.mkdir()
        weights.path("2b").touch()
    sizes = [build(spec).size for spec in (None, "smart", "cheap", "local")]
    assert sizes == ["8b", "8b", cheap, "2b"]


def test_the_larger_is_neither_downloaded_nor_started_without_its_memory(home, monkeypatch):
    with_memory(monkeypatch, 6.5)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=1e10))
    with pytest.raises(SetupError, match=r"needs 7\.0 GB of memory"):
        weights.fetch(size="8b")
    weights.path("8b").write_bytes(b"GGUF")
    with pytest.raises(SetupError, match=r"7\.0 GB of free memory.*local:2b"):
        engine.start(weights.path("8b"))
