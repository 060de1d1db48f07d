"""Turn changes to the files of a git folder into changes that mean something.

git rewrites its index to note a timestamp, and moves refs between files when it tidies. Neither
is a change. Staging one file is a change to that entry alone, so a rewind keeps the others.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from bouncer.core.undo.checkpoints import git_lists
from bouncer.core.undo.checkpoints.files import File, Files, Rank, state
from bouncer.core.undo.checkpoints.git_lists import STASHES, GitFolder
from bouncer.core.undo.checkpoints.model import Change, Key, Role, listed
from bouncer.core.undo.losses.model import STASH
from bouncer.core.undo.store import SnapshotStore
from bouncer.core.util import git
from bouncer.core.util.paths import is_within, relative

_is_work_tree_state = re.compile(
    r"(?!FETCH_HEAD|ORIG_HEAD)\w*HEAD|(?:MERGE|BISECT)_\w+|AUTO_MERGE|SQUASH_MSG|commondir|gitdir"
    r"|config\.worktree|info/sparse-checkout|(?:rebase-merge|rebase-apply|sequencer)(?:/.*)?"
).fullmatch
_is_shared_state = re.compile(
    r"config|shallow|refs|objects|objects/info/alternates|info/(?:exclude|attributes)"
    r"|(?:hooks|reftable)(?:/.*)?"
).fullmatch


class WorkTrees(NamedTuple):
    """Which of a repository's work trees are the project's. Other sessions work in the rest."""

    root: str
    top: str
    """The work tree that `root` lies in."""
    busy: Collection[str]

    def is_inside(self, work_tree: str) -> bool:
        return work_tree == self.top or is_within(work_tree, self.root)

    def is_ours(self, work_tree: str) -> bool:
        return self.is_inside(work_tree) and work_tree not in self.busy


class _Unreadable(Exception):
    """One of git's lists was not saved, so it can only be compared as a file."""


