"""The console's side of undo: the preview of a waiting call, and the dialog behind `u`."""

import time
from collections.abc import Iterator

from textual.content import Content

from bouncer.console.render.listing import ListingLine
from bouncer.console.render.text import ago, one_line, short_path
from bouncer.console.screens.dialogs.base import Confirmation
from bouncer.console.screens.page import Page
from bouncer.core.errors import Problem, describe
from bouncer.core.session.asks import Ask
from bouncer.core.store.records import Record
from bouncer.core.undo.plan import Coverage
from bouncer.core.undo.preview import Preview
from bouncer.core.undo.restore_plan import Restoration
from bouncer.core.undo.service import SNAPSHOT_FAILED
from bouncer.core.undo.snapshot import of_project
from bouncer.core.util.humanize import counted

_PROMISE_STYLES = {
    Coverage.FULL: "$text-success",
    Coverage.PARTLY: "$text-warning",
    Coverage.NONE: "$text-error",
}


def can_promise(ask: Ask) -> bool:
    """Return whether a snapshot would be taken before this call runs.

    None is taken for the agent's own prompt, or for a call whose snapshot has just failed.
    """
    return not (ask.is_mirror or any(match.rule == SNAPSHOT_FAILED for match in ask.matches))


def preview_lines(preview: Preview, *, with_promise: bool) -> list[Content]:
    """Return the preview's lines, which are none for most calls.

    Whether the call can be undone comes second, so that a short pane never cuts it off.
    """
    lines = []
    if preview.headline:
        style = "bold $text-error" if preview.is_grave else "bold"
        lines.append(Content.styled(one_line(preview.headline), style))
    if with_promise and preview.promise:
        style = _PROMISE_STYLES[preview.plan.coverage]
        lines.append(Content.styled(one_line(preview.promise), style))
    return lines + [Content.styled(one_line(line), "dim") for line in preview.details]


def no_preview(error: Exception) -> list[Content]:
    """Return the line that stands in for a preview which could not be made."""
    return [Content.styled(one_line(f"What it would destroy is unknown: {describe(error)}"), "dim")]


async def offer_undo(page: Page, record: Record | None) -> None:
    """Offer to restore the record's snapshot, or with None, the newest of the project in view."""
    snapshots = await page.state.snapshots()
    if record:
        snapshots = [snapshot for snapshot in snapshots if snapshot.call == record.id]
    elif live := page.state.live_session(page.session):
        snapshots = of_project(snapshots, live.cwd)
    if not snapshots:
        raise Problem(_why_no_snapshot(record))
    restoration = await page.state.plan_restore(snapshots[0])
    if not restoration:
        page.say("There is nothing to restore: all is as the snapshot has it.")
        return

    async def restore() -> None:
        replaced = await page.controls.restore(restoration)
        page.say(f"Restored. To take this back: bouncer undo {replaced.id}")

    lead, lines = _lead(restoration), list(_changes(restoration))
    await page.app.push_screen(Confirmation("Undo?", lead, "restore", restore, lines))


def _why_no_snapshot(record: Record | None) -> str:
    if record is None:
        return "There is no snapshot for this project."
    if record.has_snapshot:
        return "This call's snapshot has expired."
    return "There is no snapshot for this call."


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
