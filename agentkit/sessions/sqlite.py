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
from agentkit.sessions.store import busy

APPLICATION_ID = 0x41474B54  # "AGKT", in the file's header: how we know that a file is ours.
VERSION = 1
WAIT_SECONDS = 30
READER_SECONDS = 5
"""How long erasing waits for another program to finish reading."""
MAX_PAGE = 64

CREATE = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE records (number INTEGER PRIMARY KEY, key TEXT NOT NULL, record TEXT NOT NULL);
    CREATE INDEX by_key ON records (key, number);
    PRAGMA application_id = {APPLICATION_ID};
    PRAGMA user_version = {VERSION};
    COMMIT;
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
        # Reading has its own connection, so that it never queues behind a write that waits.
        self._reader, self._writer = _Connection(self.path), _Connection(self.path)
        with self._explained():
            if not self._exists():
                self._locks.mkdir(parents=True, exist_ok=True)
            # Switching to WAL does not wait its turn as a write does, so take turns here.
            with _file_lock(self._locks / "create"), closing(sqlite3.connect(self.path)) as db:
                if not self._exists():
                    db.executescript(CREATE)
                db.execute("PRAGMA journal_mode = WAL")
        weakref.finalize(self, _close, self._reader, self._writer)
        if self._unwiped.exists():  # Finish an erasure that was cut short, if that is possible now.
            with suppress(SessionBusy, SetupError), self._erasing(wait=False) as db:
                self._wipe(db)

    def ids(self) -> list[str]:
        """The id of every session in the file, sorted."""
        rows = self._execute(self._reader, "SELECT DISTINCT key FROM records")
        keys = (key.partition(":") for (key,) in rows)
        return sorted({id for kind, _, id in keys if kind in ("history", "state")})

    def load(self, key: str) -> Iterator[str]:
        query = "SELECT number, record FROM records WHERE key = ? AND number < ?"
        query += " ORDER BY number DESC LIMIT ?"
        before, page = 2**63 - 1, 1  # Pages start small: a record can be large, and one may do.
        while True:
            rows = self._execute(self._reader, query, key, before, page)
            yield from (record for _, record in rows)
            if len(rows) < page:
                return
            before, page = rows[-1][0], min(page * 4, MAX_PAGE)

    def append(self, key: str, record: str) -> None:
        self._execute(self._writer, "INSERT INTO records (key, record) VALUES (?, ?)", key, record)

    def keep_newest(self, key: str) -> None:
        statement = "DELETE FROM records WHERE key = ?"
        statement += " AND number < (SELECT max(number) FROM records WHERE key = ?)"
        self._execute(self._writer, statement, key, key)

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
        _close(self._reader, self._writer)

    def __repr__(self) -> str:
        return f"SQLiteStore({self.path.name!r})"

    def _exists(self) -> bool:
        """Whether the file is a store already. Raises, without writing, if it is something else."""
        if not self.path.exists():
            return False
        with closing(sqlite3.connect(self.path, timeout=WAIT_SECONDS)) as db:
            owner, version, tables = db.execute(
                "SELECT *, (SELECT count(*) FROM sqlite_master)"
                " FROM pragma_application_id, pragma_user_version"
            ).fetchone()
        if (owner, version, tables) == (0, 0, 0):
            return False
        if owner != APPLICATION_ID:
            raise SetupError(f"{self.path} is another program's database. Choose another path.")
        if version > VERSION:
            raise SetupError(f"{self.path} was written by a newer agentkit. Upgrade to open it.")
        return True

    @contextmanager
    def _erasing(self, *, wait: bool = True) -> Iterator[sqlite3.Connection]:
        """A connection for erasing, which only one thread or process does at a time."""
        with (
            self._explained(),
            _file_lock(self._locks / "erase", wait=wait),
            closing(sqlite3.connect(self.path, timeout=WAIT_SECONDS, isolation_level=None)) as db,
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

    def _execute(self, connection: "_Connection", statement: str, *values: object) -> list[Any]:
        with self._explained():
            return connection.execute(statement, values)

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
    """A lock that the operating system holds, and lets go of when the process dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(path, thread_local=False)
    try:
        lock.acquire(blocking=wait)
    except Timeout:
        raise busy() from None
    try:
        yield
    finally:
        # Delete the file before letting go, or it might be the next holder's. filelock never takes
        # a lock on a deleted file. On Windows it deletes the file itself.
        if os.name != "nt":
            with suppress(OSError):
                path.unlink()
        lock.release()


class _Connection:
    """A connection that threads take turns on. Each process opens its own: none survives a fork."""

    def __init__(self, path: Path) -> None:
        self._path, self._turn = path, threading.Lock()
        self._by_process: dict[int, sqlite3.Connection] = {}

    def execute(self, statement: str, values: tuple[object, ...]) -> list[Any]:
        with self._turn:
            db = self._by_process.get(os.getpid())
            if db is None:
                db = self._by_process[os.getpid()] = sqlite3.connect(
                    self._path, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False
                )
                # Safe if the process dies. A power cut may lose the last steps, never the file.
                db.execute("PRAGMA synchronous = NORMAL")
            return db.execute(statement, values).fetchall()

    def close(self) -> None:
        with self._turn:
            if db := self._by_process.pop(os.getpid(), None):
                db.close()


def _close(*connections: _Connection) -> None:
    for each in connections:
        each.close()
