"""The requests that lie in a pipe folder."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bouncer.core.pipe import protocol
from bouncer.core.pipe.protocol import Request
from bouncer.core.util.files import open_descriptor, open_regular, write_atomically

_SUFFIXES = ("call", "withdrawn")
"""A client can rename the first to the second at any moment, so they are tried in this order."""
_MAX_VARIABLES = 4 * 1024 * 1024
_NO_ROOM = f"the waiting calls would hold more than {protocol.MAX_HELD // 1024**2} MB"


def ids_in(folder: Path) -> list[str]:
    """Return the ids of the calls that no gate has finished with, oldest first."""
    arrivals = []
    for suffix in _SUFFIXES:
        for path in folder.glob(f"*.{suffix}"):
            with suppress(FileNotFoundError):
                arrivals.append((path.lstat().st_mtime_ns, path.stem))
    return [name for _, name in sorted(arrivals) if protocol.ID.fullmatch(name)]


def read_variables(path: str) -> bytes | None:
    """Return a client's answer to a `need` frame, or None if it has not written one."""
    with suppress(OSError), open_regular(path, follow_links=False) as file:
        return file.read(min(os.fstat(file.fileno()).st_size, _MAX_VARIABLES))
    return None


def read_request(
    folder: Path, request_id: str, container: str | None = None, room: int = 0
) -> Request | None:
    """Return a spooled request, or None if it has no regular file.

    A payload over the limit, or over the `room` that is left, is not even read.
    """
    if (opened := _open_request(folder, request_id)) is None:
        return None
    descriptor, size = opened
    try:
        start = os.read(descriptor, min(size, protocol.MAX_HEADER))
        request = protocol.read_request(request_id, start, container)
        if len(start) == size or request.problem:
            return request
        offset = len(start) - len(request.payload)
        if size - offset > protocol.MAX_PAYLOAD:
            return replace(request, payload=b"", problem=protocol.TOO_LARGE)
        if size - offset > room:
            return replace(request, payload=b"", problem=_NO_ROOM)
        return replace(request, payload=os.pread(descriptor, size - offset, offset))
    finally:
        os.close(descriptor)


def _open_request(folder: Path, request_id: str) -> tuple[int, int] | None:
    for suffix in _SUFFIXES:
        with suppress(OSError):
            return open_descriptor(f"{folder}/{request_id}.{suffix}", follow_links=False)
    return None


def remove_request(folder: Path, request_id: str) -> None:
    """Remove a request's file, whether or not its client has withdrawn it."""
    for suffix in _SUFFIXES:
        with suppress(OSError):
            os.unlink(f"{folder}/{request_id}.{suffix}")
            return


def open_reply_fifo(folder: Path, request: Request) -> int:
    """Open the client's FIFO for writing, or raise `OSError` if the client has left."""
    return os.open(
        f"{folder}/{request.reply_to}.reply", os.O_WRONLY | os.O_NONBLOCK | os.O_NOFOLLOW
    )


def turn_away(folder: Path, cause: str) -> None:
    """Send a fault to every waiting client, for a gate that cannot start.

    The spool files stay, for the next gate to put on record.
    """
    if not folder.is_dir():
        return
    with suppress(OSError):  # for a client that comes too late, and hears nothing
        write_atomically(folder / "fault", cause.encode(errors="replace"))
    told = f"the gate cannot start: {cause}".encode(errors="replace")
    for request_id in ids_in(folder):
        if (request := read_request(folder, request_id)) is None:
            continue
        with suppress(OSError), open(open_reply_fifo(folder, request), "wb", buffering=0) as fifo:
            for frame in protocol.frames(request_id, "fault", told):
                fifo.write(frame)
