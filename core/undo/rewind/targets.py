"""What each thing is to go back to, worked out from the changes alone. It reads no disk."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from bouncer.core.undo.checkpoints.model import (
    Change,
    Key,
    Occasion,
    Role,
    database_files,
    is_object,
    is_saved,
)
from bouncer.core.undo.rewind.selection import Selection
from bouncer.core.undo.rewind.timeline import Timeline
from bouncer.core.undo.snapshot import State
from bouncer.core.util.paths import is_within

_TIDIED = (Role.OBJECT, Role.GIT_FILE)


@dataclass
class Target:
    key: Key
    wanted: State
    expected: State
    """How the last of the changes left it."""
    seq: int
    """The checkpoint that saw the first of them."""
    is_interrupted: bool = False
    """Someone else changed it between two of them."""
    doubt: str = ""
    """Why one of them may be someone else's."""
    is_older: bool = False
    """The version just before was not saved, so this is an earlier one from the same turn."""


class Targets:
    def __init__(
        self, timeline: Timeline, selection: Selection, present: Callable[[str], State]
    ) -> None:
        self.paths: dict[str, Target] = {}
        self.entries: dict[Key, Target] = {}
        self.repositories: dict[str, Change] = {}
        """The git folders that go back whole, each with the change that made or deleted it."""
        self._timeline, self._present = timeline, present
        self._history: dict[str, list[Change]] = defaultdict(list)
        for event in timeline.events:
            if event.occasion is not Occasion.REWIND:
                for change in event.changes:
                    self._history[change.key.path].append(change)
        for change in selection.changes:
            if not self._is_moot(change):
                self._add(change)
        if not (selection.undoes or selection.finishes):
            self._keep_databases_whole(selection)
            self._add_lost_objects(selection.changes[0].seq)

    def _is_moot(self, change: Change) -> bool:
        """Return whether an earlier change takes back the whole file or folder that this is in."""
        role, path, folder = change.key
        if role in _TIDIED and is_object(path) and not change.before.mode:
            return True  # a commit that was made since may need it
        index = self.paths.get(f"{folder}/index")
        if role is Role.INDEX and index and index.seq < change.seq:
            return True
        return any(
            is_within(folder, top) and first.seq < change.seq
            for top, first in self.repositories.items()
        )

    def _add(self, change: Change) -> None:
        key = change.key
        if key.role is Role.REPOSITORY and key.path == key.git_folder:
            self.repositories.setdefault(key.path, change)
        fresh = Target(key, change.before, change.after, change.seq)
        if key.role.is_on_disk:
            target = self.paths.setdefault(key.path, fresh)
        else:
            target = self.entries.setdefault(key, fresh)
        if target is not fresh:
            target.is_interrupted |= not is_same(key, target.expected, change.before)
            target.expected = change.after
        target.doubt = self._timeline.doubts.get(change.id, target.doubt)

    def _keep_databases_whole(self, selection: Selection) -> None:
        """Take a database's files back to one moment, and an unsaved file to its last version."""
        turns = [t.seq for t in self._timeline.turns if t.session in selection.sessions]
        for main in {database_files(path)[0] for path in self.paths}:
            group = [p for p in database_files(main) if p in self._history or self._present(p).mode]
            changed = [self.paths[path] for path in group if path in self.paths]
            if not all(target.key.role is Role.FILE for target in changed):
                continue
            if len(group) == 1 and is_saved(changed[0].wanted):
                continue
            first = min(target.seq for target in changed)
            began = max((seq for seq in turns if seq <= first), default=first)
            seqs = {c.seq for path in group for c in self._history.get(path, ())}
            moments = sorted((seq for seq in seqs if began < seq < first), reverse=True)
            self._set_together(group, [first, *moments])

    def _set_together(self, group: list[str], moments: list[int]) -> None:
        """Set each path to how it was before the first of these moments at which all were saved."""
        options = [{path: self._before(path, seq) for path in group} for seq in moments]
        whole = [states for states in options if all(map(is_saved, states.values()))]
        chosen = whole[0] if whole else options[0]
        for path, wanted in chosen.items():
            untouched = Target(Key(Role.FILE, path), wanted, options[0][path], moments[0])
            target = self.paths.setdefault(path, untouched)
            target.wanted, target.is_older = wanted, wanted != options[0][path]

    def _before(self, path: str, seq: int) -> State:
        later = (change.before for change in self._history.get(path, ()) if change.seq >= seq)
        return next(later, self._present(path))

    def _add_lost_objects(self, since: int) -> None:
        """Bring back the objects that git has tidied away since, if git's state is to change."""
        if not (self.entries or any(t.key.role is Role.GIT_FILE for t in self.paths.values())):
            self.paths = {p: t for p, t in self.paths.items() if t.key.role is not Role.OBJECT}
            return
        for path, changes in self._history.items():
            if (lost := _first_loss(changes, since)) and is_object(path):
                key = lost.key._replace(role=Role.OBJECT)
                self.paths.setdefault(path, Target(key, lost.before, lost.after, lost.seq))


def _first_loss(changes: Iterable[Change], since: int) -> Change | None:
    return next((c for c in changes if c.seq >= since and c.key.role in _TIDIED), None)


def is_same(key: Key, one: State, other: State) -> bool:
    """Return whether two states are alike. A stash is the same wherever it lies in the pile."""
    if key.role is Role.STASH or (one.is_folder and other.is_folder):
        return one.mode == other.mode
    return one == other
