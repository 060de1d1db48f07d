"""Taking a snapshot. It only reads the user's files and repositories."""

import io
import os
import stat
import time
from collections.abc import Callable
from dataclasses import replace
from typing import IO

from bouncer.core.observe.links import Links
from bouncer.core.undo.losses.git_discards import objects_behind
from bouncer.core.undo.losses.git_queries import LossQueries, as_lines, blob_hash, literally
from bouncer.core.undo.losses.model import ABSENT, RepositoryLoss
from bouncer.core.undo.losses.survey import is_folder
from bouncer.core.undo.plan import SnapshotScope
from bouncer.core.undo.snapshot import (
    NOTHING,
    Manifest,
    SavedPath,
    SavedRepository,
    Snapshot,
    State,
)
from bouncer.core.undo.store import SnapshotStore, Writer
from bouncer.core.util.files import open_regular
from bouncer.core.util.humanize import counted

NO_HURRY = 600.0
_COPYING_SHARE = 0.8
"""The share of the time for copying. The rest is kept for git to finish."""
_LEAST_TIME = 1.0


def save(
    store: SnapshotStore, snapshot: Snapshot, scope: SnapshotScope, seconds: float = NO_HURRY
) -> tuple[Snapshot, bool]:
    """Save the scope, and return the snapshot and whether all of it was saved in time.

    Raise `Problem` or `OSError` if it cannot be saved at all.
    """
    started, manifest, links = time.monotonic(), Manifest(), Links()
    with store.writing(max(seconds, _LEAST_TIME)) as writer:
        for loss in scope.repositories:
            queries = LossQueries(loss.root, started + seconds)
            manifest.repositories.append(_save_repository(writer, queries, loss))
        for path, after in scope.paths.items():
            if time.monotonic() - started > seconds * _COPYING_SHARE:
                break
            folder = os.path.dirname(path)
            state = state_of(path, writer.add) if links.real(folder) == folder else NOTHING
            manifest.paths[path] = SavedPath(state, after)
        if missed := len(scope.paths) - len(manifest.paths):
            reasons = (f"time ran out with {counted(missed, 'file')} to go", snapshot.left_out)
            snapshot = replace(snapshot, left_out="; ".join(filter(None, reasons)))
        manifest.paths |= _folders_above(manifest.paths)
        return writer.commit(snapshot, manifest), not missed


def state_of(path: str, identify: Callable[[IO[bytes], int], str]) -> State:
    """Return what is at a path. `identify` turns contents and their size into an id."""
    try:
        mode = os.lstat(path).st_mode
    except (FileNotFoundError, NotADirectoryError):
        return NOTHING
    if stat.S_ISLNK(mode):
        target = os.readlink(os.fsencode(path))
        return State(mode, identify(io.BytesIO(target), len(target)))
    if not stat.S_ISREG(mode):
        return State(mode)
    with open_regular(path, follow_links=False) as file:
        return State(mode, identify(file, os.fstat(file.fileno()).st_size))


def identify(source: IO[bytes], size: int) -> str:
    """Return the id that these contents would have in the store."""
    digest = blob_hash(size)
    while chunk := source.read(1 << 20):
        digest.update(chunk)
    return digest.hexdigest()


def _folders_above(paths: dict[str, SavedPath]) -> dict[str, SavedPath]:
    """Return the folders above the paths. git removes emptied ones, and makes missing ones."""
    above: dict[str, SavedPath] = {}
    for path in paths:
        while (path := os.path.dirname(path)) not in paths and path not in above:
            if is_folder(path) or not os.path.lexists(path):
                above[path] = SavedPath(state_of(path, lambda *_: ABSENT), ABSENT)
    return above


def _save_repository(writer: Writer, queries: LossQueries, loss: RepositoryLoss) -> SavedRepository:
    saved = SavedRepository(loss.root, {}, loss.entries, loss.refs)
    if objects := objects_behind(queries, loss):
        options = ("--revs", "--stdout", "--quiet", "--window=0")
        pack = queries.run("pack-objects", *options, stdin=as_lines(objects))
        saved = replace(saved, pack=writer.add_bytes(pack))
    if loss.entries:
        entries = queries.index(literally(list(loss.entries))).entries
        saved = replace(saved, entries={name: entries.get(name, []) for name in loss.entries})
        if os.path.exists(index := f"{queries.own_folder()}/index"):
            blob = state_of(index, writer.add).blob
            saved = replace(saved, index=blob, index_time=os.path.getmtime(index))
    return saved
