"""The lines that differ between two saved versions of a file. git does the comparing."""

import stat
from collections.abc import Sequence
from typing import NamedTuple

from bouncer.core.undo.checkpoints.model import is_saved
from bouncer.core.undo.rewind.timeline import Difference
from bouncer.core.undo.store import SnapshotStore


class LineCount(NamedTuple):
    added: int
    removed: int


def line_counts(store: SnapshotStore, files: Sequence[Difference]) -> list[LineCount | None]:
    """Return each file's counts, or None for one that is binary, very large or not saved."""
    counts = [LineCount(0, 0) if _is_comparable(file) else None for file in files]
    if any(counts):
        for row in store.diff(_pairs(files), "--numstat").decode().splitlines():
            added, removed, number = row.split("\t")
            counts[int(number)] = LineCount(int(added), int(removed)) if added != "-" else None
    return counts


def patches(store: SnapshotStore, files: Sequence[Difference]) -> list[list[str]]:
    """Return each file's hunks, or a line that says why it has none."""
    hunks: list[list[str]] = [[] for _ in files]
    if any(map(_is_comparable, files)):
        whole = "\n" + store.diff(_pairs(files), "--patch").decode(errors="replace")
        for part in whole.removesuffix("\n").split("\ndiff --git a/")[1:]:
            _, mark, rest = part.partition("\n@@")
            if mark:
                hunks[int(part.partition(" ")[0])] = f"@@{rest}".split("\n")
    return [
        [*_mode_change(f), *lines] or [_why_none(f)] for f, lines in zip(files, hunks, strict=True)
    ]


def _is_comparable(file: Difference) -> bool:
    return is_saved(file.before) and is_saved(file.after)


def _pairs(files: Sequence[Difference]) -> list[tuple[str, str]]:
    return [(f.before.blob, f.after.blob) if _is_comparable(f) else ("", "") for f in files]


def _mode_change(file: Difference) -> list[str]:
    old, new = file.before.mode, file.after.mode
    if old and new and old != new:
        return [f"Its mode went from {stat.filemode(old)} to {stat.filemode(new)}."]
    return []


def _why_none(file: Difference) -> str:
    if not _is_comparable(file):
        return "One of its versions was not saved, so there is no diff."
    if file.name.endswith("/"):
        return "It is a folder."
    return "It is empty, binary or over 1 MB, so there is no diff."
