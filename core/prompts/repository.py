"""What git says of a repository's files. No file is ever opened."""

import asyncio
import os
import posixpath
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from cachetools import FIFOCache

from bouncer.core.prompts.words import BYTES_PER_TOKEN
from bouncer.core.util import git
from bouncer.core.util.paths import is_within

LARGE = 5_000
"""In a repository of more files, `git status` takes longer than a prompt should wait."""

_KEPT = 16
_WAIT_SECONDS = 2
_GIT_SECONDS = 20
_FILES_COUNTED, _FILES_WEIGHED = 1_000, 250
_LARGEST_SOURCE = 200_000
_RECENT_COMMITS = "--max-count=30"
_HISTORY_SECONDS = 0.5
_UNTRACKED_FIRST = 20
"""More than these are likely a folder that nobody has ignored yet."""


class Folder(NamedTuple):
    name: str
    tokens: int


class Weight(NamedTuple):
    tokens: int
    folders: list[Folder]
    """The largest first."""


class Files:
    """All paths as one string of bytes, which is quicker to search than an index is to build."""

    def __init__(self, root: str, tracked: bytes, status: bytes) -> None:
        self.root = root
        entries = [(entry[:2], entry[3:]) for entry in status.split(b"\0") if entry]
        self.modified = [os.fsdecode(path) for state, path in entries if state != b"??"]
        self.untracked = [os.fsdecode(path) for state, path in entries if state == b"??"]
        listed = tracked + b"".join(path + b"\0" for state, path in entries if state == b"??")
        self.count = listed.count(b"\0")
        self._paths = (b"\0" + listed).replace(b"\0", b"\0/")
        self._lowered = self._paths.lower()

    def holding(self, part: str, most: int) -> list[str]:
        """Return the paths that hold `part`, in any case.

        For matching, each path begins with a slash and ends in a NUL.
        """
        return list(islice(self._holding(part.encode(errors="replace").lower()), most))

    def _holding(self, part: bytes) -> Iterator[str]:
        end = 0
        while (at := self._lowered.find(part, end)) >= 0:
            start = self._paths.rfind(b"\0", 0, at + 1) + 2
            if (end := self._paths.find(b"\0", start)) < 0:
                return
            yield os.fsdecode(self._paths[start:end])

    def likeliest(self) -> Iterator[str]:
        """Yield every path: the changed ones, then those of the latest commits. This runs git."""
        yield from self.modified
        yield from self.untracked[:_UNTRACKED_FIRST]
        with suppress(git.GitFailed):  # there may be no commit yet
            options = ("--name-only", "--format=", "-z", "--no-renames", "--no-show-signature")
            queries = git.Queries(self.root, seconds=_HISTORY_SECONDS)
            yield from git.names(queries.run("log", _RECENT_COMMITS, *options))
        yield from self._holding(b"\0/")

    def has(self, path: str) -> bool:
        """Return whether git lists the path in exactly this spelling, and it is on the disk."""
        return b"\0/" + path.encode(errors="replace") + b"\0" in self._paths and self.exists(path)

    def exists(self, path: str) -> bool:
        return path.isprintable() and os.path.isfile(os.path.join(self.root, path))

    def weight(self) -> Weight:
        """Estimate the repository's tokens from the sizes of a sample of its files."""
        paths = self._paths.split(b"\0/")[1:-1]
        sample = [os.fsdecode(path) for path in paths[:: len(paths) // _FILES_COUNTED + 1]]
        sizes = [self._size(path) for path in sample[:: len(sample) // _FILES_WEIGHED + 1]]
        tokens = sum(sizes) * len(paths) // max(len(sizes), 1) // BYTES_PER_TOKEN
        shares = Counter(path.partition("/")[0] for path in sample if "/" in path)
        if shares and (top := shares.most_common(1)[0])[1] > len(sample) * 0.8:
            inside = (path for path in sample if is_within(path, top[0]))
            deeper = Counter("/".join(posixpath.dirname(p).split("/")[:2]) for p in inside)
            shares = shares - Counter(dict([top])) + deeper
        folders = [Folder(name, tokens * n // len(sample)) for name, n in shares.most_common(20)]
        return Weight(tokens, [f for f in folders if os.path.isdir(f"{self.root}/{f.name}")])

    def _size(self, path: str) -> int:
        """Return a file's size, or 0 if it is so large that an agent would skip it as data."""
        with suppress(OSError):
            if (size := os.lstat(os.path.join(self.root, path)).st_size) <= _LARGEST_SOURCE:
                return size
        return 0


@dataclass(frozen=True)
class _Reading:
    files: Files
    index: str
    index_changed: int

    @property
    def can_stand_in(self) -> bool:
        """Whether it may serve the next prompt. A commit or a checkout makes it untrue."""
        return self.files.count > LARGE and _changed(self.index) == self.index_changed


class Repositories:
    """Lists repositories' files: a small one for each prompt, a large one between prompts."""

    def __init__(self) -> None:
        self._latest: FIFOCache[str, _Reading] = FIFOCache(_KEPT)
        self._under_way: dict[str, asyncio.Task[None]] = {}

    async def files_at(self, folder: str) -> Files | None:
        """Return the folder's repository's files, or None if there is none or git is slow."""
        if not (found := git.find(folder)):
            return None
        reading, before = self._start(found.root), self._latest.get(found.root)
        if before and before.can_stand_in:
            return before.files
        await asyncio.wait([reading], timeout=_WAIT_SECONDS)
        latest = self._latest.get(found.root)
        return latest.files if latest and latest is not before else None

    def read_ahead(self, folder: str) -> None:
        if found := git.find(folder):
            latest = self._latest.get(found.root)
            if not latest or latest.files.count > LARGE:
                self._start(found.root)

    def _start(self, root: str) -> asyncio.Task[None]:
        if root not in self._under_way:
            self._under_way[root] = asyncio.create_task(self._refresh(root))
        return self._under_way[root]

    async def _refresh(self, root: str) -> None:
        try:
            self._latest[root] = await asyncio.to_thread(_read, root)
        except git.GitFailed:
            self._latest.pop(root, None)
        finally:
            del self._under_way[root]


def _read(root: str) -> _Reading:
    queries = git.Queries(root, seconds=_GIT_SECONDS)
    index = os.path.join(root, queries.line("rev-parse", "--git-path", "index"))
    changed = _changed(index)
    tracked = queries.run("ls-files", "-z")
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
    status = queries.run("status", *options)
    return _Reading(Files(root, tracked, status), index, changed)


def _changed(path: str) -> int:
    with suppress(OSError):
        return os.stat(path).st_mtime_ns
    return 0
