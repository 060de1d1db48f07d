"""What the log knows of a session's prompts and edits. Run these with `query_in_thread`."""

import json
import sqlite3
from typing import NamedTuple

from bouncer.core.agent_profiles import is_notice
from bouncer.core.calls import Session

ALL = -1

_OF_PROMPTS = "records INDEXED BY records_of_prompts WHERE type IN ('prompt', 'session')"
_IN_SESSION = "agent = ? AND session = ?"
_PROMPTS = f"""
    SELECT type, json_extract(details, '$.cause'),
        id, substr(json_extract(details, '$.text'), 1, ?),
        iif(outcome = 'blocked', json_extract(details, '$.category'), NULL)
    FROM {_OF_PROMPTS} AND {_IN_SESSION} ORDER BY seq DESC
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


class SessionPlace(NamedTuple):
    """Where a session was at its latest prompt."""

    session: Session
    cwd: str
    transcript: str | None = None
    is_remote: bool = False


def prompts_of(
    database: sqlite3.Connection, session: Session, count: int = ALL, length: int = 10**9
) -> list[PastPrompt]:
    """Return the person's latest prompts in the present conversation, oldest first.

    Each is cut to `length`. Those with no text are left out, as are the agent's own notices.
    """
    prompts: list[PastPrompt] = []
    rows = database.execute(_PROMPTS, [length, *session])
    for record_type, cause, record_id, text, blocked_as in rows:
        if cause in NEW_CONVERSATION or len(prompts) == count:
            break
        if record_type == "prompt" and text and not is_notice(text):
            prompts.append(PastPrompt(record_id, text, blocked_as))
    return prompts[::-1]


def places(database: sqlite3.Connection) -> list[SessionPlace]:
    """Return where each session with a prompt on record was, the latest first."""
    return [
        SessionPlace(Session(agent, session), cwd, transcript, bool(is_remote))
        for agent, session, cwd, transcript, is_remote in database.execute(_PLACES)
    ]


def edited_by(database: sqlite3.Connection, session: Session) -> list[str]:
    """Return the files that a session's file tools changed."""
    paths: list[str] = []
    for path, changes in database.execute(_EDITS, session):
        paths += [change["path"] for change in json.loads(changes)] if changes else [path]
    return list(dict.fromkeys(paths))
