"""Writing and reading the log. Each write is one statement, committed when it returns."""

import hashlib
import json
import os
import sqlite3
from collections.abc import AsyncGenerator, AsyncIterator, Collection, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, fields
from pathlib import Path

import aiosqlite

from bouncer.core.calls import ABANDONED, Call, Match, Session
from bouncer.core.errors import Problem
from bouncer.core.store.filters import where
from bouncer.core.store.memory import Memory
from bouncer.core.store.records import Record
from bouncer.core.store.schema import migrate

_COLUMNS = [column.name for column in fields(Record)]
_JSON_COLUMNS = ("matches", "details")
_SELECT = f"SELECT {', '.join(_COLUMNS)} FROM records"
_COMMIT = f"""
    INSERT INTO records ({", ".join(_COLUMNS)}) VALUES ({", ".join("?" * len(_COLUMNS))})
    ON CONFLICT (id) DO UPDATE SET
        outcome = excluded.outcome, decided_by = excluded.decided_by,
        reason = excluded.reason, without_mode = excluded.without_mode
    WHERE outcome = 'waiting'
"""
_IN_SESSION = "agent = ? AND session = ?"
_BUSY_SECONDS = 3


@dataclass(frozen=True)
class History:
    """A session since it last started afresh."""

    calls: int
    asked: int
    latest: list[Record]
    """Newest first."""


@asynccontextmanager
async def open_log(path: Path) -> AsyncIterator["Log"]:
    os.close(os.open(path, os.O_RDONLY | os.O_CREAT, 0o600))  # SQLite's own files copy this mode
    async with aiosqlite.connect(path, isolation_level=None, timeout=_BUSY_SECONDS) as database:
        try:
            await migrate(database)
            await database.execute_fetchall("PRAGMA journal_mode = WAL")
            await database.execute_fetchall("PRAGMA synchronous = NORMAL")
        except (Problem, sqlite3.Error) as error:
            raise Problem(f"cannot open the log {path}: {error}") from None
        yield Log(database)


class Log:
    def __init__(self, database: aiosqlite.Connection) -> None:
        self._database = database
        self.memory = Memory(database)

    async def commit(self, record: Record) -> Record:
        """Store `record`, or settle its waiting self. If its id has an answer, that one stands."""
        values = [getattr(record, column) for column in _COLUMNS]
        cursor = await self._database.execute(_COMMIT, _storable(values))
        if cursor.rowcount:
            return record
        (row,) = await self._run(f"{_SELECT} WHERE id = ?", record.id)
        return _record(row)

    async def abandon_waiting(self, *, keep: Collection[str]) -> None:
        """Close the asks that a killed gate left open, and whose clients have left since."""
        for row in await self._run(f"{_SELECT} WHERE outcome = 'waiting'"):
            if (record := _record(row)).id not in keep:
                await self.commit(record.settled(ABANDONED))

    async def note_result(self, call: Call, *, failed: bool) -> None:
        await self._run(
            "UPDATE records INDEXED BY records_by_tool_call SET result = ?"
            f" WHERE tool_call_id = ? AND {_IN_SESSION} AND outcome IN ('allowed', 'deferred')",
            "failed" if failed else "ran",
            call.tool_call_id,
            *call.session,
        )

    async def remember_allow(self, record_id: str, call: Call, matches: Sequence[Match]) -> None:
        await self._run(
            "INSERT OR IGNORE INTO allows SELECT ?, ?, ?, value, ? FROM json_each(?)",
            *call.session,
            _digest(call),
            record_id,
            [match.rule for match in matches],
        )

    async def allowed_rules(self, call: Call) -> set[str]:
        query = f"SELECT rule FROM allows WHERE {_IN_SESSION} AND call_digest = ?"
        return {rule for (rule,) in await self._run(query, *call.session, _digest(call))}

    async def forget_allows(self, session: Session) -> None:
        await self._run(f"DELETE FROM allows WHERE {_IN_SESSION}", *session)

    async def history(self, session: Session, limit: int) -> History:
        query = f"SELECT first_seq, calls, asked FROM sessions WHERE {_IN_SESSION}"
        first_seq, calls, asked = next(iter(await self._run(query, *session)), (0, 0, 0))
        query = f"{_SELECT} WHERE {_IN_SESSION} AND seq >= ? ORDER BY seq DESC LIMIT ?"
        rows = await self._run(query, *session, first_seq, limit)
        return History(calls, asked, [_record(row) for row in rows])

    async def records(self, filters: Sequence[str] = ()) -> AsyncGenerator[Record, None]:
        """Oldest first."""
        condition, values = where(filters)
        query = f"{_SELECT} WHERE {condition} ORDER BY seq"
        async with self._database.execute(query, _storable(values)) as rows:
            async for row in rows:
                yield _record(row)

    async def _run(self, statement: str, *values: object) -> Iterable[sqlite3.Row]:
        return await self._database.execute_fetchall(statement, _storable(values))


def _storable(values: Iterable[object]) -> list[object]:
    """SQLite takes no lone surrogates, so they are spelled out."""
    texts = (json.dumps(value) if isinstance(value, list | dict) else value for value in values)
    return [
        text.encode(errors="backslashreplace").decode() if isinstance(text, str) else text
        for text in texts
    ]


def _record(row: sqlite3.Row) -> Record:
    values = dict(zip(_COLUMNS, row, strict=True))
    for column in _JSON_COLUMNS:
        values[column] = values[column] and json.loads(values[column])
    return Record(**values)


def _digest(call: Call) -> str:
    """Of the exact call: masked text could stand for two commands that differ in a secret."""
    return hashlib.sha256(
        json.dumps([call.tool, call.cwd, call.command, call.written]).encode()
    ).hexdigest()
