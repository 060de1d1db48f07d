"""Keep the store within its limits on age and size. Old calls go first, and turns last."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, TypeVar

from bouncer.core.settings.undo import MB, UndoSettings
from bouncer.core.undo.checkpoints.journal import Journal
from bouncer.core.undo.checkpoints.model import UNSAVED, Change, Key, Occasion, Role, is_saved
from bouncer.core.undo.checkpoints.tables import Tables
from bouncer.core.undo.notes import RewindNotes
from bouncer.core.undo.rewind.timeline import Timeline, Turn
from bouncer.core.undo.snapshot import Snapshot
from bouncer.core.undo.store import SnapshotStore
from bouncer.core.util.files import locked

T = TypeVar("T")

_DAY = 86_400
_AFTER_TRIMMING = 0.8
"""The share of the size limit to trim to, so that the next save sets off no repack."""
_WORTH_A_REPACK = 0.05
_OVERDUE = 1.1
"""Expiry waits until something is this far past its time, so that one repack serves many."""
_BLOBS = f"""
    SELECT blob FROM files
    UNION ALL SELECT old_blob FROM changes WHERE role < {Role.REF:d}
    UNION ALL SELECT new_blob FROM changes WHERE role < {Role.REF:d}
"""


def tidy(store: SnapshotStore, settings: UndoSettings) -> None:
    """Drop what is too old, thin the rest until it fits, and merge small packs."""
    if not store.path.exists():
        return
    store.remove_wreckage()
    journal = Journal(store)
    try:
        snapshots = store.snapshots()
        with journal.writing() as tables:
            ages = _snapshot_clocks(tables, snapshots)
            is_due = _has_older(tables, tables.clock() - settings.keep_days * _DAY * _OVERDUE)
        if is_due or store.size() > settings.max_total_mb * MB:
            with locked(store.path):
                garbage = _thin(store, journal, settings, ages)
            if is_due or garbage > store.size() * _WORTH_A_REPACK:
                store.collect_garbage()
        if store.has_many_packs:
            store.merge_packs()
    finally:
        journal.close()


def _snapshot_clocks(tables: Tables, snapshots: list[Snapshot]) -> dict[Snapshot, float]:
    """Return when each snapshot was first seen here, on the journal's clock, the oldest first."""
    now, ids = tables.clock(), {snapshot.id for snapshot in snapshots}
    tables.run_each("INSERT OR IGNORE INTO snapshots VALUES (?, ?)", ((id_, now) for id_ in ids))
    seen = dict(tables.run("SELECT id, clock FROM snapshots").fetchall())
    tables.run_each("DELETE FROM snapshots WHERE id = ?", ([id_] for id_ in seen.keys() - ids))
    in_order = sorted(snapshots, key=lambda snapshot: (seen[snapshot.id], snapshot.time))
    return {snapshot: seen[snapshot.id] for snapshot in in_order}


def _has_older(tables: Tables, clock: float) -> bool:
    query = """
        SELECT 1 FROM snapshots WHERE clock < :clock
        UNION ALL SELECT 1 FROM projects WHERE used < :clock
        UNION ALL SELECT 1 FROM (SELECT clock FROM events ORDER BY seq LIMIT 1) WHERE clock < :clock
    """
    return tables.run(query, {"clock": clock}).fetchone() is not None


def _thin(
    store: SnapshotStore, journal: Journal, settings: UndoSettings, ages: dict[Snapshot, float]
) -> int:
    """Drop and thin, and return how many bytes of the store's objects nothing needs any more."""
    sizes, limit = store.sizes(), settings.max_total_mb * MB
    with journal.writing() as tables:
        thinner = _Thinner(tables, sizes, ages)
        thinner.drop_until(tables.clock() - settings.keep_days * _DAY)
        if store.size() > limit:
            thinner.fit(limit * _AFTER_TRIMMING)
        blobs = thinner.blobs()
        RewindNotes(store).keep_only(tables.sessions())
    # After the journal has let go of them, so that it never names a blob that is gone.
    store.remove(ages.keys() - thinner.snapshots.keys())
    store.keep_only(blobs)
    needed = sum(sizes[blob] for blob in blobs) + sum(each.size for each in thinner.snapshots)
    return sum(sizes.values()) - needed


class _Oldest(NamedTuple):
    """What can be dropped whole: a snapshot, a project's events up to `seq`, or all of it."""

    clock: float
    snapshot: Snapshot | None = None
    project: int = 0
    seq: int = 0


