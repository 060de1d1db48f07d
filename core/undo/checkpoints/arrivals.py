"""Notice what was moved into the project, which a rewind must not take for the agent's making."""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress

from bouncer.core.observe.made import birth
from bouncer.core.undo.checkpoints.files import File, Files
from bouncer.core.undo.checkpoints.model import is_saved
from bouncer.core.undo.snapshot import State


class Arrivals:
    def __init__(self, old: Mapping[str, File | None], files: Files) -> None:
        """`old` has what the last checkpoint had for each path that differs in `files`."""
        self._old, self._files = old, files
        saved = [file for file in old.values() if file and is_saved(State(file.mode, file.blob))]
        self._inodes = {file.inode for file in saved}
        self._blobs = {file.blob for file in saved if file.is_stored}

    def birth_of(self, path: str) -> float:
        """Return when the file that is new at a path was made, or 0 if that does not matter.

        It does not if the last checkpoint had the file elsewhere, or if it has another name too.
        """
        old, new = self._old[path], self._files.get(path)
        if not new or new.inode in self._inodes or new.blob in self._blobs:
            return 0
        if old and old.inode == new.inode:
            return 0
        with suppress(OSError):
            status, born = os.lstat(path), birth(path)
            # On macOS, `tar` and `cp -p` set a new file's birth back along with its modified time.
            is_backdated = sys.platform == "darwin" and born == status.st_mtime
            if born and not is_backdated and (new.is_folder or status.st_nlink == 1):
                return born
        return 0
