"""A project's history as people think of it: turns, their calls, and rewinds. It reads no disk."""

import os
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from bouncer.core.calls import Session
from bouncer.core.undo.checkpoints.model import (
    ENDS,
    Change,
    Checkpoint,
    Key,
    Occasion,
    Role,
    turn_title,
)
from bouncer.core.undo.rewind.ownership import CallSpan, Ownership
from bouncer.core.undo.rewind.wording import git_sentences, name_of
from bouncer.core.undo.snapshot import State, snapshot_id
from bouncer.core.util.humanize import first_few
from bouncer.core.util.paths import relative

_UNSURE = "never reported its end, so what others changed just after it may be counted as its own"
_SHOWN = 60


@dataclass(frozen=True)
class Difference:
    """What became of one file, or of a folder in which nothing else changed."""

    path: str
    name: str
    before: State
    after: State
    is_rewound: bool = False

    @property
    def verb(self) -> str:
        if not self.before.mode:
            return "added"
        return "changed" if self.after.mode else "deleted"


def net(changes: Iterable[Change]) -> list[Change]:
    """Join the changes to each thing into one, and leave out what ends as it began."""
    joined: dict[Key, Change] = {}
    for change in changes:
        first = joined.get(change.key)
        joined[change.key] = change._replace(before=first.before) if first else change
    return [change for change in joined.values() if change.before != change.after]


def differences(changes: Iterable[Change], root: str) -> list[Difference]:
    """Return the project's files among joined changes, by name."""
    files = sorted(change for change in changes if change.key.role is Role.FILE)
    above = {os.path.dirname(change.key.path) for change in files}
    found = []
    for (_, path, _), before, after, *_ in files:
        name = relative(path, root)
        if not all(side.is_folder for side in (before, after) if side.mode):
            found.append(Difference(path, name, before, after))
        elif path not in above:
            found.append(Difference(path, f"{name}/", before, after))
    return found


class Entry:
    """Something that changed the project, and can be taken back. Plain ones are others' changes."""

    def __init__(self, event: Checkpoint, root: str, rewound: Set[int]) -> None:
        self.event = event
        self.changes: list[Change] = []
        self.title = event.title
        self.id = snapshot_id(event.record_id or f"{root} {event.seq}")
        self._root, self._rewound = root, rewound

    @property
    def seq(self) -> int:
        return self.event.seq

    @property
    def time(self) -> float:
        return self.event.time

    @cached_property
    def files(self) -> list[Difference]:
        left = {c.key.path for c in self.changes_left if c.key.role is Role.FILE}
        return [
            Difference(each.path, each.name, each.before, each.after, each.path not in left)
            for each in differences(self._net, self._root)
        ]

    @cached_property
    def git(self) -> list[str]:
        return git_sentences(self._net, self._root, is_done=True)

    @property
    def deleted_output(self) -> list[str]:
        """The names of the build output that it deleted, which counts as no change."""
        return [name_of(c.key, self._root) for c in self.changes if c.key.role is Role.OUTPUT]

    @property
    def warnings(self) -> list[str]:
        return []

    @cached_property
    def changes_left(self) -> list[Change]:
        """The changes that no rewind has taken back, joined."""
        return _telling(net(change for change in self.changes if change.id not in self._rewound))

    @property
    def has_changes(self) -> bool:
        return bool(self._net)

    @property
    def is_rewound(self) -> bool:
        return self.has_changes and not self.changes_left

    @property
    def is_partly_rewound(self) -> bool:
        return bool(self.changes_left) and any(c.id in self._rewound for c in self.changes)

    @property
    def short_title(self) -> str:
        words = " ".join(self.title.split())
        return words if len(words) <= _SHOWN else f"{words[: _SHOWN - 1]}…"

    @cached_property
    def _net(self) -> list[Change]:
        return _telling(net(self.changes))


class CallEntry(Entry):
    def __init__(self, span: CallSpan, root: str, rewound: Set[int]) -> None:
        super().__init__(span.start, root, rewound)
        assert span.start.session
        self.session: Session = span.start.session
        self.record_id = span.start.record_id
        self.changes = span.changes
        self.span = span

    @property
    def warnings(self) -> list[str]:
        call, span = f"`{self.short_title}`", self.span
        warnings = [
            f"After {call}, {gap}, so others' changes may count as its own." for gap in span.gaps
        ]
        if self.event.gap:
            warnings.append(f"Not all that {call} did may come back, since {self.event.gap}.")
        if self.has_changes and not (span.is_sure or span.gaps):
            warnings.append(f"{call} {_UNSURE}.")
        if names := [name_of(key, self._root) for key in span.contested]:
            warnings.append(
                f"{call} overlapped a call of another session, and either may have changed"
                f" {first_few(names)}. It counts as the shorter call's."
            )
        if names := [relative(path, self._root) for path in self.event.left_out]:
            warnings.append(f"{first_few(names)} cannot be rewound: build output is not saved.")
        return warnings


class Turn(Entry):
    """A prompt, and all that the agent did until the next."""

    def __init__(self, event: Checkpoint, root: str, rewound: Set[int]) -> None:
        super().__init__(event, root, rewound)
        assert event.session
        self.session: Session = event.session
        self.calls: list[CallEntry] = []
        self.others: list[Entry] = []
        """What others changed during it or just before it, other sessions' calls included."""
        self.last_seq = event.seq
        self.is_working = True
        self.has_prompt = event.occasion is Occasion.PROMPT
        self.title = turn_title(self.title)  # an earlier version stored a notice as it came
        if not self.has_prompt:
            self.id, self.title = snapshot_id(f"turn {event.record_id}"), ""

    @property
    def warnings(self) -> list[str]:
        return [warning for call in self.calls for warning in call.warnings]


