"""From the files that differ between two checkpoints, to the changes that the journal keeps."""

from collections.abc import Iterable, Mapping

from bouncer.core.undo.checkpoints.arrivals import Arrivals
from bouncer.core.undo.checkpoints.files import File, Files, state
from bouncer.core.undo.checkpoints.git_changes import GitChanges, WorkTrees
from bouncer.core.undo.checkpoints.model import SKIPPED, Change, Key, Role
from bouncer.core.undo.checkpoints.scope import may_be_output
from bouncer.core.undo.store import SnapshotStore
from bouncer.core.util.paths import is_within


def changes_between(
    store: SnapshotStore,
    old: Mapping[str, File | None],
    files: Files,
    work_trees: WorkTrees,
    git_top: str,
) -> list[Change]:
    """Return the changes from `old` to `files`. `git_top` is a git folder outside the project."""
    differing = {path: file for path, file in old.items() if _differs(file, files.get(path))}
    arrivals = Arrivals(old, files)
    changes, in_git = [], {}
    for path in sorted(differing):
        before, after = state(differing[path]), state(files.get(path))
        if top := _git_top_of(path, work_trees.root, git_top, before.is_folder or after.is_folder):
            in_git[path] = top
        elif before.blob == SKIPPED:
            changes.append(Change(Key(Role.OUTPUT, path), before, after))
        elif before.mode or after.blob != SKIPPED:
            file = differing[path]
            size = file.size if file and not file.is_folder else 0
            change = Change(Key(Role.FILE, path), before, after)
            changes.append(change._replace(old_size=size, born=arrivals.birth_of(path)))
    return [*changes, *GitChanges(store, files, differing, work_trees).changes(in_git)]


def changes_ignoring(changes: Iterable[Change]) -> bool:
    """Return whether git may now think otherwise of what is build output."""
    for (role, path, _), *_ in changes:
        if role is Role.REPOSITORY or path.endswith(("/.gitignore", "/info/exclude")):
            return True
        if role is Role.INDEX and any(map(may_be_output, path.split("/"))):
            return True
    return False


def _differs(old: File | None, new: File | None) -> bool:
    was_only_copied = old and new and old.is_owed and old.stamp == new.stamp
    return not was_only_copied and state(old) != state(new)


def _git_top_of(path: str, root: str, git_top: str, is_folder: bool) -> str:
    """Return the outermost git folder that a path is or lies in, or "". A `.git` file is none."""
    if git_top and is_within(path, git_top):
        return git_top
    end = (f"{path}/" if is_folder else path).find("/.git/", len(root))
    return path[: end + len("/.git")] if end >= 0 else ""
