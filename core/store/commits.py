"""The statement that commits records, shared by those that arrive while another is written."""

import asyncio
import time
from collections import deque
from functools import cache
from operator import attrgetter

from bouncer.core.store.database import Database
from bouncer.core.store.records import COLUMNS, Record

_MOST_ROWS = 32
_WRITTEN = [column for column in COLUMNS if column != "seq"]
_values_of = attrgetter(*_WRITTEN)


@cache
def _statement(rows: int) -> str:
    row = f"({', '.join('?' * len(_WRITTEN))})"
    return f"""
        INSERT INTO records ({", ".join(_WRITTEN)}) VALUES {", ".join([row] * rows)}
        ON CONFLICT (id) DO UPDATE SET
            outcome = excluded.outcome, decided_by = excluded.decided_by,
            reason = excluded.reason, without_mode = excluded.without_mode,
            asked = coalesce(max(asked, excluded.asked), asked, excluded.asked),
            details = json_patch(details, excluded.details),
            answered = iif(excluded.outcome = 'waiting', NULL, ?)
        WHERE outcome = 'waiting'
        RETURNING id
    """


class Commits:
    """Writes records in order. A transaction costs four times what one more row in it does."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._queue: deque[tuple[Record, asyncio.Future[set[str] | None]]] = deque()
        self._is_writing = False
        self._task: asyncio.Task[None] | None = None

    async def write(self, record: Record) -> bool:
        """Store a record, or settle the one that waits under its id. Return whether either was."""
        if self._is_writing:
            written: asyncio.Future[set[str] | None] = asyncio.get_running_loop().create_future()
            self._queue.append((record, written))
            stored = await written
        else:
            stored = await self._try_to_write([record])
        if stored is None:  # alone, it waits for a lock and meets a fault without holding up others
            return bool(await self._database.run(_statement(1), *_values([record])))
        return record.id in stored

    async def _try_to_write(self, records: list[Record]) -> set[str] | None:
        """Return the ids that the log took, or None on any failure. Then go on with the queue."""
        self._is_writing = True
        try:
            rows = await self._database.run_once(_statement(len(records)), _values(records))
        except Exception:
            return None
        finally:
            self._is_writing = bool(self._queue)
            if self._queue:
                self._task = asyncio.create_task(self._write_queued())
        return {record_id for (record_id,) in rows}

    async def _write_queued(self) -> None:
        """Write the oldest queued records, with no id twice, since only one answer may stand."""
        records: dict[str, Record] = {}
        waiters = []
        while self._queue and len(records) < _MOST_ROWS and self._queue[0][0].id not in records:
            record, written = self._queue.popleft()
            records[record.id] = record
            waiters.append(written)
        stored = await self._try_to_write(list(records.values()))
        for written in waiters:
            if not written.cancelled():
                written.set_result(stored)


def _values(records: list[Record]) -> list[object]:
    return [*(value for record in records for value in _values_of(record)), time.time()]
