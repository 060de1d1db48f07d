"""How much of an inventory the checkpoint and the snapshot hold. The promise follows this."""

import os
import stat
from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass, field
from enum import IntEnum

from bouncer.core.effects.build_output import is_regenerable
from bouncer.core.settings.undo import MB, UndoSettings
from bouncer.core.undo.checkpoints.scope import git_around, is_git_litter, is_lfs
from bouncer.core.undo.losses.model import Fate, Inventory, Item, Recoverability, RepositoryLoss
from bouncer.core.undo.losses.recoverability import has_secret_name
from bouncer.core.undo.losses.unsaved import why_unsaved
from bouncer.core.util import git
from bouncer.core.util.humanize import counted, first_few
from bouncer.core.util.paths import is_within, relative

_MOST_PRECIOUS_FIRST = (Recoverability.UNIQUE, Recoverability.IGNORED, Recoverability.COMMITTED)
_ONLY_INSIDE = (
    "changes inside the project can be rewound, but not those outside it or to files that"
    " checkpoints leave out"
)


class Coverage(IntEnum):
    NONE = 0
    PARTLY = 1
    FULL = 2


@dataclass
class SnapshotScope:
    """What a snapshot is to save."""

    paths: dict[str, str | None] = field(default_factory=dict)
    """Each path, with the id of the content that will take its place, if that is known."""
    repositories: list[RepositoryLoss] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.paths or self.repositories)


@dataclass(frozen=True)
class SnapshotPlan:
    scope: SnapshotScope
    """What lies outside the folder that checkpoints cover."""
    coverage: Coverage
    reasons: list[str]
    """What is left out, and why."""
    checkpointed: list[str] = field(default_factory=list)
    """The lost files that the checkpoint is expected to hold."""
    uses_checkpoint: bool = False
    """The checkpoint holds some of what is lost: files, git's state, or what is not known yet."""

    @property
    def saves_anything(self) -> bool:
        return bool(self.scope) or self.uses_checkpoint


def plan(inventory: Inventory, settings: UndoSettings, root: str | None = None) -> SnapshotPlan:
    """Choose what to save, the most precious first, and give a reason for all that is left out.

    `root` is the real path of the folder that checkpoints cover. A snapshot takes the rest.
    """
    if not settings.enabled:
        return SnapshotPlan(SnapshotScope(), Coverage.NONE, ["undo.enabled is false"])
    if why := git.obstacle():
        return SnapshotPlan(SnapshotScope(), Coverage.NONE, [why])
    planner = _Planner(inventory, settings, root)
    planner.place_repositories()
    planner.place_files()
    return planner.finish()


