"""One gate to a pipe folder: who holds it, and how another takes it over."""

import fcntl
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from pathlib import Path
from typing import BinaryIO

from bouncer.core.errors import Problem
from bouncer.core.pipe import protocol

_TIMEOUT = 10.0
_TIME_TO_MAKE_WAY = 2.0


class Role(StrEnum):
    CONSOLE = "a console"
    SERVE = "`bouncer serve`"
    BACKGROUND = "a background gate"


class PipeTaken(Problem):
    pass


@contextmanager
def claim(folder: Path, role: Role) -> Iterator[None]:
    """Hold the folder's lock. A background gate is asked to make way; any other is not."""
    make_pipe_folder(folder)
    lock = os.open(folder / "lock", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        give_up_at = time.monotonic() + _TIMEOUT
        while not _try_lock(lock):
            is_final = holder(folder) if role is Role.BACKGROUND else is_held_for_good(folder)
            if is_final or time.monotonic() > give_up_at:
                raise PipeTaken(f"{_written_in_lock(folder)} already holds {folder}")
            if role is not Role.BACKGROUND:
                _ask_to_hand_over(folder)
            time.sleep(0.05 if role is Role.BACKGROUND else 0.005)
        _outwait_gate_without_lock(folder, role)
        terminal = f", on {os.ttyname(0)}" if os.isatty(0) else ""
        os.ftruncate(lock, 0)
        os.write(lock, f"{role} (process {os.getpid()}{terminal})".encode())
        yield
    finally:
        os.close(lock)


def _outwait_gate_without_lock(folder: Path, role: Role) -> None:
    """Raise `PipeTaken` if a gate whose lock file was removed is listening, and stays."""
    give_up_at = time.monotonic() + _TIME_TO_MAKE_WAY
    while has_reader(folder / "bell"):
        if role is Role.BACKGROUND or time.monotonic() > give_up_at:
            raise PipeTaken(f"a gate whose lock file was removed already holds {folder}")
        _ask_to_hand_over(folder)
        time.sleep(0.005)


def holder(folder: Path) -> str | None:
    """Return who is listening on the pipe, or None if nobody is."""
    return _written_in_lock(folder) if has_reader(folder / "bell") else None


def is_held_for_good(folder: Path) -> bool:
    """Return whether a gate holds the pipe that will not make way for another."""
    listener = holder(folder)
    return listener is not None and not listener.startswith(Role.BACKGROUND)


def held_since(folder: Path) -> float:
    """Return when the lock was last taken, as a Unix time."""
    return (folder / "lock").stat().st_mtime


def _written_in_lock(folder: Path) -> str:
    with suppress(OSError):
        return (folder / "lock").read_text(errors="replace") or "a gate"
    return "a gate"


def make_pipe_folder(folder: Path) -> None:
    """Make a folder for this user alone, or raise `Problem` if it exists and is not so."""
    for each in (folder.parent, folder):
        each.mkdir(0o700, parents=True, exist_ok=True)
    if not is_private(folder):
        raise Problem(f"{folder} must be a folder of your own with mode 700")


def is_private(folder: Path) -> bool:
    status = folder.lstat()
    return status.st_mode & 0o170777 == stat.S_IFDIR | 0o700 and status.st_uid == os.geteuid()


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _ask_to_hand_over(folder: Path) -> None:
    with suppress(OSError), _open_for_writing(folder / "bell") as bell:
        bell.write(protocol.ring(protocol.HAND_OVER))


def has_reader(fifo: Path) -> bool:
    with suppress(OSError), _open_for_writing(fifo):
        return fifo.is_fifo()
    return False


def _open_for_writing(fifo: Path) -> BinaryIO:
    """Open a FIFO, or raise `OSError` at once if nobody has it open for reading."""
    return open(os.open(fifo, os.O_WRONLY | os.O_NONBLOCK | os.O_NOFOLLOW), "wb", buffering=0)
