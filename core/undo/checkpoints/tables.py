"""The journal's tables, and the queries on them.

`files` is a project's newest checkpoint, and `changes` leads back from there to every older one.
"""

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from bouncer.core.calls import Session
from bouncer.core.undo.checkpoints.files import File, Files, Rank
from bouncer.core.undo.checkpoints.model import Change, Checkpoint, Key, Occasion, Role
from bouncer.core.undo.checkpoints.scope import not_protected
from bouncer.core.undo.snapshot import State

VERSION = 1
_LONGEST_CALL = 600
_IN_USE_SECONDS = 3600
# Paths are blobs, since a file's name need not be text.
SCHEMA = f"""
    PRAGMA auto_vacuum = FULL;
    PRAGMA journal_mode = WAL;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS projects (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        root BLOB NOT NULL UNIQUE,
        version TEXT NOT NULL DEFAULT '',
        git_top BLOB NOT NULL DEFAULT x'',
        stored_bytes INTEGER NOT NULL DEFAULT 0,
        gaps TEXT NOT NULL DEFAULT '[]',
        problem TEXT NOT NULL DEFAULT '',
        used REAL NOT NULL DEFAULT 0
    );
    CREATE TABLE IF NOT EXISTS files (
        project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
        path BLOB NOT NULL,
        mode INTEGER NOT NULL,
        size INTEGER NOT NULL,
        stamp INTEGER NOT NULL,
        is_recent INTEGER NOT NULL,
        rank INTEGER NOT NULL,
        blob TEXT NOT NULL,
        borrowed TEXT NOT NULL,
        inode INTEGER NOT NULL,
        PRIMARY KEY (project, path)
    ) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS events (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
        occasion TEXT NOT NULL,
        session TEXT NOT NULL,
        clock REAL NOT NULL,
        details TEXT NOT NULL
    );
    CREATE INDEX IF NOT EXISTS events_by_project ON events (project);
    CREATE TABLE IF NOT EXISTS changes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        seq INTEGER NOT NULL REFERENCES events ON DELETE CASCADE,
        role INTEGER NOT NULL,
        path BLOB NOT NULL,
        git_folder BLOB NOT NULL,
        old_mode INTEGER NOT NULL,
        old_blob TEXT NOT NULL,
        new_mode INTEGER NOT NULL,
        new_blob TEXT NOT NULL,
        old_size INTEGER NOT NULL,
        born REAL NOT NULL
    );
    CREATE INDEX IF NOT EXISTS changes_by_event ON changes (seq);
    CREATE INDEX IF NOT EXISTS changes_by_path ON changes (path);
    CREATE TABLE IF NOT EXISTS snapshots (id TEXT PRIMARY KEY, clock REAL NOT NULL) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS clock (uptime REAL NOT NULL, elapsed REAL NOT NULL);
    INSERT INTO clock SELECT 0, 0 WHERE NOT EXISTS (SELECT * FROM clock);
    PRAGMA user_version = {VERSION};
    COMMIT;
"""
_IN_COLUMNS = ("occasion", "session", "seq", "changes")
_DETAILS = [field.name for field in fields(Checkpoint) if field.name not in _IN_COLUMNS]
# Both of these go on while the machine sleeps. macOS has only the second.
_UPTIME = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


@dataclass(frozen=True)
class ProjectRow:
    id: int
    root: str
    version: str
    """It changes with the project's files, and is empty until its first checkpoint."""
    git_top: str
    """The project's git folder, if that lies outside it."""
    stored_bytes: int
    gaps: list[str]
    problem: str
    """Why its last checkpoint failed, if it did."""

    @property
    def all_gaps(self) -> list[str]:
        """Sentences on what is not protected, and why."""
        return [not_protected(self.root, self.problem)] if self.problem else self.gaps


