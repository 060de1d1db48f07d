"""What one step back or forward is, when a project has both turns and snapshots.

All of it blocks, and none of it changes anything.
"""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bouncer.core.calls import Session
from bouncer.core.errors import Problem
from bouncer.core.undo.restore_plan import Restoration, compare
from bouncer.core.undo.rewind.plan import RewindPlan
from bouncer.core.undo.rewind.rewinder import Rewinder
from bouncer.core.undo.rewind.timeline import Timeline, Turn
from bouncer.core.undo.snapshot import Snapshot, of_project, snapshot_id
from bouncer.core.undo.store import SnapshotStore

UndoPlan = RewindPlan | Restoration
"""What a rewind, or the restoring of a snapshot, would change."""

_UNDO_COMMAND = "bouncer undo "


def undone_id(snapshot: Snapshot) -> str | None:
    """Return the id of the snapshot whose undo made this one, or None if a call made it."""
    if snapshot.command.startswith(_UNDO_COMMAND):
        return snapshot.command.removeprefix(_UNDO_COMMAND)
    return None


def undos_in_force(snapshots: Sequence[Snapshot]) -> dict[Snapshot, Snapshot]:
    """Return each call's snapshot that stands restored, with the one that takes that back.

    An undo of an undo puts the call's work in place again, and a third restores once more.
    """
    in_force: dict[Snapshot, Snapshot] = {}
    origins: dict[str, tuple[Snapshot, bool]] = {}  # the call's, and whether restoring undoes it
    for snapshot in reversed(snapshots):
        target = undone_id(snapshot)
        if target is None:
            origins[snapshot.id] = snapshot, True
        elif target in origins:
            original, has_undone_call = origins[target]
            origins[snapshot.id] = original, not has_undone_call
            in_force.pop(original, None)
            if has_undone_call:
                in_force[original] = snapshot
    return in_force


def latest_project(rewinder: Rewinder, store: SnapshotStore) -> str | None:
    """Return the project with the latest checkpoint or snapshot, among those that still exist."""
    times = {snapshot.project: snapshot.time for snapshot in reversed(store.snapshots())}
    root = next(filter(os.path.isdir, rewinder.roots()), None)
    if root and (events := rewinder.timeline(root).events):
        times[root] = max(events[-1].time, times.get(root, 0))
    return max(filter(os.path.isdir, times), key=times.__getitem__, default=None)


@dataclass(frozen=True)
class Stepper:
    """Plans the steps in the project that holds `folder`."""

    rewinder: Rewinder
    store: SnapshotStore
    folder: str

    def back(self, session: Session | None = None) -> UndoPlan:
        """Plan to take back the newest turn or snapshot that has something left to take back.

        With a `session`, pass over those that are known to be another's.
        """
        timeline = self._timeline()
        if timeline.unfinished:
            return self.rewinder.plan(timeline.root)
        turn = next((t for t in timeline.changed_turns() if session in (None, t.session)), None)
        others = {call.record_id for call in timeline.calls if session not in (None, call.session)}
        snapshots = self._snapshots()
        since = _last_changed_at(turn) if turn else -math.inf
        newer = [each for each in snapshots if each.time > since and each.call not in others]
        if restoration := self._first_restoration(newer, snapshots):
            return restoration
        if turn:
            is_newest = turn is timeline.newest_changed()
            return self.rewinder.plan(timeline.root, None if is_newest else turn.id)
        raise Problem("There is nothing left to take back in this project.")

    def back_from(self, record_id: str) -> UndoPlan | None:
        """Plan to take back one call, or one prompt's turn. Return None if nothing is left."""
        wanted, timeline = snapshot_id(record_id), self._timeline()
        entry = timeline.find(wanted)
        if entry and entry.has_changes and not entry.is_rewound:
            return self.rewinder.plan(timeline.root, wanted, alone=not isinstance(entry, Turn))
        snapshots = self.store.snapshots()
        return self._first_restoration([each for each in snapshots if each.id == wanted], snapshots)

    def forward(self) -> UndoPlan:
        """Plan to take back the latest rewind or undo."""
        timeline = self._timeline()
        if timeline.unfinished:
            return self.rewinder.plan_redo(timeline.root)
        since = timeline.last_rewind.time if timeline.last_rewind else -math.inf
        for undo in reversed(undos_in_force(self._snapshots()).values()):
            if undo.time > since and (restoration := compare(self.store, undo)):
                return restoration
        if timeline.can_redo:
            return self.rewinder.plan_redo(timeline.root)
        raise Problem("There is no rewind or undo to take back in this project.")

    def _timeline(self) -> Timeline:
        """Return the project's timeline, which is empty if it has no checkpoints."""
        root = self.rewinder.root_for(self.folder)
        return self.rewinder.timeline_now(root) if root else Timeline("", [])

    def _snapshots(self) -> list[Snapshot]:
        return of_project(self.store.snapshots(), self.folder)

    def _first_restoration(
        self, candidates: Sequence[Snapshot], snapshots: Sequence[Snapshot]
    ) -> Restoration | None:
        """Plan to restore the first of the candidates that would be a step back, if any would."""
        in_force = undos_in_force(snapshots)
        for snapshot in candidates:
            if undone_id(snapshot) or snapshot in in_force:
                continue
            restoration = compare(self.store, snapshot)
            if restoration and not self._is_passed(restoration, in_force):
                return restoration
        return None

    def _is_passed(self, restoration: Restoration, in_force: Mapping[Snapshot, Snapshot]) -> bool:
        """Return whether its paths all differ only because an undo has gone back further still."""
        taken = restoration.snapshot.time
        paths = {change.path for change in restoration.paths}
        for original, undo in in_force.items():
            if original.time < taken < undo.time:
                paths -= self.store.manifest(undo).paths.keys()
        return not (paths or restoration.repositories)


def _last_changed_at(turn: Turn) -> float:
    """Return the time of the turn's last call that has changes left."""
    times = (call.time for call in turn.calls if call.has_changes and not call.is_rewound)
    return max(times, default=turn.time)
