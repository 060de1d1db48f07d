"""Which files a checkpoint copies at once, which can wait, and which it never copies."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable

from bouncer.core.settings.undo import MB, UndoSettings
from bouncer.core.undo.checkpoints.files import File, Files, Rank
from bouncer.core.undo.checkpoints.model import SKIPPED, database_files
from bouncer.core.undo.checkpoints.scope import size_limit
from bouncer.core.util.humanize import counted, first_few, size_of
from bouncer.core.util.paths import relative

FEW = 1000
"""Up to this many files are copied sooner than git could say which of them it has."""
_FEW_BYTES = 16 * MB
SMALL = 1 * MB


class Room:
    """The bytes that a project may still add to the store."""

    def __init__(self, settings: UndoSettings, left: float, *, is_first: bool) -> None:
        self.is_first = is_first
        """It is for the project's first checkpoint, or for what that left for later."""
        self._settings, self._left = settings, left

    def limit(self, file: File) -> float:
        """Return the size past which a file of this rank is never saved."""
        if file.rank is Rank.OBJECT:
            return math.inf
        return size_limit(self._settings, is_ignored=file.rank is Rank.IGNORED)

    def has(self, file: File) -> bool:
        return file.size <= min(self._left, self.limit(file))

    def for_one_call(self) -> "Room":
        """Return the room for what a call names, which it has even if the project has no more."""
        return Room(
            self._settings, max(self._left, self._settings.max_call_mb * MB), is_first=False
        )

    def take(self, files: Collection[File]) -> bool:
        """Use up room for some files, if all fit. A small edit is saved even in a full store."""
        size = sum(file.size for file in files)
        if any(file.size > self.limit(file) for file in files):
            return False
        if size > self._left and (self.is_first or size > SMALL):
            return False
        self._left -= size
        return True


def most_precious_first(paths: Iterable[str], files: Files) -> dict[str, File]:
    found = [(path, file) for path in paths if (file := files.get(path))]
    return dict(sorted(found, key=lambda each: (each[1].rank, each[1].size)))


def without_bulk(wanted: dict[str, File]) -> dict[str, File]:
    """Leave git's objects for later, unless they are few."""
    bulk = [file.size for file in wanted.values() if file.rank is Rank.OBJECT]
    if len(bulk) <= FEW and sum(bulk) <= _FEW_BYTES:
        return wanted
    return {path: file for path, file in wanted.items() if file.rank is not Rank.OBJECT}


def group_of(path: str, files: Files) -> dict[str, File]:
    """Return the files that must be copied together with one: a SQLite database's, or itself."""
    found = ((name, files.get(name)) for name in database_files(path))
    return {name: f for name, f in found if f and not f.is_folder and f.blob != SKIPPED}


def gaps(files: Files, root: str, room: Room, unreadable: Collection[str]) -> list[str]:
    """Return sentences on the files that are not saved, and will not be."""
    by_cause: dict[str, list[str]] = defaultdict(list)
    lacks_history = False
    for path in files.owed:
        file = files.get(path)
        assert file
        if file.rank is Rank.OBJECT:
            lacks_history = lacks_history or not room.has(file)
        elif file.size > room.limit(file):
            by_cause[f"over {size_of(room.limit(file))}"].append(path)
        elif path in unreadable:
            by_cause["unreadable, or always changing"].append(path)
        elif not room.has(file):
            by_cause["no room under undo.max_total_mb, or on the disk"].append(path)
    sentences = [
        f"{counted(len(paths), 'file is', 'files are')} not saved ({cause}):"
        f" {first_few([relative(path, root) for path in sorted(paths)])}."
        for cause, paths in sorted(by_cause.items())
    ]
    if lacks_history:
        sentences.append("git's history is too large to save, so a deleted .git cannot come back.")
    return sentences