class GitChanges:
    """Reads the changes that one checkpoint found in git folders."""

    def __init__(
        self,
        store: SnapshotStore,
        files: Files,
        before: Mapping[str, File | None],
        work_trees: WorkTrees,
    ) -> None:
        """`files` is the new checkpoint, and `before` has the old of each path that differs."""
        self._store, self._files, self._before = store, files, before
        self._work_trees = work_trees
        self._folder_of = cache(self._find_folder)

    def changes(self, tops: Mapping[str, str]) -> Iterator[Change]:
        """Yield the changes behind these paths. Each comes with the `.git` that it lies in."""
        by_folder: dict[str, list[str]] = defaultdict(list)
        for path, top in tops.items():
            by_folder[self._folder_of(path, top)].append(path)
        for folder, paths in by_folder.items():
            if not self._is_made_or_deleted(folder):
                yield from self._within(folder, [relative(path, folder) for path in paths])
            elif self._work_trees.is_inside(self._work_tree(folder)):
                yield from (self._as_file(Role.REPOSITORY, folder, path) for path in paths)

    def _find_folder(self, path: str, top: str) -> str:
        """Return the innermost git folder around a path, or the outermost that came or went."""
        if path == top:
            return top
        outer = self._folder_of(os.path.dirname(path), top)
        has_head = self._ever(f"{path}/HEAD")
        is_git_folder = has_head and (self._ever(f"{path}/config") or self._ever(f"{path}/gitdir"))
        is_inner = relative(path, outer).startswith(("modules/", "worktrees/"))
        if is_git_folder and is_inner and not self._is_made_or_deleted(outer):
            return path
        return outer

    def _within(self, folder: str, names: Collection[str]) -> Iterator[Change]:
        is_ours = self._work_trees.is_ours(self._work_tree(folder))
        for name in names:
            if _is_shared_state(name) or (is_ours and _is_work_tree_state(name)):
                yield self._as_file(Role.GIT_FILE, folder, f"{folder}/{name}")
        yield from self._lost_objects(folder, [f"{folder}/{name}" for name in names])
        refs = [name for name in names if name == "packed-refs" or git_lists.is_local_ref(name)]
        lists: list[tuple[Callable[[], list[Change]], list[str]]] = []
        if refs:
            lists.append((partial(self._refs, folder, refs), refs))
        if STASHES in names:
            lists.append((partial(self._stashes, folder), [STASHES]))
        if "index" in names and is_ours:
            # As a file, a split index needs its other half, which git may just have deleted.
            halves = [
                n for n in names if n.startswith("sharedindex.") and self._old(f"{folder}/{n}")
            ]
            lists.append((partial(self._index, folder), ["index", *halves]))
        for read, sources in lists:
            try:
                yield from read()
            except (_Unreadable, git.GitFailed):
                yield from (self._as_file(Role.GIT_FILE, folder, f"{folder}/{n}") for n in sources)

    def _lost_objects(self, folder: str, paths: list[str]) -> Iterator[Change]:
        """Yield the objects that are gone or damaged. With new ones beside, git only repacked."""
        lost = [
            path
            for path in paths
            if _is_object(self._old(path))
            and _size(self._old(path)) != _size(self._files.get(path))
        ]
        is_repacked = any(_is_object(self._files.get(p)) and not self._old(p) for p in paths)
        role = Role.OBJECT if is_repacked else Role.GIT_FILE
        return (self._as_file(role, folder, path) for path in lost)

    def _refs(self, folder: str, sources: list[str]) -> list[Change]:
        packed = f"{folder}/packed-refs"
        old, new = map(git_lists.packed_refs, self._contents([packed])[packed])
        names = {name for name, _ in old.items() ^ new.items()} | {*sources} - {"packed-refs"}
        if f"{folder}/{STASHES}" in self._before:  # then the ref only follows its log
            names.discard(STASH)
        linked = self._files.by_folder.get(f"{folder}/worktrees", {})
        folders = (folder, *(f"{folder}/worktrees/{name}" for name in linked))
        theirs = [f for f in folders if not self._work_trees.is_ours(self._work_tree(f))]
        for each in theirs:  # but making a work tree can reset a branch that was there before
            is_new = self._is_made_or_deleted(each)
            branches = git_lists.branches_in_use(each)
            names -= {
                b for b in branches if not (is_new and (b in old or self._old(f"{folder}/{b}")))
            }
        loose = self._contents([f"{folder}/{name}" for name in names])
        for name in names:
            for refs, content in zip((old, new), loose[f"{folder}/{name}"], strict=True):
                refs[name] = git_lists.loose_ref(content) or refs.get(name, "")
        return _differences(Role.REF, folder, old, new, names)

    def _stashes(self, folder: str) -> list[Change]:
        log = f"{folder}/{STASHES}"
        old, new = map(git_lists.stashes, self._contents([log])[log])
        return _differences(Role.STASH, folder, old, new, old.keys() ^ new.keys())

    def _index(self, folder: str) -> list[Change]:
        path = f"{folder}/index"
        if not _size(self._files.get(path)):
            raise _Unreadable
        with self._store.scratch() as scratch:
            sides = [GitFolder(folder, f"{scratch}/{side}") for side in ("old", "new")]
            for side, content in zip(sides, self._contents([path])[path], strict=True):
                if content:
                    with open(side.index_file, "wb") as file:
                        file.write(content)
            rows = [side.index_rows() for side in sides]
            names = {row.partition(b"\t")[2] for row in rows[0] ^ rows[1]}
            if not names:
                return []
            old, new = (
                side.index_entries({row for row in held if row.partition(b"\t")[2] in names})
                for side, held in zip(sides, rows, strict=True)
            )
        return _differences(Role.INDEX, folder, old, new, old.keys() | new.keys())

    def _work_tree(self, folder: str) -> str:
        """Return a git folder's work tree. For a submodule's, that of its parent will do."""
        pointer = f"{folder}/gitdir"
        if self._ever(pointer):
            with suppress(_Unreadable):
                old, new = self._contents([pointer])[pointer]
                target = os.path.join(folder, os.fsdecode(new or old).strip())
                return os.path.dirname(os.path.realpath(target))
        if folder.endswith("/.git") or "/modules/" not in folder:
            return os.path.dirname(folder)
        if self._files.get(parent := folder.rpartition("/modules/")[0]):
            return self._work_tree(parent)
        return folder

    def _contents(self, paths: list[str]) -> dict[str, tuple[bytes, bytes]]:
        """Return each path's old and new contents, which are empty where there is no file."""
        pairs = {path: (self._old(path), self._files.get(path)) for path in paths}
        files = [file for pair in pairs.values() for file in pair if file and not file.is_folder]
        if any(file.is_owed for file in files):
            raise _Unreadable
        blobs = self._store.read({file.blob for file in files})
        return {
            path: (blobs.get(state(old).blob, b""), blobs.get(state(new).blob, b""))
            for path, (old, new) in pairs.items()
        }

    def _old(self, path: str) -> File | None:
        return self._before[path] if path in self._before else self._files.get(path)

    def _ever(self, path: str) -> bool:
        return bool(self._files.get(path) or self._before.get(path))

    def _is_made_or_deleted(self, folder: str) -> bool:
        return state(self._old(folder)).is_folder != state(self._files.get(folder)).is_folder

    def _as_file(self, role: Role, folder: str, path: str) -> Change:
        return Change(Key(role, path, folder), state(self._old(path)), state(self._files.get(path)))


def _is_object(file: File | None) -> bool:
    return file is not None and file.rank is Rank.OBJECT


def _size(file: File | None) -> int | None:
    return file.size if file else None


def _differences(
    role: Role, folder: str, old: Mapping[str, str], new: Mapping[str, str], names: Collection[str]
) -> list[Change]:
    return [
        Change(Key(role, name, folder), listed(old.get(name, "")), listed(new.get(name, "")))
        for name in sorted(names)
        if old.get(name, "") != new.get(name, "")
    ]
