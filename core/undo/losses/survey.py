"""Fills an inventory from the disk, within limits on time and entries."""

import glob
import math
import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from bouncer.core.calls import UNKNOWN
from bouncer.core.effects import Act, Effect
from bouncer.core.effects.build_output import is_regenerable
from bouncer.core.observe.links import Links
from bouncer.core.undo.losses.git_queries import LossQueries
from bouncer.core.undo.losses.model import (
    ABSENT,
    Fate,
    Inventory,
    Item,
    Recoverability,
    RepositoryLoss,
)

MAX_ENTRIES = 50_000
_CPU_CHECK_EVERY = 32
_WALKING_SHARE = 0.6
"""The share of the time for walking. The rest is kept for asking git about what was found."""


class OverLimit(Exception):
    """The survey has used up its time or its entries."""


class Survey:
    """An inventory in the making, with the limits on how much may be looked at."""

    def __init__(
        self,
        seconds: float,
        skips: Callable[[str], bool] | None = None,
        cpu_seconds: float = math.inf,
    ) -> None:
        """`skips` tells the deleted folders that are of no interest, which are not walked.

        `cpu_seconds` limits the walking, and counts only this thread's own work.
        """
        self._cpu_deadline = time.thread_time() + cpu_seconds
        self._skips = skips
        self.inventory = Inventory()
        self.deferred_build_folders: list[str] = []
        """Folders named like build output, which must not use up the limits before the rest."""
        self._links = Links()
        self._entries = 0
        self._deadline = time.monotonic() + seconds
        self._stop_walking_at = self._deadline - seconds * (1 - _WALKING_SHARE)

    def queries(self, folder: str) -> LossQueries:
        return LossQueries(folder, self._deadline)

    def repository(self, root: str) -> RepositoryLoss:
        return self.inventory.repositories.setdefault(root, RepositoryLoss(root))

    def gap(self, why: str) -> None:
        """Record a reason why more may be lost than is listed."""
        if why not in self.inventory.gaps:
            self.inventory.gaps.append(why)

    def count(self) -> None:
        """Count one more entry as looked at. Raise `OverLimit` past the limits."""
        self._entries += 1
        if self._entries > MAX_ENTRIES:
            raise OverLimit(f"counting stopped at {MAX_ENTRIES:,} entries")
        if time.monotonic() > self._stop_walking_at:
            raise OverLimit("counting ran out of time")
        if self._entries % _CPU_CHECK_EVERY == 0 and time.thread_time() > self._cpu_deadline:
            self._stop_walking_at = 0  # so that every later count fails too
            raise OverLimit("counting ran out of time")

    def expand(self, path: str, is_glob: bool = False) -> Iterator[str]:
        """Yield the paths that the shell would make of a word."""
        if UNKNOWN in path or (is_glob and "[:" in path):
            self.gap("a path is not known until the call runs")
            return
        yield from sorted(set(self._matches(path)) if is_glob else ()) or [path]

    def _matches(self, pattern: str) -> Iterator[str]:
        """Yield what a glob matches. `**/` goes to any depth, as in zsh or with bash's globstar."""
        head, any_depth, tail = pattern.partition("/**/")
        if any_depth:
            for top in [head] if os.path.isdir(head) else self._matches(head or "/"):
                for folder, inside, _ in os.walk(top):
                    self.count()
                    inside[:] = [name for name in inside if not name.startswith(".")]
                    yield from self._matches(os.path.join(folder, tail))
            return
        folder = os.path.dirname(pattern.rstrip("/"))
        while folder and not os.path.isdir(folder):  # one that exists may be named `[id]`
            folder = os.path.dirname(folder)
        # One level at a time, since `*/*/*/x` can list a whole disk before it finds anything.
        name, slash, rest = pattern[len(folder) :].lstrip("/").partition("/")
        for match in glob.iglob(
            os.path.join(glob.escape(folder), name.replace("[^", "[!") + slash)
        ):
            self.count()
            if rest.strip("/"):
                yield from self._matches(match + rest)
            else:
                yield match

    def located(self, path: str) -> str:
        """Resolve the symlinks above a path. A trailing slash goes through a link, as for `rm`."""
        folder, name = os.path.split(path)
        if name in ("", ".", ".."):
            return self._links.real(path)
        return os.path.join(self._links.real(folder), name)

    def add(self, path: str, fate: Fate, after: str | None = ABSENT) -> Item:
        """Add one located path, without what lies under it."""
        self.count()
        item = Item(path, Fate.MOVED_OR_CREATED, after=after)
        with suppress(FileNotFoundError, NotADirectoryError):
            status = os.lstat(path)
            item = Item(path, fate, status.st_mode, after=after, modified_ns=status.st_mtime_ns)
            item.size = status.st_size if item.is_file else 0
        earlier = self.inventory.items.get(path)
        if earlier is None or fate is not Fate.MOVED_OR_CREATED:
            self.inventory.items[path] = item
        return item

    def delete(self, path: str, *, is_recursive: bool) -> None:
        path = self.located(path)
        if not is_folder(path):
            if os.path.lexists(path):
                self.add(path, Fate.DELETED)
        elif is_recursive and is_regenerable(os.path.basename(path)):
            self.deferred_build_folders.append(path)
        elif is_recursive:
            self.delete_folder(path)

    def delete_folder(
        self, top: str, recoverability: Recoverability = Recoverability.UNIQUE
    ) -> None:
        pending = [top]
        while pending:
            folder = pending.pop()
            if self._skips and self._skips(folder):
                continue
            self.add(folder, Fate.DELETED).recoverability = recoverability
            for entry in self.entries(folder):
                if not entry.is_dir(follow_symlinks=False):
                    if (
                        recoverability is Recoverability.UNIQUE
                        or entry.path not in self.inventory.items
                    ):
                        self.add(entry.path, Fate.DELETED).recoverability = recoverability
                elif recoverability is Recoverability.UNIQUE and is_regenerable(entry.name):
                    self.deferred_build_folders.append(entry.path)
                else:
                    pending.append(entry.path)

    def overwrite(self, path: str) -> None:
        """Add the file that writing to this path would overwrite, following any symlink."""
        target = self._links.target(Effect(Act.WRITE, path))
        if not target.startswith(("/dev/std", "/dev/fd/", "/proc/")) and os.path.isfile(target):
            self.add(target, Fate.OVERWRITTEN, after=None)

    def entries(self, folder: str) -> Iterator[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as entries:
                yield from entries
        except OSError as error:
            self.gap(f"a folder cannot be listed ({error.strerror})")


def is_folder(path: str) -> bool:
    """Return whether the path is a folder, and not a link to one."""
    try:
        return stat.S_ISDIR(os.lstat(path).st_mode)
    except OSError:
        return False
