"""The gate's side of undo: previews, and a checkpoint or a snapshot before a call is released."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from cachetools import FIFOCache

from bouncer.core.calls import (
    Call,
    CallFinished,
    Decider,
    Event,
    Level,
    Match,
    Outcome,
    Session,
    SessionStarted,
    TurnEnded,
    UserPrompt,
    Verdict,
)
from bouncer.core.effects import Step
from bouncer.core.errors import Problem, describe
from bouncer.core.policy.model import Policy
from bouncer.core.policy.rules import SNAPSHOT_FAILED
from bouncer.core.redaction.redactor import SECRETS_ONLY, Redactor
from bouncer.core.session.events import Notes, RequestContext
from bouncer.core.session.notices import Notices
from bouncer.core.settings.undo import MB, UndoSettings
from bouncer.core.undo.certainty import recoverable_loss
from bouncer.core.undo.checkpoints.model import MAX_TITLE, Checkpoint, Occasion
from bouncer.core.undo.checkpoints.service import CheckpointService
from bouncer.core.undo.checkpoints.worker import Taken
from bouncer.core.undo.losses.inventory import take_inventory
from bouncer.core.undo.notes import RewindNotes
from bouncer.core.undo.plan import Coverage
from bouncer.core.undo.preview import INVENTORY_SHARE, Preview, preview
from bouncer.core.undo.save import save
from bouncer.core.undo.snapshot import Snapshot, snapshot_id
from bouncer.core.undo.store import SnapshotStore
from bouncer.core.undo.thinning import tidy
from bouncer.core.undo.triggers import Release, checkpoint_before, only_reads
from bouncer.core.util.folders import Folders
from bouncer.core.util.project import project_of

if TYPE_CHECKING:
    from bouncer.core.undo.rewind.rewinder import Rewinder

AddDetails = Callable[[str, Mapping[str, object], Redactor], Awaitable[None]]
"""Adds details to the log's record with that id."""
NoteChanges = Callable[[Session, list[str]], Awaitable[None]]
"""Is told the files that a session's call has changed."""

T = TypeVar("T")

_FEW_PATHS = 100
_KEPT_PROMISES = 200
_LEAST_SHARE = 0.25
"""The share of a call's time that a snapshot gets even after a checkpoint has used all of it."""
_UNTIDY_CALLS = 30
_UNTIDY_SHARE = 0.05


class SnapshotFailed(Problem):
    """The call was passed as one that can be undone, and its snapshot has failed."""

    @property
    def match(self) -> Match:
        """The match with which the person is asked again."""
        summary = f"If this runs, it cannot be undone: {self}."
        return Match(SNAPSHOT_FAILED, Level.ASK, summary, "", mode_proof=True, irreversible=True)

    @property
    def refusal(self) -> Verdict:
        """The verdict when nobody is there to ask."""
        reason = (
            f"bouncer blocked this call: what it would destroy could not be saved first ({self})."
            "\nIt did not run. Do not work around this. Tell the user."
        )
        return Verdict(Outcome.BLOCKED, Decider.NO_CONSOLE, reason, details=self.details, asked=1)

    @property
    def details(self) -> dict[str, object]:
        return {"snapshot_failed": str(self)}


class Saved(NamedTuple):
    """What was done to protect a call."""

    details: Mapping[str, object] = {}
    """Entries for its record."""
    is_checkpointed: bool = False
    """A checkpoint of its project was taken in time, and holds the uncommitted work."""


class _Promise(NamedTuple):
    """What the person was told before they answered."""

    coverage: Coverage
    rests_on_checkpoint: bool


