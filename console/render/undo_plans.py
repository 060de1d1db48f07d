"""What a rewind or an undo would do, as the text of its dialog."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from textual.content import Content

from bouncer.console.render.listing import ListingLine
from bouncer.console.render.text import ago, one_line, short_path
from bouncer.core.undo.restore_plan import Restoration
from bouncer.core.undo.rewind.plan import RewindPlan
from bouncer.core.undo.stepping import UndoPlan, undone_id
from bouncer.core.util.humanize import counted

_WHOLE = 5_000
"""A limit for `one_line` that cuts no path."""


class PlanText(NamedTuple):
    lead: Content
    """Its first line says what will happen."""
    lines: list[ListingLine]


def describe_plan(plan: UndoPlan, remark: str = "") -> PlanText:
    """Return a plan's text, with whatever calls for care first. `remark` goes above that."""
    lines = [ListingLine(remark, style="italic")] if remark else []
    conflicts = counted(len(plan.conflicts), "conflict")
    lines += named(f"{conflicts} with newer work, which is saved first:", plan.conflicts, "error")
    lines += [ListingLine(one_line(each, _WHOLE), style="$text-warning") for each in plan.warnings]
    if isinstance(plan, RewindPlan):
        lines += named("Cannot be restored:", plan.unrestorable, "warning")
        lines += _changes(plan)
        lines += named("Changes by others, which are kept:", plan.kept, "success")
        return PlanText(_lead(plan.headline, short_path(plan.root)), lines)
    snapshot = plan.snapshot
    when = ago(time.time() - snapshot.time)
    place = f"{short_path(snapshot.project)} · {when} · snapshot {snapshot.id}"
    return PlanText(_lead(_headline(plan), place), [*lines, *_changes(plan)])


def named(heading: str, names: Sequence[str], colour: str) -> Iterator[ListingLine]:
    """Yield the names under a heading in one of the theme's colours, or nothing if none."""
    if names:
        yield ListingLine(heading, style=f"bold $text-{colour}")
    for name in names:
        yield ListingLine(f"  {one_line(name, _WHOLE)}", style=f"$text-{colour}")


def _lead(headline: str, place: str) -> Content:
    return Content.assemble((one_line(headline), "bold"), (f"\n{place}", "dim"))


def _headline(restoration: Restoration) -> str:
    snapshot = restoration.snapshot
    if undone := undone_id(snapshot):
        return f"Takes back the undo of snapshot {undone}, so that the call's changes return."
    return f"Restores what this call deleted or overwrote: {snapshot.command}"


def _changes(plan: UndoPlan) -> Iterator[ListingLine]:
    for heading, names in plan.changes():
        yield ListingLine(one_line(heading), style="bold")
        yield from (ListingLine(f"  {one_line(name, _WHOLE)}") for name in names)
