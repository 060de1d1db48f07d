"""The log's calls, read without changing the file, not even to bring its schema up to date."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from bouncer.core.calls import Decider, Outcome
from bouncer.core.store.database import BUSY_SECONDS, explained
from bouncer.core.store.records import COLUMNS, Record, from_row

EVERY_CALL = "type = 'call' OR (decided_by = 'person' AND outcome IN ('blocked', 'stopped'))"
"""The agent's own prompts repeat a call, and add to it only when the person refused them."""
ANSWERED = f"({EVERY_CALL}) AND (decided_by = 'person' OR outcome = 'blocked')"

_PAGE = 200


def records(log: Path, condition: str) -> Iterator[Record]:
    """Yield the records that meet an SQL condition, oldest first.

    No connection stays open between pages, where it could hold up a gate or cross a fork.
    """
    query = f"SELECT * FROM records WHERE seq > ? AND ({condition}) ORDER BY seq LIMIT {_PAGE}"
    after = 0
    while page := _rows(log, query, after):
        yield from (from_row([row.get(column) for column in COLUMNS]) for row in map(dict, page))
        after = page[-1]["seq"]


def count(log: Path, condition: str) -> int:
    return sum(row[0] for row in _rows(log, f"SELECT count(*) FROM records WHERE {condition}"))


def is_denied_by_person(record: Record) -> bool:
    is_refused = record.outcome in (Outcome.BLOCKED, Outcome.STOPPED)
    return is_refused and record.decided_by == Decider.PERSON


def _rows(log: Path, query: str, *values: object) -> list[sqlite3.Row]:
    if not (log.exists() and log.stat().st_size):
        return []
    # Opened as read-only, SQLite would leave its `-wal` and `-shm` files behind.
    uri = f"{log.absolute().as_uri()}?mode=rw"
    with explained(log), closing(sqlite3.connect(uri, BUSY_SECONDS, uri=True)) as database:
        database.row_factory = sqlite3.Row
        database.execute("PRAGMA query_only = ON")
        return database.execute(query, values).fetchall()