class UndoService:
    def __init__(
        self, folders: Folders, notices: Notices, add_details: AddDetails, note_changes: NoteChanges
    ) -> None:
        self._note_changes = note_changes
        self.store = SnapshotStore(folders)
        self.checkpoints = CheckpointService(self.store)
        self._folders, self._notices, self._add_details = folders, notices, add_details
        self._notes = RewindNotes(self.store)
        self._promises: FIFOCache[str, _Promise] = FIFOCache(_KEPT_PROMISES)
        self._tidying: asyncio.Task[None] | None = None
        self._counting: set[asyncio.Task[None]] = set()
        self._untidy_calls = self._untidy_bytes = 0

    def is_on(self, event: Event, context: RequestContext) -> bool:
        """Return whether there is work. What is saved expires even after undo is switched off."""
        return context.policy.settings.undo.enabled or self.store.path.exists()

    async def on_event(self, event: Event, context: RequestContext) -> Notes | None:
        """Take the checkpoint that an event calls for, and hand over any note on a rewind."""
        if isinstance(event, Call):
            return None
        settings = context.policy.settings.undo
        if found := await self.checkpoints.on_event(event, context):
            self._follow_up(*found, settings)
        if isinstance(event, SessionStarted | TurnEnded):
            self._tidy_soon(settings)
        if isinstance(event, CallFinished | UserPrompt):
            return Notes(self._notes.take(event.session))
        return None

    def rewinder(self, settings: UndoSettings) -> "Rewinder":
        from bouncer.core.undo.rewind.rewinder import Rewinder  # not needed for a first call

        return Rewinder(self._folders, settings)

    # Before the answer

    async def preview(self, call: Call, steps: Sequence[Step], policy: Policy) -> Preview:
        """Return what the call would destroy, and how much of that would be saved."""
        settings = policy.settings.undo
        root = await self.checkpoints.root_for(call, project_of(call), settings)
        if root and not self.checkpoints.is_sound(root):
            root = None
        return await asyncio.to_thread(preview, call, steps, settings, root)

    async def preview_for_judge(self, call: Call, steps: Sequence[Step], policy: Policy) -> str:
        return (await self.preview(call, steps, policy)).for_judge()

    async def recoverable_loss(self, release: Release, matches: Sequence[Match]) -> str | None:
        """Return a sentence on what a call takes, if a checkpoint is certain to restore it."""
        call, settings = release.call, release.settings
        root = await self.checkpoints.root_for(call, release.project, settings)
        if not (root and self.checkpoints.is_sound(root)):
            return None
        return await asyncio.to_thread(
            recoverable_loss, call, release.steps, matches, settings, root
        )

    def promise(self, call_id: str, shown: Preview) -> None:
        """Remember what the person was told. If less is then saved, saving has failed."""
        coverage = shown.plan.coverage if shown.plan.saves_anything else Coverage.NONE
        self._promises[call_id] = _Promise(coverage, shown.plan.uses_checkpoint)

    def hand_on_promise(self, missed_id: str, retry_id: str) -> None:
        """Hold a retry to what the person was told when they allowed the missed call."""
        if promise := self._promises.pop(missed_id, None):
            self._promises[retry_id] = promise

    # Before the call runs

    async def save(self, release: Release) -> Saved:
        """Take the checkpoint and the snapshot that a call needs.

        A failure raises `SnapshotFailed`, unless the call is quiet or the person was told that it
        cannot be undone.
        """
        promise = self._promises.pop(release.record_id, None)
        if release.call.is_remote or only_reads(release.call, release.steps):
            self.checkpoints.skip(release.call)
            return Saved()
        try:
            return await self._save(release, promise)
        except Exception as error:
            self._tidy_soon(release.settings)
            failure = SnapshotFailed(describe(error))
            if not release.is_quiet and not (promise and promise.coverage is Coverage.NONE):
                self.checkpoints.withdraw(release.call, release.settings)
                raise failure from error
            notice = release.redactor.redact(f"A snapshot failed: {failure}.")
            self._notices.announce(notice, is_problem=True)
            return Saved(failure.details)  # or a full disk would forbid the `rm` that frees it

    async def save_whole(self, release: Release) -> Saved | None:
        """Save as `save` does, for a call that may run only if its checkpoint is whole."""
        try:
            saved = await self.save(release)
        except SnapshotFailed:
            return None
        if not saved.is_checkpointed:
            self.checkpoints.withdraw(release.call, release.settings)
            return None
        return saved

    async def _save(self, release: Release, promise: _Promise | None) -> Saved:
        """Checkpoint the project, and snapshot the rest."""
        settings = release.settings
        deadline = time.monotonic() + settings.max_call_seconds
        root = await self.checkpoints.root_for(release.call, release.project, settings)
        seen = await _look(release, root)
        is_saved = is_checkpointed = False
        if root:
            event = await _resolving_paths(release, partial(checkpoint_before, release, seen))
            needed = seen.plan.checkpointed if seen else ()
            seconds = deadline - time.monotonic()
            is_patient = event.is_destructive or release.counts_on_checkpoint
            taken = await self.checkpoints.before_call(
                root, event, settings, seconds, needed, is_patient=is_patient
            )
            is_checkpointed = not taken.why_unreliable
            is_saved = event.is_destructive and not taken.shortfall
            if taken.shortfall:
                seen = await _look(release, None)
                if promise and promise.rests_on_checkpoint and not _is_whole(seen):
                    raise Problem(taken.shortfall)
        if seen and promise and seen.plan.coverage < promise.coverage:
            raise Problem("; ".join(seen.plan.reasons))
        if seen and seen.plan.scope:
            await asyncio.to_thread(self._snapshot, release, seen, deadline - time.monotonic())
            self._tidy_soon(settings)
            is_saved = True
        details = {"snapshot": snapshot_id(release.record_id)} if is_saved else {}
        return Saved(details, is_checkpointed)

    def _snapshot(self, release: Release, seen: Preview, seconds: float) -> None:
        project = os.path.realpath(release.project.root)
        redactor = release.redactor
        command = redactor.redact_start(release.call.command, MAX_TITLE)
        summary, left_out = map(redactor.redact, (seen.headline, "; ".join(seen.plan.reasons)))
        snapshot = Snapshot(release.record_id, project, command, summary, left_out)
        seconds = max(seconds, release.settings.max_call_seconds * _LEAST_SHARE)
        snapshot, is_whole = save(self.store, snapshot, seen.plan.scope, seconds)
        if not is_whole and _is_whole(seen):
            raise Problem(snapshot.left_out)

    # Afterwards

    def _follow_up(self, root: str, taken: Taken, settings: UndoSettings) -> None:
        """Count a finished call's changes for its record, and tidy if the store has grown."""
        event = taken.checkpoint
        if not (event and event.occasion is Occasion.RESULT):
            return
        task = asyncio.create_task(self._count_changes(root, event, settings))
        self._counting.add(task)
        task.add_done_callback(self._counting.discard)
        self._untidy_calls += bool(event.changes)
        self._untidy_bytes += self.checkpoints.take_bytes_copied()
        has_grown = self._untidy_bytes > settings.max_total_mb * MB * _UNTIDY_SHARE
        if has_grown or self._untidy_calls >= _UNTIDY_CALLS:
            self._tidy_soon(settings)

    async def _count_changes(self, root: str, result: Checkpoint, settings: UndoSettings) -> None:
        with suppress(Problem, OSError):  # the row only goes without its counts
            if found := await asyncio.to_thread(self.rewinder(settings).counts_of, root, result):
                record_id, counts, paths = found
                await self._add_details(record_id, {"changed": counts}, SECRETS_ONLY)
                if result.session:
                    await self._note_changes(result.session, paths)
                self._notices.changes.signal()

    async def close(self) -> None:
        """Wait for the checkpoints that are due, and for what follows them."""
        await self.checkpoints.close()
        await asyncio.gather(*self._counting)
        if self._tidying:
            await self._tidying

    def _tidy_soon(self, settings: UndoSettings) -> None:
        if not self._tidying or self._tidying.done():
            self._untidy_calls = self._untidy_bytes = 0
            self._tidying = asyncio.create_task(self._tidy(settings))

    async def _tidy(self, settings: UndoSettings) -> None:
        try:
            await asyncio.to_thread(tidy, self.store, settings)
        except (Problem, OSError) as error:
            why = describe(error)
            self._notices.announce(f"Old checkpoints and snapshots stay: {why}.", is_problem=True)


async def _resolving_paths(release: Release, work: Callable[[], T]) -> T:
    """Do work that looks up each of the call's paths, in a thread if they are many."""
    if sum(len(step.effects) for step in release.steps) <= _FEW_PATHS:
        return work()
    return await asyncio.to_thread(work)


async def _look(release: Release, root: str | None) -> Preview | None:
    """Return what the call would destroy now, unless a checkpoint of `root` is all it needs."""
    if not await _resolving_paths(release, partial(release.needs_inventory, root)):
        return None

    def look() -> Preview:
        call, settings = release.call, release.settings
        seconds = settings.max_call_seconds * INVENTORY_SHARE
        inventory = take_inventory(call, release.steps, seconds, counts_build_output=False)
        return Preview.of(inventory, call, settings, root)

    return await asyncio.to_thread(look)


def _is_whole(seen: Preview | None) -> bool:
    return seen is not None and seen.plan.coverage is Coverage.FULL
