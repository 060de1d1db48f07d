"""The tasks by which the sessions of some records are known, however long ago they ended."""

import sqlite3
from collections.abc import Iterable
from pathlib import Path

from bouncer.core.agent_profiles import is_notice
from bouncer.core.calls import Session
from bouncer.core.store.database import query_in_thread
from bouncer.core.store.records import Record

_TASK = "SELECT json_extract(facts, '$.task') FROM board WHERE agent = ? AND session = ?"
_PROMPTS_BEFORE = """
    SELECT substr(json_extract(details, '$.text'), 1, 2000)
    FROM records INDEXED BY records_of_prompts
    WHERE type IN ('prompt', 'session') AND type = 'prompt' AND outcome IS NULL
    AND agent = ? AND session = ? AND seq < ? ORDER BY seq DESC
"""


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


async def prompt_before(log: Path, record: Record) -> str | None:
    """Return the start of the person's last prompt before a record, in its session."""

    def read(database: sqlite3.Connection) -> str | None:
        rows = database.execute(_PROMPTS_BEFORE, [*session_of(record), record.seq])
        return next((text for (text,) in rows if not is_notice(text)), None)

    return await query_in_thread(log, read)