class _Thinner:
    """Drops things from the journal, and keeps count of the room that the rest takes."""

    def __init__(self, tables: Tables, sizes: dict[str, int], ages: dict[Snapshot, float]) -> None:
        self.snapshots = dict(ages)
        self._tables, self._sizes = tables, sizes

    def blobs(self) -> set[str]:
        return {blob for (blob,) in self._tables.run(_BLOBS)} & self._sizes.keys()

    def drop_until(self, clock: float) -> None:
        """Drop all that is older, but leave a turn whole if any of it is newer."""
        for oldest in self._droppable(spares_newest=False):
            if oldest.clock < clock:
                self._drop(oldest)

    def fit(self, limit: float) -> None:
        """Thin until what is left fits. The newest turn and the newest snapshot always stay."""
        for lot in _in_lots(sorted(self._turns(), key=lambda turn: turn.seq)):
            if self._size() <= limit:
                return
            for turn in lot:
                self._thin_calls(turn)
        for oldest_few in _in_lots(self._droppable(spares_newest=True)):
            if self._size() <= limit:
                return
            for oldest in oldest_few:
                self._drop(oldest)

    def _size(self) -> int:
        ((pages, free, page_size),) = self._tables.run(
            "SELECT * FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
        blobs = sum(self._sizes[blob] for blob in self.blobs())
        return int(blobs + sum(each.size for each in self.snapshots) + (pages - free) * page_size)

    def _turns(self) -> Iterator[Turn]:
        for project in self._tables.projects():
            yield from Timeline(project.root, self._tables.events(project.id)).turns

    def _thin_calls(self, turn: Turn) -> None:
        """Let go of the versions between a turn's calls. The turn's start and end remain."""
        by_key: dict[Key, list[Change]] = defaultdict(list)
        for change in turn.changes:
            if change.key.role.is_on_disk:
                by_key[change.key].append(change)
        for changes in by_key.values():
            for earlier, later in pairwise(changes):
                between = earlier.after
                is_end = between.blob in (changes[0].before.blob, changes[-1].after.blob)
                if between == later.before and between.blob and is_saved(between) and not is_end:
                    gone = f"{UNSAVED}{between.blob}"
                    update = "UPDATE changes SET {} = ? WHERE id = ?"
                    self._tables.run(update.format("new_blob"), (gone, earlier.id))
                    self._tables.run(update.format("old_blob"), (gone, later.id))

    def _droppable(self, *, spares_newest: bool) -> list[_Oldest]:
        """Return each snapshot, project and point that no turn spans, the oldest first."""
        snapshots = list(self.snapshots.items())
        if spares_newest:
            snapshots = snapshots[:-1]
        found = [_Oldest(clock, snapshot) for snapshot, clock in snapshots]
        projects = self._tables.run("SELECT used, id FROM projects ORDER BY used").fetchall()
        if spares_newest:
            projects = projects[:-1]
        found += [_Oldest(used, None, project) for used, project in projects]
        for project in self._tables.projects():
            events = self._tables.events(project.id)
            timeline = Timeline(project.root, events)
            rows = self._tables.run("SELECT seq, clock FROM events WHERE project = ?", [project.id])
            clocks = dict(rows.fetchall())
            newest = timeline.newest_changed() or next(reversed(timeline.turns), None)
            spanned_until, starts = 0, {turn.seq: turn for turn in timeline.turns}
            for event in events:
                if spares_newest and newest and event.seq >= newest.seq:
                    break
                if turn := starts.get(event.seq):
                    spanned_until = max(spanned_until, turn.last_seq)
                if event.seq >= spanned_until and event.occasion is not Occasion.REWIND:
                    found.append(_Oldest(clocks[event.seq], None, project.id, event.seq))
        return sorted(found, key=lambda oldest: oldest.clock)

    def _drop(self, oldest: _Oldest) -> None:
        if oldest.snapshot:
            del self.snapshots[oldest.snapshot]
        elif not oldest.seq:
            self._tables.run("DELETE FROM projects WHERE id = ?", [oldest.project])
        else:
            query = "DELETE FROM events WHERE project = ? AND seq <= ?"
            self._tables.run(query, (oldest.project, oldest.seq))


def _in_lots(items: list[T], lots: int = 20) -> Iterator[list[T]]:
    """Split a list into a few parts, since measuring after each item would take too long."""
    size = len(items) // lots + 1
    return (items[at : at + size] for at in range(0, len(items), size))
