"""The practice model as a `Model`: its bill, its stream, its files and its temper."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentkit.errors import SetupError
from agentkit.models import embedding
from tests.models.practice.desk import Desk, function, respond

TOOL = function("book", "Book a court.", name=str, players=int, date=str, time_=str, extras_=[str])
FIRST_USE = """
import sys
def refuse(event, arguments):
    assert event not in ("socket.connect", "socket.getaddrinfo"), arguments
sys.addaudithook(refuse)
from agentkit.models.embedding import embed
assert embed(["hello"]).shape == (1, 384)
"""


def python(*arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_usage_is_an_estimate_of_the_whole_request():
    bare = respond("hello").usage
    assert (bare.requests, bare.estimated, bare.cost) == (1, True, None)
    assert respond("hello", tools=[TOOL]).usage.input_tokens > bare.input_tokens
    assert respond("hello", instructions="x" * 400).usage.input_tokens == bare.input_tokens + 100


def test_the_stream_adds_up_to_the_answer():
    pieces = []
    reply = respond("hello", on_text=pieces.append)
    assert len(pieces) > 1
    assert "".join(pieces) == reply.text


def test_threads_get_the_replies_that_one_thread_gets():
    def ask(number):
        return respond(f"I'm Ana. Book a court for {number} players on 2030-03-09", tools=[TOOL])

    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(ask, range(2, 10)))
    assert [reply.calls[0].arguments["players"] for reply in replies] == list(range(2, 10))
    assert replies == [ask(number) for number in range(2, 10)]


@pytest.mark.parametrize("piece", ["word ", "a", "1 ", "\n", "[", "'a "])
def test_a_huge_input_gets_a_short_answer(piece):
    huge = piece * 300_000
    desk = Desk(
        function("search", "Search.", query=str), instructions=huge, results={"search": huge}
    )
    assert 0 < len(desk.say(f"Search for {huge}")) < 5000


PIECES = "book|court|for|4|at|7pm|99:99|Feb 30|0/0|the 0th|#|$|-|1e9|I'm|Ana|and|'|\n|\ud800|٣|²|İ"


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES.split("|")) | st.text(max_size=5), max_size=12))
def test_any_text_gets_a_reply(pieces):
    reply = respond(" ".join(pieces), tools=[TOOL])
    assert reply.text or reply.calls


def test_embeddings_put_like_with_like():
    cat, kitten, tax = embedding.embed(["a cat", "a kitten", "income tax"])
    assert cat @ cat == pytest.approx(1, abs=1e-5)
    assert cat @ kitten > cat @ tax + 0.3


def test_once_fetched_it_is_silent_and_touches_no_network():
    embedding.fetch()
    done = python("-c", FIRST_USE)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_it_loads_from_a_named_folder(tmp_path):
    folder = str(embedding.fetch())
    done = python("-c", FIRST_USE, AGENTKIT_PRACTICE_DIR=folder, HF_HUB_CACHE=str(tmp_path))
    assert done.returncode == 0, done.stderr


def test_a_folder_without_the_model_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTKIT_PRACTICE_DIR", str(tmp_path))
    with pytest.raises(SetupError, match=r"AGENTKIT_PRACTICE_DIR .* tokenizer\.json"):
        embedding.fetch()


def test_a_damaged_copy_is_named(tmp_path):
    (tmp_path / "onnx").mkdir()
    for name in embedding.FILES:
        (tmp_path / name).write_text("half a download")
    done = python("-c", FIRST_USE, AGENTKIT_PRACTICE_DIR=str(tmp_path))
    assert f"SetupError: The practice model in {tmp_path} is damaged" in done.stderr


def test_no_network_at_first_use_names_the_fix(tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "AGENTKIT_PRACTICE_DIR": ""}
    done = python("-m", "agentkit.models.practice", **offline)
    assert done.returncode == 1
    assert "Connect to the internet" in done.stderr
    assert "Traceback" not in done.stderr
