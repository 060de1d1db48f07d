"""The gate's end of the line to one waiting client."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from bouncer.core.pipe import protocol
from bouncer.core.pipe.protocol import FrameKind, Request

BEAT = 1.0
_FULL_PIPE_PATIENCE = 5.0


class Caller:
    """Acknowledges the request, beats until closed, and resolves `gone` if the client leaves."""

    def __init__(self, folder: Path, request: Request) -> None:
        self._id = request.id
        self._spool = f"{folder}/{request.id}.call"
        self._fifo = f"{folder}/{request.reply_to}.reply"
        self._owns_fifo = request.reply_to == request.id
        self._loop = asyncio.get_running_loop()
        self.gone: asyncio.Future[None] = self._loop.create_future()
        try:
            self._line = os.open(self._fifo, os.O_WRONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
        except OSError:
            self._line = -1
        self.signal("ack")
        self._next_beat = self._loop.call_later(BEAT, self._beat)

    def signal(self, kind: FrameKind) -> None:
        with suppress(BlockingIOError):  # a full pipe says as much as one more frame would
            self._write(next(protocol.frames(self._id, kind)))

    def is_present(self) -> bool:
        """A client that shares its FIFO between calls withdraws one by removing the spool file."""
        if os.path.exists(self._spool):
            self.signal("beat")
        else:
            self._mark_gone()
        return not self.gone.done()

    async def reply(self, kind: FrameKind, body: bytes) -> None:
        """Send the last word and tidy up. Until then, another gate could take the call over."""
        self._next_beat.cancel()
        give_up_at = self._loop.time() + _FULL_PIPE_PATIENCE
        for frame in protocol.frames(self._id, kind, body):
            while self._loop.time() < give_up_at:
                with suppress(BlockingIOError):
                    self._write(frame)
                    break
                await asyncio.sleep(0.002)
        for path in (self._spool, self._fifo) if self._owns_fifo else (self._spool,):
            with suppress(FileNotFoundError):
                os.unlink(path)

    def close(self) -> None:
        self._next_beat.cancel()
        if self._line >= 0:
            os.close(self._line)

    def _beat(self) -> None:
        if self.is_present():
            self._next_beat = self._loop.call_later(BEAT, self._beat)

    def _write(self, frame: bytes) -> None:
        try:
            os.write(self._line, frame)
        except BlockingIOError:
            raise
        except OSError:
            self._mark_gone()

    def _mark_gone(self) -> None:
        if not self.gone.done():
            self.gone.set_result(None)
