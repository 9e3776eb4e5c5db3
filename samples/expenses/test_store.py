"""What agentkit expects of a store. SQLiteStore takes the same tests, and so can one of yours."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import psycopg
import pytest
from postgres_store import PostgresStore

from agentkit import Agent, Attachment, ScriptedModel, Session, SessionBusy, SetupError
from conftest import BOTH, HERE, PHOTO

both = pytest.mark.parametrize("database", BOTH, indirect=True)
only_postgres = pytest.mark.parametrize("database", BOTH[1:], indirect=True)
WAITS, DONE = json.dumps({"waiting": True}), json.dumps({"waiting": False})
HOLD = """
import sys
from agentkit import SQLiteStore
from postgres_store import PostgresStore
store = (PostgresStore if sys.argv[1].startswith("host=") else SQLiteStore)(sys.argv[1])
with store.lock("a"):
    print("held", flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def store(start):
    return start().store


@pytest.fixture
def other(start):
    """The same data, as a second process sees it."""
    return start().store


@both
def test_records_come_back_whole_and_newest_first(store, other):
    records = ["", "é 🧾 %s ? '; --", *map(str, range(250))]
    for record in records:
        store.append("notes:a", record)
    store.append("notes:a%", "another key")
    assert list(other.load("notes:a")) == records[::-1]
    assert list(other.load("notes:none")) == []


@both
def test_a_load_sees_one_moment(store, other):
    for number in range(250):
        store.append("notes:a", str(number))
    records = iter(store.load("notes:a"))
    assert next(records) == "249"
    other.append("notes:a", "later")
    other.keep_newest("notes:a")
    assert len(list(records)) == 249
    assert list(store.load("notes:a")) == ["later"]


@both
def test_a_reader_that_stops_early_keeps_no_connection(store):
    store.append("notes:a", "old")
    store.append("notes:a", "new")
    assert [next(iter(store.load("notes:a"))) for _ in range(30)] == ["new"] * 30


@both
def test_keep_newest_and_erase_touch_only_their_keys(store):
    for key in "abc":
        store.append(key, "1")
        store.append(key, "2")
    store.keep_newest("a")
    store.erase(["b", "none"])
    assert [list(store.load(key)) for key in "abc"] == [["2"], [], ["2", "1"]]


@both
def test_waiting_follows_the_newest_record_of_each_history(store, other):
    for id in ("c", "a:1", "b", "erased"):
        store.append(f"history:{id}", WAITS)
    store.append("history:b", DONE)
    store.append("history:c", WAITS)
    store.append("state:d", WAITS)
    store.erase(["history:erased"])
    assert other.waiting() == ["a:1", "c"]


@both
def test_a_lock_keeps_everyone_else_out_until_its_block_ends(store, other):
    with suppress(ZeroDivisionError), store.lock("a"), other.lock("b"):
        for second in (store, other):
            with pytest.raises(SessionBusy), second.lock("a"):
                pass
        raise ZeroDivisionError
    with other.lock("a"), store.lock("b"):
        pass


@both
def test_a_lock_ends_with_its_process(store, database):
    command = [sys.executable, "-c", HOLD, database or store.path]
    with subprocess.Popen(command, cwd=HERE, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as it:
        assert it.stdout.readline().strip() == b"held"
        with pytest.raises(SessionBusy), store.lock("a"):
            pass
        it.kill()
    for _ in range(200):  # The server needs a moment to notice.
        with suppress(SessionBusy), store.lock("a"):
            return
        time.sleep(0.05)
    pytest.fail("The lock outlived its process.")


@both
def test_many_threads_lose_no_record(store, other):
    with ThreadPoolExecutor(30) as pool:
        list(pool.map(lambda n: (store, other)[n % 2].append("notes:a", str(n)), range(120)))
    assert sorted(map(int, store.load("notes:a"))) == list(range(120))


@both
def test_a_session_goes_on_elsewhere_and_stores_its_photo_once(store, other):
    agent, photo = Agent("a", model=ScriptedModel(["One.", "Two."])), Attachment(PHOTO)
    agent.run("Look.", attachments=[photo], session=Session("s", store=store))
    agent.run("Again.", attachments=[photo], session=(session := Session("s", store=other)))
    assert [message.text for message in session.history] == ["Look.", "One.", "Again.", "Two."]
    assert session.history[0].attachments[0].data == PHOTO
    assert len(list(store.load(f"file:{photo.digest}:s"))) == 1
    session.delete()
    assert not list(store.load(f"file:{photo.digest}:s"))


@only_postgres
def test_two_hundred_locks_take_one_connection(store, database):
    with ExitStack() as locks, psycopg.connect(database) as db:
        for number in range(200):
            locks.enter_context(store.lock(str(number)))
        holders = "SELECT count(*), count(DISTINCT pid) FROM pg_locks WHERE locktype = 'advisory'"
        assert db.execute(holders).fetchone() == (200, 1)


@only_postgres
def test_a_run_that_lost_its_lock_cannot_write_and_the_next_one_can(store, database):
    others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    with store.lock("a"), psycopg.connect(database) as db:
        db.execute(f"SELECT pg_terminate_backend(pid, 5000) {others}")
        with pytest.raises(SessionBusy, match="was lost"):
            store.append("history:a", WAITS)
    with store.lock("a"):
        store.append("history:a", DONE)
    assert list(store.load("history:a")) == [DONE]


def test_a_malformed_address_is_not_quoted():
    with pytest.raises(SetupError, match="Check its address") as raised:
        PostgresStore("postgres//ana:hunter2@localhost")
    assert "hunter2" not in str(raised.value)
