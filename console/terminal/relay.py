"""Writes to the terminal without blocking the gate's loop, even when the terminal has stalled."""

import os
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor

_STDERR = 2
_LAST_OUTPUT_SECONDS = 3


class Relay:
    """Writes to standard error in order, from a thread. The process ends once all is written."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "terminal-relay")

    def write(self, text: str) -> Future[None]:
        """Queue the text, and return a future that is done when the terminal has taken it."""
        return self._thread.submit(_write_through, text)


def exit_even_if_stalled() -> None:
    """End the process in a few seconds, if by then it still waits for the terminal to read."""
    timer = threading.Timer(_LAST_OUTPUT_SECONDS, os._exit, [0])
    timer.daemon = True
    timer.start()


def _write_through(text: str) -> None:
    """Write to the descriptor. A stalled `sys.stderr` would hold its lock against the loop."""
    if sys.__stderr__ is None:  # it was closed at the start, so its number is now some file's
        return
    data = text.encode(errors="replace")
    while data:
        data = data[os.write(_STDERR, data) :]
