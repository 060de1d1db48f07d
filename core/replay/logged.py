"""The log's calls, read without changing the file, not even to bring its schema up to date.

The demo's calls are left out.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from bouncer.core.agent_profiles import DEMO_AGENT
from bouncer.core.calls import BY_HAND, Outcome
from bouncer.core.policy.agent_prompts import RESERVED
from bouncer.core.store.database import BUSY_SECONDS, explained, require_sqlite
from bouncer.core.store.records import COLUMNS, Record, from_row

EVERY_CALL = (
    "type = 'call' OR (decided_by IN ('person', 'phone') AND outcome IN ('blocked', 'stopped'))"
)
"""The agent's own prompts repeat a call, and add to it only when the person refused them."""
ANSWERED = """type = 'call' AND (
    decided_by IN ('person', 'phone') OR outcome = 'blocked'
    OR json_extract(details, '$.amended_from.decided_by') IN ('person', 'phone')
)"""

_PAGE = 200
_COUNTED = f"agent IS NOT '{DEMO_AGENT}'"
# Earlier versions did not name a prompt's call, which is then the latest with its command.
_CALL_OF_PROMPT = """coalesce(
    (SELECT seq FROM records WHERE id = json_extract(this.details, '$.call')),
    (
        SELECT max(seq) FROM records
        WHERE agent = this.agent AND session = this.session AND type = 'call'
        AND seq BETWEEN this.seq - 200 AND this.seq AND command = this.command
    )
)"""
_PROMPTS = f"""
    SELECT this.*, call.seq AS call_seq, call.result AS call_result
    FROM records AS this LEFT JOIN records AS call ON call.seq = {_CALL_OF_PROMPT}
    WHERE this.seq > ? AND this.type = 'permission' AND this.{_COUNTED}
    ORDER BY this.seq LIMIT {_PAGE}
"""


class LoggedPrompt(NamedTuple):
    """One of the agent's own prompts, with its first answer."""

    record: Record
    call_seq: int | None
    """The number of its call's record, if it has one."""
    has_run: bool

    @property
    def is_reserved(self) -> bool:
        return any(rule in RESERVED for rule in self.record.rules)

    @property
    def was_put_to_person(self) -> bool:
        """Whether it needed a person. Earlier versions had no other answer, and no count."""
        return bool(self.record.asked) or self.record.project is None

    @property
    def is_allowed_by_person(self) -> bool:
        """Whether they allowed it in the console, or in the agent's window and so it ran."""
        if self.record.outcome == Outcome.DEFERRED:
            return self.was_put_to_person and self.has_run
        is_theirs = self.was_put_to_person and self.record.decided_by in BY_HAND
        return is_theirs and self.record.outcome == Outcome.ALLOWED

    @property
    def is_refused(self) -> bool:
        """Whether it was denied, or was left to the agent's window and never ran."""
        if self.record.outcome == Outcome.DEFERRED:
            return self.was_put_to_person and not self.has_run
        return self.record.outcome in (Outcome.BLOCKED, Outcome.STOPPED)


def records(log: Path, condition: str) -> Iterator[Record]:
    """Yield the records that meet an SQL condition, oldest first, each with its first answer."""
    query = (
        f"SELECT * FROM records WHERE seq > ? AND {_COUNTED} AND ({condition})"
        f" ORDER BY seq LIMIT {_PAGE}"
    )
    return map(_record, _paged(log, query))


def prompts(log: Path) -> Iterator[LoggedPrompt]:
    """Yield the agents' own prompts, oldest first."""
    for row in _paged(log, _PROMPTS):
        yield LoggedPrompt(_record(row), row["call_seq"], has_run=bool(row["call_result"]))


def count(log: Path, condition: str) -> int:
    query = f"SELECT count(*) FROM records WHERE {_COUNTED} AND ({condition})"
    return sum(row[0] for row in _rows(log, query))


def is_denied_by_person(record: Record) -> bool:
    is_refused = record.outcome in (Outcome.BLOCKED, Outcome.STOPPED)
    return is_refused and record.decided_by in BY_HAND


def _record(row: sqlite3.Row) -> Record:
    values = dict(row)
    return from_row([values.get(column) for column in COLUMNS]).as_first_settled


def _paged(log: Path, query: str) -> Iterator[sqlite3.Row]:
    """Yield the rows of a query that takes the last `seq` seen.

    No connection stays open between pages, where it could hold up a gate or cross a fork.
    """
    after = 0
    while page := _rows(log, query, after):
        yield from page
        after = page[-1]["seq"]


def _rows(log: Path, query: str, *values: object) -> list[sqlite3.Row]:
    if not (log.exists() and log.stat().st_size):
        return []
    require_sqlite()
    # Opened as read-only, SQLite would leave its `-wal` and `-shm` files behind.
    uri = f"{log.absolute().as_uri()}?mode=rw"
    with explained(log), closing(sqlite3.connect(uri, timeout=BUSY_SECONDS, uri=True)) as database:
        database.row_factory = sqlite3.Row
        database.execute("PRAGMA query_only = ON")
        return database.execute(query, values).fetchall()
