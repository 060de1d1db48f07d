"""What git destroys when it writes a commit's files into a work tree and its submodules."""

import os

from bouncer.core.calls import UNKNOWN
from bouncer.core.undo.losses.git_queries import SUBMODULE, blob_hash
from bouncer.core.undo.losses.model import ABSENT, Fate, Ref
from bouncer.core.undo.losses.survey import Survey, is_folder
from bouncer.core.util.files import read_regular

_MAX_COMPARED = 1_000_000


class WorkTree:
    """Adds git's writes in the work tree at `root` to a survey. Pathspecs start at `cwd`."""

    def __init__(self, survey: Survey, root: str, cwd: str) -> None:
        self._survey = survey
        self._root = root
        self._queries = survey.queries(cwd)
        self._loss = survey.repository(root)

    def target(self, revision: str) -> str:
        """Return the commit that files are taken from. HEAD stands in for one that is not known."""
        is_fetched = revision.startswith("FETCH_HEAD")
        target = "" if UNKNOWN in revision or is_fetched else self._queries.commit(revision)
        if not target and revision != "HEAD":
            self._survey.gap("the commit that it takes files from is not known yet")
            return self._queries.commit("HEAD")
        return target

    def submodules(self) -> list[str]:
        """Return the folder of each submodule that is checked out, nested ones included."""
        folders = []
        for name in self._queries.submodules(None):
            if inner := self._inside(name):
                folders += [inner._root, *inner.submodules()]
        return folders

    def replace_files(
        self, source: str | None, pathspecs: list[str], *, stages: bool, removes: bool
    ) -> None:
        """Survey files written from a commit, the empty tree (`ABSENT`) or the index (None)."""
        index = self._queries.index(pathspecs)
        incoming = {} if source is None else self._queries.differences(source, pathspecs)
        changed = {name: after for name, after in incoming.items() if after or removes}
        if stages and changed:
            staged = self._queries.differences(self._queries.commit("HEAD"), pathspecs)
            self._loss.entries |= changed
            self._loss.staged |= changed.keys() & staged.keys() & index.entries.keys()
        written = {name: index.id_of(name) for name in index.modified} | incoming
        for name, after in written.items():
            if (after or removes) and not index.entries.get(name, [""])[0].startswith(SUBMODULE):
                self.write(name, after)

    def reset_submodules(self, tree: str | None, pathspecs: list[str], is_recursive: bool) -> None:
        """Survey each submodule's reset to the commit that `tree`, or the index, has for it."""
        for name, commit in self._queries.submodules(tree, pathspecs).items():
            if inner := self._inside(name):
                inner._detach_at(commit, is_recursive)

    def write(self, name: str, after: str) -> None:
        """Survey one file that git writes or removes. It clears away whatever is in the way."""
        path = self._root
        for part in name.split("/")[:-1]:
            if not is_folder(path := os.path.join(path, part)):
                if after:
                    self._survey.delete(path, is_recursive=False)
                    self._survey.add(os.path.join(self._root, name), Fate.MOVED_OR_CREATED, after)
                return
        path = os.path.join(self._root, name)
        if is_folder(path):
            if after:
                self._survey.delete_folder(path)
                self._survey.inventory.items[path].after = after
        elif after:
            fate = Fate.MOVED_OR_CREATED if _holds(path, after) else Fate.OVERWRITTEN
            self._survey.add(path, fate, after)
        else:
            self._survey.delete(path, is_recursive=False)

    def obstacle_to(self, name: str) -> str | None:
        """Return the name of what lies where git would write this file, or None."""
        parts = name.split("/")
        for length in range(1, len(parts) + 1):
            path = os.path.join(self._root, *parts[:length])
            if length == len(parts) or not is_folder(path):
                break
        return "/".join(parts[:length]) if os.path.lexists(path) else None

    def _detach_at(self, commit: str, is_recursive: bool) -> None:
        head = self._queries.commit("HEAD")
        target = self.target(commit) if commit else ABSENT
        if branch := self._queries.branch():
            self._loss.refs.append(Ref("HEAD", branch, target or None))
        elif head != target:
            self._loss.refs.append(Ref("HEAD", head, target or None))
        self.replace_files(target, [], stages=True, removes=True)
        if is_recursive:
            self.reset_submodules(target, [], is_recursive)

    def _inside(self, submodule: str) -> "WorkTree | None":
        """Return a submodule's work tree, or None if it is not checked out."""
        folder = os.path.join(self._root, submodule)
        if not (is_folder(folder) and os.path.lexists(f"{folder}/.git")):
            return None
        self._survey.count()
        return WorkTree(self._survey, folder, folder)


def _holds(path: str, blob: str) -> bool:
    """Return whether a small regular file already has this blob's content."""
    if os.path.islink(path) or not os.path.isfile(path) or os.path.getsize(path) > _MAX_COMPARED:
        return False
    content = read_regular(path, _MAX_COMPARED) or b""
    digest = blob_hash(len(content))
    digest.update(content)
    return digest.hexdigest() == blob
