"""The first frame, which needs neither Textual nor the gate, and so comes before their imports."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

ENTER_SCREEN = "\x1b[?1049h"

_FRAME = ENTER_SCREEN + "\x1b[H\x1b[2J\x1b[1;7m bouncer \x1b[0;2m opening…\x1b[0m"
_LEAVE_SCREEN = "\x1b[?1049l"
_STDERR = 2


class Splash:
    """The alternate screen is entered once and left once, by whoever has it by then."""

    is_shown = False

    @classmethod
    @contextmanager
    def shown(cls) -> Iterator[None]:
        signal.signal(signal.SIGTSTP, signal.SIG_IGN)  # until the console can let go of the pipe
        os.write(_STDERR, _FRAME.encode())
        cls.is_shown = True
        try:
            yield
        finally:
            if cls.hand_over():  # the console never came, and the reason must stay in view
                with suppress(OSError):
                    os.write(_STDERR, _LEAVE_SCREEN.encode())

    @classmethod
    def hand_over(cls) -> bool:
        """True if the frame was still there. The caller then has the screen, and must leave it."""
        was_shown, cls.is_shown = cls.is_shown, False
        return was_shown
