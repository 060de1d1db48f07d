"""How things stand now, for a rewind that has just taken a checkpoint. It changes nothing."""

import os
import stat
from contextlib import suppress
from functools import cache

from bouncer.core.undo.checkpoints import git_lists
from bouncer.core.undo.checkpoints.files import Files, state
from bouncer.core.undo.checkpoints.git_lists import STASHES, GitFolder
from bouncer.core.undo.checkpoints.model import UNSAVED, Key, Role, is_saved, listed
from bouncer.core.undo.save import identify, state_of
from bouncer.core.undo.snapshot import NOTHING, State
from bouncer.core.util import git
from bouncer.core.util.files import read_whole


class Present:
    def __init__(self, files: Files, size_limit: float) -> None:
        self._files = files
        self._size_limit = size_limit
        self._is_real = cache(lambda folder: os.path.realpath(folder) == folder)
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

    def of_entry(self, key: Key) -> State | None:
        """Return a ref, an index entry or a stash, or None if its list cannot be read."""
        entries = self._list(key.role, key.git_folder)
        if entries is None:
            return None
        loose = ""
        if key.role is Role.REF:
            loose = git_lists.loose_ref(content_or_nothing(f"{key.git_folder}/{key.path}"))
        return listed(loose or entries.get(key.path, ""))


def content_or_nothing(path: str) -> bytes:
    try:
        return read_whole(path)
    except OSError:
        return b""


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
