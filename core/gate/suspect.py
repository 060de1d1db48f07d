"""A note of the last request that the gate's own process ruled on, for a gate that comes after."""

import os
from contextlib import suppress
from pathlib import Path

_WIDTH = 64  # the longest id


class Suspect:
    """Tells which request the gate before this one ruled on last, which may have ended it.

    The note is only a precaution, so a disk that will not take it is no fault.
    """

    def __init__(self, folder: Path) -> None:
        self.of_last_gate = ""
        self._descriptor = -1
        with suppress(OSError):
            flags = os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW
            self._descriptor = os.open(folder / "suspect", flags, 0o600)
            self.of_last_gate = os.fsdecode(os.pread(self._descriptor, _WIDTH, 0)).strip()

    def note(self, request_id: str) -> None:
        with suppress(OSError):
            os.pwrite(self._descriptor, request_id.encode().ljust(_WIDTH), 0)

    def close(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
            self._descriptor = -1
