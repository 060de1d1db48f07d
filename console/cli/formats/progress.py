"""One line on standard error that says how far a long run has got."""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

_FIRST_AFTER, _EVERY = 0.5, 0.1
_BAR = 24
_ERASE = "\r\x1b[K"


@contextmanager
def progress() -> Iterator[Callable[[float, int], None]]:
    """Yield a function that shows the share done and the calls so far.

    A quick run shows nothing, and neither does one whose standard error is a pipe.
    """
    is_watched, is_drawn = sys.stderr.isatty(), False
    due = time.monotonic() + _FIRST_AFTER

    def show(share: float, calls: int) -> None:
        nonlocal due, is_drawn
        if is_watched and time.monotonic() >= due:
            due = time.monotonic() + _EVERY
            is_drawn = True
            share = min(share, 1)
            line = f"Replaying {'━' * round(share * _BAR):·<{_BAR}} {share:4.0%}  {calls:,} calls"
            click.echo(_ERASE + line[: shutil.get_terminal_size().columns - 1], nl=False, err=True)

    try:
        yield show
    finally:
        if is_drawn:
            click.echo(_ERASE, nl=False, err=True)
