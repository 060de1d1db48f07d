"""The files that a turn added and a rewind must still leave, since they may be the only copy."""

import os
from collections.abc import Iterator
from contextlib import suppress

from bouncer.core.observe.made import CLOCK_TICK
from bouncer.core.undo.checkpoints.model import UNSAVED, Change, Role
from bouncer.core.undo.rewind.selection import Selection
from bouncer.core.undo.rewind.timeline import Timeline
from bouncer.core.util.paths import relative

_BEST_COMPRESSION = 1000
_LEAST_LOSS = 1_000_000


def only_copies(selection: Selection, timeline: Timeline) -> Iterator[tuple[Change, str]]:
    """Yield each change that brought such a file or folder, with why it may be one."""
    began = {call: turn.time for turn in timeline.turns for call in turn.calls}
    chosen = {change.id for change in selection.changes}
    for call in selection.calls:
        ours = [change for change in call.changes if change.id in chosen]
        yield from _moved_in(ours, began[call] - CLOCK_TICK)
        yield from _archives(ours, call.changes, timeline.root)


def _moved_in(changes: list[Change], began: float) -> Iterator[tuple[Change, str]]:
    """Yield the topmost of what is older than the turn, and was not saved where it came from."""
    moved: set[str] = set()
    for change in changes:  # a folder comes before what is in it
        path = change.key.path
        if os.path.dirname(path) in moved:
            moved.add(path)
        elif 0 < change.born < began:
            moved.add(path)
            yield change, "it was moved here from a place that a rewind cannot restore"


def _archives(ours: list[Change], of_call: list[Change], root: str) -> Iterator[tuple[Change, str]]:
    """Yield what a call added, like `dump.sql.gz`, while it deleted a file that was not saved."""
    lost = [
        change
        for change in of_call
        if change.key.role is Role.FILE and change.old_size > _LEAST_LOSS
        if change.before.blob.startswith(UNSAVED) and not change.after.mode
    ]
    if not lost:
        return
    smallest = min(lost, key=lambda change: change.old_size)
    for change in ours:
        is_new_file = change.born and change.after.blob and not change.before.mode
        with suppress(OSError):
            size = os.lstat(change.key.path).st_size
            if is_new_file and size * _BEST_COMPRESSION > smallest.old_size:
                yield change, f"it may hold what was in {relative(smallest.key.path, root)}"
