"""The pipe's formats: bytes in, frozen values out, with no pipe in sight."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

VERSION = "1"
MAX_PAYLOAD = 32 * 1024 * 1024
MAX_HEADER = 64 * 1024
MAX_CALLS = 1000
MAX_HELD = 4 * MAX_PAYLOAD
"""The most bytes of payload in the calls that one pipe folder has open at once."""
TOO_LARGE = f"its payload is larger than {MAX_PAYLOAD // 1024**2} MB"
PIPE_BUF = 512
"""The most that every platform writes to a FIFO in one piece."""
HAND_OVER = "!hand-over"
"""Rung in place of an id, it asks a gate that a hook started to make way."""

ID = re.compile(r"[A-Za-z0-9_-]{1,64}")

_RING = re.compile(rf"[0-9]+ ({ID.pattern}|{HAND_OVER})".encode())
_FRAME_BODY = PIPE_BUF - 96

FrameKind = Literal["ack", "beat", "wait", "need", "more", "done", "fault"]


@dataclass(frozen=True, slots=True)
class Request:
    id: str
    agent: str
    event: str
    reply_to: str
    deadline: float
    environment: Mapping[str, str] = field(repr=False)
    payload: bytes = field(repr=False)
    problem: str | None = None
    """Why it cannot be served. It is still answered, and still put on record."""
    looked_up: frozenset[str] | None = None
    """The variables that the client sought, set or not. None if it cannot be asked for more."""
    container: str | None = None
    lender: str | None = None
    """The agent for which the hook is registered, once the gate knows that another has run it."""

    def with_variables(self, environment: Mapping[str, str]) -> "Request":
        if environment is self.environment:  # as nearly always
            return self
        return replace(self, environment=environment)


class Doorbell:
    """Splits what is read from the bell into ids. Anything else is dropped."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> list[str]:
        *lines, unfinished = (self._unfinished + data).split(b"\n")
        self._unfinished = unfinished[:PIPE_BUF]
        return [ring[1].decode() for line in lines if (ring := _RING.fullmatch(line))]


def ring(word: str) -> bytes:
    return f"{VERSION} {word}\n".encode()


def fields_in(header: bytes) -> dict[str, str]:
    entries = header.decode(errors="surrogateescape").split("\0")
    return {key: value for key, _, value in (entry.partition("=") for entry in entries)}


def variables_in(fields: Mapping[str, str]) -> dict[str, str]:
    return {key[1:]: value for key, value in fields.items() if key.startswith("$")}


def read_request(request_id: str, spool: bytes, container: str | None = None) -> Request:
    """Parse a spool file: NUL-ended `key=value` fields, an empty field, and the payload."""
    header, _, payload = spool.partition(b"\0\0")
    fields = fields_in(header)
    reply_to, deadline = fields.get("reply", ""), fields.get("deadline", "")
    problem = None
    if fields.get("version") != VERSION:
        problem = f"this gate speaks version {VERSION} of the pipe protocol, and the hook does not"
    elif not re.fullmatch("[0-9]{1,9}", deadline):
        problem = "the hook gave no deadline"
    return Request(
        id=request_id,
        agent=fields.get("agent", ""),
        event=fields.get("event", ""),
        reply_to=reply_to if ID.fullmatch(reply_to) else request_id,
        deadline=0 if problem else float(deadline),
        environment=variables_in(fields),
        payload=payload,
        problem=problem,
        looked_up=frozenset(fields["names"].split()) if "names" in fields else None,
        container=container,
    )


def frames(request_id: str, kind: FrameKind, body: bytes = b"") -> Iterator[bytes]:
    """Yield a message as frames that each fit one atomic write.

    A gate that is killed then never leaves half of a frame.
    """
    for start in range(0, len(body) or 1, _FRAME_BODY):
        piece = body[start : start + _FRAME_BODY]
        is_last = start + _FRAME_BODY >= len(body)
        yield f"{request_id} {kind if is_last else 'more'} {len(piece)}\n".encode() + piece
