"""How much a call or a turn changed, as in `3 files +12 -40`."""

from bouncer.console.render.lines import Fragment, Line
from bouncer.console.render.tones import Tone
from bouncer.core.store.records import Record
from bouncer.core.util.humanize import counted


def line_counts(added: int, removed: int) -> Line:
    """Return the lines added and removed, each behind a space. A zero is left out."""
    line = []
    if added:
        line.append(Fragment(f" +{added:,}", Tone.GOOD))
    if removed:
        line.append(Fragment(f" -{removed:,}", Tone.BAD))
    return line


def change_counts(files: int, added: int = 0, removed: int = 0) -> Line:
    return [Fragment(counted(files, "file"), Tone.MUTED), *line_counts(added, removed)]


def counts_of(record: Record) -> Line:
    """Return how much the record's call changed, or nothing if it changed no file."""
    if not (counts := record.changed):
        return []
    return change_counts(counts["files"], counts.get("added", 0), counts.get("removed", 0))
