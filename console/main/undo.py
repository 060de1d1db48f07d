"""The console's side of undo: the preview of a waiting call, and the dialog behind `u`."""

import asyncio
import time
from collections.abc import Iterator

from textual.content import Content

from bouncer.console.render.listing import ListingLine
from bouncer.console.render.text import ago, counted, one_line, short_path
from bouncer.console.screens.dialogs.base import Confirmation
from bouncer.console.screens.page import Page
from bouncer.core.errors import Problem, describe
from bouncer.core.gate.gate import Gate
from bouncer.core.gate.services import Services
from bouncer.core.session.asks import Ask
from bouncer.core.store.records import Record
from bouncer.core.undo.plan import Coverage
from bouncer.core.undo.preview import Preview
from bouncer.core.undo.restore import restore
from bouncer.core.undo.restore_plan import Restoration, compare
from bouncer.core.undo.service import SNAPSHOT_FAILED
from bouncer.core.undo.snapshot import of_project

_PROMISE_STYLES = {
    Coverage.FULL: "$text-success",
    Coverage.PARTLY: "$text-warning",
    Coverage.NONE: "$text-error",
}


async def consequences(gate: Services, ask: Ask) -> Content:
    """What the call would destroy, and whether that can be undone. Empty for most calls."""
    try:
        policy = Gate(gate).policy_for(ask.call)
        steps = (await Gate(gate).rule(ask.call)).steps
        preview = await gate.undo.preview(ask.call, steps, policy)
    except Exception as error:  # the call can still be answered without a preview
        return Content.styled(
            one_line(f"What it would destroy is unknown: {describe(error)}"), "dim"
        )
    promises = not (ask.is_mirror or any(match.rule == SNAPSHOT_FAILED for match in ask.matches))
    if promises:
        gate.undo.promise(ask.id, preview)
    return Content("\n").join(_preview_lines(preview, promises))


def _preview_lines(preview: Preview, promises: bool) -> Iterator[Content]:
    """The promise comes second, so that a short pane never cuts it off."""
    if preview.headline:
        style = "bold $text-error" if preview.is_grave else "bold"
        yield Content.styled(one_line(preview.headline), style)
    if promises and preview.promise:
        yield Content.styled(one_line(preview.promise), _PROMISE_STYLES[preview.plan.coverage])
    yield from (Content.styled(one_line(line), "dim") for line in preview.details)


async def offer_undo(page: Page, record: Record | None) -> None:
    """Without a record, it is the newest snapshot of the project in view."""
    gate, store = page.gate, page.gate.undo.store
    snapshots = await asyncio.to_thread(store.snapshots)
    if record:
        snapshots = [snapshot for snapshot in snapshots if snapshot.call == record.id]
    elif live := gate.sessions.get(page.session):
        snapshots = of_project(snapshots, live.cwd)
    if not snapshots:
        raise Problem(_why_none(record))
    restoration = await asyncio.to_thread(compare, store, snapshots[0])
    if not restoration:
        page.say("There is nothing to restore: all is as the snapshot has it.")
        return

    async def restore_it() -> None:
        replaced = await asyncio.to_thread(restore, store, restoration)
        page.say(f"Restored. To take this back: bouncer undo {replaced.id}")

    lead, lines = _lead(restoration), list(_changes(restoration))
    await page.app.push_screen(Confirmation("Undo?", lead, "restore", restore_it, lines))


def _why_none(record: Record | None) -> str:
    if record and record.has_snapshot:
        return "This call's snapshot has expired."
    return f"There is no snapshot for this {'call' if record else 'project'}."


def _lead(restoration: Restoration) -> Content:
    snapshot = restoration.snapshot
    when = ago(time.time() - snapshot.time)
    return Content.assemble(
        (one_line(snapshot.command, 200), "bold"),
        (f"\n{short_path(snapshot.project)} · {when} · snapshot {snapshot.id}", "dim"),
    )


def _changes(restoration: Restoration) -> Iterator[ListingLine]:
    if conflicts := restoration.conflicts:
        number = counted(len(conflicts), "conflict")
        yield ListingLine(
            f"{number} with newer work, which is saved first:", style="bold $text-error"
        )
        yield from (ListingLine(f"  {one_line(each)}", style="$text-error") for each in conflicts)
    yield from (ListingLine(one_line(each), style="$text-warning") for each in restoration.warnings)
    for heading, names in restoration.changes():
        yield ListingLine(one_line(heading), style="bold")
        yield from (ListingLine(f"  {one_line(name)}") for name in names)
