"""Sessions in one SQLite file, which many threads and processes can share."""

import hashlib
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from agentkit.errors import SessionBusy, SetupError
from agentkit.sessions.records import Log, read_history
from agentkit.sessions.store import busy
from agentkit.system.locks import file_lock

APPLICATION_ID = 0x41474B54  # "AGKT", in the file's header: how we know that a file is ours.
VERSION = 2
WAIT_SECONDS = 30
READER_SECONDS = 5
"""How long erasing waits for another program to finish reading."""
MAX_IDLE = 8
"""How many connections are kept open for the next use."""

TABLES = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS records
        (number INTEGER PRIMARY KEY, key TEXT NOT NULL, record TEXT NOT NULL);
    CREATE INDEX IF NOT EXISTS by_key ON records (key, number);
    CREATE TABLE waiting (key TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TRIGGER on_append AFTER INSERT ON records WHEN NEW.key GLOB 'history[:]*' BEGIN
        DELETE FROM waiting WHERE key = NEW.key;
        INSERT INTO waiting SELECT NEW.key
            WHERE CASE WHEN json_valid(NEW.record) THEN json_extract(NEW.record, '$.waiting') END;
    END;
    CREATE TRIGGER on_erase AFTER DELETE ON records BEGIN
        DELETE FROM waiting WHERE key = OLD.key;
    END;
    PRAGMA application_id = {APPLICATION_ID};
    PRAGMA user_version = {VERSION};
"""


class SQLiteStore:
    """A store in the file at `path`, with its locks in a folder beside it. Use a local disk."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if str(path) in ("", ":memory:"):
            raise SetupError("SQLiteStore needs a file. For a session in memory, pass no store.")
        self.path = Path(path).expanduser().resolve()
        self._locks = self.path.with_name(self.path.name + ".locks")
        self._unwiped = self._locks / "unwiped"
        """An empty file that exists while deleted rows may have left bytes behind."""
        self._idle: dict[int, list[sqlite3.Connection]] = {}
        """Open connections, by process, because none survives a fork."""
        self._writing = threading.Lock()  # SQLite would have threads sleep and try again.
        weakref.finalize(self, _close, self._idle)
        with self._explained():
            version = self._version()
            self._has_index = version == VERSION
            if not version:
                self._upgrade()
        if self._unwiped.exists():  # Finish an erasure that was cut short, if that is possible now.
            with suppress(SessionBusy, SetupError), self._erasing(wait=False) as db:
                self._wipe(db)

    def ids(self) -> list[str]:
        """The id of every session in the file, sorted."""
        keys = (key.partition(":") for key in self._select("SELECT DISTINCT key FROM records"))
        return sorted({id for kind, _, id in keys if kind in ("history", "state")})

    def waiting(self) -> list[str]:
        """The id of every session in which a call waits for a decision, sorted."""
        if not self._has_index:
            with self._explained():
                self._upgrade()
        return sorted(key.partition(":")[2] for key in self._select("SELECT key FROM waiting"))

    def load(self, key: str) -> Iterator[str]:
        return self._select("SELECT record FROM records WHERE key = ? ORDER BY number DESC", key)

    def append(self, key: str, record: str) -> None:
        with self._writing, self._connection() as db:
            db.execute("INSERT INTO records (key, record) VALUES (?, ?)", (key, record))

    def keep_newest(self, key: str) -> None:
        statement = "DELETE FROM records WHERE key = ?"
        statement += " AND number < (SELECT max(number) FROM records WHERE key = ?)"
        with self._writing, self._connection() as db:
            db.execute(statement, (key, key))

    def erase(self, keys: Sequence[str]) -> None:
        """Remove the records under these keys, and every byte of them. This rewrites the file."""
        marks = ", ".join("?" for _ in keys)
        with self._erasing() as db:
            self._unwiped.touch()
            db.execute(f"DELETE FROM records WHERE key IN ({marks})", keys)
            self._wipe(db)

    @contextmanager
    def lock(self, session_id: str) -> Iterator[None]:
        name = hashlib.sha256(session_id.encode()).hexdigest()[:32]
        with ExitStack() as held:
            with self._explained():
                held.enter_context(_file_lock(self._locks / name, wait=False))
            yield

    def close(self) -> None:
        """Close the file, so that it can be copied or deleted. The next use opens it again."""
        _close(self._idle)

    def __repr__(self) -> str:
        return f"SQLiteStore({self.path.name!r})"

    def _version(self) -> int:
        """The version of the file, or 0 if it is new. Raises if it is not ours."""
        if not self.path.exists():
            return 0
        with closing(sqlite3.connect(self.path, timeout=WAIT_SECONDS)) as db:
            owner, version, tables = db.execute(
                "SELECT *, (SELECT count(*) FROM sqlite_master)"
                " FROM pragma_application_id, pragma_user_version"
            ).fetchone()
        if (owner, version, tables) == (0, 0, 0):
            return 0
        if owner != APPLICATION_ID:
            raise SetupError(f"{self.path} is another program's database. Choose another path.")
        if version > VERSION:
            raise SetupError(f"{self.path} was written by a newer agentkit. Upgrade to open it.")
        return int(version)

    def _upgrade(self) -> None:
        """Make the tables, or add to a file of version 1 the list of the sessions that wait."""
        self._locks.mkdir(parents=True, exist_ok=True)
        # Switching to WAL does not wait its turn as a write does, so take turns here.
        with _file_lock(self._locks / "create"), closing(self._connect()) as db:
            if (version := self._version()) < VERSION:
                db.execute("PRAGMA journal_mode = WAL")
                db.executescript(TABLES)
                for key in (f"history:{id}" for id in (self.ids() if version else ())):
                    with suppress(SetupError):  # A damaged session is reported when it is opened.
                        if read_history(Log(self, key), 1).pending:
                            db.execute("INSERT INTO waiting VALUES (?)", (key,))
                db.execute("COMMIT")
        self._has_index = True

    @contextmanager
    def _erasing(self, *, wait: bool = True) -> Iterator[sqlite3.Connection]:
        """A connection for erasing, which only one thread or process does at a time."""
        with (
            self._explained(),
            _file_lock(self._locks / "erase", wait=wait),
            closing(self._connect()) as db,
        ):
            yield db

    def _wipe(self, db: sqlite3.Connection) -> None:
        """Remove what deleted rows leave behind: in unused parts of the file, and in its journal.

        `PRAGMA secure_delete` is not enough, because it misses the copies that earlier writes left.
        """
        unfinished = f"The session is deleted, but its bytes may still be in {self.path}"
        try:
            db.execute("VACUUM")
            db.execute("PRAGMA busy_timeout = 100")  # No run can write while a checkpoint waits.
            deadline = time.monotonic() + READER_SECONDS
            while db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:  # 1 means "busy".
                if time.monotonic() > deadline:
                    raise SetupError(
                        f"{unfinished}, because another connection is in the middle of using it. "
                        "Close that one, and call delete() again."
                    )
                time.sleep(0.05)
        except sqlite3.OperationalError as error:
            raise SetupError(
                f"{unfinished} ({error}). Check that the disk has room for two more copies of the "
                "file, and call delete() again."
            ) from None
        self._unwiped.unlink(missing_ok=True)

    def _select(self, query: str, *values: object) -> Iterator[Any]:
        """The first column of a query. One query sees the file as it was at one moment."""
        with self._connection() as db, closing(db.execute(query, values)) as rows:
            for (value,) in rows:
                yield value

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        """A connection that nobody else uses during the block."""
        idle = self._idle.setdefault(os.getpid(), [])
        with self._explained():
            try:
                db = idle.pop()
            except IndexError:
                db = self._connect()
            try:
                yield db
            finally:
                if len(idle) < MAX_IDLE:
                    idle.append(db)
                else:
                    db.close()

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(
            self.path, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        # Safe if the process dies. A power cut may lose the last steps, never the file.
        db.execute("PRAGMA synchronous = NORMAL")
        return db

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if type(error) is sqlite3.DatabaseError:
                fix = "It is damaged or is not a database. Restore a copy, or choose another path."
            else:
                fix = "Check that it is a file in a folder you can write to, on a disk with room."
            raise SetupError(f"Cannot use {self.path} ({error}). {fix}") from None


@contextmanager
def _file_lock(path: Path, *, wait: bool = True) -> Iterator[None]:
    with ExitStack() as held:
        try:
            held.enter_context(file_lock(path, wait=wait))
        except TimeoutError:
            raise busy() from None
        yield


def _close(idle: dict[int, list[sqlite3.Connection]]) -> None:
    for db in idle.pop(os.getpid(), ()):
        db.close()
