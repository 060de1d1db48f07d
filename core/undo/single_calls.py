"""`bouncer undo`, which takes back one call: by its checkpoints, by its snapshot, or by both."""

import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from bouncer.core.undo.restore import restore
from bouncer.core.undo.restore_plan import Restoration, compare
from bouncer.core.undo.rewind.plan import Request, RewindPlan
from bouncer.core.undo.rewind.rewinder import Rewinder
from bouncer.core.undo.rewind.timeline import CallEntry, Entry, Timeline
from bouncer.core.undo.snapshot import Snapshot, snapshot_id
from bouncer.core.util.humanize import counted


@dataclass(frozen=True)
class CallUndo:
    """What undoing one call would change. It is false if that is nothing."""

    listed: Snapshot
    inside: RewindPlan | None
    outside: Restoration | None

    @property
    def parts(self) -> list[RewindPlan | Restoration]:
        return [part for part in (self.inside, self.outside) if part is not None]

    @property
    def unrestorable(self) -> list[str]:
        return self.inside.unrestorable if self.inside else []

    def __bool__(self) -> bool:
        return bool((self.inside and self.inside.steps) or self.outside)


def undoable(rewinder: Rewinder, roots: Iterable[str]) -> list[Snapshot]:
    """Return every snapshot, and what else can be undone in these projects, the newest first."""
    found = {each.id: each for root in roots for each in _listed(rewinder.timeline_now(root))}
    found |= {snapshot.id: snapshot for snapshot in rewinder.store.snapshots()}
    return sorted(found.values(), key=lambda snapshot: -snapshot.time)


def plan_undo(rewinder: Rewinder, listed: Snapshot) -> CallUndo:
    inside = outside = None
    if root := rewinder.root_for(listed.project):
        entry = rewinder.timeline_now(root).find(listed.id)
        if entry and entry.changes:
            inside = rewinder.plan_for(Request(root, listed.id, alone=True, again=True))
    if listed in rewinder.store.snapshots():
        outside = compare(rewinder.store, listed)
    return CallUndo(listed, inside, outside)


def undo(rewinder: Rewinder, shown: CallUndo) -> tuple[str, list[str]]:
    """Undo a call. Return the id that takes this back, and what could not be restored."""
    record_id, failures = uuid.uuid4().hex, []
    if shown.inside and shown.inside.steps:
        command = f"bouncer undo {shown.listed.id}"
        failures = rewinder.apply(shown.inside, record_id=record_id, command=command)
    if shown.outside:
        restore(rewinder.store, shown.outside, record_id)
    return snapshot_id(record_id), failures


def _listed(timeline: Timeline) -> Iterator[Snapshot]:
    """Yield the calls that destroyed something, and the rewinds, in the form of snapshots."""
    entries: list[Entry] = [
        *filter(_has_destroyed, timeline.calls),
        *(r for r in timeline.rewinds if r.changes),
    ]
    for entry in entries:
        event = entry.event
        summary = event.summary or f"Changed {counted(len(entry.files), 'file')}"
        size = sum(change.old_size for change in entry.changes)
        listed = Snapshot(event.record_id, timeline.root, event.title, summary)
        yield replace(listed, left_out=event.gap, time=event.time, size=size)


def _has_destroyed(call: CallEntry) -> bool:
    is_saved_beforehand = call.event.is_destructive and not call.event.is_missed
    return is_saved_beforehand or any(file.verb != "added" for file in call.files)