class Tables:
    """The journal's tables, within one transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.run = connection.execute
        self.run_each = connection.executemany

    def projects(self) -> list[ProjectRow]:
        rows = self.run(
            "SELECT id, root, version, git_top, stored_bytes, gaps, problem"
            " FROM projects ORDER BY used DESC"
        )
        return [
            ProjectRow(
                id=id_,
                root=os.fsdecode(root),
                version=version,
                git_top=os.fsdecode(git_top),
                stored_bytes=stored_bytes,
                gaps=json.loads(gaps),
                problem=problem,
            )
            for id_, root, version, git_top, stored_bytes, gaps, problem in rows
        ]

    def add_project(self, root: str) -> int:
        """Return a project's id, adding it if need be, and mark it as the latest."""
        name = os.fsencode(root)
        if not self.run("SELECT 1 FROM projects WHERE root = ?", [name]).fetchone():
            self.run("INSERT INTO projects (root) VALUES (?)", [name])
        self.run("UPDATE projects SET used = ? WHERE root = ?", (self.clock(), name))
        return int(self.run("SELECT id FROM projects WHERE root = ?", [name]).fetchone()[0])

    def update_project(self, row: ProjectRow) -> None:
        self.run(
            "UPDATE projects SET version = ?, git_top = ?, stored_bytes = ?, gaps = ?, problem = ?"
            " WHERE id = ?",
            (
                *(row.version, os.fsencode(row.git_top), row.stored_bytes, json.dumps(row.gaps)),
                *(row.problem.encode(errors="replace").decode(), row.id),
            ),
        )

    def files(self, project: int) -> Files:
        rows = self.run(
            "SELECT path, mode, size, stamp, is_recent, rank, blob, borrowed, inode"
            " FROM files WHERE project = ?",
            [project],
        )
        ranks = list(Rank)
        return Files(
            (os.fsdecode(path), File(mode, size, stamp, is_recent, ranks[rank], *rest))
            for path, mode, size, stamp, is_recent, rank, *rest in rows
        )

    def put_files(self, project: int, files: Mapping[str, File | None]) -> None:
        self.run_each(
            "DELETE FROM files WHERE project = ? AND path = ?",
            ((project, os.fsencode(path)) for path, file in files.items() if not file),
        )
        # As plain integers, which sqlite3 binds several times faster than an enum or a bool.
        rows = [
            (project, os.fsencode(path), *file[:3], int(file.is_recent), int(file.rank), *file[5:])
            for path, file in files.items()
            if file
        ]
        self.run_each("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def fill_in(self, copied: Iterable[tuple[str, str, str]]) -> None:
        """Put blobs' ids in the changes, given each path, its stand-in and the id."""
        rows = [(blob, os.fsencode(path), stand_in) for path, stand_in, blob in copied]
        for column in ("old_blob", "new_blob"):
            self.run_each(f"UPDATE changes SET {column} = ? WHERE path = ? AND {column} = ?", rows)

    def add(self, project: int, event: Checkpoint) -> Checkpoint:
        """Add an event with its changes, and return it with its `seq`."""
        details = {name: value for name in _DETAILS if (value := getattr(event, name))}
        seq = self.run(
            "INSERT INTO events (project, occasion, session, clock, details) VALUES (?,?,?,?,?)",
            (project, event.occasion, json.dumps(event.session), self.clock(), json.dumps(details)),
        ).lastrowid
        assert seq
        self.run_each(
            "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                (seq, int(role), os.fsencode(path), os.fsencode(folder), *old, *new, size, born)
                for (role, path, folder), old, new, _, _, size, born in event.changes
            ),
        )
        return replace(event, seq=seq)

    def events(self, project: int, since: int = 0) -> list[Checkpoint]:
        """Return a project's events from one `seq` on."""
        wanted = "WHERE project = ? AND seq >= ?"
        rows = self.run(
            f"SELECT seq, occasion, session, details FROM events {wanted} ORDER BY seq",
            (project, since),
        )
        events = {row[0]: _event(*row) for row in rows}
        rows = self.run(
            f"SELECT changes.* FROM events JOIN changes USING (seq) {wanted} ORDER BY id",
            (project, since),
        )
        roles = list(Role)
        for id_, seq, role, path, folder, old_mode, old, new_mode, new, *rest in rows:
            key = Key(roles[role], os.fsdecode(path), os.fsdecode(folder))
            change = Change(key, State(old_mode, old), State(new_mode, new), id_, seq, *rest)
            events[seq].changes.append(change)
        return list(events.values())

    def root_of(self, session: Session) -> str | None:
        """Return the folder of the session's last checkpoint, or None if it has had none."""
        row = self.run(
            "SELECT root FROM events JOIN projects ON id = project WHERE session = ?"
            " ORDER BY seq DESC LIMIT 1",
            [json.dumps(session)],
        ).fetchone()
        return os.fsdecode(row[0]) if row else None

    def bytes_of_others(self, project: int) -> int:
        """Return the room that other projects' files take, if those are in use. The rest can go."""
        query = """
            SELECT coalesce(sum(stored_bytes), 0) FROM projects
            WHERE id != ? AND used > (SELECT elapsed FROM clock) - ?
        """
        return int(self.run(query, (project, _IN_USE_SECONDS)).fetchone()[0])

    def has_worked_since(self, project: int, other: int) -> bool:
        """Return whether a call has run in one project since another's last event."""
        row = self.run(
            "SELECT 1 FROM events WHERE project = :project AND occasion IN ('call', 'result') AND ("
            " seq > (SELECT max(seq) FROM events WHERE project = :other) OR (occasion = 'call'"
            " AND seq = (SELECT max(seq) FROM events WHERE project = :project)"
            " AND clock > (SELECT elapsed FROM clock) - :longest))",
            {"project": project, "other": other, "longest": _LONGEST_CALL},
        ).fetchone()
        return row is not None

    def sessions(self) -> list[Session]:
        rows = self.run("SELECT DISTINCT session FROM events WHERE session != 'null'")
        return [Session(*json.loads(session)) for (session,) in rows]

    def start_of(self, project: int, result: Checkpoint) -> int:
        """Return the `seq` of the call that a result ends, or else the result's own."""
        row = self.run(
            "SELECT seq FROM (SELECT * FROM events WHERE project = ? AND seq < ? ORDER BY seq DESC"
            " LIMIT 1000) WHERE occasion = 'call' AND session = ?"
            " AND json_extract(details, '$.correlation_id') = ? LIMIT 1",
            (project, result.seq, json.dumps(result.session), result.correlation_id),
        ).fetchone()
        return int(row[0]) if row else result.seq

    def last_seq(self) -> int:
        return int(self.run("SELECT coalesce(max(seq), 0) FROM events").fetchone()[0])

    def clock(self) -> float:
        """Advance and return the seconds for which the machine is known to have been up.

        Ages are counted on this clock, since nobody can set it. After a restart it may miss time,
        which only keeps things longer.
        """
        uptime = time.clock_gettime(_UPTIME)
        ((last, elapsed),) = self.run("SELECT uptime, elapsed FROM clock")
        elapsed += uptime - last if uptime >= last else uptime
        self.run("UPDATE clock SET uptime = ?, elapsed = ?", (uptime, elapsed))
        return float(elapsed)


def _event(seq: int, occasion: str, session: str, details: str) -> Checkpoint:
    given: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in json.loads(details).items()
    }
    owner = json.loads(session)
    return Checkpoint(Occasion(occasion), Session(*owner) if owner else None, seq=seq, **given)
