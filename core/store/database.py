"""Connections to the log's file, and what to say and do when it cannot be used."""

import asyncio
import json
import os
import sqlite3
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import aiosqlite

from bouncer.core.errors import Problem
from bouncer.core.store.schema import migrate

T = TypeVar("T")

BUSY_SECONDS = 3
_LEAST_SQLITE = (3, 35)  # for RETURNING
_RETRY_SECONDS = 0.005
_STEPS_BETWEEN_CHECKS = 50_000
_WAL_BYTES = 1 << 20
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_CAUSES = {
    sqlite3.SQLITE_BUSY: "another program has locked it",
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_IOERR: "the disk is full or failing",
    sqlite3.SQLITE_READONLY: "it or its folder is read-only",
    sqlite3.SQLITE_CANTOPEN: "it or its folder is missing or read-only",
    **dict.fromkeys(_DAMAGE, "it is corrupt"),
}


class Damaged(Problem):
    """The log's file is corrupt."""


class Locked(Problem):
    """Another connection is writing."""


_PROBLEMS = {sqlite3.SQLITE_BUSY: Locked, **dict.fromkeys(_DAMAGE, Damaged)}


class Database:
    """The gate's connection. All tasks share it, so each write is one statement."""

    _connection: aiosqlite.Connection
    _file: os.stat_result

    def __init__(self, path: Path, on_damage: Callable[[str], object] | None) -> None:
        self.path = path
        self._on_damage = on_damage
        self._replacing = asyncio.Lock()

    async def open(self) -> None:
        require_sqlite()
        try:
            await self._connect()
        except Damaged as damage:
            await self._start_anew(damage)

    async def close(self) -> None:
        async with self._replacing:
            await self._connection.close()

    async def is_in_place(self) -> bool:
        """Return False if somebody has removed or replaced the file, so writes would be lost."""
        async with self._replacing:
            return self.path.exists() and os.path.samestat(self.path.stat(), self._file)

    async def run(self, statement: str, *values: object) -> list[Any]:
        """Run one statement and return its rows. What it writes is committed on return."""
        if self._replacing.locked():
            async with self._replacing:
                pass
        used = self._connection
        try:
            return await self._fetch(statement, values)
        except Damaged as damage:
            async with self._replacing:
                if used is self._connection:  # or else another task met the damage first
                    await self._start_anew(damage)
            return await self._fetch(statement, values)

    async def run_once(self, statement: str, values: Iterable[object]) -> list[Any]:
        """Run one statement as `run` does, with no wait, no recovery and SQLite's own errors."""
        return list(await self._connection.execute_fetchall(statement, bindable(values)))

    async def recover(self, damage: Damaged) -> None:
        """Set the file aside and begin a new one, after another connection found it corrupt."""
        async with self._replacing:
            await self._start_anew(damage)

    async def _fetch(self, statement: str, values: Iterable[object]) -> list[Any]:
        """Run a statement, and retry while the file is locked.

        SQLite's own wait would be served in turn, which is 3 s for each call in the queue.
        """
        give_up_at, stored = time.monotonic() + BUSY_SECONDS, bindable(values)
        while True:
            try:
                with explained(self.path):
                    return list(await self._connection.execute_fetchall(statement, stored))
            except Locked:
                if time.monotonic() >= give_up_at:
                    raise
            await asyncio.sleep(_RETRY_SECONDS)

    async def _connect(self) -> None:
        with explained(self.path):
            if not self.path.exists():  # SQLite's own files copy this mode
                os.close(os.open(self.path, os.O_RDONLY | os.O_CREAT, 0o600))
            self._file = self.path.stat()
            # If aiosqlite failed to open it, its thread could outlive the loop and print a crash.
            sqlite3.connect(self.path).close()
            self._connection = connection = await aiosqlite.connect(
                self.path, isolation_level=None, timeout=BUSY_SECONDS
            )
            try:
                if not self._file.st_size:
                    await connection.execute_fetchall("PRAGMA auto_vacuum = INCREMENTAL")
                await migrate(connection)
                await connection.execute_fetchall("PRAGMA journal_mode = WAL")
                await connection.execute_fetchall("PRAGMA synchronous = NORMAL")
                await connection.execute_fetchall(f"PRAGMA journal_size_limit = {_WAL_BYTES}")
                await connection.execute_fetchall("PRAGMA busy_timeout = 0")
            except BaseException:
                await connection.close()
                raise

    async def _start_anew(self, damage: Damaged) -> None:
        if self._on_damage is None:
            raise damage
        await self._connection.close()
        kept = _set_aside(self.path)
        await self._connect()
        self._on_damage(f"The log was corrupt. It is kept as {kept}, and a new one has begun.")


@cache
def require_sqlite() -> None:
    """Raise `Problem` unless this Python's SQLite has all that the log needs."""
    needed = f"SQLite {'.'.join(map(str, _LEAST_SQLITE))} or later is needed, with FTS5 and JSON"
    if sqlite3.sqlite_version_info < _LEAST_SQLITE:
        raise Problem(f"{needed}, and this Python has {sqlite3.sqlite_version}")
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            database.executescript("CREATE VIRTUAL TABLE t USING fts5(a); SELECT json('1')")
    except sqlite3.OperationalError as error:
        raise Problem(f"{needed}, and this Python's says: {error}") from None


def _set_aside(path: Path) -> str:
    prefix = f"{path.name}.corrupt-{time.strftime('%Y%m%d')}-"
    descriptor, kept = tempfile.mkstemp(dir=path.parent, prefix=prefix)
    os.close(descriptor)
    for suffix in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            os.replace(f"{path}{suffix}", kept + suffix)
    return kept


def set_aside_from(path: Path) -> list[Path]:
    """Return the corrupt logs that are kept beside this one."""
    kept = path.parent.glob(f"{path.name}.corrupt-*")
    return sorted(each for each in kept if not each.name.endswith(("-wal", "-shm")))


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn SQLite's and the system's errors into a `Problem` that names the cause."""
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        cause = f"{_CAUSES[code]} ({error})" if code in _CAUSES else error
        raise _PROBLEMS.get(code, Problem)(f"cannot use the log {path}: {cause}") from None
    except (Problem, OSError) as error:
        raise Problem(f"cannot use the log {path}: {error}") from None


async def query_in_thread(path: Path, work: Callable[[sqlite3.Connection], T]) -> T:
    """Run `work` in a thread, on a connection of its own. Cancelling interrupts its query."""
    require_sqlite()
    cancelled = threading.Event()

    def connect_and_work() -> T:
        uri = f"{path.absolute().as_uri()}?mode=rw"
        with (
            explained(path),
            closing(
                sqlite3.connect(uri, timeout=BUSY_SECONDS, isolation_level=None, uri=True)
            ) as database,
        ):
            database.set_progress_handler(cancelled.is_set, _STEPS_BETWEEN_CHECKS)
            database.execute("PRAGMA synchronous = NORMAL")
            return work(database)

    try:
        return await asyncio.to_thread(connect_and_work)
    finally:
        cancelled.set()


def bindable(values: Iterable[object]) -> list[object]:
    """Return the values as SQLite takes them, with lists and dicts as JSON."""
    bound = list(values)
    for at, value in enumerate(bound):
        if isinstance(value, str):
            if not value.isascii():
                bound[at] = encodable(value)
        elif isinstance(value, (list, dict)):
            bound[at] = json.dumps(value)
    return bound


def encodable(text: str) -> str:
    """Spell out lone surrogates, which SQLite does not take."""
    return text.encode(errors="backslashreplace").decode()
