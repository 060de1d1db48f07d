"""The first frame, which needs neither Textual nor the gate, and so comes before their imports."""

import os
import select
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

ENTER_SCREEN = "\x1b[?1049h"

_FRAME = ENTER_SCREEN + "\x1b[H\x1b[2J\x1b[1;7m bouncer \x1b[0;2m opening…\x1b[0m"
_LEAVE_SCREEN = "\x1b[?1049l"
_STDERR = 2


class Splash:
    """The alternate screen with the first frame on it. Whoever takes it over must leave it."""

    def __init__(self) -> None:
        self._is_taken = False

    def take_over(self) -> bool:
        """Take the screen over, and return False if somebody has done so before."""
        was_taken, self._is_taken = self._is_taken, True
        return not was_taken


@contextmanager
def show_splash() -> Iterator[Splash]:
    """Enter the alternate screen and draw the frame. Leave it, unless it has been taken over."""
    signal.signal(signal.SIGTSTP, signal.SIG_IGN)  # until the console can let go of the pipe
    splash = Splash()
    _, writable, _ = select.select([], [_STDERR], [], 0)
    if writable:
        os.write(_STDERR, _FRAME.encode())
    else:  # the terminal is stopped or full, and a write would block while we hold the pipe
        splash.take_over()  # so the console enters the screen itself
    try:
        yield splash
    finally:
        if splash.take_over():  # the console never came, and the reason must stay in view
            with suppress(OSError):
                os.write(_STDERR, _LEAVE_SCREEN.encode())
