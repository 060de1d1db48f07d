"""Interrupt work on the main thread once it has used its share of the processor."""

import gc
import signal
import threading
import time
import traceback
from collections.abc import Callable
from functools import cache
from types import FrameType
from typing import TypeVar

T = TypeVar("T")

_TICK = 0.01
_IMPORTER = "<frozen importlib._bootstrap>"

_deadline: float | None = None
"""The main thread's CPU time at which the work in hand is interrupted."""


class OutOfTime(BaseException):
    """The work was interrupted. Like `KeyboardInterrupt`, it passes `except Exception`."""


def run_within(seconds: float, work: Callable[[], T]) -> T:
    """Return what `work` does, or raise `OutOfTime` after that much CPU time, even in a regex.

    The work must be safe to drop at any point. Imports are neither counted nor interrupted.
    Only the main thread hears signals, so on any other there is no limit.
    """
    global _deadline
    if threading.current_thread() is not threading.main_thread() or _deadline is not None:
        return work()
    _listen()
    was_collecting = gc.isenabled()
    gc.disable()  # a collection is not this work's cost, and runs code that must not be dropped
    try:
        _deadline = time.thread_time() + seconds
        signal.setitimer(signal.ITIMER_PROF, _TICK, _TICK)
        return work()
    finally:
        _deadline = None
        signal.setitimer(signal.ITIMER_PROF, 0)
        if was_collecting:
            gc.enable()


@cache
def _listen() -> None:
    signal.signal(signal.SIGPROF, _on_tick)


def _on_tick(number: int, frame: FrameType | None) -> None:
    global _deadline
    if _deadline is None:
        return
    if any(each.f_code.co_filename == _IMPORTER for each, _ in traceback.walk_stack(frame)):
        _deadline += _TICK
    elif time.thread_time() > _deadline:
        raise OutOfTime
