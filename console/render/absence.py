"""The account of an absence, in a few lines."""

from collections.abc import Callable, Sequence

from textual.content import Content

from bouncer.console.render.record_summary import DECIDERS, subject_of
from bouncer.console.render.text import one_line
from bouncer.core.calls import Session
from bouncer.core.session.absence import Absence, Decisions
from bouncer.core.util.humanize import counted


def account_lines(
    absence: Absence, name_of: Callable[[Session], str], *, with_examples: bool
) -> list[Content]:
    """Return the work done, then what was refused, then what passed with nobody asked."""
    work = f"{counted(absence.turns, 'turn')} finished · {counted(absence.files, 'file')} changed"
    lines = [Content.styled(work, "bold")]
    for verb, groups, style in (
        ("Refused", absence.refused, "$text-error"),
        ("Passed", absence.passed, "$text-warning"),
    ):
        if groups:
            lines.append(Content.styled(verb, style) + f" {_counts(groups)}")
        if with_examples:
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
