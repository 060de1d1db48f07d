"""A SQLite database is up to four files, which are only of use together."""

import os
from contextlib import suppress

from bouncer.core.undo.losses.model import Inventory

_SUFFIXES = ("-wal", "-shm", "-journal")


def files_of(path: str) -> list[str]:
    """Return every name that the database's files may have, given the name of one."""
    if path.endswith(_SUFFIXES):
        path = path.rpartition("-")[0]
    return [path, *(path + suffix for suffix in _SUFFIXES)]


def measure_companions(inventory: Inventory) -> None:
    """Give each lost file of a database the size of the largest of the others."""
    for item in inventory.lost_files:
        if item.path.endswith(_SUFFIXES) or os.path.lexists(f"{item.path}-wal"):
            for other in files_of(item.path):
                with suppress(OSError):
                    item.companion_size = max(item.companion_size, os.lstat(other).st_size)
