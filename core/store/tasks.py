"""The tasks by which the sessions of some records are known, however long ago they ended."""

import sqlite3
from collections.abc import Iterable
from pathlib import Path

from bouncer.core.calls import Session
from bouncer.core.store.database import query_in_thread
from bouncer.core.store.records import Record

_TASK = "SELECT json_extract(facts, '$.task') FROM board WHERE agent = ? AND session = ?"


def session_of(record: Record) -> Session:
    return Session(record.agent or "", record.session or "")


async def tasks_of(log: Path, records: Iterable[Record]) -> dict[Session, str]:
    """Return the first line of the task of each record's session, or "" if it has none."""
    sessions = set(map(session_of, records))

    def read(database: sqlite3.Connection) -> dict[Session, str]:
        tasks = dict.fromkeys(sessions, "")
        for session in sessions:
            for (task,) in database.execute(_TASK, session):
                tasks[session] = (task or "").partition("\n")[0]
        return tasks

    return await query_in_thread(log, read)
