"""Records of calls that were denied because the log could not be written."""

import json
import os
import uuid
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from bouncer.core.errors import Problem
from bouncer.core.redaction.redactor import SECRETS_ONLY, Redactor
from bouncer.core.store.log import Log, redacted_for_log
from bouncer.core.store.records import Record, of_fault
from bouncer.core.util.files import read_whole, write_private
from bouncer.core.util.humanize import counted

AFTER_PASS = "after_pass"
"""The detail of a fault's record which says that the call had just been logged as passed."""

_MOST_KEPT = 10_000
_MOST_CHARACTERS = 64 * 1024 * 1024
_FILE = "unlogged.jsonl"
_DROPPED = "unlogged-dropped-"
"""The count follows in the name of an empty file, since a full disk still takes one of those."""


class RecordsUnlogged(Problem):
    """The gate has closed with records that the log did not take."""


class PendingRecords:
    """Keeps such records until the log takes them, and in a file beside it for the next gate."""

    def __init__(self, log: Log, report: Callable[[str], object]) -> None:
        self._log, self._report = log, report
        self._file = log.database.path.with_name(_FILE)
        self._records: deque[Record] = deque()
        self._characters = 0
        self._only_in_memory: set[str] = set()
        self._dropped = 0

    async def load(self) -> None:
        """Take over what earlier gates left, and log it if that can be done."""
        with suppress(OSError):
            for line in read_whole(self._file).splitlines():
                try:
                    self._keep(Record(**json.loads(line)))
                except (ValueError, TypeError):  # a gate was killed as it wrote this one
                    self._dropped += 1
            if self._dropped:  # or else the next record would be added to half a line
                self._rewrite()
        for marker in self._markers():
            with suppress(ValueError):
                self._dropped += int(marker.name.removeprefix(_DROPPED))
        await self.catch_up()

    async def commit(self, record: Record, redactor: Redactor) -> None:
        """Log the record, or keep it for later. Past the limits on what is kept, it is counted."""
        try:
            record = await redacted_for_log(record, redactor)
        except Problem:  # the lack of a worker may be the very fault
            record = record.redacted(redactor)
        if not self._records:  # or else the agent would wait for the log to fail once more
            with suppress(Problem):
                await self._write(record)
                return
        if self._keep(record):
            try:
                _append(self._file, _as_line(record))
            except OSError:
                self._only_in_memory.add(record.id)

    async def catch_up(self) -> None:
        """Log the kept records in order, and then how many were dropped, until one fails."""
        if not (self._records or self._dropped):
            return
        with suppress(Problem, OSError):
            while self._records:
                await self._write(self._records[0])
                logged = self._records.popleft()
                self._characters -= logged.size
                self._only_in_memory.discard(logged.id)
            self._file.unlink(missing_ok=True)
            if dropped := self._dropped:
                cause = _loss_in_words(dropped)
                fault = of_fault(uuid.uuid4().hex, None, "log", cause)
                await self._log.commit(fault, SECRETS_ONLY)
                self._dropped -= dropped
                self._report(cause)
                self._remove_markers()

    async def close(self) -> RecordsUnlogged | None:
        """Leave what the log still does not take to the next gate, and return what to say of it."""
        await self.catch_up()
        if self._only_in_memory:
            with suppress(OSError):
                self._rewrite()
        sentences = []
        if kept := len(self._records) - len(self._only_in_memory):
            sentences.append(
                f"The log could not be written, so {self._file} keeps {counted(kept, 'record')}"
                " for the next gate to add."
            )
        if dropped := self._dropped + len(self._only_in_memory):
            sentences.append(_loss_in_words(dropped))
            with suppress(OSError):
                self._remove_markers()
                self._file.with_name(f"{_DROPPED}{dropped}").touch(0o600)
        return RecordsUnlogged(" ".join(sentences)) if sentences else None

    async def _write(self, record: Record) -> None:
        """Log a redacted record, or correct the one that says wrongly that its call passed."""
        earlier = await self._log.commit_redacted(record)
        if earlier and record.details.get(AFTER_PASS):
            await self._log.amend(record.id, record.verdict, SECRETS_ONLY)

    def _rewrite(self) -> None:
        write_private(self._file, b"".join(map(_as_line, self._records)))
        self._only_in_memory.clear()

    def _keep(self, record: Record) -> bool:
        size = record.size
        if len(self._records) >= _MOST_KEPT or self._characters + size > _MOST_CHARACTERS:
            self._dropped += 1
            return False
        self._records.append(record)
        self._characters += size
        return True

    def _markers(self) -> list[Path]:
        return list(self._file.parent.glob(f"{_DROPPED}*"))

    def _remove_markers(self) -> None:
        for marker in self._markers():
            marker.unlink()


def _loss_in_words(dropped: int) -> str:
    return f"bouncer dropped {counted(dropped, 'record')} while the log could not be written."


def _as_line(record: Record) -> bytes:
    return json.dumps(asdict(record)).encode() + b"\n"


def _append(path: Path, line: bytes) -> None:
    """Add a whole line to a private file, or raise `OSError` and leave none of it."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NONBLOCK, 0o600)
    try:
        length = os.fstat(descriptor).st_size
        if os.write(descriptor, line) < len(line):
            os.ftruncate(descriptor, length)
            raise OSError("the disk is full")
    finally:
        os.close(descriptor)
