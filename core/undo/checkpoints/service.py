"""The gate's side of checkpoints: which events get one, and how long each may hold the agent."""

import asyncio
import os
from collections.abc import Collection
from contextlib import closing, suppress

from cachetools import FIFOCache, LRUCache

from bouncer.core import calls
from bouncer.core.calls import Call, Event, Session
from bouncer.core.errors import Problem
from bouncer.core.session.events import RequestContext
from bouncer.core.settings.undo import UndoSettings
from bouncer.core.undo.checkpoints.journal import Journal
from bouncer.core.undo.checkpoints.model import MAX_TITLE, Checkpoint, Occasion, turn_title
from bouncer.core.undo.checkpoints.scope import Unprotected, not_protected, root_of
from bouncer.core.undo.checkpoints.worker import Taken, Worker
from bouncer.core.undo.store import SnapshotStore
from bouncer.core.undo.triggers import has_only_reading_tool
from bouncer.core.util.paths import is_within
from bouncer.core.util.project import Project

_BRIEF_HOLD = 0.8
"""Under a second, with the hook's own time."""
_BRIEF_SHARE = 0.16
_MAX_SESSIONS = 200
_MAX_RUNNING = 1000
_MAX_WORKERS = 16
_UNCHECKED = ""


class CheckpointService:
    def __init__(self, store: SnapshotStore) -> None:
        self._store = store
        self._workers: dict[str, Worker] = {}
        """By project, the one that was used last at the end."""
        self._roots: LRUCache[Session, str] = LRUCache(_MAX_SESSIONS)
        self._unprotected: LRUCache[Session, str] = LRUCache(_MAX_SESSIONS)
        self._shortfalls: LRUCache[Session, str] = LRUCache(_MAX_SESSIONS)
        """Why each session's latest call had no whole checkpoint, or "" if it had one."""
        self._running: FIFOCache[tuple[Session, str], str] = FIFOCache(_MAX_RUNNING)
        """The project of each call that has been released, or `_UNCHECKED` if it only reads."""

    def gaps(self, session: Session) -> list[str]:
        """Return sentences on what is not protected for a session, and why."""
        if why := self._unprotected.get(session):
            return [why]
        worker = self._workers.get(self._roots.get(session, ""))
        return worker.gaps if worker else []

    def why_unprotected(self, session: Session | None, settings: UndoSettings) -> str:
        """Return why a session's calls cannot count on a checkpoint, or "" if they can."""
        if not settings.enabled:
            return "undo.enabled is false"
        if not settings.checkpoints:
            return "undo.checkpoints is false"
        if session is None:
            return ""
        worker = self._workers.get(self._roots.get(session, ""))
        return (worker and worker.problem) or self._shortfalls.get(session, "")

    async def root_for(self, event: Event, project: Project, settings: UndoSettings) -> str | None:
        """Return the folder that an event's checkpoints cover, or None if it gets none.

        A session keeps to its folder, even if a call deletes the `.git` that marked it.
        """
        session = event.session
        if event.is_remote:
            self._shortfalls[session] = "a container's files get no checkpoints"
        if event.is_remote or not (settings.enabled and settings.checkpoints):
            return None
        if session not in self._roots:
            self._roots[session] = await asyncio.to_thread(self._last_root, session)
        root = self._roots.get(session)
        if not root or not _lies_in(project, root):
            if not event.cwd:
                return root or None
            try:
                root = self._roots[session] = root_of(project, event.environment)
            except Unprotected as why:
                self._unprotected[session] = not_protected(project.start, why)
                self._shortfalls[session] = f"the project gets no checkpoints, as {why}"
                return None
        self._unprotected.pop(session, None)
        return root

    def is_sound(self, root: str) -> bool:
        """Return whether a project's last checkpoint succeeded, or it has had none to fail."""
        return not (root in self._workers and self._workers[root].problem)

    def skip(self, call: Call) -> None:
        """Note that a call only reads, so that its result needs no checkpoint either."""
        self._running[call.session, call.correlation_id] = _UNCHECKED

    async def before_call(
        self,
        root: str,
        event: Checkpoint,
        settings: UndoSettings,
        seconds: float,
        needed: Collection[str] = (),
        *,
        is_patient: bool = False,
    ) -> Taken:
        """Take the checkpoint before a call. Only a patient one waits for a slow first one."""
        assert event.session
        worker = self._worker(root)
        self._running[event.session, event.correlation_id] = root
        if not (worker.is_warm or is_patient):
            seconds = min(seconds, _brief_hold(settings))
        taken = await worker.take(event, settings, seconds, needed)
        self._shortfalls[event.session] = taken.why_unreliable
        return taken

    def withdraw(self, call: Call, settings: UndoSettings) -> None:
        """End a call that has had its checkpoint, and is not to run yet after all."""
        if root := self._running.pop((call.session, call.correlation_id), None):
            self._worker(root).start(_result_of(call), settings)

    async def on_event(self, event: Event, context: RequestContext) -> tuple[str, Taken] | None:
        """Take the checkpoint that an event calls for, if any, and return it with its project."""
        settings = context.policy.settings.undo
        if isinstance(event, calls.CallFinished):
            return await self._after_call(event.call, context)
        checkpoint = _checkpoint_for(event, context)
        if not checkpoint or not (root := await self.root_for(event, context.project, settings)):
            return None
        if isinstance(event, calls.SessionStarted):  # a head start, while the person types
            self._worker(root).start(checkpoint, settings)
            return None
        seconds = min(_brief_hold(settings), context.seconds_left)
        return root, await self._worker(root).take(checkpoint, settings, seconds)

    async def _after_call(self, call: Call, context: RequestContext) -> tuple[str, Taken] | None:
        settings = context.policy.settings.undo
        root = self._running.pop((call.session, call.correlation_id), None)
        if root is None and not has_only_reading_tool(call):  # an earlier gate released it
            root = await self.root_for(call, context.project, settings)
        if not root:
            return None
        seconds = min(settings.max_call_seconds, context.seconds_left)
        return root, await self._worker(root).take(_result_of(call), settings, seconds)

    def take_bytes_copied(self) -> int:
        """Return how much has gone into the store since this was last asked."""
        return sum(worker.recorder.filler.take_bytes_copied() for worker in self._workers.values())

    async def close(self) -> None:
        while self._workers:
            await asyncio.to_thread(self._workers.popitem()[1].close)

    def _worker(self, root: str) -> Worker:
        worker = self._workers.pop(root, None) or Worker(self._store, root)
        self._workers[root] = worker
        if len(self._workers) > _MAX_WORKERS:  # each holds a list of its project's files
            idle = self._workers.pop(next(iter(self._workers)))
            asyncio.get_running_loop().run_in_executor(None, idle.close)
        return worker

    def _last_root(self, session: Session) -> str:
        with suppress(Problem, OSError), closing(Journal(self._store)) as journal:
            if journal.path.exists():
                with journal.reading() as tables:
                    return tables.root_of(session) or ""
        return ""


def _brief_hold(settings: UndoSettings) -> float:
    """Return how long a prompt, or a project's first call, may be held. It grows with the limit."""
    most = settings.max_call_seconds
    return min(most, max(_BRIEF_HOLD, most * _BRIEF_SHARE))


def _lies_in(project: Project, root: str) -> bool:
    return is_within(project.start, root) or is_within(os.path.realpath(project.start), root)


def _result_of(call: Call) -> Checkpoint:
    return Checkpoint(Occasion.RESULT, call.session, correlation_id=call.correlation_id)


def _checkpoint_for(event: Event, context: RequestContext) -> Checkpoint | None:
    match event:
        case calls.UserPrompt(session, text=text):
            title = context.redactor.redact_start(turn_title(text), MAX_TITLE)
            return Checkpoint(Occasion.PROMPT, session, context.request.id, title)
        case calls.TurnEnded(session):
            return Checkpoint(Occasion.TURN_END, session)
        case calls.SessionEnded(session):
            return Checkpoint(Occasion.SESSION_END, session)
        case calls.SessionStarted():
            return Checkpoint(Occasion.LOOK)
    return None
