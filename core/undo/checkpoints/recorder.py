"""Take one project's checkpoints. Start at `Recorder.checkpoint`. Everything here blocks."""

import math
import shutil
import threading
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import takewhile

from bouncer.core.calls import Session
from bouncer.core.errors import Problem
from bouncer.core.settings.undo import MB, UndoSettings
from bouncer.core.undo.checkpoints import choosing
from bouncer.core.undo.checkpoints.choosing import Room
from bouncer.core.undo.checkpoints.copying import Copier, batches
from bouncer.core.undo.checkpoints.differences import changes_between, changes_ignoring
from bouncer.core.undo.checkpoints.files import File, Files
from bouncer.core.undo.checkpoints.filling import Filler, recover_borrowed, take_in
from bouncer.core.undo.checkpoints.git_changes import WorkTrees
from bouncer.core.undo.checkpoints.head_start import HeadStart
from bouncer.core.undo.checkpoints.journal import Journal
from bouncer.core.undo.checkpoints.model import ENDS, Checkpoint, Occasion
from bouncer.core.undo.checkpoints.repositories import Repositories
from bouncer.core.undo.checkpoints.scan import Scan
from bouncer.core.undo.checkpoints.scope import git_around, project_limit
from bouncer.core.undo.checkpoints.tables import ProjectRow, Tables
from bouncer.core.undo.store import SnapshotStore
from bouncer.core.util.paths import is_within

LATE = "its checkpoint was not ready in time"
_COPYING_SHARE = 0.8
"""The share of the time for finding and copying. The rest is for git and the journal."""
_SHARED_ROOM = 0.8
"""The share of the store that all projects' present files may fill between them."""
_MAX_MISSED = 200


