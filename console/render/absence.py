"""The account of an absence, in a few lines."""

from collections.abc import Callable, Sequence

from textual.content import Content

from bouncer.console.render.record_summary import DECIDERS, subject_of
from bouncer.console.render.text import one_line
from bouncer.core.calls import Session
from bouncer.core.session.absence import Absence
from bouncer.core.store.decisions import Decisions
from bouncer.core.util.humanize import counted

_ROWS_FOR_LINES = 22
_ROWS_FOR_EXAMPLES = 30


def account_lines(absence: Absence, name_of: Callable[[Session], str], rows: int) -> list[Content]:
    """Return the work done, what was refused, and what passed unasked, for a screen of `rows`."""
    sides = [
        ("Refused", absence.refused, "$text-error"),
        ("Passed", absence.passed, "$text-warning"),
    ]
    turns, files = counted(absence.turns, "turn"), counted(absence.files, "file")
    if rows < _ROWS_FOR_LINES:
        parts = [Content.styled(f"{turns} · {files}", "bold")]
        for verb, groups, style in sides:
            if total := sum(group.calls for group in groups):
                parts.append(Content.styled(f"{total:,} {verb.lower()}", style))
        return [Content(" · ").join(parts)]
    lines = [Content.styled(f"{turns} finished · {files} changed", "bold")]
    for verb, groups, style in sides:
        if groups:
            lines.append(Content.styled(verb, style) + f" {_counts(groups)}")
        if rows >= _ROWS_FOR_EXAMPLES:
            lines += _examples(groups, name_of)
    return lines


def _counts(groups: Sequence[Decisions]) -> str:
    return ", ".join(f"{group.calls:,} by {DECIDERS[group.by]}" for group in groups)


def _examples(groups: Sequence[Decisions], name_of: Callable[[Session], str]) -> list[Content]:
    """Return a line for each of the latest calls, newest first."""
    records = [record for group in groups for record in group.latest]
    records.sort(key=lambda record: record.time, reverse=True)
    return [
        Content.assemble(
            f"  {subject_of(record, 80)}", (f"  {one_line(name_of(record.call.session))}", "dim")
        )
        for record in records[:3]
    ]
