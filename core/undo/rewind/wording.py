"""Changes in words: what a turn did to git, and what a rewind would do."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from bouncer.core.undo.checkpoints.git_lists import stash_message
from bouncer.core.undo.checkpoints.model import Change, Key, Role
from bouncer.core.util.humanize import counted, first_few
from bouncer.core.util.paths import relative

_MAX_REFS = 10
_DONE = {"add": "Created", "delete": "Deleted", "move": "Moved", "change": "Changed"}
_TO_DO = {"add": "Restores", "delete": "Deletes", "move": "Moves", "change": "Restores"}


def name_of(key: Key, root: str) -> str:
    """Return what a person would call the thing that changed."""
    if key.role.is_on_disk:
        return relative(key.path, root)
    if key.role is Role.INDEX:
        return f"{key.path} in the index{_of_repository(key.git_folder, root)}"
    if key.role is Role.STASH:
        return f"stash {key.path[:10]}{_of_repository(key.git_folder, root)}"
    ref = key.path.replace("refs/heads/", "branch ", 1).replace("refs/tags/", "tag ", 1)
    return f"{ref}{_of_repository(key.git_folder, root)}"


def git_sentences(changes: Iterable[Change], root: str, *, is_done: bool) -> list[str]:
    """Return a sentence for each kind of change to each repository."""
    groups: dict[tuple[str, Role], list[Change]] = defaultdict(list)
    for change in changes:
        groups[change.key.git_folder, change.key.role].append(change)
    verbs = _DONE if is_done else _TO_DO
    return [
        f"{verbs[act]} {what}"
        for (folder, role), group in sorted(groups.items())
        for act, what in _acts(folder, role, group, root)
    ]


def _acts(folder: str, role: Role, group: Sequence[Change], root: str) -> Iterator[tuple[str, str]]:
    where = _of_repository(folder, root)
    if role is Role.REPOSITORY:
        whole = next((_act(change) for change in group if change.key.path == folder), "change")
        yield whole, f"git's folder {relative(folder, root)}"
    elif role is Role.GIT_FILE:
        names = (relative(change.key.path, folder).partition("/")[0] for change in group)
        yield "change", f"git's {first_few(sorted(set(names)), 5)}{where}"
    elif role is Role.INDEX:
        entries = counted(len(group), "index entry", "index entries")
        yield "change", f"{entries}{where}: {first_few([change.key.path for change in group])}"
    elif role is Role.STASH:
        for change in group:
            message = stash_message(change.after.blob or change.before.blob)
            yield _act(change), f"the stash{where}: {message}"
    elif role is Role.REF:
        yield from _ref_acts(group[:_MAX_REFS], root)
        if len(group) > _MAX_REFS:
            yield "change", f"{counted(len(group) - _MAX_REFS, 'more ref')}{where}"


def _ref_acts(changes: Sequence[Change], root: str) -> Iterator[tuple[str, str]]:
    for change in changes:
        name, old, new = name_of(change.key, root), change.before.blob, change.after.blob
        if old and new:
            yield "move", f"{name} from {old[:10]} to {new[:10]}"
        else:
            yield _act(change), f"{name} at {(old or new)[:10]}"


def _act(change: Change) -> str:
    if not change.before.mode:
        return "add"
    return "change" if change.after.mode else "delete"


def _of_repository(git_folder: str, root: str) -> str:
    """Return the words that tell an inner repository from the project's own."""
    name = relative(git_folder, root)
    if name == ".git" or os.path.isabs(name):
        return ""
    return f" of {name.removesuffix('/.git').rpartition('.git/')[2].removeprefix('modules/')}"
