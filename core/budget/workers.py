"""The gate's end of the worker processes: starting them, and giving them jobs."""

import asyncio
import os
import pickle
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from io import BufferedRWPair
from typing import TypeVar, cast
from weakref import WeakValueDictionary

from bouncer.core.budget import worker
from bouncer.core.budget.limits import Limits, OverBudget
from bouncer.core.errors import Problem

T = TypeVar("T")

_MOST_BUSY = 16
_MOST_FOR_ONE_OWNER = 2
_MOST_IDLE = 2
_WARM_UP = "bouncer.core.ruling:warm_up"
"""Loads what most jobs need. It runs before any worker is forked, so they all share that."""
_ENDED = (EOFError, ConnectionError, pickle.UnpicklingError)
"""What talking to a worker raises once it has ended."""


class Workers:
    """Runs each job in a worker that has no other, so that none waits behind a costly one."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_MOST_BUSY, "worker")
        self._lock = threading.Lock()
        self._idle: list[BufferedRWPair] = []
        self._busy: set[BufferedRWPair] = set()
        self._shares: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()
        self._forker: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    async def run(self, job: Callable[[], T], limits: Limits, owner: Hashable) -> T:
        """Return what the job does in a worker, or raise `OverBudget`. Both must pickle.

        One owner, which is usually a session, has only a few workers at a time.
        """
        share = self._shares.setdefault(owner, asyncio.Semaphore(_MOST_FOR_ONE_OWNER))
        async with share:
            return await asyncio.wrap_future(self._threads.submit(self._run, job, limits))

    def has_job_of(self, owner: Hashable) -> bool:
        return owner in self._shares

    def abandon_jobs(self) -> None:
        """Kill the workers if any is busy, since this process cannot end while it waits for one."""
        with self._lock:
            if self._busy and self._forker:
                self._forker[1].shutdown(socket.SHUT_RDWR)
                self._forker[0].wait()

    def start(self) -> socket.socket:
        """Start the process that forks workers unless it is running, and return its socket."""
        with self._lock:
            if self._forker is None or self._forker[0].poll() is not None:
                ours, theirs = socket.socketpair()
                with theirs:
                    process = subprocess.Popen(
                        [sys.executable, "-P", "-X", "utf8", "-m", worker.__name__, _WARM_UP],
                        stdin=theirs.fileno(),
                        stdout=subprocess.DEVNULL,
                        stderr=subprocess.DEVNULL,
                        cwd="/",
                        start_new_session=True,  # Ctrl-C is the gate's to handle
                    )
                self._forker = process, ours
            return self._forker[1]

    def _run(self, job: Callable[[], T], limits: Limits) -> T:
        stream = self._take()
        self._busy.add(stream)
        try:
            worker.send(stream, limits)
            worker.send(stream, job)
            result = pickle.load(stream)
        except _ENDED:
            _close(stream)
            raise OverBudget(limits) from None
        finally:
            self._busy.remove(stream)
        self._give_back(stream)
        if isinstance(result, Problem):
            raise result
        return cast(T, result)

    def _take(self) -> BufferedRWPair:
        """Return a worker that has just answered. If it then ends, that is its job's doing."""
        with suppress(IndexError):
            while not _greet(stream := self._idle.pop()):
                pass
            return stream
        ours, theirs = socket.socketpair()
        with ours, theirs:
            socket.send_fds(self.start(), [b"."], [theirs.fileno()])
            stream = ours.makefile("rwb")
        if not _greet(stream):
            raise Problem("a worker process did not start; `bouncer doctor` may show why")
        return stream

    def _give_back(self, stream: BufferedRWPair) -> None:
        if len(self._idle) < _MOST_IDLE:
            self._idle.append(stream)
        else:
            _close(stream)


def _greet(stream: BufferedRWPair) -> bool:
    """Give a worker this process's variables, and return whether it is alive."""
    try:
        worker.send(stream, dict(os.environ))
        pickle.load(stream)
    except _ENDED:
        _close(stream)
        return False
    return True


def _close(stream: BufferedRWPair) -> None:
    with suppress(OSError):  # what was not sent is flushed once more
        stream.close()


WORKERS = Workers()
"""Workers keep nothing of a gate's, so one set serves the whole process, and ends with it."""
