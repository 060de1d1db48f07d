"""The gate's connection to one waiting client."""

import asyncio
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from bouncer.core.pipe import protocol, spool
from bouncer.core.pipe.protocol import FrameKind, Request

BEAT = 1.0
_FULL_PIPE_TIMEOUT = 5.0
_LOOK_AGAIN = 0.1


class Caller:
    """Acknowledges a request, sends heartbeats, and resolves `gone` if the client leaves."""

    def __init__(self, folder: Path, request: Request) -> None:
        self._id = request.id
        self._folder = folder
        self._spool = f"{folder}/{request.id}.call"
        self._variables = f"{folder}/{request.id}.vars"
        self._environment = request.environment
        self._looked_up = request.looked_up
        self._rung: asyncio.Future[None] | None = None
        self._is_sending = False
        self._fifo = f"{folder}/{request.reply_to}.reply"
        self._owns_fifo = request.reply_to == request.id
        self._loop = asyncio.get_running_loop()
        self.gone: asyncio.Future[None] = self._loop.create_future()
        try:
            self._descriptor = spool.open_reply_fifo(folder, request)
        except OSError:
            self._descriptor = -1
        self._signal_unless_withdrawn("ack")
        self._next_beat = self._loop.call_later(BEAT, self._beat)

    def signal(self, kind: FrameKind) -> None:
        """Send a frame that has no body, unless the FIFO is full or busy."""
        if self._is_sending:
            return  # any other frame would end the body that is on its way
        with suppress(BlockingIOError):  # unread frames already show that the gate is alive
            self._write(next(protocol.frames(self._id, kind)))

    def is_present(self) -> bool:
        """Send a heartbeat, and return whether the client is still waiting."""
        self._signal_unless_withdrawn("beat")
        return not self.gone.done()

    def _signal_unless_withdrawn(self, kind: FrameKind) -> None:
        """Send a frame that has no body, or resolve `gone` if the call was withdrawn.

        A client that shares its FIFO between calls withdraws one by renaming or removing its file.
        """
        if os.path.exists(self._spool):
            self.signal(kind)
        else:
            self._mark_gone()

    def on_ring(self) -> None:
        """Handle a repeated ring, which withdraws the call, answers a `need`, or checks on us."""
        if self.is_present() and self._rung and not self._rung.done():
            self._rung.set_result(None)

    async def look_up(self, names: Iterable[str]) -> Mapping[str, str]:
        """Return the agent's variables, after asking the client for any of `names` not yet sought.

        Only what is asked for ever touches the disk.
        """
        if self._looked_up is not None and (missing := set(names) - self._looked_up):
            self._looked_up |= missing
            _remove(self._variables)  # an answer to an earlier gate
            await self._send("need", " ".join(sorted(missing)).encode())
            found = protocol.variables_in(protocol.fields_in(await self._answer_to_need()))
            self._environment = {**self._environment, **found}
        return self._environment

    async def _answer_to_need(self) -> bytes:
        """Wait for the client's variables. A closing gate hears no bell, so it also polls."""
        while (answer := spool.read_variables(self._variables)) is None and not self.gone.done():
            self._rung = self._loop.create_future()
            await asyncio.wait([self._rung], timeout=_LOOK_AGAIN)
        _remove(self._variables)
        return answer or b""

    async def reply(self, kind: FrameKind, body: bytes) -> None:
        """Send the final frame and remove the call's files.

        Until then, another gate could take the call over.
        """
        self._next_beat.cancel()
        await self._send(kind, body)
        spool.remove_request(self._folder, self._id)
        if self._owns_fifo:
            _remove(self._fifo)

    async def _send(self, kind: FrameKind, body: bytes) -> None:
        give_up_at = self._loop.time() + _FULL_PIPE_TIMEOUT
        self._is_sending = True
        for frame in protocol.frames(self._id, kind, body):
            while self._loop.time() < give_up_at:
                with suppress(BlockingIOError):
                    self._write(frame)
                    break
                await asyncio.sleep(0.002)
        self._is_sending = False

    def close(self) -> None:
        self._next_beat.cancel()
        if self._descriptor >= 0:
            os.close(self._descriptor)

    def _beat(self) -> None:
        if self.is_present():
            self._next_beat = self._loop.call_later(BEAT, self._beat)

    def _write(self, frame: bytes) -> None:
        try:
            os.write(self._descriptor, frame)
        except BlockingIOError:
            raise
        except OSError:
            self._mark_gone()

    def _mark_gone(self) -> None:
        if not self.gone.done():
            self.gone.set_result(None)


def _remove(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)
