"""Put saved files back on disk. Both an undo and a rewind end here."""

import io
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from bouncer.core.errors import Problem
from bouncer.core.undo.snapshot import State
from bouncer.core.undo.store import Copy

DRAFT = ".bouncer-undo.draft"
"""A file is written under this name and then renamed, so a kill leaves none half written."""


class PathChange(NamedTuple):
    path: str
    current: State
    wanted: State


def write_paths(changes: Sequence[PathChange], copy: Copy) -> dict[str, str]:
    """Make each path as it is wanted, and return those that failed, each with the cause.

    A folder must come before what is in it.
    """
    failures: dict[str, str] = {}

    @contextmanager
    def attempt(path: str) -> Iterator[None]:
        try:
            with _opened_up(os.path.dirname(path)):
                yield
        except OSError as error:
            failures.setdefault(path, error.strerror or str(error))
        except Problem as problem:
            failures.setdefault(path, str(problem))

    for path, current, wanted in reversed(changes):
        if current.is_folder and not wanted.is_folder:
            with attempt(path):
                os.rmdir(path)
        elif current.mode and not current.is_folder and not wanted.blob:
            with attempt(path):
                os.unlink(path)
    for path, current, wanted in changes:
        if wanted.is_folder and current.is_folder:
            with attempt(path):
                os.chmod(path, 0o700)
        elif wanted.mode:
            with attempt(path):
                _make(path, wanted, copy)
    for path, _, wanted in reversed(changes):  # last, since a folder may be read-only
        if wanted.is_folder and path not in failures:
            with attempt(path):
                os.chmod(path, stat.S_IMODE(wanted.mode))
    return failures


def content_of(blob: str, copy: Copy) -> bytes:
    content = io.BytesIO()
    copy(blob, content)
    return content.getvalue()


def remove_draft(folder: str) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        os.unlink(os.path.join(folder, DRAFT))


def _make(path: str, wanted: State, copy: Copy) -> None:
    if wanted.is_folder:
        os.mkdir(path, 0o700)
        return
    folder = os.path.dirname(path)
    draft = os.path.join(folder, DRAFT)
    remove_draft(folder)
    try:
        if stat.S_ISLNK(wanted.mode):
            os.symlink(content_of(wanted.blob, copy), draft)
        else:
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
                copy(wanted.blob, file)
            os.chmod(draft, stat.S_IMODE(wanted.mode))
        os.replace(draft, path)
    except BaseException:
        remove_draft(folder)
        raise


@contextmanager
def _opened_up(folder: str) -> Iterator[None]:
    """Make a read-only folder writable for a moment. Raise `OSError` if it is a link."""
    mode = os.lstat(folder).st_mode
    if not stat.S_ISDIR(mode):
        raise NotADirectoryError(f"{folder} is not a folder")
    if mode & stat.S_IWUSR:
        yield
        return
    os.chmod(folder, stat.S_IMODE(mode) | stat.S_IWUSR)
    try:
        yield
    finally:
        os.chmod(folder, stat.S_IMODE(mode))
