"""Listens on one pipe folder's doorbell, and gives each spooled request to the gate."""

import asyncio
import os
import stat
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bouncer.core.errors import describe
from bouncer.core.pipe import client, protocol, spool
from bouncer.core.pipe.caller import Caller
from bouncer.core.pipe.lock import has_reader
from bouncer.core.pipe.protocol import Request

Handler = Callable[[Request, Caller], Awaitable[bytes]]

_CARRIED = frozenset(name.decode() for name in client.CARRIED)
_LITTER = ("*.part", "*.vars", "*.reply")
_LITTER_AGE = 60
_SWEEP_EVERY = 5.0
_CLOSING_TIMEOUT = 3.0


class Inbox:
    """Serves one pipe folder.

    Whatever the handler raises goes back as a fault. No symlink in the folder is followed.
    """

    def __init__(self, folder: Path, handler: Handler, container: str | None = None) -> None:
        self._folder = folder
        self.bell = folder / "bell"
        self._handler = handler
        self._container = container
        self._doorbell = protocol.Doorbell()
        self._callers: dict[str, Caller] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._held = 0
        self._listening = -1
        self._next_sweep: asyncio.TimerHandle | None = None
        self.last_request_at = time.monotonic()
        self.asked_to_hand_over = asyncio.Event()

    @property
    def is_listening(self) -> bool:
        with suppress(OSError):
            return os.path.samestat(os.fstat(self._listening), self.bell.lstat())
        return False

    def open(self) -> None:
        """Listen on the bell, and take up the requests that are already spooled.

        The bell opens before the scan, and clients spool before they ring, so none is missed.
        """
        self._stop_listening()
        if not (os.path.lexists(self.bell) and stat.S_ISFIFO(self.bell.lstat().st_mode)):
            self.bell.unlink(missing_ok=True)
            os.mkfifo(self.bell, 0o600)
        self._listening = os.open(self.bell, os.O_RDWR | os.O_NONBLOCK | os.O_NOFOLLOW)
        asyncio.get_running_loop().add_reader(self._listening, self._on_ring)
        self._sweep()
        self._scan()

    async def close(self) -> None:
        """Finish what has been rung for. Later callers find no listener, and start a gate."""
        self._stop_listening()
        self._scan()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_CLOSING_TIMEOUT)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def spooled(self) -> list[str]:
        return spool.ids_in(self._folder)

    def _stop_listening(self) -> None:
        if self._next_sweep:
            self._next_sweep.cancel()
        if self._listening >= 0:
            asyncio.get_running_loop().remove_reader(self._listening)
            os.close(self._listening)
            self._listening = -1

    def _on_ring(self) -> None:
        with suppress(BlockingIOError):
            for word in self._doorbell.feed(os.read(self._listening, 1 << 16)):
                if word == protocol.HAND_OVER:
                    self.asked_to_hand_over.set()
                else:
                    self._accept(word)

    def _scan(self) -> None:
        for request_id in self.spooled():
            self._accept(request_id)

    def _accept(self, request_id: str) -> None:
        if caller := self._callers.get(request_id):
            caller.on_ring()
            return
        is_crowded = len(self._callers) >= protocol.MAX_CALLS
        room = 0 if is_crowded else protocol.MAX_HELD - self._held
        if (request := spool.read_request(self._folder, request_id, self._container, room)) is None:
            return  # answered already, or else the client will time out and deny
        if is_crowded:
            problem = f"{protocol.MAX_CALLS} calls are waiting already"
            request = replace(request, payload=b"", problem=problem)
        self._held += len(request.payload)
        self.last_request_at = time.monotonic()
        caller = self._callers[request_id] = Caller(self._folder, request)
        task = asyncio.create_task(self._serve(request, caller))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _serve(self, request: Request, caller: Caller) -> None:
        try:
            request = request.with_variables(await caller.look_up(_CARRIED))
            await caller.reply("done", await self._handler(request, caller))
        except Exception as error:
            await caller.reply("fault", describe(error).encode(errors="replace"))
        finally:
            caller.close()
            del self._callers[request.id]
            self._held -= len(request.payload)

    def _sweep(self) -> None:
        """Remove what killed clients left: unfinished spool files, and FIFOs that nobody reads.

        It schedules the next sweep too, since a payload is not masked and a gate may run for weeks.
        """
        self._next_sweep = asyncio.get_running_loop().call_later(_SWEEP_EVERY, self._sweep)
        for path in [path for pattern in _LITTER for path in self._folder.glob(pattern)]:
            with suppress(OSError):
                age = abs(time.time() - path.lstat().st_mtime)  # the clock may have been set back
                if age > _LITTER_AGE and not has_reader(path):
                    path.unlink()
