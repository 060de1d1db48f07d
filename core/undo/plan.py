"""How much of an inventory fits in a snapshot. The promise and the saving both follow this."""

import os
import shutil
from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum

from bouncer.core.settings.undo import MB, UndoSettings
from bouncer.core.undo.losses.model import Fate, Inventory, Item, Recoverability, RepositoryLoss
from bouncer.core.undo.losses.recoverability import is_sensitive
from bouncer.core.util.humanize import counted, first_few

_MOST_PRECIOUS_FIRST = (Recoverability.UNIQUE, Recoverability.IGNORED, Recoverability.COMMITTED)


class Coverage(IntEnum):
    NONE = 0
    PARTLY = 1
    FULL = 2


@dataclass
class SnapshotScope:
    """What to save."""

    paths: dict[str, str | None] = field(default_factory=dict)
    """Each path, with the id of the content that will take its place, if that is known."""
    repositories: list[RepositoryLoss] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.paths or self.repositories)


@dataclass(frozen=True)
class SnapshotPlan:
    scope: SnapshotScope
    coverage: Coverage
    reasons: list[str]
    """What is left out, and why."""


def plan(inventory: Inventory, settings: UndoSettings) -> SnapshotPlan:
    """Choose what to save, the most precious first, and give a reason for all that is left out."""
    if not settings.enabled:
        return SnapshotPlan(SnapshotScope(), Coverage.NONE, ["undo.enabled is false"])
    if not shutil.which("git"):
        return SnapshotPlan(
            SnapshotScope(), Coverage.NONE, ["snapshots need git, which is not installed"]
        )
    scope, reasons = _within_limits(inventory, settings)
    reasons += inventory.gaps
    if inventory.not_undoable:
        reasons.append(f"no snapshot holds {first_few([*dict.fromkeys(inventory.not_undoable)])}")
    coverage = Coverage.PARTLY if reasons else Coverage.FULL
    if inventory.build_folders or any(
        item.recoverability is Recoverability.BUILD_OUTPUT for item in inventory.lost_files
    ):
        reasons.append("ignored build output is not saved")
    saves_files = any(item.path in scope.paths for item in inventory.lost_files)
    if reasons and not (saves_files or scope.repositories):
        return SnapshotPlan(SnapshotScope(), Coverage.NONE, reasons)
    return SnapshotPlan(scope, coverage, reasons)


def _within_limits(inventory: Inventory, settings: UndoSettings) -> tuple[SnapshotScope, list[str]]:
    limit = min(settings.max_call_mb, settings.max_total_mb)
    too_much = f"would pass the limit of {limit:g} MB"
    scope, room, reasons = SnapshotScope(), limit * MB, []
    for loss in inventory.repositories.values():
        if loss.size > room:
            reasons.append(f"its commits and staged changes {too_much}")
        elif loss.entries or loss.refs:
            scope.repositories.append(loss)
            room -= loss.size
    left_out: Counter[str] = Counter()
    items = (
        item for item in inventory.items.values() if item.recoverability in _MOST_PRECIOUS_FIRST
    )
    for item in sorted(items, key=_precedence):
        if why := _objection(item, settings):
            left_out[why] += 1
        elif item.size > room:
            left_out[too_much] += 1
        else:
            scope.paths[item.path] = item.after
            room -= item.size
    only_adds = all(
        i.fate is Fate.MOVED_OR_CREATED and not i.after for i in inventory.items.values()
    )
    if only_adds and not scope.repositories:
        scope.paths.clear()
    return scope, reasons + [f"{counted(number, 'file')} {why}" for why, number in left_out.items()]


def _precedence(item: Item) -> tuple[int, int]:
    return _MOST_PRECIOUS_FIRST.index(item.recoverability), item.size


def _objection(item: Item, settings: UndoSettings) -> str:
    """Return why an item cannot be saved, or "" if it can."""
    is_bulky = (
        item.recoverability is Recoverability.IGNORED and item.size > settings.max_ignored_mb * MB
    )
    if is_bulky and not is_sensitive(item.path):
        return f"that git ignores would each take over {settings.max_ignored_mb:g} MB"
    if item.size and not (os.access(item.path, os.R_OK) or os.path.islink(item.path)):
        return "cannot be read"
    return ""
