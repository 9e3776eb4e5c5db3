"""A learner may run a cell again. These cells start servers and workers, so they must allow it."""

import socket
import time
from urllib.parse import urlsplit

import nbformat
import pytest

from tests.course.notebooks import ROOT


def runner(lesson):
    """A function that runs the lesson's cell which holds some text, and the names that it sets."""
    (path,) = ROOT.glob(f"notebooks/{lesson}_*.ipynb")
    cells = [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    names = {}

    def run(*texts):
        for text in texts:
            (source,) = [source for source in cells if text in source]
            if source.startswith("%%writefile"):
                magic, _, code = source.partition("\n")
                names["Path"](magic.split()[1]).write_text(code, encoding="utf-8")
            else:
                exec(source, names)

    return run, names


def listens(url):
    with socket.socket() as caller:
        return caller.connect_ex(("127.0.0.1", urlsplit(url).port)) == 0


def test_starting_the_website_again_stops_the_first():
    run, names = runner("09")
    run("research.library()", "serve_library()")
    first = names["site"].url
    run("serve_library()")
    with names["site"] as second:
        assert first == second.url or not listens(first)


@pytest.fixture
def lesson16(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run, names = runner("16")
    exec("from agentkit import Agent", names)
    run("folder.mkdir()", "def track_parcel")
    yield run, names
    run("store.close()", "store.close()")


def test_starting_the_endpoint_again_stops_the_first(lesson16):
    run, names = lesson16
    run("FastAPI()", "serving.start()")
    first, thread, deadline = names["web"], names["serving"], time.monotonic() + 30
    while not first.started and time.monotonic() < deadline:
        time.sleep(0.01)
    url = names["url"]
    run("serving.start()", "def post(")
    thread.join(30)
    run("serving.join()")
    assert not thread.is_alive()
    assert not listens(url)


def test_a_job_can_be_broken_and_resumed_again(lesson16, capsys):
    run, _ = lesson16
    run("def next_step", "def slow_bank", "def start_and_kill", "import runpy")
    for _ in range(2):
        run("left_behind = ", "interrupted = ", "interrupted = ", 'show_ledger("4502")')
        ledger = capsys.readouterr().out
        assert ledger.count("Waiting for the bank") == 1
        assert ledger.count("Charged the card for order 4502") == 1
        assert ledger.count("Booked a courier for order 4502") == 1
