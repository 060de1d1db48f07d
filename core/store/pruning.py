"""Keeping the log within `[log]`'s limits, in steps that each hold the write lock briefly."""

import asyncio
import math
import sqlite3
import time
from collections.abc import Callable
from typing import Any, TypeVar

from bouncer.core.calls import Session
from bouncer.core.settings.log import LogSettings
from bouncer.core.store import index
from bouncer.core.store.database import query_in_thread
from bouncer.core.store.log import Log

T = TypeVar("T")

_PAUSE_SECONDS = 0.005
_SHRINK_TO = 0.9  # of the limit, so that pruning is not needed again at once
_PAGES_A_STEP = 16
_QUICK_TO_REWRITE = 32 << 20
_INDEXED = "seq NOT IN (SELECT seq FROM backlog)"
# A session with a record in the backlog is at work, or waiting for an answer.
_OLDEST_SESSION = """
    SELECT agent, session, seq, time FROM last_heard
    WHERE time < ? AND seq < ? AND (agent, session) NOT IN (
        SELECT agent, session FROM backlog CROSS JOIN records USING (seq) WHERE session IS NOT NULL
    )
    ORDER BY seq LIMIT 1
"""


async def step(log: Log, work: Callable[[sqlite3.Connection], T]) -> T:
    """Run one short piece of work on the file, after a pause in which the gate can write."""
    await asyncio.sleep(_PAUSE_SECONDS)
    return await query_in_thread(log.database.path, work)


async def prune(log: Log, settings: LogSettings) -> None:
    """Delete the records that are too old, then old sessions while the log is too large.

    Only indexed records are pruned, so take the backlog in first.
    """
    if settings.max_age_days and await _expire(log, time.time() - settings.max_age_days * 86400):
        await _compact(log)
    limit = settings.max_mib * 2**20
    while (used := await step(log, _used_bytes)) > limit:
        if not await _shrink(log, used, limit * _SHRINK_TO):
            break
        await _compact(log)


async def _expire(log: Log, cutoff: float) -> int:
    removed = await _remove(log, "session IS NULL AND time < ?", cutoff)
    while (more := await _remove_oldest_session(log, cutoff, math.inf)) is not None:
        removed += more
    return removed


async def _shrink(log: Log, used: int, target: float) -> int:
    # The index gives its room back only when compacted, so the records' share bounds the work too.
    total, newest = await _row(
        log, "SELECT total(records), (SELECT coalesce(max(seq), 0) FROM last_heard) FROM tallies"
    )
    removed, share = 0, total * (1 - target / used)
    while removed < share and await step(log, _used_bytes) > target:
        more = await _remove_oldest_session(log, math.inf, newest)
        # When the sessions at work are too large by themselves, they lose their oldest records.
        if more is None:
            more = await step(log, lambda db: _delete_some(db, "1"))
            if not more:
                break
        removed += more
    return removed


async def _remove_oldest_session(log: Log, before_time: float, before_seq: float) -> int | None:
    """Delete the oldest idle session and count its records. With none, return None."""
    if not (oldest := await _row(log, _OLDEST_SESSION, before_time, before_seq)):
        return None
    agent, name, last_seq, last_time = oldest
    session, of_session = Session(agent, name), "agent = ? AND session = ?"
    await log.forget_allows(session)
    await log.memory.forget_session(session)
    removed = await _remove(log, f"{of_session} AND seq <= ?", *session, last_seq)
    for table in ("sessions", "last_heard", "folders", "board", "missed"):
        await log.database.run(f"DELETE FROM {table} WHERE {of_session}", *session)
    return removed + await _remove(log, "session IS NULL AND time <= ?", last_time)


async def _remove(log: Log, condition: str, *values: object) -> int:
    removed = 0
    while more := await step(log, lambda db: _delete_some(db, condition, *values)):
        removed += more
    return removed


def _delete_some(database: sqlite3.Connection, condition: str, *values: object) -> int:
    query = f"SELECT seq FROM records WHERE {condition} AND {_INDEXED} ORDER BY seq LIMIT ?"
    return index.delete(
        database, [seq for (seq,) in database.execute(query, [*values, index.BATCH])]
    )


async def _compact(log: Log) -> None:
    """Drop deleted entries from the index, and give the freed pages back to the disk."""
    await log.database.run("DELETE FROM tallies WHERE records = 0")
    await log.database.run("DELETE FROM rule_tallies WHERE records = 0")
    for work in (_merge_some, _release_some):
        while await step(log, work):
            pass
    await step(log, _checkpoint)


def _merge_some(database: sqlite3.Connection) -> bool:
    database.execute("INSERT INTO search (search, rank) VALUES ('merge', ?)", [-_PAGES_A_STEP])
    return database.total_changes > 1  # FTS5's documented sign that it found work


def _release_some(database: sqlite3.Connection) -> bool:
    if _pragma(database, "auto_vacuum"):
        database.executescript(f"PRAGMA incremental_vacuum({_PAGES_A_STEP})")
        return _pragma(database, "freelist_count") > 0
    # A file begun under schema 1 must be rewritten to shrink. A large one only reuses its room.
    if _used_bytes(database) < _QUICK_TO_REWRITE:
        database.executescript("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
    return False


def _checkpoint(database: sqlite3.Connection) -> None:
    database.executescript(
        "PRAGMA wal_checkpoint(PASSIVE); PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)"
    )


def _used_bytes(database: sqlite3.Connection) -> int:
    pages = _pragma(database, "page_count") - _pragma(database, "freelist_count")
    return pages * _pragma(database, "page_size")


def _pragma(database: sqlite3.Connection, name: str) -> int:
    return int(database.execute(f"PRAGMA {name}").fetchone()[0])


async def _row(log: Log, query: str, *values: object) -> Any:  # noqa: ANN401  as SQLite gives it
    return await step(log, lambda database: database.execute(query, values).fetchone())
