"""A project's newest checkpoint, held in memory: each file, how it looked, and what was in it."""

import os
import stat
import time
from collections.abc import Iterable, Iterator
from enum import IntEnum
from operator import attrgetter
from typing import NamedTuple

from bouncer.core.undo.checkpoints.model import SKIPPED, UNSAVED
from bouncer.core.undo.snapshot import NOTHING, State

STAMPED = attrgetter("st_mode", "st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")
"""The parts of a file's status whose hash is its stamp. No write leaves them all the same."""
UNLISTED = "!"
"""In place of a folder's blob: it cannot be read, so its files are taken to be as they were."""
UNKNOWN_SIZE = -1
_SECOND = 1_000_000_000
_CLOCK_TICK = _SECOND // 50


class Rank(IntEnum):
    """The order in which files are copied when time or room is short. The values are stored."""

    GIT_STATE = 0
    WORK = 1
    IGNORED = 2
    """git ignores it. That is asked only about large files."""
    COMMITTED = 3
    """The repository has the same contents."""
    OBJECT = 4


class File(NamedTuple):
    """A file, a link or a folder."""

    mode: int
    size: int
    stamp: int
    is_recent: bool
    """It changed so shortly before it was seen that another write could leave the same stamp."""
    rank: Rank = Rank.WORK
    blob: str = ""
    borrowed: str = ""
    """The id under which the user's repository has its contents, until they are copied."""
    inode: int = 0

    @classmethod
    def of(cls, status: os.stat_result, rank: Rank, since: int = 0) -> "File":
        """Return a file that is not saved yet. Its status was read just now, or after `since`."""
        stamp = hash(STAMPED(status))
        # Some file systems keep whole seconds, and FAT only every other one.
        tick = _CLOCK_TICK if status.st_ctime_ns % _SECOND else 2 * _SECOND
        now = time.time_ns()
        is_recent = (since or now) - tick < status.st_ctime_ns < now + tick
        blob = "" if stat.S_ISDIR(status.st_mode) else _stand_in(stamp)
        return cls(
            status.st_mode, status.st_size, stamp, is_recent, rank, blob, "", _inode_of(status)
        )

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def stand_in(self) -> str:
        """What stands for its blob until it is copied."""
        return _stand_in(self.stamp)

    @property
    def is_owed(self) -> bool:
        """Whether its contents belong in the store, and are not there."""
        return self.blob.startswith(UNSAVED)

    @property
    def is_stored(self) -> bool:
        return self.blob.isalnum()


def _inode_of(status: os.stat_result) -> int:
    """Return a file's inode as a number that SQLite can hold, which no 64-bit one is sure to be."""
    return hash(status.st_ino)


def _stand_in(stamp: int) -> str:
    return f"{UNSAVED}{stamp:x}"


def state(file: File | None) -> State:
    if not file:
        return NOTHING
    return State(file.mode, "" if file.blob == UNLISTED else file.blob)


class Files:
    """All the files of one project, by folder and name."""

    def __init__(self, files: Iterable[tuple[str, File]] = ()) -> None:
        self.by_folder: dict[str, dict[str, File]] = {}
        self.owed: set[str] = set()
        """The files that are not in the store, and that only the disk has."""
        self.borrowed: set[str] = set()
        """Those that are not in the store, but in the user's repository."""
        self.stored_bytes = 0
        self.replaced: dict[str, File | None] = {}
        """What the journal has for each path that has been replaced since it was last written."""
        for path, file in files:
            self._put(path, file)

    def get(self, path: str) -> File | None:
        folder, _, name = path.rpartition("/")
        inside = self.by_folder.get(folder)
        return inside.get(name) if inside else None

    def replace(self, path: str, file: File | None) -> None:
        """Set what is at a path, or with None remove it."""
        self.replaced.setdefault(path, self._put(path, file))

    def is_unchanged(self, path: str) -> bool:
        """Return whether a path that was replaced is still the same on disk."""
        old, new = self.replaced[path], self.get(path)
        return old is not None and new is not None and old.stamp == new.stamp

    def _put(self, path: str, file: File | None) -> File | None:
        folder, _, name = path.rpartition("/")
        inside = self.by_folder.setdefault(folder, {})
        old = inside.pop(name, None)
        if old:
            self.owed.discard(path)
            self.borrowed.discard(path)
            if old.is_stored:
                self.stored_bytes -= old.size
        if file:
            inside[name] = file
            if file.borrowed:
                self.borrowed.add(path)
            elif file.is_owed:
                self.owed.add(path)
            elif file.is_stored:
                self.stored_bytes += file.size
        elif not inside:
            del self.by_folder[folder]
        return old

    def is_skipped(self, path: str) -> bool:
        """Return whether a path is build output, or lies in some."""
        while path and not self.get(path):
            path = path.rpartition("/")[0]
        return state(self.get(path)).blob == SKIPPED

    def below(self, top: str) -> Iterator[str]:
        """Yield every path under a folder."""
        pending = [top]
        while pending:
            folder = pending.pop()
            for name, file in self.by_folder.get(folder, {}).items():
                yield f"{folder}/{name}"
                if file.is_folder:
                    pending.append(f"{folder}/{name}")
