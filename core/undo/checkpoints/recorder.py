"""Take one project's checkpoints. Start at `Recorder.checkpoint`. Everything here blocks."""

import math
import os
import shutil
import threading
import time
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain

from bouncer.core.errors import Problem
from bouncer.core.settings.undo import MB, UndoSettings
from bouncer.core.undo.checkpoints import choosing
from bouncer.core.undo.checkpoints.choosing import FEW, Room
from bouncer.core.undo.checkpoints.copying import Copier, batches
from bouncer.core.undo.checkpoints.differences import changes_between, changes_ignoring
from bouncer.core.undo.checkpoints.files import File, Files, Rank
from bouncer.core.undo.checkpoints.git_changes import WorkTrees
from bouncer.core.undo.checkpoints.ignoring import Repositories
from bouncer.core.undo.checkpoints.journal import Journal, ProjectRow, Tables
from bouncer.core.undo.checkpoints.model import Checkpoint, Occasion, database_files
from bouncer.core.undo.checkpoints.scan import Scan
from bouncer.core.undo.checkpoints.scope import git_around, project_limit
from bouncer.core.undo.store import SnapshotStore
from bouncer.core.util.paths import is_within

Found = Mapping[str, File | None]

LATE = "its checkpoint was not ready in time"
_COPYING_SHARE = 0.8
"""The share of the time for finding and copying. The rest is for git and the journal."""
_SHARED_ROOM = 0.8
"""The share of the store that all projects' present files may fill between them."""
_IN_A_TURN = (Occasion.CALL, Occasion.RESULT)
_MAX_MISSED = 200


