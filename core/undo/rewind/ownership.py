"""Whose change each one is. What changes between a call's two checkpoints is that call's."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from bouncer.core.calls import Session
from bouncer.core.undo.checkpoints.model import (
    ENDS,
    Change,
    Checkpoint,
    Key,
    Occasion,
    database_files,
)
from bouncer.core.util.paths import is_within


@dataclass(eq=False)
class CallSpan:
    """A call, from the checkpoint before it to the one after."""

    start: Checkpoint
    end: int = 0
    """The `seq` of the last checkpoint at which its changes were seen."""
    is_sure: bool = False
    """It is known to have ended by then. If not, the person may have had hours to edit."""
    gaps: list[str] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    contested: list[Key] = field(default_factory=list)
    """What changed while a call of another session ran too, and which neither was known to name."""

    @property
    def first_seq(self) -> int:
        """The first checkpoint that can hold its changes. A late one was taken while it ran."""
        return self.start.seq if self.start.gap else self.start.seq + 1

    def names(self, key: Key) -> bool:
        """Return whether the call was known beforehand to change this."""
        path = (key.git_folder or key.path).casefold()
        if path in self._above:
            return True
        while len(path) > 1:
            if path in self._named:
                return True
            path = os.path.dirname(path)
        return False

    @property
    def owns_only_named(self) -> bool:
        start = self.start
        return start.is_confined or start.is_missed or (start.is_foreseen and not self.is_sure)

    @cached_property
    def _named(self) -> set[str]:
        # In one case, since on macOS a call can name a file in any.
        return {name.casefold() for path in self.start.paths for name in database_files(path)}

    @cached_property
    def _above(self) -> set[str]:
        """The folders above the named paths, which writing to those may have made."""
        folders = set()
        for path in self._named:
            while (path := os.path.dirname(path)) not in folders:
                folders.add(path)
        return folders


class Ownership:
    """Gives each change in a project's events to a call, or else to others."""

    def __init__(self, events: Sequence[Checkpoint]) -> None:
        self.calls = _spans(events)
        self.by_others: list[tuple[Checkpoint, list[Change]]] = []
        self.doubts: dict[int, str] = {}
        """By a change's id, why it may not be the call's after all."""
        waiting, running = list(reversed(self.calls)), []
        for event, changes in _observed(events):
            while waiting and waiting[-1].first_seq <= event.seq:
                running.append(waiting.pop())
            running = [call for call in running if call.end >= event.seq]
            if left := [change for change in changes if not self._give(change, running, event)]:
                self.by_others.append((event, left))

    def _give(self, change: Change, running: list[CallSpan], event: Checkpoint) -> bool:
        """Give a change to the calls that may have made it, and return whether there were any."""
        key = change.key
        suspects = [call for call in running if call.names(key)]
        if not suspects and not any(is_within(key.git_folder or key.path, b) for b in event.busy):
            suspects = [call for call in running if not call.owns_only_named]
        # A call that began and ended within another is the likelier of the two.
        owners = {
            call.start.session: call
            for call in suspects
            if not any(
                call.start.seq < other.start.seq and other.end < call.end for other in suspects
            )
        }
        for call in owners.values():
            call.changes.append(change)
        if len({call.start.session for call in suspects}) > len(owners):
            for call in suspects:
                call.contested.append(key)
        if len(owners) > 1:
            self.doubts[change.id] = "another session's call was running too"
        elif any(call.start.seq == event.seq for call in owners.values()):
            self.doubts[change.id] = "it may have changed just before the call"
        return bool(owners)


def _spans(events: Sequence[Checkpoint]) -> list[CallSpan]:
    """Return the calls in order. One that sent no result ends at the next checkpoint."""
    calls: dict[str, CallSpan] = {}
    running: dict[tuple[Session | None, str], CallSpan] = {}
    just_started: list[CallSpan] = []
    for event in events:
        if not event.is_missed:
            for call in just_started:
                call.end = event.seq
            just_started = []
        if event.occasion is Occasion.CALL:
            call = running[event.session, event.correlation_id] = CallSpan(event)
            calls.pop(event.record_id, None)  # it was sent again, to the gate that took over
            calls[event.record_id] = call
            just_started.append(call)
        elif event.occasion in ENDS:
            running = {key: call for key, call in running.items() if key[0] != event.session}
        elif event.occasion is Occasion.RESULT:
            just_started += _finish(running.pop((event.session, event.correlation_id), None), event)
    return list(calls.values())


def _finish(call: CallSpan | None, result: Checkpoint) -> list[CallSpan]:
    """End a call at its result. Return it if that checkpoint failed, so that the next ends it."""
    if call is None:
        return []
    if result.gap:
        call.gaps.append(result.gap)
    if result.is_missed:
        return [call]
    call.end, call.is_sure = result.seq, True
    return []


def _observed(events: Sequence[Checkpoint]) -> Iterator[tuple[Checkpoint, list[Change]]]:
    """Yield each checkpoint with its changes, but for those that a rewind made."""
    rewound: set[str] = set()
    for event in events:
        if event.occasion is Occasion.REWIND:
            rewound |= {change.key.git_folder or change.key.path for change in event.changes}
        elif not event.is_missed:
            yield event, [c for c in event.changes if not _is_among(c.key, rewound)]
            rewound = set()


def _is_among(key: Key, places: set[str]) -> bool:
    return key.path in places or key.git_folder in places
