import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from agentkit import Session, SetupError, SQLiteStore
from tests.sessions import fixture
from tests.sessions.contract import StoreContract, assert_whole, talk


class TestSQLiteStore(StoreContract):
    open = staticmethod(SQLiteStore)

    @pytest.fixture
    def address(self, tmp_path):
        marks = "#%" if os.name == "nt" else "?#%"  # Windows allows no ? in a name.
        return str(tmp_path / f"new folder {marks}" / "sessions.db")


def sql(path, statement, *values):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement, values)


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copy(fixture.FOLDER / "sessions-v1.db", tmp_path))


def test_many_processes_share_a_file_from_the_moment_it_is_created(tmp_path):
    program = """
import sys
from agentkit import SQLiteStore
from tests.sessions.contract import talk
print(flush=True)
for path in sys.stdin:
    talk(SQLiteStore(path.strip()), sys.argv[1])
    print(flush=True)
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    workers = [subprocess.Popen([sys.executable, "-c", program, id], **pipes) for id in "abcdef"]
    paths = [tmp_path / f"{n}.db" for n in range(8)]
    for path in paths:
        assert [worker.stdout.readline() for worker in workers] == ["\n"] * 6
        for worker in workers:
            worker.stdin.write(f"{path}\n")
    for worker, id in zip(workers, "abcdef", strict=True):
        worker.communicate()
        assert worker.returncode == 0
        for path in paths:
            assert_whole(SQLiteStore(path), id)


def test_a_version_1_file_opens_whole_and_goes_on(path):
    session = Session("ana", state=fixture.Guest(), store=SQLiteStore(path))
    assert session.state == fixture.Guest(name="Ana Müller", bookings=[7])
    assert session.active_agent == "booking"
    assert [(m.role, m.agent, m.text) for m in session.history] == [
        ("user", None, "A table, please 🙂"),
        ("assistant", "triage", ""),
        ("assistant", "booking", "One moment."),
        ("assistant", "booking", "Booked."),
        ("user", None, "Cancel it"),
        ("assistant", "booking", ""),
    ]
    step = session.history[2]
    assert step.private == {"provider": "signed"}
    assert [(c.status, c.malformed) for c in step.calls] == [("ok", None), ("error", "{oops")]
    [pending] = session.pending
    assert (pending.path, pending.arguments) == (("booking", "clerk"), {"booking": 7})
    result = fixture.team(resumed=True).run(session=session, decisions={pending.id: True})
    assert (result.text, session.state.bookings) == ("Cancelled.", [])
    cleared = Session("cleared", store=SQLiteStore(path))
    assert ([m.text for m in cleared.history], cleared.active_agent) == (["new", "hi"], None)


def newer_record(path):
    record = json.dumps({"version": 4})
    sql(path, "INSERT INTO records (key, record) VALUES ('history:ana', ?)", record)


def foreign(path):
    path.unlink()
    sql(path, "CREATE TABLE records (x)")


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda path: sql(path, "PRAGMA user_version = 3"), "newer agentkit"),
        (newer_record, "newer agentkit"),
        (foreign, "another program's"),
        (lambda path: path.write_text("name,table\nAna,4\n"), "not a database"),
        (lambda path: path.write_bytes(path.read_bytes()[:6000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:4096].ljust(20480, b"x")), "damaged"),
        (lambda path: sql(path, "UPDATE records SET record = '{\"ver'"), "damaged"),
        (lambda path: sql(path, "UPDATE records SET record = '[]'"), "damaged"),
        (lambda path: sql(path, "UPDATE records SET record = '{\"version\": 1}'"), "damaged"),
    ],
)
def test_a_newer_foreign_or_damaged_file_is_refused_and_left_untouched(path, spoil, why):
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(SetupError, match=why):
        talk(SQLiteStore(path), "ana")
    assert path.read_bytes() == before


def test_a_path_that_cannot_hold_a_store_is_refused(tmp_path):
    (tmp_path / "file").touch()
    for path in (tmp_path, tmp_path / "file" / "s.db", ":memory:"):
        with pytest.raises(SetupError):
            SQLiteStore(path)


def test_a_closed_store_is_one_file_that_can_be_copied(tmp_path):
    store = SQLiteStore(tmp_path / "a.db")
    talk(store, "ana")
    store.close()
    assert_whole(SQLiteStore(shutil.copy(store.path, tmp_path / "b.db")), "ana")
    assert_whole(store, "ana")


if os.name == "posix":  # Windows does not delete a file that is open.

    def test_a_file_deleted_while_open_can_be_made_again(tmp_path):
        old = SQLiteStore(tmp_path / "a.db")
        talk(old, "ana")
        old.path.unlink()
        new = SQLiteStore(old.path)
        talk(new, "ana", 2)
        old.close()
        talk(new, "ana", 1)
        new.close()
        assert_whole(new, "ana", 3)
