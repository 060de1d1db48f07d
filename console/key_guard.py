"""A stray key never approves."""

import asyncio
import math
import time
from collections.abc import Callable

WAIT = 0.7
"""Seconds that a call must be in view. Longer than a held key takes to start repeating."""
BURST = 0.01
"""Keys closer together than this were pasted, by a terminal that does not say so."""


class KeyGuard:
    def __init__(self, on_change: Callable[[], object]) -> None:
        self._on_change = on_change
        self._opens_at = math.inf
        self._opening: asyncio.TimerHandle | None = None
        self._last_key = ""
        self._last_key_at = self._burst_at = -math.inf

    def is_open(self, at: float | None = None) -> bool:
        """`at` is when a key was pressed, which may be well before it is handled."""
        at = time.monotonic() if at is None else at
        return at >= self._opens_at and at > self._burst_at

    def hide(self) -> None:
        """The call is not in view. Nothing approves until `show`."""
        self._open_in(math.inf)

    def show(self) -> None:
        self._open_in(WAIT)

    def restart(self) -> None:
        if self._opens_at != math.inf:
            self.show()

    def note_key(self, key: str, at: float) -> None:
        # One key many times over is no paste: a held key arrives like that over a slow link.
        if key != self._last_key and at - self._last_key_at < BURST:
            self._burst_at = at
        self._last_key, self._last_key_at = key, at

    def unless_burst(self, approve: Callable[[], object], pressed_at: float | None = None) -> None:
        """Approve in a moment, unless the key turns out to have pasted text behind it."""
        at = self._last_key_at if pressed_at is None else pressed_at
        asyncio.get_running_loop().call_later(BURST, lambda: self._burst_at > at or approve())
        self.restart()

    def _open_in(self, seconds: float) -> None:
        self._opens_at = time.monotonic() + seconds
        if self._opening:
            self._opening.cancel()
        if seconds != math.inf:
            self._opening = asyncio.get_running_loop().call_later(seconds + BURST, self._on_change)
        self._on_change()
