"""Turns and calls, as `bouncer rewind --list` and `bouncer diff` print them."""

import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import click

from bouncer.console.cli.saved import whole
from bouncer.console.render.text import one_line, visible
from bouncer.core.undo.rewind.diffs import LineCount
from bouncer.core.undo.rewind.plan import RewindPlan
from bouncer.core.undo.rewind.timeline import CallEntry, Difference, Entry, Turn
from bouncer.core.util.humanize import counted, first_few

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def heading(entry: Entry) -> str:
    taken = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(entry.time))
    parts = [entry.id, taken]
    if isinstance(entry, Turn | CallEntry):
        parts.append(one_line(entry.session.agent))
    return "  ".join([*parts, one_line(entry.title, 100) or "(no prompt)"])


def outline(entry: Entry) -> str:
    """Return what an entry changed, in one line."""
    parts = []
    if names := [file.name for file in entry.files]:
        parts.append(f"{counted(len(names), 'file')}: {first_few(names)}")
    if entry.git:
        parts.append("git's state")
    if entry.deleted_output:
        parts.append(f"deleted {first_few(entry.deleted_output)} (not saved)")
    state = ""
    if entry.is_rewound:
        state = " (rewound)"
    elif entry.is_partly_rewound:
        state = " (partly rewound)"
    return whole("; ".join(parts) or "No changes") + state


def listing(turn: Turn) -> Iterator[str]:
    yield heading(turn)
    yield click.style(f"  {outline(turn)}", dim=True)
    for other in turn.others:
        yield click.style(f"  By others ({other.id}): {outline(other)}", dim=True)
    for warning in turn.warnings:
        yield click.style(f"  {whole(warning)}", fg="yellow")


def turn_as_json(turn: Turn) -> dict[str, Any]:
    return {
        **_entry_as_json(turn),
        "agent": turn.session.agent,
        "session": turn.session.id,
        "prompt": turn.title,
        "working": turn.is_working,
        "calls": [
            {**_entry_as_json(call), "call": call.record_id, "command": call.title}
            for call in turn.calls
        ],
        "others": [_entry_as_json(other) for other in turn.others],
    }


def _entry_as_json(entry: Entry) -> dict[str, Any]:
    return {
        "id": entry.id,
        "time": datetime.fromtimestamp(entry.time, UTC).isoformat(timespec="milliseconds"),
        "files": [file.name for file in entry.files],
        "git": entry.git,
        "rewound": entry.is_rewound,
        "warnings": entry.warnings,
    }


def plan_as_json(plan: RewindPlan) -> dict[str, Any]:
    return {
        "id": plan.selection.entry.id,
        "project": plan.root,
        "headline": plan.headline,
        "restores": [file.name for file in plan.files if file.verb != "deleted"],
        "removes": [file.name for file in plan.files if file.verb == "deleted"],
        "git": plan.git,
        "kept": plan.kept,
        "conflicts": plan.conflicts,
        "not_restored": plan.unrestorable,
        "warnings": plan.warnings,
    }


def summary(entry: Entry, counts: Sequence[LineCount | None]) -> Iterator[str]:
    """Yield the lines that come before an entry's diff."""
    yield click.style(heading(entry), bold=True)
    known = list(filter(None, counts))
    total = LineCount(sum(c.added for c in known), sum(c.removed for c in known))
    yield f"{counted(len(entry.files), 'file')} {_lines(total)}"
    for file, count in zip(entry.files, counts, strict=True):
        state = "  (rewound)" if file.is_rewound else ""
        yield f"  {file.verb:7}  {whole(file.name)}  {_lines(count)}".rstrip() + state
    yield from map(whole, entry.git)
    if entry.deleted_output:
        yield whole(f"Deleted build output, which is not saved: {first_few(entry.deleted_output)}")
    if isinstance(entry, Turn):
        if calls := [call for call in entry.calls if call.has_changes]:
            yield "By its calls:"
            yield from (f"  {call.id}  {one_line(call.title, 100)}" for call in calls)
        if entry.others:
            yield "Changed by others, and not part of this turn:"
            yield from (f"  {other.id}  {outline(other)}" for other in entry.others)
    yield from (click.style(whole(warning), fg="yellow") for warning in entry.warnings)


def _lines(count: LineCount | None) -> str:
    return f"+{count.added:,} -{count.removed:,}" if count else ""


def patch(file: Difference, lines: Sequence[str]) -> Iterator[str]:
    old = f"a/{whole(file.name)}" if file.before.mode else "/dev/null"
    new = f"b/{whole(file.name)}" if file.after.mode else "/dev/null"
    yield click.style(f"--- {old}\n+++ {new}", bold=True)
    for line in lines:
        shown = "\t".join(map(visible, line.split("\t")))
        yield click.style(shown, fg=_COLOURS.get(line[:1]))
