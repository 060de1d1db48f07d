"""What the user's repositories say of a project's files: which they ignore, and which they hold."""

import os
import re
import threading
from functools import cache
from typing import NamedTuple

from bouncer.core.util import git
from bouncer.core.util.paths import is_within

GIT_SECONDS = 60
# A regular file with no conflict, which git has not been told to leave unchecked.
_CLEAN_FILE = re.compile(r"\0H (100\d+) (\w+) 0\t([^\0]*)")
_STATUS = ("--porcelain", "-z", "--no-renames", "--ignored=matching", "--untracked-files=normal")


class Committed(NamedTuple):
    mode: int
    blob: str


class _Status(NamedTuple):
    ignored: set[str]
    """The topmost ignored paths. A folder that holds a tracked file is not among them."""
    modified: set[str]
    """Untracked files and folders too."""


class Repositories:
    """Answers for the length of one scan. git is asked at most once about each repository."""

    def __init__(self, top: str) -> None:
        """`top` is the work tree that the project lies in, or else the project itself."""
        self.top = top
        self._find = cache(git.find)
        self._statuses = cache(_status)
        self._asking = threading.Lock()

    @property
    def index_size(self) -> int:
        index = f"{git.own_folder(self.top)}/index"
        return os.path.getsize(index) if os.path.isfile(index) else 0

    def is_ignored(self, path: str) -> bool | None:
        """Return whether git ignores a path, or None if no repository can say."""
        repository = self._find(os.path.dirname(path))
        if not (repository and is_within(repository.root, self.top)):
            return None
        if not (status := self._status(repository.root)):
            return None
        while len(path) > len(repository.root):
            if path in status.ignored:
                return True
            path = os.path.dirname(path)
        return False

    def uncommitted(self) -> list[str]:
        """Return the files and folders that are changed or untracked, and then the ignored ones."""
        status = self._status(self.top)
        return [*status.modified, *status.ignored] if status else []

    def index(self) -> bytes:
        """Return the index's entries, for `unchanged`."""
        try:
            return git.run(self.top, "ls-files", "-zsv", seconds=GIT_SECONDS)
        except git.GitFailed:
            return b""

    def unchanged(self, index: bytes) -> dict[str, Committed]:
        """Return the files that are the same as in the index, by path."""
        if not (status := self._status(self.top)):
            return {}
        rows = (row.groups() for row in _CLEAN_FILE.finditer("\0" + os.fsdecode(index)))
        found = {f"{self.top}/{name}": Committed(int(mode, 8), blob) for mode, blob, name in rows}
        for path in status.modified:
            found.pop(path, None)
        return found

    def _status(self, root: str) -> _Status | None:
        with self._asking:
            return self._statuses(root)


def _status(root: str) -> _Status | None:
    try:
        rows = git.names(git.run(root, "status", *_STATUS, seconds=GIT_SECONDS))
    except git.GitFailed:
        return None
    status = _Status(set(), set())
    for row in rows:
        path = f"{root}/{row[3:].removesuffix('/')}"
        if row.startswith("!!"):
            status.ignored.add(path)
        elif row[1] != " ":
            status.modified.add(path)
    return status
