"""The journal: a SQLite file in the store, which says what each project's blobs are.

A checkpoint is one transaction, which follows its blobs, so it is either whole or not there.
"""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bouncer.core.undo.checkpoints.tables import SCHEMA, VERSION, ProjectRow, Tables
from bouncer.core.undo.store import SnapshotStore, StoreFailed

_BUSY_SECONDS = 30
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Journal:
    """One connection, which threads take turns to use."""

    def __init__(self, store: SnapshotStore) -> None:
        self.path = store.path / "checkpoints.db"
        self._store = store
        self._turn = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._inode = 0

    @contextmanager
    def reading(self) -> Iterator[Tables]:
        with self._transaction("BEGIN") as tables:
            yield tables

    @contextmanager
    def writing(self) -> Iterator[Tables]:
        with self._transaction("BEGIN IMMEDIATE") as tables:
            yield tables

    def projects(self) -> list[ProjectRow]:
        """Return every project, the latest first, without making a journal if there is none."""
        if not self.path.exists():
            return []
        with self.reading() as tables:
            return tables.projects()

    def close(self) -> None:
        with self._turn:
            self._disconnect()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Tables]:
        with self._turn:
            try:
                with self._connected() as connection:
                    connection.execute(begin)
                    yield Tables(connection)
            except sqlite3.Error as error:
                self._disconnect()
                if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED:
                    aside = self._set_aside()
                    why = f"the journal was damaged, and is now {aside}; its turns are lost"
                    raise StoreFailed(why) from None
                raise StoreFailed(f"{self.path} cannot be used: {error}") from None

    def _set_aside(self) -> Path:
        """Make way for a new journal, unless another process has done so."""
        aside = self.path.with_name("damaged-checkpoints.db")
        with suppress(FileNotFoundError):
            if self.path.stat().st_ino == self._inode:
                for suffix in ("-wal", "-shm"):
                    Path(f"{self.path}{suffix}").unlink(missing_ok=True)
                self.path.replace(aside)
        return aside

    def _connected(self) -> sqlite3.Connection:
        # Deleting the store is the documented way to drop it, even while a gate runs.
        if self._connection and self.path.exists() and self.path.stat().st_ino == self._inode:
            return self._connection
        self._disconnect()
        self._store.create()
        if not self.path.exists():
            self.path.touch(0o600)
        self._inode = self.path.stat().st_ino
        connection = self._connection = sqlite3.connect(
            self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        connection.executescript(
            "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 0;"
        )
        ((version,),) = connection.execute("PRAGMA user_version")
        if version > VERSION:
            raise sqlite3.DatabaseError("a newer bouncer wrote it")
        if not version:
            with self._store.named_lock("journal"):  # SQLite does not wait to switch to WAL
                connection.executescript(SCHEMA)
        return connection

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None
