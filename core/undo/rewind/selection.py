"""Which changes a rewind is to take back. It reads no disk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bouncer.core.calls import Session
from bouncer.core.errors import Problem
from bouncer.core.undo.checkpoints.model import Change, Key, Role
from bouncer.core.undo.rewind.timeline import CallEntry, Entry, Rewind, Timeline, Turn
from bouncer.core.util.humanize import counted
from bouncer.core.util.paths import is_within

LISTS_THEM = "`bouncer rewind --list` shows the turns"


@dataclass(frozen=True)
class Paths:
    """The files and folders to which a rewind is limited. It is false if there is no limit."""

    paths: Sequence[str] = ()
    work_trees: Mapping[str, str] = field(default_factory=dict)
    """By git folder, the work tree that each of them lies in."""

    def __bool__(self) -> bool:
        return bool(self.paths)

    def cover(self, key: Key) -> bool:
        """Return whether it is one of the files, or the index entry of one."""
        if key.role is Role.INDEX and key.git_folder in self.work_trees:
            path = f"{self.work_trees[key.git_folder]}/{key.path}"
        else:
            path = key.path if key.role.is_on_disk else key.git_folder
        return any(is_within(path, top) for top in self.paths)

    def lead_through(self, key: Key) -> bool:
        """Return whether it is a folder above one of the paths, which may have to come or go."""
        return key.role is Role.FILE and any(is_within(top, key.path) for top in self.paths)


@dataclass(frozen=True)
class Selection:
    entry: Entry
    changes: list[Change]
    """In the order in which they were made."""
    what: str
    """The words for it, as in "the turn “Fix the build”"."""
    calls: Sequence[CallEntry] = field(default_factory=list)
    is_partial: bool = False
    """Only some paths were asked for."""
    finishes: Rewind | None = None
    undoes: Rewind | None = None

    @property
    def sessions(self) -> set[Session]:
        return {call.session for call in self.calls}

    @property
    def follows_a_kill(self) -> bool:
        return bool(self.finishes or (self.undoes and not self.undoes.is_finished))


def of_newest_turn(timeline: Timeline, wanted: Paths) -> Selection:
    """Select the newest turn that has changes left, or the rest of a rewind that was killed."""
    if killed := timeline.unfinished:
        if wanted:
            raise Problem(
                "the last rewind did not finish: `bouncer rewind` finishes it, and"
                " `bouncer rewind --redo` takes it back"
            )
        return _rest_of(killed)
    for turn in timeline.changed_turns():
        if not wanted or any(wanted.cover(change.key) for change in turn.changes_left):
            return of_entry(timeline, turn, wanted)
    if wanted:
        raise Problem(f"no turn that is left to rewind changed that path; {LISTS_THEM}")
    raise Problem("there is no turn left to rewind in this project")


def of_last_rewind(timeline: Timeline) -> Selection:
    """Select what the last rewind did, or the rest of a redo that was killed."""
    killed = timeline.unfinished
    if killed and killed.is_redo:
        return _rest_of(killed)
    if not (last := timeline.last_rewind):
        raise Problem("there is no rewind to take back in this project")
    return of_entry(timeline, last, Paths())


def of_entry(
    timeline: Timeline,
    entry: Entry,
    wanted: Paths,
    *,
    alone: bool = False,
    again: bool = False,
) -> Selection:
    """Select an entry's changes and, unless `alone`, those of its session since.

    With `again`, changes that are rewound already count too.
    """
    if isinstance(entry, Rewind):
        if wanted:
            raise Problem("a rewind is taken back whole, so --path does not go with it")
        return Selection(entry, entry.changes, _words_for_rewind(entry), undoes=entry)
    calls = _calls_from(timeline, entry, alone=alone)
    changes = sorted({*entry.changes, *(c for call in calls for c in call.changes)}, key=_id)
    left = [change for change in changes if again or change.id not in timeline.rewound]
    if wanted:
        left = [c for c in left if wanted.cover(c.key) or wanted.lead_through(c.key)]
    if not left or (wanted and not any(wanted.cover(change.key) for change in left)):
        raise Problem(_why_nothing(entry, has_paths=bool(wanted)))
    ids = {change.id for change in left}
    calls = [call for call in calls if not call.changes or ids.intersection(map(_id, call.changes))]
    what = _words_for(entry) + _words_for_later(timeline, entry, calls)
    return Selection(entry, left, what, calls, is_partial=bool(wanted))


def _rest_of(killed: Rewind) -> Selection:
    """Select what is left of a rewind, as changes whose taking back would finish it."""
    opposite = [each._replace(before=each.after, after=each.before) for each in killed.changes]
    return Selection(killed, opposite, _words_for_rewind(killed), finishes=killed)


def _calls_from(timeline: Timeline, entry: Entry, *, alone: bool) -> list[CallEntry]:
    if isinstance(entry, Turn | CallEntry) and not alone:
        return [c for c in timeline.calls if c.session == entry.session and c.seq >= entry.seq]
    if isinstance(entry, Turn):
        return entry.calls
    return [entry] if isinstance(entry, CallEntry) else []


def _words_for_rewind(rewind: Rewind) -> str:
    return f"the {'redo' if rewind.is_redo else 'rewind'} of {rewind.event.subject}"


def _words_for(entry: Entry) -> str:
    if isinstance(entry, Turn):
        return f"the turn “{entry.short_title}”" if entry.title else f"the turn {entry.id}"
    if isinstance(entry, CallEntry):
        return f"the call `{entry.short_title}`"
    return f"the changes by others ({entry.id})"


def _words_for_later(timeline: Timeline, entry: Entry, calls: list[CallEntry]) -> str:
    """Return the words for the later calls or turns that go back along with an entry."""
    chosen = {call for call in calls if call.changes}
    if isinstance(entry, Turn):
        number = sum(t is not entry and not chosen.isdisjoint(t.calls) for t in timeline.turns)
        return f" and {counted(number, 'later turn')}" if number else ""
    number = len(chosen - {entry})
    return f" and {counted(number, 'later call')}" if number else ""


def _why_nothing(entry: Entry, *, has_paths: bool) -> str:
    if entry.is_rewound:
        return f"{_words_for(entry)} is rewound already"
    if has_paths:
        return f"{_words_for(entry)} has no change to that path left to rewind"
    return " ".join([f"{_words_for(entry)} changed nothing that checkpoints saw.", *entry.warnings])


def _id(change: Change) -> int:
    return change.id
