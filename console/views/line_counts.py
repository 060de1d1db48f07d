"""The lines added and removed in the changes view, which are counted only for rows near it."""

from collections.abc import Iterable
from itertools import chain, islice

from bouncer.core.gate.state import GateState
from bouncer.core.undo.rewind.timeline import Difference, Entry

MAX_SUMMED = 300
"""A turn or a call with more files shows only how many, since counting reads each of them."""

_BATCH = 300
_UNKNOWN = (0, 0)


class LineCounts:
    def __init__(self, state: GateState) -> None:
        self._state = state
        self._known: dict[Difference, tuple[int, int]] = {}

    def of_file(self, file: Difference) -> tuple[int, int]:
        """Return the lines added and removed, or zeros if they are not known."""
        return self._known.get(file, _UNKNOWN)

    def of_entry(self, entry: Entry) -> tuple[int, int]:
        """Return the sums over the entry's files, or zeros until all have been counted."""
        if len(entry.files) > MAX_SUMMED or any(file not in self._known for file in entry.files):
            return _UNKNOWN
        counts = [self._known[file] for file in entry.files]
        return sum(added for added, _ in counts), sum(removed for _, removed in counts)

    async def count_more(self, files: Iterable[Difference], entries: Iterable[Entry]) -> bool:
        """Count a batch of these files and the entries' files. Return False if none was left."""
        summed = (entry.files for entry in entries if len(entry.files) <= MAX_SUMMED)
        unknown = (file for file in chain(files, *summed) if file not in self._known)
        batch = list(dict.fromkeys(islice(unknown, _BATCH)))
        if not batch:
            return False
        try:
            counts = await self._state.line_counts(batch)
        except Exception:  # the diff of such a file says what is wrong
            counts = [None] * len(batch)
        for file, count in zip(batch, counts, strict=True):
            self._known[file] = (count.added, count.removed) if count else _UNKNOWN
        return True