class Rewind(Entry):
    """A rewind or a redo. Its changes are those that it made, or set out to make."""

    def __init__(self, event: Checkpoint, root: str) -> None:
        super().__init__(event, root, frozenset())
        self.changes = event.changes
        self.is_finished = False
        self.is_in_force = True

    @property
    def is_redo(self) -> bool:
        return bool(self.event.undoes)


class Timeline:
    def __init__(self, root: str, events: Sequence[Checkpoint]) -> None:
        self.root, self.events = root, events
        self.rewinds = _rewinds(events, root)
        self.rewound = {id_ for r in self.rewinds if r.is_in_force for id_ in r.event.takes}
        """The ids of the changes that have been taken back."""
        ownership = Ownership(events)
        self.doubts = ownership.doubts
        self.calls = [CallEntry(span, root, self.rewound) for span in ownership.calls]
        self.by_others = [self._by_others(*each) for each in ownership.by_others]
        self.turns = self._turns()
        self._list_others_apart()

    @property
    def unfinished(self) -> Rewind | None:
        """The last rewind, if it was killed or is still running."""
        return next((last for last in self.rewinds[-1:] if not last.is_finished), None)

    @property
    def last_rewind(self) -> Rewind | None:
        """The rewind that a redo would take back."""
        return next((r for r in reversed(self.rewinds) if r.is_in_force and not r.is_redo), None)

    @property
    def can_redo(self) -> bool:
        return bool(self.last_rewind or self.unfinished)

    def newest_changed(self) -> Turn | None:
        """Return the turn with the latest change that is not yet rewound."""
        return next(self.changed_turns(), None)

    def changed_turns(self) -> Iterator[Turn]:
        """Yield the turns that have changes left to rewind, the latest change first."""
        turns = sorted((t for t in self.turns if t.changes), key=lambda t: -t.changes[-1].id)
        return (turn for turn in turns if turn.changes_left)

    @property
    def entries(self) -> list[Entry]:
        return [*self.turns, *self.calls, *self.by_others, *self.rewinds]

    def find(self, id_: str) -> Entry | None:
        return next((entry for entry in self.entries if entry.id == id_), None)

    def _by_others(self, event: Checkpoint, changes: list[Change]) -> Entry:
        entry = Entry(event, self.root, self.rewound)
        entry.id, entry.title = snapshot_id(f"{self.root} {event.seq}"), "Changed by others"
        entry.changes = changes
        return entry

    def _turns(self) -> list[Turn]:
        turns: list[Turn] = []
        current: dict[Session | None, Turn] = {}
        calls = {call.seq: call for call in self.calls}
        for event in self.events:
            turn = current.get(event.session)
            if _starts_turn(event, turn):
                if turn:
                    turn.is_working = False
                turn = current[event.session] = Turn(event, self.root, self.rewound)
                turns.append(turn)
            if not turn or (event.occasion in ENDS and not turn.is_working):
                continue
            turn.last_seq = max(turn.last_seq, event.seq)
            if call := calls.get(event.seq):
                turn.calls.append(call)
                turn.changes += call.changes
                turn.last_seq, turn.is_working = max(turn.last_seq, call.span.end), True
            elif event.occasion in ENDS:
                turn.is_working = False
        for turn in turns:
            turn.changes.sort(key=lambda change: change.id)
        return turns

    def _list_others_apart(self) -> None:
        """Give each turn what others changed since the turn before began to end, until its end."""
        seen = sorted(
            (entry for entry in (*self.by_others, *self.calls) if entry.has_changes),
            key=lambda entry: entry.changes[0].seq,
        )
        seqs, covered = [entry.changes[0].seq for entry in seen], 0
        for turn in self.turns:
            first = bisect_left(seqs, min(covered + 1, turn.seq))
            last = len(seen) if turn is self.turns[-1] else bisect_left(seqs, turn.last_seq + 1)
            turn.others = [
                entry
                for entry in seen[first:last]
                if not (isinstance(entry, CallEntry) and entry.session == turn.session)
            ]
            covered = max(covered, turn.last_seq)


def _starts_turn(event: Checkpoint, current: Turn | None) -> bool:
    """Return whether an event opens a turn. Calls do so for an agent that sends no prompts."""
    if event.occasion is Occasion.PROMPT:
        return not current or current.event.record_id != event.record_id
    is_between_turns = not current or not (current.is_working or current.has_prompt)
    return event.occasion is Occasion.CALL and is_between_turns


def _rewinds(events: Sequence[Checkpoint], root: str) -> list[Rewind]:
    rewinds: dict[str, Rewind] = {}
    for event in events:
        if event.occasion is Occasion.REWIND:
            rewinds.pop(event.finishes, None)
            rewinds[event.record_id] = Rewind(event, root)
        elif event.occasion is Occasion.REWOUND and event.correlation_id in rewinds:
            rewinds[event.correlation_id].is_finished = True
    for rewind in reversed(rewinds.values()):
        if rewind.is_in_force and (undone := rewinds.get(rewind.event.undoes)):
            undone.is_in_force = False
    return list(rewinds.values())


def _telling(changes: list[Change]) -> list[Change]:
    """Leave out the changes that are nobody's work: deleted build output, and git's tidying."""
    return [change for change in changes if change.key.role not in (Role.OUTPUT, Role.OBJECT)]
