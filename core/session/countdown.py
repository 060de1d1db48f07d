"""An ask's clock."""

import time


class Countdown:
    """Counts down to the end of a wait. However it is set, it ends before the agent gives up."""

    def __init__(self, timeout: float, limit: float) -> None:
        """Start a clock of `timeout` seconds, for an agent that waits `limit` seconds."""
        self.started_at = time.monotonic()
        self.timeout = min(timeout, limit)
        self.length = self.timeout
        """The seconds that it was last set to."""
        self.ends_at = self.started_at + self.timeout
        self.is_stopped = False
        """It ends only with the agent's own patience."""
        self._latest_end = self.started_at + limit

    @property
    def waited(self) -> float:
        return time.monotonic() - self.started_at

    @property
    def seconds_left(self) -> float:
        return max(self.ends_at - time.monotonic(), 0)

    def stop(self) -> None:
        self.is_stopped, self.ends_at = True, self._latest_end

    def run_for(self, seconds: float) -> None:
        """Set it to this many seconds, unless it is running with that length already."""
        if self.is_stopped or seconds != self.length:
            self.is_stopped, self.length = False, seconds
            self.ends_at = min(time.monotonic() + seconds, self._latest_end)
