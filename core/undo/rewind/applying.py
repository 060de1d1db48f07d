"""Carry out a plan's steps. This is the only part of rewind that writes to the project."""

import errno
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from bouncer.core.errors import Problem, describe
from bouncer.core.undo.checkpoints import git_lists
from bouncer.core.undo.checkpoints.files import Files, state
from bouncer.core.undo.checkpoints.git_lists import (
    INTENT_TO_ADD,
    STASHES,
    GitFolder,
    content_or_nothing,
)
from bouncer.core.undo.checkpoints.model import Change, Role
from bouncer.core.undo.losses.model import STASH
from bouncer.core.undo.rewind.wording import name_of
from bouncer.core.undo.save import state_of
from bouncer.core.undo.store import SnapshotStore
from bouncer.core.undo.writing import PathChange, write_paths
from bouncer.core.util.files import write_atomically
from bouncer.core.util.paths import relative

_PutBack = Callable[[GitFolder, list[Change]], None]
_REFLOG = ("-m", "bouncer rewind")


def check_git_is_idle(steps: Sequence[Change]) -> None:
    for folder in {step.key.git_folder for step in steps if step.key.git_folder}:
        if os.path.exists(lock := f"{folder}/index.lock"):
            raise Problem(f"git is at work ({lock} exists; if no git is running, delete it)")


def save_replaced(store: SnapshotStore, steps: Sequence[Change], files: Files) -> None:
    """Save the files that the steps replace, and that the last checkpoint left out."""
    unsaved = [
        step
        for step in steps
        if step.key.role.is_on_disk and step.before.blob
        if step.before != state(files.get(step.key.path))
    ]
    if not unsaved:
        return
    with store.writing() as writer:
        saved = [state_of(step.key.path, writer.add) for step in unsaved]
        writer.commit_blobs()
    for step, found in zip(unsaved, saved, strict=True):
        if found != step.before:
            raise Problem(f"{step.key.path} is changing")


def apply_steps(store: SnapshotStore, steps: Sequence[Change], root: str) -> list[str]:
    """Take every step that can be taken, and return the others' names, each with the cause."""
    paths = [PathChange(s.key.path, s.before, s.after) for s in steps if s.key.role.is_on_disk]
    with store.reading() as copy:
        failed = write_paths(paths, copy)
    failures = [f"{relative(path, root)} ({why})" for path, why in sorted(failed.items())]
    for (put_back, folder, _), group in _in_groups(steps).items():
        try:
            put_back(GitFolder(folder), group)
        except (Problem, OSError) as error:
            failures += [f"{name_of(step.key, root)} ({describe(error)})" for step in group]
    return failures


def is_out_of_room(failure: str) -> bool:
    """Return whether a step failed for a full disk, and so is worth trying again."""
    return any(failure.endswith(f"({os.strerror(code)})") for code in (errno.ENOSPC, errno.EDQUOT))


def _in_groups(steps: Sequence[Change]) -> dict[tuple[_PutBack, str, str], list[Change]]:
    """Group the steps in git's lists by what takes them in one go."""
    groups: dict[tuple[_PutBack, str, str], list[Change]] = defaultdict(list)
    # Deletions come first, since a branch `a/b` stands in the way of a branch `a`.
    for step in sorted(steps, key=lambda step: bool(step.after.mode)):
        role, name, folder = step.key
        if role is Role.REF:
            groups[_put_ref, folder, name].append(step)
        elif role is Role.INDEX:
            groups[_put_index, folder, ""].append(step)
        elif role is Role.STASH:
            groups[_put_stashes, folder, ""].append(step)
    return groups


def _put_ref(repository: GitFolder, steps: list[Change]) -> None:
    ((key, _, wanted, *_),) = steps
    if key.path == STASH:
        _point_stash(repository, wanted.blob)
    elif wanted.blob.startswith("ref:"):
        repository.run("symbolic-ref", key.path, wanted.blob.removeprefix("ref:").strip())
    elif wanted.mode:
        repository.run("update-ref", "--no-deref", *_REFLOG, "--", key.path, wanted.blob)
    else:
        repository.run("update-ref", "--no-deref", "-d", "--", key.path)


def _put_index(repository: GitFolder, steps: list[Change]) -> None:
    is_sha256 = repository.run("rev-parse", "--show-object-format").strip() == b"sha256"
    no_object = "0" * (64 if is_sha256 else 40)
    rows = [f"0 {no_object}\t{step.key.path}\0" for step in steps]
    by_tag = defaultdict(list)
    for step in steps:
        for entry in filter(None, step.after.blob.split(",")):
            tag = entry[0]
            if tag == INTENT_TO_ADD and not os.path.lexists(
                f"{repository.work_tree()}/{step.key.path}"
            ):
                tag = ""  # git takes that mark only for a file that is there
            by_tag[tag].append(step.key.path)
            if tag != INTENT_TO_ADD:
                rows.append(f"{entry[2:]}\t{step.key.path}\0")
    repository.run("update-index", "-z", "--index-info", stdin=os.fsencode("".join(rows)))
    for option, tags in (("--assume-unchanged", "hs"), ("--skip-worktree", "Ss")):
        if names := [name for tag in tags for name in by_tag[tag]]:
            repository.run("update-index", option, "-z", "--stdin", stdin=_nul_ended(names))
    if names := [f":(literal){name}" for name in by_tag[INTENT_TO_ADD]]:
        options = ("--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul")
        repository.run("add", *options, stdin=_nul_ended(names), work_tree=repository.work_tree())


def _put_stashes(repository: GitFolder, steps: list[Change]) -> None:
    """Write the pile anew. git has no command that puts a stash anywhere but on top."""
    log = Path(repository.path, STASHES)
    found = git_lists.stashes(content_or_nothing(str(log)))
    pile = [(commit, entry.partition(" ")[2]) for commit, entry in found.items()]
    for step in sorted(steps, key=lambda step: (-step.seq, _height(step))):
        pile = [stash for stash in pile if stash[0] != step.key.path]
        if step.after.mode:
            repository.run("cat-file", "-e", step.key.path)
            pile.insert(_height(step), (step.key.path, step.after.blob.partition(" ")[2]))
    if not pile:
        repository.run("update-ref", "-d", STASH)
        return
    # The log goes last, since it is by the log that a killed rewind sees what is left to do.
    _point_stash(repository, pile[-1][0])
    below = ["0" * len(pile[0][0]), *(commit for commit, _ in pile)]
    rows = (f"{old} {commit} {rest}\n" for old, (commit, rest) in zip(below, pile, strict=False))
    write_atomically(log, "".join(rows).encode("latin-1"))


def _point_stash(repository: GitFolder, commit: str) -> None:
    """Set the stashes' ref without touching its log, as `update-ref` would."""
    if commit:
        write_atomically(Path(repository.path, STASH), f"{commit}\n".encode())
    else:
        Path(repository.path, STASH).unlink(missing_ok=True)


def _height(step: Change) -> int:
    return int(step.after.blob.partition(" ")[0]) if step.after.mode else -1


def _nul_ended(names: list[str]) -> bytes:
    return b"".join(os.fsencode(name) + b"\0" for name in names)
