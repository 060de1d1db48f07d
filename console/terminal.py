"""A terminal that stops reading must not stop the loop that the gate shares."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cached_property

from textual.drivers.linux_driver import LinuxDriver


class RelayDriver(LinuxDriver):
    """Textual's writer blocks its caller once 30 writes are queued, so a thread calls it."""

    _latest: Future[None] | None = None
    _latest_at_last_check: Future[None] | None = None

    @cached_property
    def _relay(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(1, "terminal-relay")

    def write(self, data: str) -> None:
        self._latest = self._relay.submit(super().write, data)

    def is_backed_up(self) -> bool:
        """True if what had been written by the previous check is still not through."""
        earlier, self._latest_at_last_check = self._latest_at_last_check, self._latest
        return earlier is not None and not earlier.done()

    def close(self) -> None:
        if self._latest:
            wait([self._latest])
        super().close()
