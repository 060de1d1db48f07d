"""A stray key never approves."""

import asyncio
import math
import time
from collections.abc import Callable

WAIT = 0.7
"""Seconds that a call must be in view. Longer than a held key takes to start repeating."""
BURST = 0.01
"""Keys closer together than this were pasted, by a terminal that does not say so."""


class Keystrokes:
    """The timing of the keys, whichever screen they went to."""

    def __init__(self) -> None:
        self._last_key = ""
        self.last_at = self.burst_at = -math.inf

    def note(self, key: str, at: float) -> None:
        # One key many times over is no paste: a held key arrives like that over a slow link.
        if key != self._last_key and at - self.last_at < BURST:
            self.burst_at = at
        self._last_key, self.last_at = key, at

    @property
    def is_in_burst(self) -> bool:
        return self.burst_at == self.last_at

    def unless_burst(self, approve: Callable[[], object]) -> None:
        """Approve in a moment, unless the last key turns out to have pasted text behind it."""
        at = self.last_at
        asyncio.get_running_loop().call_later(BURST, lambda: self.burst_at > at or approve())


class KeyGuard:
    """Whether what one screen shows has been in view for long enough."""

    def __init__(self, on_change: Callable[[], object]) -> None:
        self._on_change = on_change
        self._opens_at = math.inf
        self._opening: asyncio.TimerHandle | None = None

    def is_open(self, at: float | None = None) -> bool:
        """`at` is when a key was pressed, which may be well before it is handled."""
        return (time.monotonic() if at is None else at) >= self._opens_at

    def hide(self) -> None:
        """The call is not in view. Nothing approves until `show`."""
        self._open_in(math.inf)

    def show(self) -> None:
        self._open_in(WAIT)

    def skip_wait(self) -> None:
        self._open_in(-math.inf)

    def restart(self) -> None:
        if self._opens_at != math.inf:
            self.show()

    def _open_in(self, seconds: float) -> None:
        self._opens_at = time.monotonic() + seconds
        if self._opening:
            self._opening.cancel()
        if math.isfinite(seconds):
            self._opening = asyncio.get_running_loop().call_later(seconds + BURST, self._on_change)
        self._on_change()
