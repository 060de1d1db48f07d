"""What the log knows of a session's prompts and edits. Run these with `database.aside`."""

import json
import sqlite3
from itertools import takewhile
from typing import NamedTuple

from bouncer.core.calls import Session

ALL = -1

_OF_PROMPTS = "records INDEXED BY records_of_prompts WHERE type IN ('prompt', 'session')"
_IN_SESSION = "agent = ? AND session = ?"
_PROMPTS = f"""
    SELECT type, json_extract(details, '$.cause'),
        id, substr(json_extract(details, '$.text'), 1, ?),
        iif(outcome = 'blocked', json_extract(details, '$.category'), NULL)
    FROM {_OF_PROMPTS} AND {_IN_SESSION} ORDER BY seq DESC LIMIT ?
"""
_PLACES = f"""
    SELECT agent, session, cwd, json_extract(details, '$.transcript'),
        json_extract(details, '$.remote')
    FROM records WHERE seq IN (
        SELECT max(seq) FROM {_OF_PROMPTS} AND type = 'prompt' GROUP BY agent, session
    ) ORDER BY seq DESC
"""
_EDITS = f"""
    SELECT command, json_extract(details, '$.changes') FROM records
    WHERE {_IN_SESSION} AND type = 'call' AND result IS NOT 'failed'
    AND (outcome = 'allowed' OR result = 'ran')
    AND json_extract(details, '$.kind') IN ('write', 'edit', 'patch') ORDER BY seq
"""
NEW_CONVERSATION = ("startup", "clear", "new")
"""The causes of a session's start after which the model knows nothing of what went before."""


class PastPrompt(NamedTuple):
    id: str
    text: str
    blocked_as: str | None


class Place(NamedTuple):
    """Where a session was at its latest prompt."""

    session: Session
    cwd: str
    transcript: str | None = None
    is_remote: bool = False


def prompts_of(
    database: sqlite3.Connection, session: Session, count: int = ALL, length: int = 10**9
) -> list[PastPrompt]:
    """The latest of its present conversation, oldest first, each cut to `length`."""
    rows = database.execute(_PROMPTS, [length, *session, count])
    since = takewhile(lambda row: row[1] not in NEW_CONVERSATION, rows)
    return [PastPrompt(*row[2:]) for row in since if row[0] == "prompt"][::-1]


def places(database: sqlite3.Connection) -> list[Place]:
    """Of every session with a prompt on record, the latest first."""
    return [
        Place(Session(agent, session), cwd, transcript, bool(is_remote))
        for agent, session, cwd, transcript, is_remote in database.execute(_PLACES)
    ]


def edited_by(database: sqlite3.Connection, session: Session) -> list[str]:
    """The files that its file tools changed."""
    paths: list[str] = []
    for path, changes in database.execute(_EDITS, session):
        paths += [change["path"] for change in json.loads(changes)] if changes else [path]
    return list(dict.fromkeys(paths))