class _Planner:
    """Gives each part of an inventory to the checkpoint or the snapshot, or leaves it out."""

    def __init__(self, inventory: Inventory, settings: UndoSettings, root: str | None) -> None:
        self._inventory = inventory
        self._settings = settings
        self._root = root
        limit = min(settings.max_call_mb, settings.max_total_mb)
        self._room = limit * MB
        self._too_much = f"would pass the limit of {limit:g} MB"
        self._scope = SnapshotScope()
        self._checkpointed: list[str] = []
        self._checkpoints_git = False
        self._unsaved: dict[str, str] = {}
        self._reasons: list[str] = []
        self._deleted_outputs = {
            path
            for path in inventory.outputs & inventory.items.keys()
            if stat.S_ISDIR(inventory.items[path].mode) and is_regenerable(os.path.basename(path))
        }
        self._skips_output = bool(inventory.build_folders)

    def place_repositories(self) -> None:
        for loss in self._inventory.repositories.values():
            if not (loss.entries or loss.refs):
                continue
            if self._covers_repository(loss.root):
                self._checkpoints_git = True
            elif loss.size > self._room:
                self._reasons.append(f"its commits and staged changes {self._too_much}")
            else:
                self._scope.repositories.append(loss)
                self._room -= loss.size
        for repository, state in self._inventory.git_states.items():
            if self._covers_repository(repository):
                self._checkpoints_git = True
            else:
                self._reasons.append(f"no snapshot holds {state}")

    def place_files(self) -> None:
        outside = []
        for item in self._inventory.items.values():
            if self._root and is_within(item.path, self._root):
                if item.is_file:
                    self._give_to_checkpoint(item, self._root)
            elif self._is_not_worth_a_snapshot(item):
                self._skips_output |= item.is_lost
            else:
                outside.append(item)
        only_adds = all(item.fate is Fate.MOVED_OR_CREATED and not item.after for item in outside)
        if only_adds and not (self._scope.repositories or self._checkpointed):
            return
        for item in sorted(outside, key=_precedence):
            self._give_to_snapshot(item)

    def finish(self) -> SnapshotPlan:
        inventory = self._inventory
        reasons = [*dict.fromkeys(self._reasons), *self._unsaved_in_words(), *inventory.unknowns]
        # A guess that something may be saved must not soften a loss that is known to be final.
        covers_the_unknown = bool(self._root and inventory.unknowns and not inventory.not_undoable)
        if covers_the_unknown:
            reasons.append(_ONLY_INSIDE)
        if beyond := list(dict.fromkeys(inventory.not_undoable)):
            reasons.append(f"no snapshot holds {first_few(beyond)}")
        altered = [path for path in dict.fromkeys(inventory.altered) if not self._covers(path)]
        if self._root and altered:
            reasons.append(f"nothing takes back what it does to {first_few(altered)}")
        coverage = Coverage.PARTLY if reasons else Coverage.FULL
        if self._skips_output:
            reasons.append("build output, caches, logs and temp files are not saved")
        uses_checkpoint = bool(self._checkpointed) or self._checkpoints_git or covers_the_unknown
        if not reasons:  # empty folders count too
            uses_checkpoint |= any(map(self._covers, inventory.items))
        saves_files = any(item.path in self._scope.paths for item in inventory.lost_files)
        if reasons and not (saves_files or self._scope.repositories or uses_checkpoint):
            return SnapshotPlan(SnapshotScope(), Coverage.NONE, reasons)
        return SnapshotPlan(self._scope, coverage, reasons, self._checkpointed, uses_checkpoint)

    def _covers(self, path: str) -> bool:
        return self._root is not None and is_within(path, self._root)

    def _covers_repository(self, top: str) -> bool:
        """Return whether checkpoints hold the index and refs of the work tree at `top`."""
        if self._root is None or not (repository := git.find(top)):
            return False
        own_top, own_git_folder = git_around(self._root)
        if top != own_top and (
            not self._covers(top) or _outermost(self._inventory.outputs, top, self._root)
        ):
            return False
        common = os.path.realpath(repository.common)
        return self._covers(common) or bool(own_git_folder and is_within(common, own_git_folder))

    def _is_not_worth_a_snapshot(self, item: Item) -> bool:
        if item.is_scratch or item.recoverability is Recoverability.BUILD_OUTPUT:
            return True
        # Outside a repository, only a folder's name can tell build output.
        output = _outermost(self._deleted_outputs, item.path, "/")
        return output is not None and not has_secret_name(item.path)

    def _give_to_checkpoint(self, item: Item, root: str) -> None:
        in_git = "/" + item.path.partition("/.git/")[2]
        if is_git_litter(in_git):
            return
        output = _outermost(self._inventory.outputs, item.path, root)
        if output and not (output == os.path.dirname(item.path) and has_secret_name(item.path)):
            self._skips_output |= item.is_lost
        elif is_lfs(in_git):
            self._reasons.append("Git LFS's objects are not saved")
        elif why := why_unsaved(item, self._settings):
            self._unsaved[item.path] = why
        elif item.is_lost:
            self._checkpointed.append(item.path)

    def _give_to_snapshot(self, item: Item) -> None:
        if why := why_unsaved(item, self._settings):
            self._unsaved[item.path] = why
        elif item.size_to_save > self._room:
            self._unsaved[item.path] = self._too_much
        else:
            self._scope.paths[item.path] = item.after
            self._room -= item.size

    def _unsaved_in_words(self) -> list[str]:
        names = defaultdict(list)
        for path, why in sorted(self._unsaved.items()):
            names[why].append(relative(path, self._root) if self._root else os.path.basename(path))
        return [
            f"{counted(len(some), 'file')} {why} ({first_few(some)})" for why, some in names.items()
        ]


def _precedence(item: Item) -> tuple[int, int]:
    return _MOST_PRECIOUS_FIRST.index(item.recoverability), item.size


def _outermost(among: Set[str], path: str, root: str) -> str | None:
    """Return the outermost of some paths that lies below `root`, and is `path` or holds it."""
    found = None
    while among and len(path) > len(root):
        if path in among:
            found = path
        path = path.rpartition("/")[0]
    return found
