"""Stepping back and forward, and rewinding, on the main screen and in the changes view."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial

from textual.content import Content

from bouncer.console.keys.bindings import key, key_label, yielding
from bouncer.console.render.undo_plans import describe_plan, named
from bouncer.console.screens.dialogs.base import Confirmation, Report
from bouncer.console.screens.page import Page
from bouncer.core.calls import Session
from bouncer.core.errors import Problem
from bouncer.core.undo.restore_plan import Restoration
from bouncer.core.undo.stepping import UndoPlan

STEP_BACK = key("u", "undo", "undo", "Step back, further each time")
STEP_FORWARD = yielding(key("U", "redo", "redo", "Step forward again"))

_SLOW_SECONDS = 0.5
_DONE = {"rewind": "Rewound.", "undo": "Restored.", "redo": "Redone."}
_NO_PROJECT = "There is nothing to take back: no agent has changed a project yet."
_NOTHING_ON_ROW = "The selected row has nothing left to take back, so this is the next step back."
_NOTHING_IN_SESSION = "This session has nothing left to take back, so this is another's step."

_Planner = Callable[[], Awaitable[tuple[UndoPlan, str]]]
"""Makes a plan, and a remark on why it is the one on offer."""


@dataclass(frozen=True)
class UndoActions:
    """Each shows what would change, and changes it if the person confirms."""

    page: Page

    async def step_back(
        self, folder: str | None, record_id: str | None = None, session: Session | None = None
    ) -> None:
        """Offer to take back that record, or else the session's newest step, or the project's."""

        async def make_plan() -> tuple[UndoPlan, str]:
            state, remark = self.page.state, ""
            if folder is None:
                raise Problem(_NO_PROJECT)
            if record_id:
                if (plan := await state.plan_undo_of(folder, record_id)) is not None:
                    return plan, ""
                remark = _NOTHING_ON_ROW
            if session:
                with suppress(Problem):
                    return await state.plan_step_back(folder, session), remark
                remark = _NOTHING_IN_SESSION
            return await state.plan_step_back(folder), remark

        await self._offer(make_plan)

    async def step_forward(self, folder: str | None) -> None:
        """Offer to take back the project's latest rewind or undo."""

        async def make_plan() -> tuple[UndoPlan, str]:
            if folder is None:
                raise Problem(_NO_PROJECT)
            return await self.page.state.plan_step_forward(folder), ""

        await self._offer(make_plan, is_redo=True)

    async def rewind(self, root: str, entry_id: str, paths: Sequence[str], *, alone: bool) -> None:
        """Offer to rewind a turn or a call, or only these paths of it."""

        async def make_plan() -> tuple[UndoPlan, str]:
            return await self.page.state.plan_rewind(root, entry_id, paths, alone=alone), ""

        await self._offer(make_plan)

    async def _offer(self, make_plan: _Planner, *, is_redo: bool = False) -> None:
        page = self.page
        async with self._working("Working out what would change…"):
            if not page.is_active:  # an earlier press of the key has opened its dialog
                return
            plan, remark = await make_plan()
            lead, lines = await asyncio.to_thread(describe_plan, plan, remark)
            if not page.is_active:
                return
            verb = _verb(plan, is_redo=is_redo)
            apply = partial(self._apply, plan, is_redo=is_redo)
            await page.app.push_screen(Confirmation(f"{verb.title()}?", lead, verb, apply, lines))

    async def _apply(self, plan: UndoPlan, *, is_redo: bool) -> None:
        page, failures = self.page, []
        way_back = "" if is_redo else key_label(page.key_of("redo"))
        async with self._working("Restoring…"):
            if isinstance(plan, Restoration):
                await page.controls.restore(plan)
            else:
                failures = await page.controls.rewind(plan)
        if failures:
            lead = Content.styled("All but the following is back.", "bold")
            lines = await asyncio.to_thread(list, named("Not restored:", failures, "error"))
            await page.app.push_screen(Report("Partly restored", lead, lines))
            return
        done = _DONE[_verb(plan, is_redo=is_redo)]
        page.say(f"{done} {way_back} takes this back." if way_back else done)

    @asynccontextmanager
    async def _working(self, note: str) -> AsyncIterator[None]:
        """Wait for any earlier step, and keep a note above the keys while this one is slow."""
        async with self.page.host.undo_lock:
            timer = self.page.set_interval(_SLOW_SECONDS, partial(self.page.show_note, note))
            try:
                yield
            finally:
                timer.stop()
                if self.page.is_attached:
                    self.page.show_note("")


def _verb(plan: UndoPlan, *, is_redo: bool) -> str:
    if is_redo:
        return "redo"
    return "undo" if isinstance(plan, Restoration) else "rewind"
