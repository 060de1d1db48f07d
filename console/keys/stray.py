"""The timing that keeps a stray key, or pasted text, from approving a call."""

import math
from collections.abc import Callable
from typing import Protocol

WAIT = 0.7
"""Seconds that a call must be in view. Longer than a held key takes to start repeating."""
BURST = 0.01
"""Keys closer together than this were pasted, by a terminal that does not say so."""


class Cancellable(Protocol):
    def cancel(self) -> None: ...


class Clock(Protocol):
    """The time, on the same scale as a key event's `time`. An asyncio loop is such a clock."""

    def time(self) -> float: ...

    def call_later(self, delay: float, callback: Callable[[], object]) -> Cancellable: ...


class Keystrokes:
    """The timing of the keys, whichever screen they went to."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._last_key = ""
        self.last_at = -math.inf
        self._burst_at = -math.inf

    def record(self, key: str, at: float) -> None:
        # One key many times over is no paste: a held key arrives like that over a slow link.
        if key != self._last_key and at - self.last_at < BURST:
            self._burst_at = at
        self._last_key, self.last_at = key, at

    @property
    def is_in_burst(self) -> bool:
        """Whether the last key came so soon after another that it must have been pasted."""
        return self._burst_at == self.last_at

    def unless_burst(self, approve: Callable[[], object]) -> None:
        """Call `approve` in a moment, unless the last key turns out to start pasted text."""
        pressed_at = self.last_at

        def approve_if_alone() -> None:
            if self._burst_at <= pressed_at:
                approve()

        self._clock.call_later(BURST, approve_if_alone)


class KeyGuard:
    """Keeps a screen's approving keys shut until what it shows has been in view for `WAIT`."""

    def __init__(self, clock: Clock, on_change: Callable[[], object]) -> None:
        self._clock = clock
        self._on_change = on_change
        self._opens_at = math.inf
        self._timer: Cancellable | None = None

    def is_open(self, at: float | None = None) -> bool:
        """Return whether a key may approve now, or might when it was pressed `at` a given time.

        A key may be handled well after it was pressed.
        """
        if at is None:
            at = self._clock.time()
        return at >= self._opens_at

    def hide(self) -> None:
        """Shut the keys until `show`, because the call is not in view."""
        self._open_in(math.inf)

    def show(self) -> None:
        """Start the wait, because the call has come into view."""
        self._open_in(WAIT)

    def skip_wait(self) -> None:
        self._open_in(-math.inf)

    def restart(self) -> None:
        """Start the wait again, if the call is in view."""
        if self._opens_at != math.inf:
            self.show()

    def _open_in(self, seconds: float) -> None:
        self._opens_at = self._clock.time() + seconds
        if self._timer:
            self._timer.cancel()
        if math.isfinite(seconds):
            self._timer = self._clock.call_later(seconds + BURST, self._on_change)
        self._on_change()
