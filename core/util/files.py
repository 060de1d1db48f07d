"""Reading and writing files that people also edit."""

import codecs
import errno
import fcntl
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def decode(content: bytes) -> str:
    """Decode text as editors save it: UTF-8, with or without a BOM, or UTF-16 with one."""
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if is_utf16 else "utf-8-sig")


def open_regular(path: str | Path, *, follow_links: bool = True) -> BinaryIO:
    """Open a regular file to read. Raise `OSError` for anything else, without ever waiting."""
    return open(open_descriptor(path, follow_links=follow_links)[0], "rb")


def open_descriptor(path: str | Path, *, follow_links: bool = True) -> tuple[int, int]:
    """Open a file as `open_regular` does, and return its descriptor and its size.

    It opens first and checks after, so that the path cannot be swapped for a FIFO in between.
    """
    flags = os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY
    if not follow_links:
        flags |= os.O_NOFOLLOW
    try:
        descriptor = os.open(path, flags)
    except ValueError as error:  # the path holds a NUL, so no file has this name
        raise FileNotFoundError(errno.ENOENT, str(error)) from None
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "it is not a regular file")
    return descriptor, status.st_size


def read_whole(path: str | Path) -> bytes:
    """Return all of a regular file, whatever its size. Raise `OSError` for anything else."""
    with open_regular(path) as file:
        return file.read()


def read_regular(path: str | Path, limit: int) -> bytes | None:
    """Return the whole of a regular file, or None if there is no such file.

    Raise `OSError` if it is over `limit` bytes, or is a folder, a FIFO or a device.
    """
    try:
        descriptor, size = open_descriptor(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        if size > limit:
            raise OSError(errno.EFBIG, f"it is over {limit // 1024} KB")
        return os.read(descriptor, size)
    finally:
        os.close(descriptor)


def write_atomically(path: Path, content: bytes) -> None:
    """Replace a file's content in one step. Its mode stays, and a symlink is written through."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        if target.exists():
            os.chmod(draft, target.stat().st_mode)
        os.replace(draft, target)
    finally:
        Path(draft).unlink(missing_ok=True)


def write_private(path: Path, content: bytes) -> None:
    """Write a file, and make the folders that it lacks for this user alone."""
    make_private(path.parent)
    write_atomically(path, content)


def make_private(folder: Path) -> None:
    """Make a folder and its missing parents, each for this user alone."""
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(0o700, exist_ok=True)


@contextmanager
def locked(path: Path, *, is_shared: bool = False) -> Iterator[None]:
    """Hold a lock on a file or a folder that exists, after waiting for it if need be."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH if is_shared else fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
