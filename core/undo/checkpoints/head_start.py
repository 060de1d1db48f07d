"""Protect a large repository before its first scan is done, which may be after the agent goes on.

git is quicker than the scan to say which files are uncommitted, so those are copied meanwhile. The
rest git has itself. Together they tell how a file was that the scan reached too late.
"""

import os
import re
import stat
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import islice

from bouncer.core.undo.checkpoints import choosing
from bouncer.core.undo.checkpoints.choosing import FEW, Room
from bouncer.core.undo.checkpoints.copying import Copier
from bouncer.core.undo.checkpoints.files import UNKNOWN_SIZE, File, Files, Rank
from bouncer.core.undo.checkpoints.git_lists import content_or_nothing
from bouncer.core.undo.checkpoints.model import UNSAVED
from bouncer.core.undo.checkpoints.repositories import Committed, Repositories
from bouncer.core.undo.checkpoints.scan import LARGE, Scan
from bouncer.core.undo.checkpoints.scope import may_be_output
from bouncer.core.undo.store import SnapshotStore
from bouncer.core.util.paths import is_within

LARGE_INDEX = 70 * FEW
"""The bytes that an index of `FEW` entries takes at least. A smaller project is scanned at once."""
_UNSEEN = File(0, UNKNOWN_SIZE, stamp=0, is_recent=False, rank=Rank.COMMITTED, blob=UNSAVED)
_CONVERSIONS = re.compile(rb"\b(?:crlf|filter|ident|working-tree-encoding)\b")
_VANISHED_FOLDER = File(stat.S_IFDIR | 0o755, size=0, stamp=0, is_recent=True)


class HeadStart:
    """The work that runs beside a first scan. Unless it is started, it has nothing to add."""

    def __init__(self, store: SnapshotStore, repositories: Repositories, root: str) -> None:
        self._store, self._repositories, self._root = store, repositories, root
        self._copied: Future[dict[str, File]] | None = None
        self._index: Future[bytes] | None = None

    def start(self, room: Room) -> None:
        """Ask git and copy in other threads, if the repository is large enough to need that."""
        if self._repositories.index_size > LARGE_INDEX:
            threads = ThreadPoolExecutor(2, "head-start")
            self._copied = threads.submit(self._copy_uncommitted, room)
            self._index = threads.submit(self._repositories.index)
            threads.shutdown(wait=False)

    def committed(self) -> dict[str, Committed]:
        """Return the project's files that are the same as in the index, by path."""
        if not self._index:
            return {}
        return self._repositories.unchanged(self._index.result())

    def correct(self, files: Files, scan: Scan, committed: dict[str, Committed]) -> None:
        """Put in the files as they were at the start, in place of what the scan saw later."""
        earlier = self._copied.result() if self._copied else {}
        if not _is_converted(self._repositories.top):
            for path, (mode, blob) in committed.items():
                status = scan.fresh.get(path)
                if status and status.st_ctime_ns > scan.started:
                    earlier[path] = _UNSEEN._replace(mode=status.st_mode, borrowed=blob)
                elif not (status or path in scan.found or os.path.lexists(path)):
                    earlier[path] = _UNSEEN._replace(mode=mode, borrowed=blob)
        for path, file in earlier.items():
            if is_within(path, self._root) and _restore_folders_above(files, path):
                files.replace(path, file)

    def _copy_uncommitted(self, room: Room) -> dict[str, File]:
        found = Files()
        for path in islice(self._uncommitted(), FEW):
            with suppress(OSError):
                if stat.S_ISREG((status := os.lstat(path)).st_mode):
                    found.replace(path, File.of(status, Rank.WORK))
        copied: dict[str, File] = {}
        with Copier(self._store) as copier:
            for path in choosing.most_precious_first(found.owed, found):
                group = choosing.group_of(path, found)
                is_small = all(file.size <= LARGE for file in group.values())
                if path not in copied and is_small and room.take(group.values()):
                    copied |= copier.copy(group)
        return copied

    def _uncommitted(self) -> Iterator[str]:
        own = self._store.own_folder
        pending = [top for top in self._repositories.uncommitted() if is_within(top, self._root)]
        for path in pending:
            name = os.path.basename(path)
            if may_be_output(name) or name == ".git" or is_within(path, own):
                continue
            yield path
            if not os.path.islink(path):
                with suppress(OSError):
                    pending += [f"{path}/{inner}" for inner in os.listdir(path)]


def _is_converted(top: str) -> bool:
    """Return whether a repository's files may hold other bytes than git has for them."""
    return bool(_CONVERSIONS.search(content_or_nothing(f"{top}/.gitattributes")))


def _restore_folders_above(files: Files, path: str) -> bool:
    """Put back the folders above a path that had gone, and return whether it has a place."""
    folder = os.path.dirname(path)
    above = files.get(folder)
    if above:
        there = files.get(path)
        return above.is_folder and not above.blob and not (there and there.is_folder)
    if folder == path or not _restore_folders_above(files, folder):
        return False
    files.replace(folder, _VANISHED_FOLDER)
    return True
