"""What the user's repositories say of a project's files: which they ignore, and which they hold."""

import os
import re
import time
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

from bouncer.core.util import git
from bouncer.core.util.paths import is_within

GIT_SECONDS = 60
# A regular file with no conflict, which git has not been told to leave unchecked.
_CLEAN_FILE = re.compile(r"\0H 100\d+ (\w+) 0\t([^\0]*)")
_STATUS = ("--porcelain", "-z", "--no-renames", "--ignored=matching", "--untracked-files=normal")


class _Status(NamedTuple):
    ignored: set[str]
    """The topmost ignored paths. A folder that holds a tracked file is not among them."""
    modified: set[str]
    seen_at: float


class Repositories:
    """Answers for the length of one scan. git is asked at most once about each repository."""

    def __init__(self, top: str) -> None:
        """`top` is the work tree that the project lies in, or else the project itself."""
        self._top = top
        self._find = cache(git.find)
        self._statuses: dict[str, Future[_Status | None]] = {}
        self._index: Future[tuple[bytes, float]] | None = None

    def ask_ahead(self) -> None:
        """Start to ask what `committed` needs, so that git works while the project is scanned."""
        if os.path.exists(f"{self._top}/.git"):
            threads = ThreadPoolExecutor(2)
            self._statuses[self._top] = threads.submit(_status, self._top)
            self._index = threads.submit(_index, self._top)
            threads.shutdown(wait=False)

    def is_ignored(self, path: str) -> bool | None:
        """Return whether git ignores a path, or None if no repository can say."""
        repository = self._find(os.path.dirname(path))
        if not (repository and is_within(repository.root, self._top)):
            return None
        if not (status := self._status(repository.root)):
            return None
        while len(path) > len(repository.root):
            if path in status.ignored:
                return True
            path = os.path.dirname(path)
        return False

    def committed(self, deadline: float) -> dict[str, str]:
        """Return the object's id for each file that is the same as in the index.

        Return none if git's answer came after `deadline`, when the agent may have changed things.
        """
        status = self._index and self._status(self._top)
        if not (self._index and status):
            return {}
        listing, listed_at = self._index.result()
        if max(status.seen_at, listed_at) > deadline:
            return {}
        rows = _CLEAN_FILE.findall("\0" + os.fsdecode(listing))
        found = {f"{self._top}/{name}": blob for blob, name in rows}
        for path in status.modified:
            found.pop(path, None)
        return found

    def _status(self, root: str) -> _Status | None:
        if root not in self._statuses:
            self._statuses[root] = Future()
            self._statuses[root].set_result(_status(root))
        return self._statuses[root].result()


def _index(root: str) -> tuple[bytes, float]:
    """Return the index's entries, and when they were listed."""
    try:
        return git.run(root, "ls-files", "-zsv", seconds=GIT_SECONDS), time.monotonic()
    except git.GitFailed:
        return b"", 0


def _status(root: str) -> _Status | None:
    try:
        rows = git.names(git.run(root, "status", *_STATUS, seconds=GIT_SECONDS))
    except git.GitFailed:
        return None
    status = _Status(set(), set(), time.monotonic())
    for row in rows:
        path = f"{root}/{row[3:].removesuffix('/')}"
        if row.startswith("!!"):
            status.ignored.add(path)
        elif row[1] != " ":
            status.modified.add(path)
    return status
