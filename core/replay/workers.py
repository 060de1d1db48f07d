"""Ruling on a long run of calls on several cores, in order, with few of them held at a time."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from bouncer.core.calls import Call
from bouncer.core.config.sources import ConfigFile
from bouncer.core.errors import Problem
from bouncer.core.replay.rulings import DryRun, ReplayResult
from bouncer.core.util.folders import Folders

T = TypeVar("T")
Results = tuple[ReplayResult, ...]

_MOST_WORKERS = 6
_BATCH_CALLS = 100
_BATCH_CHARACTERS = 1 << 20
_BATCHES_BEFORE_WORKERS = 3

_dry_runs: list[DryRun] = []
"""The dry runs of this process, if it is a worker."""


def ruled(
    items: Iterable[tuple[T, Call]], folders: Folders, drafts: Sequence[ConfigFile | None] = (None,)
) -> Iterator[tuple[T, Call, Results]]:
    """Yield each item with its result under each draft. A draft of None is the config in force."""
    dry_runs = [DryRun(folders, draft) for draft in drafts]
    batches, workers = _batches(items), worker_count()
    in_this_process = islice(batches, _BATCHES_BEFORE_WORKERS) if workers > 1 else batches
    for batch in in_this_process:
        yield from ((item, call, _results(call, dry_runs)) for item, call in batch)
    if not (following := next(batches, None)):
        return
    pending: deque[tuple[list[tuple[T, Call]], Future[list[Results]]]] = deque()
    pool = ProcessPoolExecutor(workers, initializer=_start, initargs=(folders, drafts))

    def oldest() -> Iterator[tuple[T, Call, Results]]:
        batch, future = pending.popleft()
        return ((*pair, found) for pair, found in zip(batch, future.result(), strict=True))

    try:
        for batch in chain([following], batches):
            pending.append((batch, pool.submit(_rule, [call for _, call in batch])))
            if len(pending) > 2 * workers:
                yield from oldest()
        while pending:
            yield from oldest()
    except BrokenExecutor:
        raise Problem("a worker process was killed, perhaps for want of memory") from None
    finally:
        pool.shutdown(cancel_futures=True)


def worker_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_WORKERS)


def _batches(items: Iterable[tuple[T, Call]]) -> Iterator[list[tuple[T, Call]]]:
    batch, characters = [], 0
    for item, call in items:
        batch.append((item, call))
        characters += len(call.command) + len(call.written)
        if len(batch) == _BATCH_CALLS or characters > _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _results(call: Call, dry_runs: Sequence[DryRun]) -> Results:
    return tuple(dry_run.result(call) for dry_run in dry_runs)


def _start(folders: Folders, drafts: Sequence[ConfigFile | None]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    _dry_runs[:] = [DryRun(folders, draft) for draft in drafts]


def _leave_with_parent() -> None:
    """End this worker when its parent ends. A pool's workers would outlive a killed one."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _rule(calls: list[Call]) -> list[Results]:
    return [_results(call, _dry_runs) for call in calls]
