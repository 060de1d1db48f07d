"""One project's checkpoints in a running gate: in order, off the loop, and never for too long."""

import asyncio
import threading
import time
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from bouncer.core.errors import Problem, describe
from bouncer.core.settings.undo import UndoSettings
from bouncer.core.undo.checkpoints.files import Rank, state
from bouncer.core.undo.checkpoints.model import Checkpoint, Occasion, is_saved
from bouncer.core.undo.checkpoints.recorder import LATE, Recorder
from bouncer.core.undo.checkpoints.scope import Unprotected, not_protected, size_limit
from bouncer.core.undo.store import SnapshotStore
from bouncer.core.util.humanize import first_few
from bouncer.core.util.paths import relative

_PAUSE_SECONDS = 600
_MAX_LATE = 3
_TOO_SLOW = "its checkpoints take longer than undo.max_call_seconds"


class Taken(NamedTuple):
    """What came of a checkpoint by the time that the agent had to go on."""

    checkpoint: Checkpoint | None = None
    shortfall: str = ""
    """Why it does not hold all that it was to hold."""
    lacks_work: bool = False
    """It had no time or no room for some uncommitted file, which the call may not name."""

    @property
    def why_unreliable(self) -> str:
        """Why a call that could change any file cannot count on it, or "" if it can."""
        if self.lacks_work and not self.shortfall:
            return "its checkpoint had no time or no room for some uncommitted files"
        return self.shortfall


class Worker:
    def __init__(self, store: SnapshotStore, root: str) -> None:
        self.recorder = Recorder(store, root)
        self.problem = ""
        """Why the last checkpoint failed, if it did."""
        self.is_warm = False
        """A call's checkpoint has been taken, so the slow first one is behind it."""
        self._checkpoints = ThreadPoolExecutor(1, "checkpoint")
        self._backlog = ThreadPoolExecutor(1, "backlog")
        self._catching_up: Future[None] | None = None
        self._stop = threading.Event()
        self._latest: Checkpoint | None = None
        self._late = 0
        self._pause: tuple[float, UndoSettings] | None = None

    @property
    def gaps(self) -> list[str]:
        """Sentences on what is not protected, and why."""
        if self.problem:
            return [not_protected(self.recorder.root, self.problem)]
        project = self.recorder.project
        return project.gaps if project else []

    def is_paused(self, settings: UndoSettings) -> bool:
        """Return whether the project was too large just now, so that trying would only delay."""
        if self._pause is None:
            return False
        until, under = self._pause
        return time.monotonic() < until and settings == under

    def start(self, event: Checkpoint, settings: UndoSettings) -> None:
        """Take a checkpoint that nobody waits for."""
        deadline = time.monotonic() + settings.max_call_seconds
        self._latest = event
        self._checkpoints.submit(self._take, event, settings, deadline, ())

    async def take(
        self,
        event: Checkpoint,
        settings: UndoSettings,
        seconds: float,
        needed: Collection[str] = (),
    ) -> Taken:
        """Take a checkpoint that is to hold the `needed` files, and wait `seconds` at most."""
        self._latest = event
        job = self._checkpoints.submit(
            self._take, event, settings, time.monotonic() + seconds, needed
        )
        done, _ = await asyncio.wait([asyncio.wrap_future(job)], timeout=seconds)
        return done.pop().result() if done else Taken(None, LATE)

    def close(self) -> None:
        """Finish the checkpoints that are due, and leave the backlog to the next gate."""
        self._stop.set()
        self._checkpoints.shutdown()
        self._backlog.shutdown()
        self.recorder.journal.close()

    def _take(
        self, event: Checkpoint, settings: UndoSettings, deadline: float, needed: Collection[str]
    ) -> Taken:
        recorder = self.recorder
        is_overtaken = event is not self._latest and time.monotonic() > deadline
        if is_overtaken and event.occasion is Occasion.PROMPT:  # its first call is waiting
            recorder.put_off(event)
            return Taken(None, LATE)
        try:
            if self.is_paused(settings):
                raise Unprotected(self.problem)
            with recorder.held():
                event = recorder.checkpoint(event, settings, deadline)
                shortfall = event.gap or self._missing(needed)
                lacks_work = self._lacks_work(settings)
            self._check_pace(event)
        except Exception as error:  # whatever it is, the agent must go on
            if isinstance(error, Unprotected) and not self.is_paused(settings):
                self._pause = time.monotonic() + _PAUSE_SECONDS, settings
            self.problem = describe(error)
            recorder.record_miss(event, self.problem)
            return Taken(None, self.problem)
        self.problem = ""
        self.is_warm |= event.occasion is Occasion.CALL
        is_catching_up = self._catching_up and not self._catching_up.done()
        if recorder.has_backlog and not (is_catching_up or self._stop.is_set()):
            self._catching_up = self._backlog.submit(self._catch_up, settings)
        return Taken(event, shortfall, lacks_work)

    def _missing(self, needed: Collection[str]) -> str:
        files = ((path, self.recorder.files.get(path)) for path in needed)
        missing = [
            relative(path, self.recorder.root)
            for path, file in files
            if not (file and (is_saved(state(file)) or file.borrowed))
        ]
        return f"the checkpoint lacks {first_few(missing)}" if missing else ""

    def _lacks_work(self, settings: UndoSettings) -> bool:
        """Return whether a file is unsaved, other than those that checkpoints always leave out."""
        files, limit = self.recorder.files, size_limit(settings, is_ignored=False)
        owed = filter(None, map(files.get, files.owed - self.recorder.filler.unreadable))
        return any(file.rank is Rank.WORK and file.size <= limit for file in owed)

    def _check_pace(self, event: Checkpoint) -> None:
        self._late = self._late + 1 if event.gap and self.is_warm else 0
        if self._late > _MAX_LATE:
            self._late = 0
            raise Unprotected(_TOO_SLOW)

    def _catch_up(self, settings: UndoSettings) -> None:
        with suppress(Problem, OSError):  # the next checkpoint meets the same cause, and reports it
            self.recorder.catch_up(settings, self._stop)
