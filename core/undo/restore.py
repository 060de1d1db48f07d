"""Putting a snapshot back, after saving what that replaces."""

import io
import os
import stat
import tempfile
import uuid
from contextlib import suppress

from bouncer.core.errors import Problem, describe
from bouncer.core.undo.losses.git_queries import Reader
from bouncer.core.undo.losses.model import ABSENT, STASH, Ref, RepositoryLoss
from bouncer.core.undo.plan import Scope
from bouncer.core.undo.restore_plan import (
    PathChange,
    RepositoryChange,
    Restoration,
    compare,
    reader_at,
)
from bouncer.core.undo.save import save
from bouncer.core.undo.snapshot import Snapshot
from bouncer.core.undo.store import Copy, Store
from bouncer.core.util import git


def restore(store: Store, shown: Restoration) -> Snapshot:
    """Gives the snapshot that undoes this undo."""
    restoration = compare(store, shown.snapshot)
    if newer := set(restoration.conflicts) - set(shown.conflicts):
        raise Problem(f"nothing was restored, since there is a new conflict: {min(newer)}")
    for change in restoration.repositories:
        if os.path.exists(lock := f"{reader_at(change.saved.root).own_folder()}/index.lock"):
            raise Problem(f"nothing was restored, since git is at work: {lock} exists")
    try:
        replaced = _save_replaced(store, restoration)
    except (Problem, OSError) as error:
        why = describe(error)
        raise Problem(f"nothing was restored: what it replaces cannot be saved ({why})") from None
    try:
        with store.reading() as copy:
            _restore_paths(restoration.paths, copy)
            for change in restoration.repositories:
                _restore_repository(change, copy)
    except (Problem, OSError) as error:
        raise Problem(
            f"the undo stopped part of the way ({describe(error)}). Both snapshots are kept:"
            f" `bouncer undo {shown.snapshot.id}` goes on, `bouncer undo {replaced.id}` goes back"
        ) from None
    return replaced


def _save_replaced(store: Store, restoration: Restoration) -> Snapshot:
    scope = Scope({change.path: change.wanted.blob for change in restoration.paths})
    for change in restoration.repositories:
        saved = change.saved
        entries = {
            n: saved.entries[n][0].split()[1] if saved.entries[n] else ABSENT
            for n in change.entries
        }
        refs = [ref._replace(value=current, after=ref.value) for ref, current in change.refs]
        scope.repositories.append(RepositoryLoss(saved.root, entries, set(entries), refs))
    undone = restoration.snapshot
    summary = f"What the undo of {undone.id} replaced"
    snapshot = Snapshot(uuid.uuid4().hex, undone.project, f"bouncer undo {undone.id}", summary)
    return save(store, snapshot, scope)[0]


def _restore_paths(changes: list[PathChange], copy: Copy) -> None:
    for path, current, wanted in reversed(changes):
        if current.is_folder:
            os.rmdir(path)
        elif current.mode and not wanted.blob:
            os.unlink(path)
    for path, _, wanted in changes:
        if wanted.is_folder:
            os.mkdir(path, 0o700)
        elif stat.S_ISLNK(wanted.mode):
            with suppress(FileNotFoundError):
                os.unlink(path)
            os.symlink(_content(wanted.blob, copy), path)
        elif wanted.blob:
            _write(path, wanted.mode, wanted.blob, copy)
    for path, _, wanted in reversed(changes):  # last, since a folder may be read-only
        if wanted.is_folder:
            os.chmod(path, stat.S_IMODE(wanted.mode))


def _content(blob: str, copy: Copy) -> bytes:
    copy(blob, content := io.BytesIO())
    return content.getvalue()


def _write(path: str, mode: int, blob: str, copy: Copy) -> None:
    descriptor, draft = tempfile.mkstemp(dir=os.path.dirname(path), prefix=".bouncer-undo.")
    try:
        with open(descriptor, "wb") as file:
            copy(blob, file)
        os.chmod(draft, stat.S_IMODE(mode))
        os.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise


def _restore_repository(change: RepositoryChange, copy: Copy) -> None:
    reader = reader_at(change.saved.root)
    if change.saved.pack:
        reader.run("unpack-objects", "-q", stdin=_content(change.saved.pack, copy))
    if change.entries and not _restore_index_file(reader, change, copy):
        _restore_entries(reader, change)
    for ref, current in sorted(change.refs, key=lambda each: each.ref.height):
        _restore_ref(reader, ref, current)


def _restore_index_file(reader: Reader, change: RepositoryChange, copy: Copy) -> bool:
    """The very same file, unless that would also take back what has been staged since."""
    saved = change.saved
    if not saved.index:
        return False
    index = f"{reader.own_folder()}/index"
    with open(lock := f"{index}.lock", "xb") as file:  # git's own way of replacing it
        try:
            copy(saved.index, file)
            file.flush()
            os.utime(lock, (saved.index_time,) * 2)  # git doubts entries as new as the file
            wanted = {n: e for n, e in (reader.index().entries | saved.entries).items() if e}
            with suppress(git.GitFailed):  # the other half of a split index may have expired
                if Reader(reader.folder, reader.deadline, lock).index().entries == wanted:
                    os.replace(lock, index)
                    return True
        except BaseException:
            os.unlink(lock)
            raise
    os.unlink(lock)
    return False


def _restore_entries(reader: Reader, change: RepositoryChange) -> None:
    removal = "0 " + "0" * len(reader.empty_tree())
    rows = [f"{removal}\t{name}\0" for name in change.entries]
    rows += [f"{e}\t{name}\0" for name in change.entries for e in change.saved.entries[name]]
    reader.run("update-index", "-z", "--index-info", stdin=os.fsencode("".join(rows)))


def _restore_ref(reader: Reader, ref: Ref, current: str) -> None:
    if ref.name == STASH:
        _restore_stash(reader, ref, current)
    elif ref.value.startswith("refs/"):
        reader.run("symbolic-ref", ref.name, ref.value)
    elif ref.value:
        _point(reader, ref)
    else:
        reader.run("update-ref", "--no-deref", "-d", ref.name, current)


def _restore_stash(reader: Reader, ref: Ref, current: str) -> None:
    stashes = reader.stashes()
    if not ref.value:
        _drop_stash(reader, [stash.value for stash in stashes].index(current))
        return
    _point(reader, ref)
    # git only pushes on top. Each that belongs above is pushed again before its old entry goes.
    above = [stash for stash in stashes if stash.height >= ref.height]
    for stash in reversed(above):
        _point(reader, stash)
        _drop_stash(reader, len(above) + 1)


def _drop_stash(reader: Reader, number: int) -> None:
    reader.run("stash", "drop", "--quiet", f"stash@{{{number}}}")


def _point(reader: Reader, ref: Ref) -> None:
    # This fails if an ancestor has been pruned, which would leave a ref that git cannot follow.
    reader.run("rev-list", "--objects", "--quiet", ref.value, "--not", "--all")
    options = ("--no-deref", "--create-reflog", "-m", ref.message or "bouncer undo")
    reader.run("update-ref", *options, ref.name, ref.value)
