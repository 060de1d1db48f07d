"""What the user's repositories say of a project's files: which they ignore, and which they hold."""

import os
from functools import cache
from typing import NamedTuple

from bouncer.core.util import git
from bouncer.core.util.paths import is_within

GIT_SECONDS = 60
_STATUS = ("--porcelain", "-z", "--no-renames", "--ignored=matching", "--untracked-files=normal")


class _Status(NamedTuple):
    ignored: set[str]
    """The topmost ignored paths. A folder that holds a tracked file is not among them."""
    modified: set[str]


class Repositories:
    """Answers for the length of one scan. git is asked at most once about each repository."""

    def __init__(self, root: str, top: str) -> None:
        """`top` is the work tree that the project lies in, or else the project's `root`."""
        self._root, self._top = root, top
        self._find = cache(git.find)
        self._status = cache(_status)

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

    def committed(self) -> dict[str, str]:
        """Return the object's id for each file that is the same as in the index."""
        if not (os.path.exists(f"{self._top}/.git") and (status := self._status(self._top))):
            return {}
        try:
            listing = git.run(self._top, "ls-files", "-zsv", seconds=GIT_SECONDS)
        except git.GitFailed:
            return {}
        found = {}
        for row in os.fsdecode(listing).split("\0"):
            about, _, name = row.partition("\t")
            if about.startswith("H 100"):  # a regular file, and one that git does look at
                found[f"{self._top}/{name}"] = about.split()[2]
        for path in status.modified:
            found.pop(path, None)
        return found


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
