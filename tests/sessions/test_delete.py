"""Deleting leaves no byte of a session, and every byte of the others."""

import random
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from agentkit import Message, Session, SessionBusy, SetupError, SQLiteStore, Store
from agentkit.sessions import sqlite
from agentkit.sessions.store import MemoryStore
from tests.helpers import scripted
from tests.sessions.contract import assert_whole, talk

TESTS = Path(__file__).parents[1]


@pytest.fixture
def store(tmp_path):
    with closing(SQLiteStore(tmp_path / "s.db")) as store:
        yield store


def on_disk(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.name[-4:] != "-shm"]
    return b"".join(path.name.encode() + path.read_bytes() for path in files)


def test_no_byte_stays_though_other_connections_are_open(store, tmp_path):
    with closing(SQLiteStore(store.path)) as other:
        for id in ("amy", "ZEBRA", "zoe"):
            talk(other, id)
        session = Session(
            "ZEBRA", store=store, max_turns=1, summarizer=scripted("s", "ZEBRA in short")
        )
        scripted("a", "ok").run("ZEBRA " * 5_000, session=session)
        session.clear()
        assert store.ids() == ["ZEBRA", "amy", "zoe"]
        assert b"ZEBRA in short" in on_disk(tmp_path)
        session.delete()
        assert (session.history, session.state, session.summary) == ([], {}, None)
        assert other.ids() == ["amy", "zoe"]
        assert b"ZEBRA" not in on_disk(tmp_path)
        assert list((tmp_path / "s.db.locks").iterdir()) == []
        assert_whole(other, "amy")
        assert_whole(other, "zoe")


def test_copies_that_earlier_writes_left_in_the_file_go_too(store, tmp_path):
    chance = random.Random(0)
    with closing(sqlite3.connect(store.path)) as db, db:
        db.execute("PRAGMA secure_delete = OFF")  # As in most builds of SQLite.
        for _ in range(600):
            id = chance.choice(["ZEBRA", "amy"])
            record = f'{{"version": 1, "state": {{"x": "{id * chance.randrange(1, 2000)}"}}}}'
            db.execute("INSERT INTO records (key, record) VALUES (?, ?)", [f"state:{id}", record])
        db.execute("DELETE FROM records WHERE number < 550")
    Session("ZEBRA", store=store).delete()
    assert b"ZEBRA" not in on_disk(tmp_path)
    assert store.ids() == ["amy"]


@pytest.mark.parametrize("file", ["released/f75ffbf/sessions.db", "sessions/sessions-v1.db"])
def test_each_session_of_a_released_file_can_be_deleted(file, tmp_path):
    with closing(SQLiteStore(shutil.copy(TESTS / file, tmp_path))) as store:
        histories = {id: Session(id, store=store).history for id in store.ids()}
        assert len(histories) > 1
        for id in list(histories):
            Session(id, store=store).delete()
            del histories[id]
            assert {id: Session(id, store=store).history for id in store.ids()} == histories
        assert not any(word in on_disk(tmp_path) for word in (b"history:", b"state:", b"version"))


def test_ids_that_look_alike_are_kept_apart(store):
    ids = ["%", "a", "a%", "a:b", "history:a", "A", "a'; --", "好"]
    for id in ids:
        talk(store, id, 1)
    store.append("job:1", "Not a session.")
    Session("only opened", store=store)
    while ids:
        assert store.ids() == sorted(ids)
        Session(ids.pop(0), store=store).delete()
    Session("never stored", store=store).delete()
    assert (store.ids(), list(store.load("job:1"))) == ([], ["Not a session."])


@pytest.mark.parametrize("in_memory", [False, True])
def test_another_object_for_the_session_does_not_bring_it_back(store, in_memory):
    store = MemoryStore() if in_memory else store
    old = Session("s", store=store, history=[Message("user", "ZEBRA")])
    old.state["name"] = "ZEBRA"
    scripted("a", "ok").run("Hello", session=old)
    Session("s", store=store).delete()
    old.state["visits"] = 1
    scripted("a", "ok").run("Again", session=old)
    assert "ZEBRA" not in str([*store.load("history:s"), *store.load("state:s")])
    assert (len(old.history), old.state) == (2, {"visits": 1})


def test_a_session_that_is_in_use_is_not_deleted(store):
    talk(store, "s")
    with store.lock("s"), pytest.raises(SessionBusy):
        Session("s", store=store).delete()
    assert_whole(store, "s")


@pytest.mark.parametrize(
    ("extra", "why"),
    [({}, r"cannot delete.*erase\(keys\)"), ({"erase": lambda keys: None}, "left records")],
)
def test_a_store_that_cannot_erase_says_so(extra, why):
    inner = MemoryStore()
    store = SimpleNamespace(load=inner.load, append=inner.append, lock=inner.lock, **extra)
    assert isinstance(store, Store)
    talk(store, "s")
    with pytest.raises(SetupError, match=why):
        Session("s", store=store).delete()
    assert_whole(store, "s")


@pytest.mark.parametrize("finish", [Session.delete, lambda s: SQLiteStore(s._store.path).close()])
def test_a_reader_that_keeps_the_bytes_alive_is_reported(store, tmp_path, monkeypatch, finish):
    monkeypatch.setattr(sqlite, "READER_SECONDS", 0)
    talk(store, "ZEBRA")
    session = Session("ZEBRA", store=store)
    with closing(sqlite3.connect(store.path)) as db:
        db.execute("BEGIN")
        db.execute("SELECT * FROM records").fetchall()
        with pytest.raises(SetupError, match=r"bytes may still be in.*delete\(\) again"):
            session.delete()
    assert (session.history, session.state) == ([], {})
    assert b"ZEBRA" in on_disk(tmp_path)
    finish(session)
    assert b"ZEBRA" not in on_disk(tmp_path)


def test_sessions_are_deleted_while_others_run(store, tmp_path):
    def visit(number):
        with closing(SQLiteStore(store.path)) as own:
            talk(own, id := f"ZEBRA {number}" if number % 2 else f"guest {number}")
            if number % 2:
                Session(id, store=own).delete()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(visit, range(10)))
    assert b"ZEBRA" not in on_disk(tmp_path)
    for number in range(0, 10, 2):
        assert_whole(store, f"guest {number}")


def test_a_reader_gets_the_whole_session_though_it_is_deleted_meanwhile(store, monkeypatch):
    monkeypatch.setattr(sqlite, "READER_SECONDS", 0)
    talk(store, "s")

    class Overtaken(SQLiteStore):
        def load(self, key):
            for record in super().load(key):
                yield record
                if self.is_armed:
                    with suppress(SetupError):  # This reader keeps the bytes alive.
                        Session("s", store=store).delete()

    with closing(Overtaken(store.path)) as other:
        other.is_armed = False
        session = Session("s", store=other)
        whole, other.is_armed = session.history, True
        assert (session.history, session.history) == (whole, [])