class Recorder:
    """Keeps one project's newest checkpoint in memory, and in step with the journal."""

    def __init__(self, store: SnapshotStore, root: str) -> None:
        self.root = root
        self.journal = Journal(store)
        self.files = Files()
        self.project: ProjectRow | None = None
        """Its row in the journal, or None until `files` has been read from there."""
        self.has_backlog = False
        """Files were left for `catch_up`."""
        self._store = store
        self._bytes_copied = 0
        self._busy = threading.Lock()
        self._others: list[ProjectRow] = []
        self._old: dict[str, File | None] = {}
        """What was at each path that has been set since the journal was last written."""
        self._git_top = ""
        self._has_baseline = True
        self._checked_under: UndoSettings | None = None
        self._copied_this_turn: set[str] = set()
        self._unreadable: set[str] = set()
        self._missed: list[Checkpoint] = []

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep every other thread and process from checkpointing this project."""
        with self._busy, self._store.named_lock(self.root):
            yield

    def checkpoint(
        self, event: Checkpoint, settings: UndoSettings, deadline: float = math.inf
    ) -> Checkpoint:
        """Record an event with all that has changed since the last, and return it so.

        The agent goes on at `deadline`, so what is not copied by then is left for `catch_up`. The
        caller must be inside `held`.
        """
        copy_until = time.monotonic() + (deadline - time.monotonic()) * _COPYING_SHARE
        with self._forgetting_on_failure():
            project = self._load()
            top, git_top = git_around(self.root)
            repositories = Repositories(top)
            if not project.version:
                repositories.ask_ahead()
            scan = self._scan(repositories, git_top, settings)
            if time.monotonic() > deadline:
                event = replace(event, gap=LATE)
            committed = repositories.committed(deadline) if len(scan.found) > FEW else {}
            for path, file in scan.found.items():
                self._put(path, _borrowing(file, committed.get(path)))
            self._copy_now(event, scan.found, top, settings, copy_until)
            if project.version:
                work_trees = WorkTrees(self.root, top, self._busy_inside())
                old = {
                    path: file for path, file in self._old.items() if path not in scan.unannounced
                }
                changes = changes_between(self._store, old, self.files, work_trees, self._git_top)
                event = replace(event, changes=changes, busy=tuple(work_trees.busy))
                if changes_ignoring(changes):
                    self._checked_under = None
            return self._commit(event, settings)

    def record(self, event: Checkpoint) -> None:
        """Add an event that is no checkpoint, straight after one."""
        assert self.project
        with self.journal.writing() as tables:
            tables.add(self.project.id, event)

    def record_miss(self, event: Checkpoint, why: str) -> None:
        """Record that an event's checkpoint failed: now if that can be done, and else later."""
        missed = replace(event, gap=f"its checkpoint failed ({why})", is_missed=True)
        if self._has_baseline and event.occasion is not Occasion.LOOK and not event.seq:
            self._missed = [*self._missed[-_MAX_MISSED:], missed]
        with suppress(Problem, OSError):
            with self.journal.writing() as tables:
                project_id = tables.add_project(self.root)
                project = next(row for row in tables.projects() if row.id == project_id)
                tables.update_project(replace(project, problem=why))
                for each in self._missed:
                    tables.add(project_id, each)
            self._missed = []

    def take_bytes_copied(self) -> int:
        copied, self._bytes_copied = self._bytes_copied, 0
        return copied

    def catch_up(self, settings: UndoSettings, stop: threading.Event) -> None:
        """Copy what checkpoints have left for later. It gives way to them between two files."""
        with self._busy:
            owed, files, room = (
                self._backlog() | self.files.borrowed,
                self.files,
                self._room(settings),
            )
        for batch in batches(choosing.most_precious_first(owed, files)):
            copied: dict[str, File] = {}
            with self._store.named_lock(f"{self.root}\0later"):
                with Copier(self._store) as copier:
                    for path in batch:
                        with self._busy:
                            group = choosing.group_of(path, self.files)
                        if path in group and group[path].is_owed and path not in copied:
                            copied |= self._copy(copier, group, room)
                        if stop.is_set():
                            break
                self._commit_copies(copied, settings)
            if stop.is_set():
                return

    def _commit_copies(self, copied: Mapping[str, File], settings: UndoSettings) -> None:
        with self.held(), self._forgetting_on_failure():
            self._load()
            for path, file in copied.items():
                if (now := self.files.get(path)) and now.is_owed and now.stamp == file.stamp:
                    self._put(path, file)
            filled = [(path, file.stand_in, file.blob) for path, file in copied.items()]
            with self.journal.writing() as tables:
                tables.fill_in(filled)
                self._write_files(tables, settings)

    @contextmanager
    def _forgetting_on_failure(self) -> Iterator[None]:
        """After a failure, have the files read from the journal again, which alone is sure."""
        try:
            yield
        except BaseException:
            self.project = None
            raise

    def _load(self) -> ProjectRow:
        """Return the project's row, and read its files unless they are those in memory."""
        with self.journal.writing() as tables:
            project_id = tables.add_project(self.root)
            rows = {row.id: row for row in tables.projects()}
        project = rows.pop(project_id)
        if not self.project or self.project.version != project.version:
            with self.journal.reading() as tables:
                self.files = tables.files(project_id)
            self._checked_under = None
        self.project, self._others, self._old = project, list(rows.values()), {}
        self._git_top, self._has_baseline = project.git_top, bool(project.version)
        return project

    def _scan(self, repositories: Repositories, git_top: str, settings: UndoSettings) -> Scan:
        scan = Scan(
            self.files,
            repositories,
            settings,
            own_folder=os.path.realpath(self._store.path.parents[1]),
            is_thorough=self._checked_under != settings,
        )
        scan.walk(self.root, is_git=False, is_new=False)
        if git_top and git_top != self._git_top:
            if self._git_top:
                scan.forget(self._git_top)
            scan.walk(git_top, is_git=True, is_new=True)
            self._git_top = git_top
        elif self._git_top:
            scan.walk(self._git_top, is_git=True, is_new=False)
        self._checked_under = settings
        self._unreadable -= scan.found.keys()
        return scan

    def _copy_now(
        self, event: Checkpoint, found: Found, top: str, settings: UndoSettings, until: float
    ) -> None:
        assert self.project
        is_edit, room = bool(self.project.version), self._room(settings)
        if event.occasion not in _IN_A_TURN:
            self._copied_this_turn.clear()
            self._unreadable.clear()
        urgent = self._urgent(event, found)
        with Copier(self._store) as copier:
            for path, file in urgent.items():
                is_quick = len(urgent) <= FEW and file.size <= choosing.SMALL
                is_needed = is_edit and file.rank is Rank.GIT_STATE  # to tell what git has done
                if time.monotonic() > until and not (is_quick or is_needed):
                    continue
                if self.files.get(path) is not file:  # it came along with its database
                    continue
                group = choosing.group_of(path, self.files)
                copied = self._copy(copier, group, room, is_edit=is_edit, until=until)
                for name, copy in copied.items():
                    self._put(name, copy)
                    if copy.rank is Rank.IGNORED and event.occasion in _IN_A_TURN:
                        self._copied_this_turn.update(database_files(name))
            self._old |= copier.recover(top, self._lost_before_copying())

    def _urgent(self, event: Checkpoint, found: Found) -> dict[str, File]:
        """Return the files to copy before the agent goes on, in order."""
        named = self.owed_under(event.paths)
        paths = {p for p in found.keys() - self.files.borrowed if _needs_reading(self.files.get(p))}
        if len(self.files.owed) <= FEW:
            paths |= self.files.owed - self._unreadable
        usual = choosing.most_precious_first(paths - self._copied_this_turn, self.files)
        return choosing.most_precious_first(named, self.files) | choosing.without_bulk(usual)

    def owed_under(self, tops: Collection[str]) -> list[str]:
        """Return the files at or under these paths that only the disk has."""
        if not (self.files.owed or self.files.borrowed):
            return []
        paths = [p for top in tops for p in (*database_files(top), *self.files.below(top))]
        files = {path: self.files.get(path) for path in paths}
        dooms_git = any(path.endswith("/.git") for path in paths)
        return [p for p, f in files.items() if f and f.is_owed and (dooms_git or not f.borrowed)]

    def _copy(
        self,
        copier: Copier,
        group: dict[str, File],
        room: Room,
        *,
        is_edit: bool = False,
        until: float = 0,
    ) -> dict[str, File]:
        """Copy a group if there is room. After `until`, it must still be as the scan saw it."""
        if not room.take([file for file in group.values() if file.is_owed], is_edit=is_edit):
            return {}
        if not (copied := copier.copy(group)):
            self._unreadable.update(group)
        self._bytes_copied += sum(file.size for file in copied.values())
        is_as_seen = all(file.stamp == group[path].stamp for path, file in copied.items())
        return copied if is_as_seen or time.monotonic() < until else {}

    def _lost_before_copying(self) -> dict[str, File]:
        """Return the borrowed files that have changed, whose old contents only git has now."""
        return {
            path: old
            for path, old in self._old.items()
            if old
            and old.borrowed
            and not ((new := self.files.get(path)) and new.stamp == old.stamp)
        }

    def _backlog(self) -> set[str]:
        return self.files.owed - self._unreadable - self._copied_this_turn

    def _room(self, settings: UndoSettings) -> Room:
        shared = settings.max_total_mb * MB * _SHARED_ROOM
        shared -= sum(other.stored_bytes for other in self._others)
        left = min(project_limit(settings), shared) - self.files.stored_bytes
        return Room(settings, min(left, shutil.disk_usage(self._store.path).free / 2))

    def _busy_inside(self) -> list[str]:
        """Return the projects inside this one in which a call has run since its last event."""
        assert self.project
        inside = [other for other in self._others if is_within(other.root, self.root)]
        if not inside:
            return []
        with self.journal.reading() as tables:
            return [p.root for p in inside if tables.has_worked_since(p.id, self.project.id)]

    def _put(self, path: str, file: File | None) -> None:
        self._old.setdefault(path, self.files.put(path, file))

    def _commit(self, event: Checkpoint, settings: UndoSettings) -> Checkpoint:
        assert self.project
        filled = [
            (path, old.blob, new.blob)
            for path, old in self._old.items()
            if old and old.is_owed and (new := self.files.get(path))
            if new.stamp == old.stamp and new.is_stored
        ]
        with self.journal.writing() as tables:
            tables.fill_in(filled)
            for missed in self._missed:
                tables.add(self.project.id, missed)
            if event.changes or event.occasion is not Occasion.LOOK:
                event = tables.add(self.project.id, event)
            self._write_files(tables, settings)
        self._missed, self._has_baseline = [], True
        return event

    def _write_files(self, tables: Tables, settings: UndoSettings) -> None:
        assert self.project
        tables.put_files(self.project.id, {path: self.files.get(path) for path in self._old})
        room = self._room(settings)
        waiting = map(self.files.get, chain(self.files.borrowed, self._backlog()))
        self.has_backlog = any(file and room.has(file) for file in waiting)
        self.project = replace(
            self.project,
            version=uuid.uuid4().hex,
            git_top=self._git_top,
            stored_bytes=self.files.stored_bytes,
            gaps=choosing.gaps(self.files, self.root, room, self._unreadable),
            problem="",
        )
        tables.update_project(self.project)


def _borrowing(file: File | None, blob: str | None) -> File | None:
    """Return a file with the id that the repository has for it, if that can be relied on."""
    if not (file and blob and file.is_owed) or file.is_recent:
        return file
    return File(file.mode, file.size, file.stamp, False, Rank.COMMITTED, file.blob, blob)


def _needs_reading(file: File | None) -> bool:
    return file is not None and (file.is_owed or (file.is_stored and file.is_recent))
