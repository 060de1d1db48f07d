"""A terminal that stops reading must not stop the loop that the gate shares."""

import os
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cached_property

from textual.drivers.linux_driver import LinuxDriver

_PARTING_PATIENCE = 1.0
_STDERR = 2


class RelayDriver(LinuxDriver):
    """Writes from a thread of its own: Textual's writer blocks the loop once 30 writes queue up."""

    _latest: Future[None] | None = None
    _latest_at_last_check: Future[None] | None = None

    @cached_property
    def _relay(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(1, "terminal-relay")

    def write(self, data: str) -> None:
        self._latest = self._relay.submit(_write_through, data)

    def is_backed_up(self) -> bool:
        """True if what had been written by the previous check is still not through."""
        earlier, self._latest_at_last_check = self._latest_at_last_check, self._latest
        return earlier is not None and not earlier.done()

    def close(self) -> None:
        if self._latest:
            wait([self._latest], _PARTING_PATIENCE)
        super().close()


def _write_through(text: str) -> None:
    """Not through `sys.stderr`, whose lock a stalled write would hold against the loop."""
    data = text.encode(errors="replace")
    while data:
        data = data[os.write(_STDERR, data) :]
