"""How things stand now, for a rewind that has just taken a checkpoint. It changes nothing."""

import glob
import os
import stat
from contextlib import suppress
from functools import cache

from bouncer.core.undo.checkpoints import git_lists
from bouncer.core.undo.checkpoints.files import UNLISTED, Files, state
from bouncer.core.undo.checkpoints.git_lists import STASHES, GitFolder, content_or_nothing
from bouncer.core.undo.checkpoints.model import UNSAVED, Key, Role, is_saved, listed
from bouncer.core.undo.checkpoints.scope import git_around
from bouncer.core.undo.save import identify, state_of
from bouncer.core.undo.snapshot import NOTHING, State
from bouncer.core.util import git
from bouncer.core.util.paths import is_within


class Present:
    def __init__(self, files: Files, size_limit: float) -> None:
        self._files = files
        self._size_limit = size_limit
        self._is_real = cache(lambda folder: os.path.realpath(folder) == folder)
        self._work_trees = cache(_work_trees_of)
        self._list = cache(_read_list)

    def recorded(self, path: str) -> State:
        """Return what the checkpoint has for a path, which may be a stand-in for its contents."""
        return state(self._files.get(path))

    def of_path(self, path: str) -> State:
        """Return what is at a path, even one that checkpoints leave out. No link is followed.

        The state is unsaved if the file could not be saved before it is replaced.
        """
        known = self.recorded(path)
        if known.is_folder:
            return State(known.mode)
        if known.mode and is_saved(known):
            return known
        if not self._is_real(os.path.dirname(path)):
            return NOTHING
        try:
            status = os.lstat(path)
        except PermissionError:
            return State(stat.S_IFREG, UNSAVED)
        except OSError:
            return NOTHING
        with suppress(OSError):
            if status.st_size <= self._size_limit:
                found = state_of(path, identify)
                if found.blob or found.is_folder:
                    return found
        return State(status.st_mode, UNSAVED)

    def is_unlisted(self, folder: str) -> bool:
        file = self._files.get(folder)
        return file is not None and file.blob == UNLISTED

    def is_in_use_outside(self, key: Key, root: str) -> bool:
        """Return whether a branch is checked out in a work tree that is not the project's."""
        return key.role is Role.REF and any(
            key.path in git_lists.branches_in_use(folder)
            for folder, tree in self._work_trees(key.git_folder).items()
            if os.path.isdir(tree) and not (is_within(tree, root) or tree == git_around(root)[0])
        )

    def of_entry(self, key: Key) -> State | None:
        """Return a ref, an index entry or a stash, or None if its list cannot be read."""
        entries = self._list(key.role, key.git_folder)
        if entries is None:
            return None
        loose = ""
        if key.role is Role.REF:
            loose = git_lists.loose_ref(content_or_nothing(f"{key.git_folder}/{key.path}"))
        return listed(loose or entries.get(key.path, ""))


def _work_trees_of(common: str) -> dict[str, str]:
    """Return the work tree of each of a repository's own folders."""
    folders = [common, *glob.glob(f"{glob.escape(common)}/worktrees/*")]
    found = {}
    for folder in folders:
        with suppress(OSError, git.GitFailed):
            found[folder] = os.path.realpath(GitFolder(folder).work_tree())
    return found


def _read_list(role: Role, folder: str) -> dict[str, str] | None:
    if not os.path.isfile(f"{folder}/HEAD"):
        return None
    if role is Role.REF:
        return git_lists.packed_refs(content_or_nothing(f"{folder}/packed-refs"))
    if role is Role.STASH:
        return git_lists.stashes(content_or_nothing(f"{folder}/{STASHES}"))
    try:
        return GitFolder(folder).index_entries(GitFolder(folder).index_rows())
    except git.GitFailed:
        return None
