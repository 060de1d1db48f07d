"""Putting a snapshot back, after saving what that replaces."""

import os
import uuid
from contextlib import suppress

from bouncer.core.errors import Problem, describe
from bouncer.core.undo.losses.git_queries import Index, LossQueries
from bouncer.core.undo.losses.model import STASH, Ref, RepositoryLoss
from bouncer.core.undo.plan import SnapshotScope
from bouncer.core.undo.restore_plan import (
    RepositoryChange,
    Restoration,
    compare,
    queries_at,
)
from bouncer.core.undo.save import save
from bouncer.core.undo.snapshot import Snapshot
from bouncer.core.undo.store import Copy, SnapshotStore
from bouncer.core.undo.writing import content_of, write_paths
from bouncer.core.util import git


def restore(store: SnapshotStore, shown: Restoration, undo_id: str = "") -> Snapshot:
    """Restore a snapshot as the person was shown it, and return one that undoes this undo.

    `undo_id` stands in that one for a call's id.
    """
    restoration = compare(store, shown.snapshot)
    if newer := set(restoration.conflicts) - set(shown.conflicts):
        raise Problem(f"nothing was restored, since there is a new conflict: {min(newer)}")
    for change in restoration.repositories:
        lock = f"{queries_at(change.saved.root).own_folder()}/index.lock"
        if os.path.exists(lock):
            raise Problem(f"nothing was restored, since git is at work: {lock} exists")
    try:
        replaced = _save_replaced(store, restoration, undo_id or uuid.uuid4().hex)
    except (Problem, OSError) as error:
        why = describe(error)
        raise Problem(f"nothing was restored: what it replaces cannot be saved ({why})") from None
    try:
        with store.reading() as copy:
            if failures := write_paths(restoration.paths, copy):
                path = min(failures)
                raise Problem(f"{restoration.name(path)}: {failures[path]}")
            for change in restoration.repositories:
                _restore_repository(change, copy)
    except (Problem, OSError) as error:
        raise Problem(
            f"the undo stopped part of the way ({describe(error)}). Both snapshots are kept:"
            f" `bouncer undo {shown.snapshot.id}` goes on, `bouncer undo {replaced.id}` goes back"
        ) from None
    return replaced


def _save_replaced(store: SnapshotStore, restoration: Restoration, undo_id: str) -> Snapshot:
    scope = SnapshotScope({change.path: change.wanted.blob for change in restoration.paths})
    for change in restoration.repositories:
        saved = change.saved
        index = Index({name: rows for name, rows in saved.entries.items() if rows})
        entries = {name: index.id_of(name) for name in change.entries}
        refs = [ref._replace(value=current, after=ref.value) for ref, current in change.refs]
        scope.repositories.append(RepositoryLoss(saved.root, entries, set(entries), refs))
    undone = restoration.snapshot
    summary = f"What the undo of {undone.id} replaced"
    snapshot = Snapshot(undo_id, undone.project, f"bouncer undo {undone.id}", summary)
    return save(store, snapshot, scope)[0]


def _restore_repository(change: RepositoryChange, copy: Copy) -> None:
    queries = queries_at(change.saved.root)
    if change.saved.pack:
        queries.run("unpack-objects", "-q", stdin=content_of(change.saved.pack, copy))
    if change.entries and not _restore_index_file(queries, change, copy):
        _restore_entries(queries, change)
    for ref, current in sorted(change.refs, key=lambda each: each.ref.height):
        _restore_ref(queries, ref, current)


def _restore_index_file(queries: LossQueries, change: RepositoryChange, copy: Copy) -> bool:
    """Put the very same index file back, and return whether that could be done.

    It cannot if that would also take back what has been staged since.
    """
    saved = change.saved
    if not saved.index:
        return False
    index = f"{queries.own_folder()}/index"
    lock = f"{index}.lock"
    with open(lock, "xb") as file:  # git's own way of replacing it
        try:
            copy(saved.index, file)
            file.flush()
            os.utime(lock, (saved.index_time,) * 2)  # git doubts entries as new as the file
            wanted = {n: e for n, e in (queries.index().entries | saved.entries).items() if e}
            with suppress(git.GitFailed):  # the other half of a split index may have expired
                if LossQueries(queries.folder, queries.deadline, lock).index().entries == wanted:
                    os.replace(lock, index)
                    return True
        except BaseException:
            os.unlink(lock)
            raise
    os.unlink(lock)
    return False


def _restore_entries(queries: LossQueries, change: RepositoryChange) -> None:
    removal = "0 " + "0" * len(queries.empty_tree())
    rows = [f"{removal}\t{name}\0" for name in change.entries]
    rows += [f"{e}\t{name}\0" for name in change.entries for e in change.saved.entries[name]]
    queries.run("update-index", "-z", "--index-info", stdin=os.fsencode("".join(rows)))


def _restore_ref(queries: LossQueries, ref: Ref, current: str) -> None:
    if ref.name == STASH:
        _restore_stash(queries, ref, current)
    elif ref.value.startswith("refs/"):
        queries.run("symbolic-ref", ref.name, ref.value)
    elif ref.value:
        _point(queries, ref)
    else:
        queries.run("update-ref", "--no-deref", "-d", ref.name, current)


def _restore_stash(queries: LossQueries, ref: Ref, current: str) -> None:
    stashes = queries.stashes()
    if not ref.value:
        _drop_stash(queries, [stash.value for stash in stashes].index(current))
        return
    _point(queries, ref)
    # git only pushes on top. Each that belongs above is pushed again before its old entry goes.
    above = [stash for stash in stashes if stash.height >= ref.height]
    for stash in reversed(above):
        _point(queries, stash)
        _drop_stash(queries, len(above) + 1)


def _drop_stash(queries: LossQueries, number: int) -> None:
    queries.run("stash", "drop", "--quiet", f"stash@{{{number}}}")


def _point(queries: LossQueries, ref: Ref) -> None:
    """Point a ref at its saved value."""
    # This fails if an ancestor has been pruned, which would leave a ref that git cannot follow.
    queries.run("rev-list", "--objects", "--quiet", ref.value, "--not", "--all")
    options = ("--no-deref", "--create-reflog", "-m", ref.message or "bouncer undo")
    queries.run("update-ref", *options, ref.name, ref.value)
