"""Compare what a rewind wants with the present, and find its steps. It changes nothing."""

import os
import stat
from contextlib import suppress

from bouncer.core.undo.checkpoints.model import SKIPPED, Change, Key, Role, database_files, is_saved
from bouncer.core.undo.rewind.only_copies import only_copies
from bouncer.core.undo.rewind.plan import RewindPlan
from bouncer.core.undo.rewind.present import Present
from bouncer.core.undo.rewind.targets import Target, Targets, is_same
from bouncer.core.undo.rewind.timeline import Timeline
from bouncer.core.undo.rewind.wording import name_of
from bouncer.core.undo.snapshot import NOTHING, State
from bouncer.core.undo.writing import DRAFT
from bouncer.core.util.paths import is_within, relative

_NEW_FOLDER = State(stat.S_IFDIR | 0o755)
_CANNOT_SAVE = "what is there now cannot be saved first, so it is left alone"


class Planner:
    """Compares what is wanted with the present, and fills in a plan."""

    def __init__(self, plan: RewindPlan, timeline: Timeline, present: Present) -> None:
        self._plan, self._timeline, self._present = plan, timeline, present
        self._targets = Targets(timeline, plan.selection, present.of_path)
        self._steps: dict[str, Change] = {}
        self._conflicts: dict[str, str] = {}
        self._spared: set[str] = set()
        self._left_alone: list[str] = []

    def fill_in(self) -> None:
        plan = self._plan
        for path, target in self._targets.paths.items():
            self._plan_path(path, target)
        self._renew_databases()
        for folder, first in self._targets.repositories.items():
            self._plan_repository(folder, first)
        for path, step in list(self._steps.items()):
            if step.before.is_folder and step.after.blob and not self._clear_away(path, step.key):
                self._give_up(step.key, _CANNOT_SAVE)
        self._spare_only_copies()
        self._spare_folders_in_use()
        self._add_folders_above()
        plan.steps = [self._steps[path] for path in sorted(self._steps)]
        plan.conflicts = [self._conflicts[p] for p in sorted(self._conflicts) if p in self._steps]
        for target in self._targets.entries.values():
            self._plan_entry(target)
        plan.takes = [
            change.id
            for change in plan.selection.changes
            if not (plan.selection.is_partial and change.key.path in self._spared)
        ]

    def _plan_path(self, path: str, target: Target) -> None:
        key, wanted, current = target.key, target.wanted, self._present.of_path(path)
        recorded = self._present.recorded(path)
        is_as_left = any(is_same(key, target.expected, now) for now in (current, recorded))
        if is_same(key, wanted, current) or (recorded.mode and is_same(key, wanted, recorded)):
            return
        if wanted == target.expected and not (target.is_interrupted or self._is_database(path)):
            return  # the agent left it as it found it, so whatever differs is someone else's
        if why := self._why_not(path, current):
            if key.role is not Role.OBJECT:
                self._give_up(key, why)
            return
        self._steps[path] = Change(key, current, wanted)
        if self._present.is_unlisted(path):
            self._plan.warnings.append(
                f"{self._name(key)} cannot be read, so what changed in it is not known yet."
                " Look at `bouncer rewind --list` afterwards."
            )
        if target.is_older:
            self._plan.warnings.append(
                f"{self._name(key)} goes back to an earlier version, the last that was saved."
            )
        is_halfway = self._plan.selection.follows_a_kill and not current.blob
        is_work = key.role in (Role.FILE, Role.GIT_FILE) and not path.endswith("-shm")
        if is_work and not is_halfway and (why := _conflict(target, is_as_left=is_as_left)):
            self._conflicts[path] = f"{self._name(key)} ({why})"

    def _spare_only_copies(self) -> None:
        for change, why in only_copies(self._plan.selection, self._timeline):
            key = change.key
            step = self._steps.get(key.path)
            if step and not step.after.mode:
                self._give_up(key, f"it stays, since {why}")
                self._left_alone.append(key.path)
            elif step:
                self._conflicts[key.path] = f"{self._name(key)} ({why})"
            elif not self._present.of_path(key.path).mode:
                self._plan.warnings.append(
                    f"{self._name(key)} has gone again, and {why}."
                    " If this removes what became of it, a redo brings that back."
                )

    def _is_database(self, path: str) -> bool:
        """Return whether a path has to go back because another file of its database does."""
        others = (self._targets.paths.get(each) for each in database_files(path) if each != path)
        return any(other and other.wanted != other.expected for other in others)

    def _renew_databases(self) -> None:
        """Write a database anew if its `-wal` goes back, even where the main file is the same.

        A program that has the old file open would otherwise write its own `-wal` into it on exit.
        """
        for path in [path for path in self._steps if path.endswith("-wal")]:
            main = database_files(path)[0]
            if (current := self._present.of_path(main)).blob and is_saved(current):
                self._steps.setdefault(main, Change(Key(Role.FILE, main), current, current))

    def _why_not(self, path: str, current: State) -> str:
        """Return why a path cannot be put back, or "". A database goes whole or not at all."""
        group = [self._targets.paths.get(each) for each in database_files(path)]
        for target in filter(None, group):
            if target.wanted.blob == SKIPPED:
                return "build output, caches and logs are not saved"
            if not is_saved(target.wanted):
                return "that version was not saved: it was too large, or has been thinned out"
            if not is_saved(current if target.key.path == path else self._now(target)):
                return _CANNOT_SAVE
        return ""

    def _now(self, target: Target) -> State:
        return self._present.of_path(target.key.path)

    def _plan_repository(self, folder: str, first: Change) -> None:
        """Make a git folder hold nothing but what it held before it was made or deleted."""
        if not self._present.of_path(folder).is_folder:
            return
        if not self._clear_away(folder, first.key):
            self._give_up(first.key, _CANNOT_SAVE)
            return
        chosen = {change.id for change in self._plan.selection.changes} | self._timeline.rewound
        later = (c for e in (*self._timeline.calls, *self._timeline.by_others) for c in e.changes)
        if any(
            c.seq > first.seq and c.key.git_folder == folder and c.id not in chosen for c in later
        ):
            self._plan.warnings.append(
                f"Others have since worked in {self._name(first.key)}, which is saved and replaced."
            )

    def _clear_away(self, top: str, like: Key) -> bool:
        """Plan to remove all under a folder that is not wanted, if all of it can be saved."""
        steps = {}
        for folder, subfolders, files in os.walk(top):
            for path in (f"{folder}/{name}" for name in (*subfolders, *files) if name != DRAFT):
                target = self._targets.paths.get(path)
                if not (target and target.wanted.mode) and path not in self._steps:
                    steps[path] = Change(
                        like._replace(path=path), self._present.of_path(path), NOTHING
                    )
        if not all(is_saved(step.before) for step in steps.values()):
            return False
        self._steps |= steps
        if like.role is Role.FILE:
            for path, step in steps.items():
                if not step.before.is_folder:
                    self._conflicts[path] = f"{self._name(step.key)} (made by someone else)"
        return True

    def _give_up(self, key: Key, why: str) -> None:
        self._plan.unrestorable.append(f"{self._name(key)} ({why})")
        if key.path in self._steps:
            self._steps = {p: s for p, s in self._steps.items() if not is_within(p, key.path)}

    def _spare_folders_in_use(self) -> None:
        """Keep a folder that the agent made, if something that stays has been put in it."""
        for path in sorted(self._steps, reverse=True):
            step = self._steps[path]
            if not step.before.is_folder or step.after.mode:
                continue
            with suppress(OSError):
                inside = (f"{path}/{name}" for name in os.listdir(path) if name != DRAFT)
                if not all(p in self._steps and not self._steps[p].after.mode for p in inside):
                    del self._steps[path]
                    self._spared.add(path)

    def _add_folders_above(self) -> None:
        """Make the folders that restored paths need, unless something else stands there."""
        for path, step in sorted(self._steps.items()):
            if not step.after.mode:
                continue
            missing, folder = [], os.path.dirname(path)
            while not (there := self._will_be(folder)).mode:
                missing.append(folder)
                folder = os.path.dirname(folder)
            if there.is_folder:
                for each in missing:
                    key = step.key._replace(path=each)
                    self._steps[each] = Change(key, self._present.of_path(each), _NEW_FOLDER)
            else:
                why = f"{relative(folder, self._plan.root)} is no longer a folder"
                self._plan.unrestorable.append(f"{self._name(step.key)} ({why})")
                del self._steps[path]

    def _will_be(self, path: str) -> State:
        return self._steps[path].after if path in self._steps else self._present.of_path(path)

    def _plan_entry(self, target: Target) -> None:
        key, folder = target.key, target.key.git_folder
        if any(is_within(folder, top) for top in self._left_alone):
            return
        if not self._will_be(f"{folder}/HEAD").mode:
            if f"{folder}/HEAD" not in self._steps:
                self._give_up(key, "its repository is no longer there")
            return
        if is_same(key, target.wanted, target.expected) and not target.is_interrupted:
            return
        if self._present.is_in_use_outside(key, self._plan.root):
            was = f"; it was at {target.wanted.blob[:10]}" if target.wanted.mode else ""
            self._give_up(key, f"it is checked out outside the project{was}")
            return
        current = self._present.of_entry(key)
        step = Change(key, current or NOTHING, target.wanted, seq=target.seq)
        # If its list comes back as a file first, what is there now says nothing.
        is_replaced = folder in self._targets.repositories or f"{folder}/index" in self._steps
        if is_replaced or current is None:
            self._plan.steps.append(step)
        elif not is_same(key, current, target.wanted):
            self._plan.steps.append(step)
            if why := _conflict(target, is_as_left=is_same(key, current, target.expected)):
                self._plan.conflicts.append(f"{self._name(key)} ({why})")

    def _name(self, key: Key) -> str:
        return name_of(key, self._plan.root)


def _conflict(target: Target, *, is_as_left: bool) -> str:
    """Return how someone else has had a hand in what is to be replaced, or ""."""
    if not is_as_left:
        return "changed since the call"
    if target.is_interrupted:
        return "someone else changed it too, between two calls"
    return target.doubt
