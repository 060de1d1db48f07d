"""Records of calls that were denied because the log could not be written."""

from collections import deque
from contextlib import suppress

from bouncer.core.errors import Problem
from bouncer.core.redaction.redactor import SECRETS_ONLY, Redactor
from bouncer.core.store.log import Log
from bouncer.core.store.records import Record

_MOST_KEPT = 10_000
_MOST_CHARACTERS = 64 * 1024 * 1024


class PendingRecords:
    """Keeps such records in memory until the log takes them."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._records: deque[Record] = deque()
        self._characters = 0

    async def commit(self, record: Record, redactor: Redactor) -> None:
        """Log the record, or keep it for later. Past the limits on what is kept, it is dropped."""
        if not self._records:  # or else the agent would wait for the log to fail once more
            with suppress(Problem):
                await self._log.commit(record, redactor)
                return
        record = record.redacted(redactor)  # which also cuts a tool's arguments short
        size = len(record.command or "")
        if len(self._records) < _MOST_KEPT and self._characters + size <= _MOST_CHARACTERS:
            self._records.append(record)
            self._characters += size

    async def catch_up(self) -> None:
        """Log the kept records in order, until one fails."""
        with suppress(Problem):
            while self._records:
                await self._log.commit(self._records[0], SECRETS_ONLY)
                self._characters -= len(self._records.popleft().command or "")
