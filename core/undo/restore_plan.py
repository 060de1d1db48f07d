"""What restoring a snapshot would change, and which of that is newer work. It changes nothing."""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from bouncer.core.undo.losses.git_queries import LossQueries
from bouncer.core.undo.losses.model import ABSENT, STASH, Ref
from bouncer.core.undo.save import NO_HURRY, identify, state_of
from bouncer.core.undo.snapshot import NOTHING, SavedPath, SavedRepository, Snapshot
from bouncer.core.undo.store import SnapshotStore
from bouncer.core.undo.writing import PathChange
from bouncer.core.util import git
from bouncer.core.util.humanize import counted, first_names
from bouncer.core.util.paths import relative


class RefChange(NamedTuple):
    ref: Ref
    current: str


@dataclass
class RepositoryChange:
    saved: SavedRepository
    entries: list[str] = field(default_factory=list)
    refs: list[RefChange] = field(default_factory=list)


@dataclass
class Restoration:
    """What restoring one snapshot would change. It is false if that is nothing."""

    snapshot: Snapshot
    paths: list[PathChange] = field(default_factory=list)
    """A folder comes before what is in it."""
    repositories: list[RepositoryChange] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.paths or self.repositories)

    def name(self, path: str) -> str:
        return relative(path, self.snapshot.project)

    def changes(self) -> Iterator[tuple[str, list[str]]]:
        """Yield headings for the person, each with the first of the names under it."""
        above = {os.path.dirname(change.path) for change in self.paths}
        listed = [c for c in self.paths if c.path not in above or c.wanted.blob]
        restored = [self._marked(change) for change in listed if change.wanted.mode]
        removed = [self.name(change.path) for change in listed if not change.wanted.mode]
        staged = [name for repository in self.repositories for name in repository.entries]
        for heading, names in (
            (f"Restores {counted(len(restored), 'path')}:", restored),
            (f"Removes {counted(len(removed), 'path')}:", removed),
            (f"Restores {counted(len(staged), 'index entry', 'index entries')}:", staged),
        ):
            if names:
                yield heading, first_names(names)
        for repository in self.repositories:
            yield from ((_describe(change.ref), []) for change in repository.refs)

    def _marked(self, change: PathChange) -> str:
        name = self.name(change.path)
        return f"{name}/" if change.wanted.is_folder else name


def _describe(ref: Ref) -> str:
    if ref.name == STASH:
        return f"{'Restores' if ref.value else 'Drops'} the stash: {ref.message}"
    value = ref.value if ref.value.startswith("refs/") else ref.value[:10]
    return f"Points {ref.name} at {value}" if value else f"Deletes {ref.name}"


def compare(store: SnapshotStore, snapshot: Snapshot) -> Restoration:
    """Compare a snapshot with the disk and its repositories as they are now."""
    manifest, restoration = store.manifest(snapshot), Restoration(snapshot)
    if snapshot.left_out:
        restoration.warnings.append(f"Not in the snapshot: {snapshot.left_out}.")
    _compare_paths(restoration, manifest.paths)
    for saved in manifest.repositories:
        repository = git.find(saved.root)
        if not repository or repository.root != saved.root:
            restoration.warnings.append(f"{saved.root} is no longer a git repository.")
        elif (change := _compare_repository(restoration, saved)).entries or change.refs:
            restoration.repositories.append(change)
    return restoration


def _compare_paths(restoration: Restoration, saved: dict[str, SavedPath]) -> None:
    folders = {"/"}  # real ones: nothing is looked up through a symlink that has appeared since
    for path in sorted(saved):
        wanted, after = saved[path]
        current = state_of(path, identify) if os.path.dirname(path) in folders else NOTHING
        if current.is_folder:
            folders.add(path)
        is_special = wanted.mode and not (wanted.blob or wanted.is_folder)
        if current == wanted or is_special or (current.is_folder and wanted.is_folder):
            continue
        restoration.paths.append(PathChange(path, current, wanted))
        if current.blob not in (ABSENT, wanted.blob, after):
            why = "changed since the call" if after is not None else "may have changed since"
            restoration.conflicts.append(f"{restoration.name(path)} ({why})")
        if current.is_folder and wanted.blob:
            _clear_away(restoration, path, saved)
    restoration.paths.sort()
    _spare_folders_in_use(restoration)


def _clear_away(restoration: Restoration, top: str, saved: dict[str, SavedPath]) -> None:
    """Plan to remove the contents of a folder that stands where a file was."""
    for folder, subfolders, files in os.walk(top):
        for path in (os.path.join(folder, name) for name in (*subfolders, *files)):
            if path not in saved:
                current = state_of(path, identify)
                restoration.paths.append(PathChange(path, current, NOTHING))
                if not current.is_folder:
                    restoration.conflicts.append(f"{restoration.name(path)} (made since the call)")


def _spare_folders_in_use(restoration: Restoration) -> None:
    """Keep a folder that the call made, if something else has been put in it."""
    removed = {change.path for change in restoration.paths if change.wanted == NOTHING}
    for path, current, _ in reversed(restoration.paths):
        is_doomed = current.is_folder and path in removed
        if is_doomed and not removed.issuperset(f"{path}/{name}" for name in os.listdir(path)):
            removed.remove(path)
    restoration.paths = [c for c in restoration.paths if c.wanted != NOTHING or c.path in removed]


def queries_at(root: str) -> LossQueries:
    return LossQueries(root, time.monotonic() + NO_HURRY)


def _compare_repository(restoration: Restoration, saved: SavedRepository) -> RepositoryChange:
    queries, change = queries_at(saved.root), RepositoryChange(saved)
    index = queries.index()
    for name, entries in saved.entries.items():
        if index.entries.get(name, []) != entries:
            change.entries.append(name)
            if index.id_of(name) != saved.entries_after[name]:
                restoration.conflicts.append(f"{name} in the index (staged since the call)")
    for ref in saved.refs:
        if (current := _value_of(queries, ref)) != ref.value:
            change.refs.append(RefChange(ref, current))
            if current not in (ABSENT, ref.after):
                restoration.conflicts.append(f"{ref.name} (has moved to {current[:40]})")
    return change


def _value_of(queries: LossQueries, ref: Ref) -> str:
    if ref.name == STASH:
        commit = ref.value or ref.after or ABSENT
        return commit if commit in (stash.value for stash in queries.stashes()) else ABSENT
    if ref.name == "HEAD":
        return queries.branch() or queries.resolve("HEAD")
    return queries.resolve(ref.name)