class Recorder:
    """Keeps one project's newest checkpoint in memory, and in step with the journal."""

    def __init__(self, store: SnapshotStore, root: str) -> None:
        self.root = root
        self.journal = Journal(store)
        self.files = Files()
        self.filler = Filler()
        self.project: ProjectRow | None = None
        """Its row in the journal, or None until `files` has been read from there."""
        self.has_backlog = False
        """Files were left for `catch_up`."""
        self._store = store
        self._busy = threading.Lock()
        self._others: list[ProjectRow] = []
        self._git_top = ""
        self._has_baseline = True
        self._checked_under: UndoSettings | None = None
        self._at_work: set[Session | None] = set()
        self._has_held_back = False
        self._bytes_of_others = 0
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
            head_start = HeadStart(self._store, repositories, self.root)
            if not project.version:
                head_start.start(self._room(settings, is_first=True))
            scan = self._scan(repositories, git_top, settings, event)
            if time.monotonic() > deadline:
                event = replace(event, gap=LATE)
            committed = head_start.committed()
            take_in(self.files, scan, committed)
            head_start.correct(self.files, scan, committed)
            room = self._room(settings, is_first=not project.version)
            with Copier(self._store) as copier:
                self.filler.fill_now(copier, self.files, event, room, copy_until)
                recover_borrowed(copier, self.files, top)
            if project.version:
                event = self._with_changes(event, top, scan.unannounced)
            if event.is_confined:
                event = replace(event, left_out=tuple(filter(self.files.is_skipped, event.paths)))
            return self._commit(event, settings)

    def record(self, event: Checkpoint) -> None:
        """Add an event that is no checkpoint, straight after one."""
        assert self.project
        with self.journal.writing() as tables:
            tables.add(self.project.id, event)

    def put_off(self, event: Checkpoint) -> None:
        """Leave an event to be recorded along with the next checkpoint, which has its changes."""
        if event.occasion is not Occasion.LOOK:
            self._missed = [*self._missed[-_MAX_MISSED:], replace(event, is_missed=True)]

    def record_miss(self, event: Checkpoint, why: str) -> None:
        """Record that an event's checkpoint failed: now if that can be done, and else later."""
        if self._has_baseline and not event.seq:
            self.put_off(replace(event, gap=f"its checkpoint failed ({why})"))
        with suppress(Problem, OSError):
            with self.journal.writing() as tables:
                project_id = tables.add_project(self.root)
                project = next(row for row in tables.projects() if row.id == project_id)
                tables.update_project(replace(project, problem=why))
                for each in self._missed:
                    tables.add(project_id, each)
            self._missed = []

    def catch_up(self, settings: UndoSettings, stop: threading.Event) -> None:
        """Copy what checkpoints have left for later. It gives way to them between two files."""
        with self._busy:
            backlog = list(self.filler.backlog(self.files))
            room = self._room(settings, is_first=True)
        for batch in batches(choosing.most_precious_first(backlog, self.files)):
            if stop.is_set():
                return
            with self._store.named_lock(f"backlog of {self.root}"):
                self._commit_copies(self._copy_later(batch, room, stop), settings)

    def _copy_later(
        self, paths: Iterable[str], room: Room, stop: threading.Event
    ) -> dict[str, File]:
        copied: dict[str, File] = {}
        with Copier(self._store) as copier:
            for path in takewhile(lambda _: not stop.is_set(), paths):
                with self._busy:
                    group = choosing.group_of(path, self.files)
                if path in group and group[path].is_owed and path not in copied:
                    copied |= self.filler.copy(copier, group, room)
        return copied

    def _commit_copies(self, copied: Mapping[str, File], settings: UndoSettings) -> None:
        with self.held(), self._forgetting_on_failure():
            self._load()
            for path, file in copied.items():
                if (now := self.files.get(path)) and now.is_owed and now.stamp == file.stamp:
                    self.files.replace(path, file)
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
            self._bytes_of_others = tables.bytes_of_others(project_id)
        project = rows.pop(project_id)
        if not self.project or self.project.version != project.version:
            with self.journal.reading() as tables:
                self.files = tables.files(project_id)
            self._checked_under = None
        self.project, self._others = project, list(rows.values())
        self._git_top, self._has_baseline = project.git_top, bool(project.version)
        return project

    def _scan(
        self, repositories: Repositories, git_top: str, settings: UndoSettings, event: Checkpoint
    ) -> Scan:
        # An agent that ignores a folder and then cleans it out has not made it build output.
        if event.occasion in ENDS:
            self._at_work.discard(event.session)
        elif event.session:
            self._at_work.add(event.session)
        may_drop = event.occasion in ENDS and not self._at_work
        is_thorough = self._checked_under != settings or (may_drop and self._has_held_back)
        if is_thorough:
            self._has_held_back = not may_drop and bool(self.files.by_folder)
        scan = Scan(
            self.files,
            repositories,
            settings,
            own_folder=self._store.own_folder,
            is_thorough=is_thorough,
            may_drop=may_drop,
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
        return scan

    def _with_changes(self, event: Checkpoint, top: str, unannounced: set[str]) -> Checkpoint:
        work_trees = WorkTrees(self.root, top, self._busy_inside())
        old = {path: file for path, file in self.files.replaced.items() if path not in unannounced}
        changes = changes_between(self._store, old, self.files, work_trees, self._git_top)
        if changes_ignoring(changes):
            self._checked_under = None
        return replace(event, changes=changes, busy=tuple(work_trees.busy))

    def _room(self, settings: UndoSettings, *, is_first: bool) -> Room:
        shared = settings.max_total_mb * MB * _SHARED_ROOM - self._bytes_of_others
        left = min(project_limit(settings), shared) - self.files.stored_bytes
        left = min(left, shutil.disk_usage(self._store.path).free / 2)
        return Room(settings, left, is_first=is_first)

    def _busy_inside(self) -> list[str]:
        """Return the projects inside this one in which a call has run since its last event."""
        assert self.project
        inside = [other for other in self._others if is_within(other.root, self.root)]
        if not inside:
            return []
        with self.journal.reading() as tables:
            return [p.root for p in inside if tables.has_worked_since(p.id, self.project.id)]

    def _commit(self, event: Checkpoint, settings: UndoSettings) -> Checkpoint:
        assert self.project
        filled = [
            (path, old.blob, new.blob)
            for path, old in self.files.replaced.items()
            if old and old.is_owed and self.files.is_unchanged(path)
            if (new := self.files.get(path)) and new.is_stored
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
        files = self.files
        tables.put_files(self.project.id, {path: files.get(path) for path in files.replaced})
        files.replaced = {}
        room = self._room(settings, is_first=True)
        waiting = map(files.get, self.filler.backlog(files))
        self.has_backlog = any(file and room.has(file) for file in waiting)
        self.project = replace(
            self.project,
            version=uuid.uuid4().hex,
            git_top=self._git_top,
            stored_bytes=self.files.stored_bytes,
            gaps=choosing.gaps(files, self.root, room, self.filler.unreadable),
            problem="",
        )
        tables.update_project(self.project)
