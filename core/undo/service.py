"""The gate's side of undo: previews for waiting calls, and a snapshot before a call is released."""

import asyncio
import os
import time
from collections.abc import Sequence
from dataclasses import replace

from cachetools import FIFOCache

from bouncer.core.calls import Call, Decider, Event, Level, Match, Outcome, SessionStarted, Verdict
from bouncer.core.effects import Step
from bouncer.core.errors import Problem, describe
from bouncer.core.pipe.caller import Caller
from bouncer.core.policy.model import Policy
from bouncer.core.redaction.secrets import masked_start
from bouncer.core.session.events import RequestContext
from bouncer.core.session.notices import Notices
from bouncer.core.undo.losses.inventory import SERVICES, take_inventory
from bouncer.core.undo.losses.targets import VARIABLES
from bouncer.core.undo.plan import Coverage
from bouncer.core.undo.preview import INVENTORY_SHARE, Preview, preview
from bouncer.core.undo.save import save
from bouncer.core.undo.snapshot import Snapshot
from bouncer.core.undo.store import SnapshotStore
from bouncer.core.undo.triggers import worth_saving
from bouncer.core.util.folders import Folders
from bouncer.core.util.project import Project

SNAPSHOT_FAILED = "snapshot-failed"
_KEPT_PROMISES = 200
_MAX_COMMAND = 300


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
        return Verdict(Outcome.BLOCKED, Decider.NO_CONSOLE, reason, details=self.details)

    @property
    def details(self) -> dict[str, object]:
        return {"snapshot_failed": str(self)}


class UndoService:
    def __init__(self, folders: Folders, notices: Notices) -> None:
        self.store = SnapshotStore(folders)
        self._notices = notices
        self._promises: FIFOCache[str, Coverage] = FIFOCache(_KEPT_PROMISES)
        self._tidying: asyncio.Task[None] | None = None

    def is_on(self, event: Event, context: RequestContext) -> bool:
        """Return whether there is work. Snapshots expire even after undo is switched off."""
        return context.policy.settings.undo.enabled or self.store.path.exists()

    async def on_event(self, event: Event, context: RequestContext) -> None:
        if isinstance(event, SessionStarted):
            self._tidy_soon(context.policy)

    async def with_targets(self, call: Call, steps: Sequence[Step], caller: Caller) -> Call:
        """Add the agent's variables that choose a profile or a host, if the preview needs them."""
        if not any(effect.act in SERVICES for step in steps for effect in step.effects):
            return call
        return replace(call, environment={**call.environment, **await caller.look_up(VARIABLES)})

    async def preview(self, call: Call, steps: Sequence[Step], policy: Policy) -> Preview:
        """Return what the call would destroy, and how much of that a snapshot would hold."""
        return await asyncio.to_thread(preview, call, steps, policy.settings.undo)

    async def preview_for_judge(self, call: Call, steps: Sequence[Step], policy: Policy) -> str:
        return (await self.preview(call, steps, policy)).for_judge()

    def promise(self, call_id: str, shown: Preview) -> None:
        """Remember what the person was told. A snapshot that then holds less has failed."""
        self._promises[call_id] = shown.plan.coverage if shown.plan.scope else Coverage.NONE

    async def save(
        self,
        call_id: str,
        call: Call,
        steps: Sequence[Step],
        policy: Policy,
        project: Project,
        *,
        is_quiet: bool,
    ) -> dict[str, object]:
        """Take a snapshot if the call needs one, and return details for its record.

        A call is quiet if no rule asked about it. A failure raises `SnapshotFailed`, unless the
        call is quiet or the person was told that it cannot be undone.
        """
        promised = self._promises.pop(call_id, None)
        steps = worth_saving(call, steps, project, is_quiet=is_quiet)
        if not steps:
            return {}
        try:
            saved = await asyncio.to_thread(self._save, call_id, call, steps, policy, promised)
        except Exception as error:
            self._tidy_soon(policy)
            failure = SnapshotFailed(describe(error))
            if not is_quiet and promised is not Coverage.NONE:
                raise failure from error
            self._notices.announce(f"A snapshot failed: {failure}.", is_problem=True)
            return failure.details  # or a full disk would forbid the `rm` that frees it
        if not saved:
            return {}
        self._tidy_soon(policy)
        return {"snapshot": saved.id}

    def _save(
        self,
        call_id: str,
        call: Call,
        steps: Sequence[Step],
        policy: Policy,
        promised: Coverage | None,
    ) -> Snapshot | None:
        settings, started = policy.settings.undo, time.monotonic()
        seconds = settings.max_call_seconds
        inventory = take_inventory(
            call, steps, seconds * INVENTORY_SHARE, counts_build_output=False
        )
        now = Preview.of(inventory, call, settings)
        left_out = "; ".join(now.plan.reasons)
        if promised is not None and now.plan.coverage < promised:
            raise Problem(left_out)
        if not now.plan.scope:
            return None
        project = os.path.realpath(policy.project or call.cwd)
        command = masked_start(call.command, _MAX_COMMAND)
        snapshot = Snapshot(call_id, project, command, now.headline, left_out)
        seconds -= time.monotonic() - started
        snapshot, is_whole = save(self.store, snapshot, now.plan.scope, seconds)
        if not is_whole and now.plan.coverage is Coverage.FULL:
            raise Problem(snapshot.left_out)
        return snapshot

    async def finish_tidying(self) -> None:
        """Wait for the tidying that follows a snapshot."""
        if self._tidying:
            await self._tidying

    def _tidy_soon(self, policy: Policy) -> None:
        if not self._tidying or self._tidying.done():
            self._tidying = asyncio.create_task(self._tidy(policy))

    async def _tidy(self, policy: Policy) -> None:
        try:
            await asyncio.to_thread(self.store.tidy, policy.settings.undo)
        except (Problem, OSError) as error:
            self._notices.announce(f"Old snapshots stay: {describe(error)}.", is_problem=True)
