"""Find what differs from the last checkpoint, from the files' status alone. It opens no file."""

import os
import re
import stat
import time
from collections.abc import Collection
from itertools import dropwhile
from typing import NamedTuple

from bouncer.core.policy.sensitive import is_secret_name
from bouncer.core.settings.undo import MB, UndoSettings
from bouncer.core.undo.checkpoints.files import STAMPED, UNLISTED, File, Files, Rank
from bouncer.core.undo.checkpoints.model import SKIPPED
from bouncer.core.undo.checkpoints.repositories import Repositories
from bouncer.core.undo.checkpoints.scope import (
    Unprotected,
    is_git_litter,
    is_lfs,
    is_output,
    may_be_output,
)
from bouncer.core.undo.losses.recoverability import is_sensitive
from bouncer.core.undo.writing import DRAFT

LARGE = 5 * MB

_OBJECTS = r"(?!.*/refs/).*/objects/(?:[0-9a-f]{2}|pack)"
_is_object_folder = re.compile(_OBJECTS, re.DOTALL).fullmatch


class _Folder(NamedTuple):
    path: str
    git_top: str
    """The `.git` folder that it is or lies in, if any."""
    is_as_listed: bool
    """No name has been added to it or taken from it."""
    is_output: bool = False
    was_hidden: bool = False
    """Its files were left out until now, so those that turn up need not be new."""


