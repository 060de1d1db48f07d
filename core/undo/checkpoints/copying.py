"""Copy files into the store, each as it was at one moment. It only reads the user's files."""

import io
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from types import TracebackType
from typing import IO, Self

from bouncer.core.settings.undo import MB
from bouncer.core.undo.checkpoints.choosing import SMALL
from bouncer.core.undo.checkpoints.files import STAMPED, UNKNOWN_SIZE, File, Rank
from bouncer.core.undo.checkpoints.repositories import GIT_SECONDS
from bouncer.core.undo.losses.git_queries import as_lines, blob_hash
from bouncer.core.undo.store import SnapshotStore, Writer
from bouncer.core.util import git
from bouncer.core.util.files import open_regular

_BATCH_BYTES = 32 * MB
_TRIES = 3
_WAL_HEADER = 32
"""These bytes of a `-wal` change whenever SQLite starts to write it from the top again."""


class Copier:
    """Adds blobs to the store, which has them all once the `with` block has ended.

    git is started only when there is something to add, which most checkpoints do not have.
    """

    def __init__(self, store: SnapshotStore) -> None:
        self._store = store
        self._stack = ExitStack()
        self._writer: Writer | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if self._writer and not error:
            self._stack.callback(self._writer.commit_blobs)
        # A broken pipe means that git has died, and the store then raises git's own complaint.
        self._stack.__exit__(kind, error, traceback)

    def copy(self, group: Mapping[str, File]) -> dict[str, File]:
        """Copy one file, or the files of one database, and return them as they were copied.

        Return nothing if they cannot be read, or keep changing.
        """
        for _ in range(_TRIES):
            try:
                header = _wal_header(group)
                copied = {path: self._copy(path, file) for path, file in group.items()}
                # While SQLite only adds to a `-wal`, that has every page which the database gains.
                if header and header == _wal_header(group):
                    return copied
                if all(_stamp(path) == file.stamp for path, file in copied.items()):
                    return copied
            except BrokenPipeError:
                raise
            except OSError:
                break
        return {}

    def recover(self, folder: str, files: Mapping[str, File]) -> dict[str, File]:
        """Copy from the repository at `folder` the files that changed before they were copied."""
        recovered = {}
        for batch in batches(files):
            asked = as_lines(file.borrowed for file in batch.values())
            with suppress(git.GitFailed):
                answer = git.run(folder, "cat-file", "--batch", stdin=asked, seconds=GIT_SECONDS)
                contents = _objects_in(io.BytesIO(answer))
                for (path, file), content in zip(batch.items(), contents, strict=True):
                    # Another size means that a filter, or a change of line endings, lies between.
                    if content is not None and file.size in (len(content), UNKNOWN_SIZE):
                        recovered[path] = file._replace(blob=self._add(content), borrowed="")
        return recovered

    def _copy(self, path: str, old: File) -> File:
        status = os.lstat(path)
        if stat.S_IFMT(status.st_mode) != stat.S_IFMT(old.mode):
            raise FileNotFoundError(path)
        file = File.of(status, Rank.WORK if old.borrowed else old.rank)
        if old.is_stored and old.stamp == file.stamp and not old.is_recent:
            return old
        if stat.S_ISLNK(file.mode):
            return file._replace(blob=self._add(os.readlink(os.fsencode(path)), old.blob))
        with open_regular(path, follow_links=False) as source:
            if file.size <= SMALL:
                return file._replace(blob=self._add(source.read(file.size), old.blob))
            padded = io.BufferedReader(_Padded(source))
            return file._replace(blob=self._started().add(padded, file.size))

    def _add(self, content: bytes, stored: str = "") -> str:
        """Add a blob and return its id, unless that is the id which is `stored` already."""
        if stored.isalnum():
            digest = blob_hash(len(content))
            digest.update(content)
            if digest.hexdigest() == stored:
                return stored
        return self._started().add_bytes(content)

    def _started(self) -> Writer:
        if self._writer is None:
            self._writer = self._stack.enter_context(self._store.writing())
        return self._writer


class _Padded(io.RawIOBase):
    """Reads a file, and then zeros. git was told the size, and the file may shrink meanwhile."""

    def __init__(self, source: IO[bytes]) -> None:
        self._source = source

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        content = self._source.read(len(buffer)) or bytes(len(buffer))
        buffer[: len(content)] = content
        return len(content)


def batches(files: Mapping[str, File], most: int = 2000) -> Iterator[dict[str, File]]:
    """Split files, in order, into lots that are each quick to copy."""
    batch: dict[str, File] = {}
    size = 0
    for path, file in files.items():
        if batch and (len(batch) >= most or size + file.size > _BATCH_BYTES):
            yield batch
            batch, size = {}, 0
        batch[path] = file
        size += file.size
    if batch:
        yield batch


def _stamp(path: str) -> int:
    return hash(STAMPED(os.lstat(path)))


def _wal_header(group: Mapping[str, File]) -> bytes:
    for path in list(group)[1:]:
        if path.endswith("-wal"):
            with open_regular(path, follow_links=False) as wal:
                return wal.read(_WAL_HEADER)
    return b""


def _objects_in(answer: IO[bytes]) -> Iterator[bytes | None]:
    """Yield each object's contents from what `cat-file --batch` printed, or None if missing."""
    while header := answer.readline():
        size = header.split()[-1]
        yield answer.read(int(size) + 1)[:-1] if size.isdigit() else None
