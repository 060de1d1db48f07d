"""The log's schema, as the list of migrations that build it. Never edit one that is released."""

import sqlite3
from collections.abc import Iterator, Sequence

import aiosqlite

from bouncer.core.errors import Problem

MIGRATIONS = (
    """
    CREATE TABLE records (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        type TEXT NOT NULL,
        time REAL NOT NULL,
        agent TEXT,
        session TEXT,
        cwd TEXT,
        tool TEXT,
        tool_call_id TEXT,
        command TEXT,
        matches TEXT,
        outcome TEXT,
        decided_by TEXT,
        reason TEXT,
        without_mode TEXT,
        result TEXT,
        details TEXT NOT NULL
    );
    CREATE INDEX records_by_session ON records (agent, session, seq);
    CREATE INDEX records_by_tool_call ON records (tool_call_id);
    CREATE INDEX records_waiting ON records (outcome) WHERE outcome = 'waiting';

    -- A session's history is its records from `first_seq` on.
    CREATE TABLE sessions (
        agent TEXT NOT NULL,
        session TEXT NOT NULL,
        first_seq INTEGER NOT NULL,
        calls INTEGER NOT NULL DEFAULT 0,
        asked INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (agent, session)
    ) WITHOUT ROWID;

    CREATE TABLE allows (
        agent TEXT NOT NULL,
        session TEXT NOT NULL,
        call_digest TEXT NOT NULL,
        rule TEXT NOT NULL,
        record_id TEXT NOT NULL,
        PRIMARY KEY (agent, session, call_digest, rule)
    ) WITHOUT ROWID;

    -- Triggers make each of these one statement with its record: atomic, and never done twice.
    CREATE TRIGGER count_calls AFTER INSERT ON records WHEN NEW.type = 'call' BEGIN
        INSERT INTO sessions VALUES (NEW.agent, NEW.session, 0, 1, NEW.outcome = 'waiting')
        ON CONFLICT (agent, session)
        DO UPDATE SET calls = calls + 1, asked = asked + excluded.asked;
    END;
    CREATE TRIGGER start_afresh AFTER INSERT ON records
    WHEN NEW.type = 'session' AND json_extract(NEW.details, '$.afresh') BEGIN
        DELETE FROM allows WHERE agent = NEW.agent AND session = NEW.session;
        INSERT OR REPLACE INTO sessions VALUES (NEW.agent, NEW.session, NEW.seq, 0, 0);
    END;
    """,
    """
    CREATE TABLE memory (
        agent TEXT NOT NULL,
        session TEXT NOT NULL,
        topic TEXT NOT NULL,
        key TEXT NOT NULL,
        value TEXT NOT NULL,
        PRIMARY KEY (agent, session, topic, key)
    ) WITHOUT ROWID;

    ALTER TABLE records ADD COLUMN answered REAL;
    CREATE INDEX records_by_wait ON records (decided_by, time, answered)
    WHERE answered IS NOT NULL;
    CREATE INDEX records_of_no_session ON records (seq) WHERE session IS NULL;

    -- A record stays in the backlog until `index.py` has added it to the tables below.
    CREATE TABLE backlog (seq INTEGER PRIMARY KEY);
    INSERT INTO backlog SELECT seq FROM records;
    CREATE TRIGGER index_later AFTER INSERT ON records BEGIN
        INSERT INTO backlog VALUES (NEW.seq);
    END;

    CREATE VIRTUAL TABLE search USING fts5 (
        text, content = '', tokenize = 'trigram case_sensitive 1', detail = none, columnsize = 0
    );
    CREATE VIRTUAL TABLE trigrams USING fts5vocab (search, instance);

    CREATE TABLE tallies (
        slot INTEGER NOT NULL,
        type TEXT NOT NULL,
        outcome TEXT NOT NULL,
        decided_by TEXT NOT NULL,
        records INTEGER NOT NULL,
        first_seq INTEGER NOT NULL,
        PRIMARY KEY (slot, type, outcome, decided_by)
    ) WITHOUT ROWID;

    CREATE TABLE rule_tallies (
        rule TEXT NOT NULL,
        outcome TEXT NOT NULL,
        decided_by TEXT NOT NULL,
        records INTEGER NOT NULL,
        PRIMARY KEY (rule, outcome, decided_by)
    ) WITHOUT ROWID;

    CREATE TABLE last_heard (
        agent TEXT NOT NULL,
        session TEXT NOT NULL,
        seq INTEGER NOT NULL,
        time REAL NOT NULL,
        PRIMARY KEY (agent, session)
    ) WITHOUT ROWID;
    """,
    """
    CREATE INDEX records_of_prompts ON records (agent, session, seq)
    WHERE type IN ('prompt', 'session');
    CREATE INDEX records_of_objections ON records (seq)
    WHERE type = 'prompt' AND json_extract(details, '$.category') IS NOT NULL;
    """,
    """
    ALTER TABLE records ADD COLUMN asked INTEGER;
    ALTER TABLE records ADD COLUMN project TEXT;
    ALTER TABLE tallies ADD COLUMN asked INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE rule_tallies ADD COLUMN asked INTEGER NOT NULL DEFAULT 0;

    -- Where each session has been: a record's project, or for want of one its cwd.
    CREATE TABLE folders (
        agent TEXT NOT NULL,
        session TEXT NOT NULL,
        folder TEXT NOT NULL,
        PRIMARY KEY (agent, session, folder)
    ) WITHOUT ROWID;
    INSERT OR IGNORE INTO folders SELECT agent, session, cwd FROM records;

    -- The latest changes of outcome, for those who follow the log.
    CREATE TABLE revisions (number INTEGER PRIMARY KEY, seq INTEGER NOT NULL);
    CREATE TRIGGER note_revision AFTER UPDATE OF outcome, decided_by ON records
    WHEN (NEW.outcome, NEW.decided_by) IS NOT (OLD.outcome, OLD.decided_by) BEGIN
        INSERT INTO revisions (seq) VALUES (NEW.seq);
        DELETE FROM revisions WHERE number <= (SELECT max(number) FROM revisions) - 10000;
    END;

    -- Earlier records do not say whether they needed a person, so that is worked out here. The
    -- agent's prompt for a call that was left to its dialog is the same question as that call's.
    CREATE TEMP TABLE asks (seq INTEGER PRIMARY KEY);
    INSERT INTO asks SELECT seq FROM records AS this WHERE CASE type
        WHEN 'call' THEN decided_by IN ('person', 'timeout', 'no-console') OR (
            (outcome = 'waiting' OR answered IS NOT NULL)
            AND json_extract(details, '$.mode') IS NOT 'auto' AND decided_by != 'judge'
        )
        WHEN 'permission' THEN 'deferred' IS NOT (
            SELECT outcome FROM records
            WHERE agent = this.agent AND session = this.session
            AND seq BETWEEN this.seq - 200 AND this.seq
            AND type = 'call' AND command = this.command ORDER BY seq DESC LIMIT 1
        )
    END;
    UPDATE records SET asked = 1 WHERE seq IN asks;
    UPDATE sessions SET asked = 0;
    INSERT INTO sessions SELECT agent, session, 0, 0, count(*)
    FROM asks CROSS JOIN records USING (seq) LEFT JOIN sessions USING (agent, session)
    WHERE seq >= coalesce(first_seq, 0) GROUP BY 1, 2
    ON CONFLICT DO UPDATE SET asked = excluded.asked;
    DELETE FROM asks WHERE seq IN backlog;
    INSERT INTO tallies
    SELECT CAST(time / 900 AS INTEGER), type, outcome, decided_by, 0, min(seq), count(*)
    FROM asks CROSS JOIN records USING (seq) GROUP BY 1, 2, 3, 4
    ON CONFLICT DO UPDATE SET asked = excluded.asked;
    INSERT INTO rule_tallies
    SELECT json_extract(value, '$.rule'), outcome, decided_by, 0, count(DISTINCT seq)
    FROM asks CROSS JOIN records USING (seq), json_each(matches) GROUP BY 1, 2, 3
    ON CONFLICT DO UPDATE SET asked = excluded.asked;
    DROP TABLE asks;

    DROP TRIGGER count_calls;
    CREATE TRIGGER count_calls AFTER INSERT ON records WHEN NEW.type = 'call' OR NEW.asked BEGIN
        INSERT INTO sessions
        VALUES (NEW.agent, NEW.session, 0, NEW.type = 'call', coalesce(NEW.asked, 0))
        ON CONFLICT (agent, session)
        DO UPDATE SET calls = calls + excluded.calls, asked = asked + excluded.asked;
    END;
    CREATE TRIGGER count_later_asks AFTER UPDATE OF asked ON records
    WHEN NEW.asked > coalesce(OLD.asked, 0) BEGIN
        INSERT INTO sessions
        VALUES (NEW.agent, NEW.session, 0, 0, NEW.asked - coalesce(OLD.asked, 0))
        ON CONFLICT (agent, session)
        DO UPDATE SET asked = asked + excluded.asked WHERE first_seq <= NEW.seq;
    END;
    """,
    """
    -- `facts` is the JSON of `board.SessionFacts`.
    CREATE TABLE board (
        agent TEXT NOT NULL,
        session TEXT NOT NULL,
        heard_at REAL NOT NULL,
        facts TEXT NOT NULL,
        PRIMARY KEY (agent, session)
    ) WITHOUT ROWID;
    CREATE INDEX board_by_time ON board (heard_at);

    CREATE TABLE missed (
        agent TEXT NOT NULL,
        session TEXT NOT NULL,
        digest TEXT NOT NULL,
        record_id TEXT NOT NULL,
        checkout TEXT NOT NULL,
        PRIMARY KEY (agent, session, digest)
    ) WITHOUT ROWID;

    CREATE TABLE presence (last_key_at REAL NOT NULL, left_at REAL NOT NULL);
    INSERT INTO presence VALUES (0, 0);

    -- Earlier sessions get their place and their task. What they are doing is not on record.
    -- An agent's notices open with a bracket, and a very short prompt is only a go-ahead.
    INSERT INTO board SELECT agent, session, time, json_object(
        'started_at', time, 'state_since', time,
        'cwd', coalesce(cwd, ''), 'project', coalesce(project, cwd, ''),
        'task', coalesce((
            SELECT substr(json_extract(details, '$.text'), 1, 2000)
            FROM records AS prompts INDEXED BY records_of_prompts
            WHERE type IN ('prompt', 'session') AND type = 'prompt' AND outcome IS NULL
            AND agent = records.agent AND session = records.session
            AND substr(json_extract(details, '$.text'), 1, 1) NOT IN ('<', '[')
            ORDER BY length(json_extract(details, '$.text')) > 12 DESC, seq DESC LIMIT 1
        ), '')
    ) FROM records WHERE type != 'canary' AND seq IN (
        SELECT (
            SELECT seq FROM records WHERE agent = heard.agent AND session = heard.session
            AND cwd IS NOT NULL ORDER BY seq DESC LIMIT 1
        ) FROM (
            SELECT agent, session FROM last_heard
            UNION SELECT agent, session FROM backlog CROSS JOIN records USING (seq)
        ) AS heard
    );
    """,
)


async def migrate(database: aiosqlite.Connection, migrations: Sequence[str] = MIGRATIONS) -> None:
    """Apply what is missing, all or nothing. SQLite's `user_version` counts those applied."""
    if await _version(database, migrations) == len(migrations):
        return
    await database.execute("BEGIN IMMEDIATE")
    try:
        # Asked again under the lock, since another process may have got here first.
        for migration in migrations[await _version(database, migrations) :]:
            for statement in _statements(migration):
                await database.execute(statement)
        await database.execute(f"PRAGMA user_version = {len(migrations)}")
    except BaseException:
        await database.rollback()
        raise
    await database.commit()


async def _version(database: aiosqlite.Connection, migrations: Sequence[str]) -> int:
    ((version,),) = await database.execute_fetchall("PRAGMA user_version")
    if version > len(migrations):
        raise Problem(f"it was written by a newer bouncer (schema {version}); upgrade this one")
    return int(version)


def _statements(script: str) -> Iterator[str]:
    """Yield a script's statements one at a time, because `executescript` would commit first."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
