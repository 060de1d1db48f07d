"""A running gate: the log, the gate and the pipe's server, opened and closed together."""

import asyncio
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from bouncer.core import ruling
from bouncer.core.calls import Mode
from bouncer.core.desk import Desk
from bouncer.core.errors import Problem
from bouncer.core.folders import Folders
from bouncer.core.gate import Gate
from bouncer.core.pipe.server import Server
from bouncer.core.store.log import open_log

CHECK_SECONDS = 1.0


@dataclass(frozen=True)
class Service:
    gate: Gate
    server: Server

    async def run_until(
        self, stop: asyncio.Event, is_done: Callable[[], bool] = lambda: False
    ) -> None:
        """Raises `Problem` if the pipe is lost: no gate should look alive and hear nothing."""
        while not stop.is_set() and not is_done():
            if not self.server.is_reachable():
                raise Problem(
                    f"{self.gate.folders.pipe} was removed, so no call can reach this gate"
                )
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), CHECK_SECONDS)


@asynccontextmanager
async def open_service(
    folders: Folders, *, is_attended: bool, mode: Mode = Mode.NORMAL
) -> AsyncIterator[Service]:
    """For the holder of the pipe's lock."""
    ruling.warm_up()
    async with open_log(folders.log) as log:
        gate = Gate(folders, log, Desk(is_attended=is_attended))
        server = Server(folders.pipe, gate.handle)
        await log.abandon_waiting(keep=server.spooled())
        if mode is not Mode.NORMAL:
            await gate.switch_mode(None, mode, f"started with --{mode}")
        server.open()
        try:
            yield Service(gate, server)
        finally:
            gate.desk.close()
            await server.close()
            if gate.modes.is_any_on:
                await gate.switch_mode(None, Mode.NORMAL, "the gate closed")


def on_termination(callback: Callable[[], object]) -> None:
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, callback)