class Scan:
    """One walk through a project."""

    def __init__(
        self,
        known: Files,
        repositories: Repositories,
        settings: UndoSettings,
        *,
        own_folder: str,
        is_thorough: bool,
        may_drop: bool,
    ) -> None:
        """A thorough scan asks again what is ignored. Nothing in `own_folder` is looked at.

        Unless `may_drop`, what has been saved stays so, even if it now counts as build output.
        """
        self.found: dict[str, File | None] = {}
        """What is now at each path that differs, but for the `fresh` ones."""
        self.fresh: dict[str, os.stat_result] = {}
        """The new files that are nothing special, which a first scan finds by the thousand."""
        self.started = time.time_ns()
        self.unannounced: set[str] = set()
        """The paths that have only come into view or gone out of it, and have not changed."""
        self._known, self._repositories, self._settings = known, repositories, settings
        self._own_folder, self._is_thorough = own_folder, is_thorough
        self._may_drop = may_drop
        self._large = min(LARGE, settings.max_ignored_mb * MB)
        self._pending: list[_Folder] = []
        self._count = 0

    def walk(self, top: str, *, is_git: bool, is_new: bool) -> None:
        """Walk one folder. Raise `Unprotected` if the project has too many files."""
        parent, _, name = top.rpartition("/")
        above = _Folder(parent, top if is_git else "", is_as_listed=False, was_hidden=is_new)
        try:
            status = os.lstat(top)
        except (FileNotFoundError, NotADirectoryError):
            self._remove(top)
            return
        self._see(above, name, status, self._known.get(top), is_top=True)
        while self._pending:
            folder = self._pending.pop()
            try:
                self._visit(folder)
            except (FileNotFoundError, NotADirectoryError):
                self._remove(folder.path)
            except OSError:
                self._leave_unlisted(folder.path)
            if self._count > self._settings.max_files:
                limit = self._settings.max_files
                raise Unprotected(f"it has over {limit:,} files, which is undo.max_files")

    def forget(self, top: str) -> None:
        """Drop a folder that is no longer the project's."""
        self._remove(top, is_still_there=True)

    def _visit(self, folder: _Folder) -> None:
        inside = self._known.by_folder.get(folder.path, {})
        if folder.git_top and folder.is_as_listed and _is_object_folder(_in_git(folder)):
            return  # objects never change, and there may be many thousands
        descriptor = os.open(folder.path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            names: Collection[str] = inside
            if not folder.is_as_listed:
                names = self._list(folder, descriptor, inside)
            if not folder.git_top:
                self._count += len(names)
            if folder.is_as_listed and not self._is_thorough:
                names = self._pass_over_unchanged(folder, descriptor, inside)
            for name in names:
                self._compare(folder, descriptor, name, inside.get(name))
        finally:
            os.close(descriptor)

    def _pass_over_unchanged(
        self, folder: _Folder, descriptor: int, inside: dict[str, File]
    ) -> list[str]:
        """Return the names that need a closer look. This loop is most of a checkpoint's cost."""
        lstat, differing = os.lstat, []
        try:
            for name, old in inside.items():
                if hash(STAMPED(lstat(name, dir_fd=descriptor))) != old.stamp or old.is_recent:
                    differing.append(name)
                elif old.blob == "" and name != ".git":  # a folder, which is listed as it is
                    self._pending.append(_Folder(f"{folder.path}/{name}", folder.git_top, True))
                elif stat.S_ISDIR(old.mode):
                    differing.append(name)
        except FileNotFoundError:  # it has gone this very moment
            return [*differing, *dropwhile(lambda each: each != name, inside)]
        return differing

    def _compare(self, folder: _Folder, descriptor: int, name: str, old: File | None) -> None:
        try:
            status = os.lstat(name, dir_fd=descriptor)
        except FileNotFoundError:
            self._remove(f"{folder.path}/{name}")
            return
        if not self._is_ordinary(folder, name, status):
            self._see(folder, name, status, old)
        elif not old:
            self.fresh[f"{folder.path}/{name}"] = status
        elif old.is_recent or old.stamp != hash(STAMPED(status)):
            self._see(folder, name, status, old)

    def _is_ordinary(self, folder: _Folder, name: str, status: os.stat_result) -> bool:
        """Return whether it is a file of the kind that is saved whatever git thinks of it."""
        is_small_file = stat.S_ISREG(status.st_mode) and status.st_size <= self._large
        return is_small_file and not (folder.git_top or folder.was_hidden or may_be_output(name))

    def _list(self, folder: _Folder, descriptor: int, inside: dict[str, File]) -> set[str]:
        """Return the names to look at in a folder, and remove those that are no longer there."""
        present = set(os.listdir(descriptor))
        names = present - {DRAFT}
        if folder.is_output:  # no tool could make a secret again
            names = {name for name in names if is_secret_name(name.lower(), is_glob=False)}
        elif folder.git_top:
            paths = {name: f"{_in_git(folder)}/{name}" for name in names}
            names = {n for n, path in paths.items() if not (is_git_litter(path) or is_lfs(path))}
        elif folder.path == os.path.dirname(self._own_folder):
            names.discard(os.path.basename(self._own_folder))
        for name in inside.keys() - names:
            self._remove(f"{folder.path}/{name}", is_still_there=name in present)
        return names

    def _see(
        self,
        folder: _Folder,
        name: str,
        status: os.stat_result,
        old: File | None,
        *,
        is_top: bool = False,
    ) -> None:
        path, mode = f"{folder.path}/{name}", status.st_mode
        if old and stat.S_IFMT(old.mode) != stat.S_IFMT(mode):
            self._remove(path)
            old = None
        if stat.S_ISDIR(mode):
            file = self._see_folder(folder, name, status, old, is_top=is_top)
        elif stat.S_ISREG(mode) or stat.S_ISLNK(mode):
            file = self._see_file(folder, name, status, old)
        else:
            return
        if file != old or (file.is_recent and file.is_stored):
            self.found[path] = file
        if (folder.was_hidden and not old) or (old and _is_reclassified(old, file)):
            self.unannounced.add(path)

    def _see_folder(
        self, parent: _Folder, name: str, status: os.stat_result, old: File | None, *, is_top: bool
    ) -> File:
        path = f"{parent.path}/{name}"
        git_top = parent.git_top or (path if name == ".git" else "")
        is_skipped = not (git_top or is_top) and self._is_output(path, name, old)
        is_settled = old and not old.is_recent and old.blob == (SKIPPED if is_skipped else "")
        if old and is_settled and old.stamp == hash(STAMPED(status)):
            self._pending.append(_Folder(path, git_top, True, is_skipped))
            return old
        was_hidden = parent.was_hidden
        if old:
            was_hidden = old.blob == UNLISTED or (old.blob == SKIPPED and not is_skipped)
        self._pending.append(_Folder(path, git_top, False, is_skipped, was_hidden))
        return File.of(status, Rank.WORK)._replace(blob=SKIPPED if is_skipped else "")

    def _see_file(
        self, folder: _Folder, name: str, status: os.stat_result, old: File | None
    ) -> File:
        path = f"{folder.path}/{name}"
        file = File.of(status, self._rank(folder, path, status.st_size, old))
        if not folder.git_top and self._is_output(path, name, old):
            return file._replace(blob=SKIPPED)
        if not old or old.blob == SKIPPED:
            return file
        if file.rank is Rank.OBJECT and old.size == file.size and old.is_stored:
            return old._replace(is_recent=False)  # git touches an object that it would write again
        if old.stamp != file.stamp:
            return file
        if old.is_recent and old.is_stored:
            return old  # it has to be read again to tell
        rank = old.rank if old.rank is Rank.COMMITTED else file.rank
        return old._replace(is_recent=False, rank=rank)

    def _rank(self, folder: _Folder, path: str, size: int, old: File | None) -> Rank:
        if folder.git_top:
            return Rank.OBJECT if _is_object_folder(_in_git(folder)) else Rank.GIT_STATE
        if size <= self._large:
            return Rank.WORK
        if old and old.size > self._large and not self._is_thorough:
            is_ignored = old.rank is Rank.IGNORED
        else:
            is_ignored = bool(self._repositories.is_ignored(path)) and not is_sensitive(path)
        return Rank.IGNORED if is_ignored else Rank.WORK

    def _is_output(self, path: str, name: str, old: File | None) -> bool:
        if old and not (self._is_thorough and (self._may_drop or old.blob == SKIPPED)):
            return old.blob == SKIPPED
        if not may_be_output(name):
            return False
        return is_output(name, is_ignored=self._repositories.is_ignored(path))

    def _remove(self, top: str, *, is_still_there: bool = False) -> None:
        gone = [top, *self._known.below(top)]
        self.found |= dict.fromkeys(gone)
        if is_still_there:
            self.unannounced.update(gone)

    def _leave_unlisted(self, path: str) -> None:
        if folder := self.found.get(path) or self._known.get(path):
            self.found[path] = folder._replace(blob=folder.blob or UNLISTED)


def _in_git(folder: _Folder) -> str:
    return folder.path[len(folder.git_top) :]


def _is_reclassified(old: File, new: File) -> bool:
    """Return whether a path has only started or stopped to count as build output."""
    if old.blob == SKIPPED:
        return True
    return new.blob == SKIPPED and (new.is_folder or old.stamp == new.stamp)
