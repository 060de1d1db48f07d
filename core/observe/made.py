"""Whether a folder that the agent made still holds nothing but what came after it."""

import ctypes
import os
import struct
import sys
from collections.abc import Iterator, Mapping
from itertools import islice

from bouncer.core.policy.disposable import DeleteObjection

MAX_ITEMS = 10_000

_AT_FDCWD, _AT_SYMLINK_NOFOLLOW, _STATX_BTIME = -100, 0x100, 0x800
_STATX = struct.Struct("I76xqI164x")  # its mask and its birth time
_statx = getattr(ctypes.CDLL(None), "statx", None) if sys.platform == "linux" else None

CLOCK_TICK = 0.02
"""How far a file's times can lag behind the clock."""


def birth(path: str) -> float | None:
    """Return when the file was created, or None if the file system does not keep that."""
    if _statx is None:
        return getattr(os.lstat(path), "st_birthtime", None)
    buffer = ctypes.create_string_buffer(_STATX.size)
    failed = _statx(_AT_FDCWD, os.fsencode(path), _AT_SYMLINK_NOFOLLOW, _STATX_BTIME, buffer)
    mask, seconds, nanoseconds = _STATX.unpack(buffer.raw)
    return None if failed or not mask & _STATX_BTIME else float(seconds + nanoseconds / 1e9)


def made_folder(target: str, made: Mapping[str, object]) -> str | None:
    """Return the folder in `made` that the resolved path `target` lies in, or None."""
    target = os.path.normpath(target)
    while target not in made and target != (parent := os.path.dirname(target)):
        target = parent
    return target if target in made else None


def objection_to_contents(folder: str, inode: int, since: float) -> str:
    """Return why a folder may hold more than the agent put there, or "".

    A file that was moved in keeps its birth time or, from another disk, its modified time.
    """
    try:
        if os.lstat(folder).st_ino != inode or (birth(folder) or since) > since:
            return DeleteObjection.UNTRACKED_OR_PREEXISTING
        items = list(islice(_walk(folder), MAX_ITEMS + 1))
        if len(items) > MAX_ITEMS:
            return DeleteObjection.TREE_LIMIT
        for item in items:
            modified = item.stat(follow_symlinks=False).st_mtime
            if min(modified, birth(item.path) or modified) < since - 1e-6:
                return DeleteObjection.OLDER_CONTENTS
    except OSError:
        return DeleteObjection.FILESYSTEM_FAILURE
    return ""


def _walk(folder: str) -> Iterator[os.DirEntry[str]]:
    pending = [folder]
    while pending:
        with os.scandir(pending.pop()) as entries:
            for entry in entries:
                yield entry
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
