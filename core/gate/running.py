"""A running gate: the log, the gate and the pipe's server, opened and closed together."""

import asyncio
import os
import signal
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial

from bouncer.core import ruling
from bouncer.core.budget.workers import WORKERS
from bouncer.core.calls import Mode
from bouncer.core.errors import Problem
from bouncer.core.gate import canary
from bouncer.core.gate.dispatch import Dispatch
from bouncer.core.gate.gate import Gate
from bouncer.core.gate.services import Services, build_services
from bouncer.core.pipe.server import Server
from bouncer.core.policy.model import Policy
from bouncer.core.session.changes import Changes
from bouncer.core.session.notices import Notices
from bouncer.core.settings.log import LogSettings
from bouncer.core.store.log import open_log
from bouncer.core.store.pending import PendingRecords
from bouncer.core.store.upkeep import upkeep
from bouncer.core.util import git
from bouncer.core.util.folders import Folders
from bouncer.core.util.upgrades import is_upgraded

CHECK_SECONDS = 1.0

_WARM_UP_DELAY = 1.0
_THREAD_TURN = 0.001
"""After each system call the loop waits this long for a busy thread. Python's usual is 5 ms."""
_UPGRADED = "bouncer was upgraded, and this gate still runs the old version. Restart it."


@dataclass(frozen=True)
class RunningGate:
    services: Services
    server: Server
    pending: PendingRecords
    bell: os.stat_result
    """The pipe's bell as it was when opened, to tell if it has been replaced."""

    async def warn_of_git(self) -> None:
        """Announce it if git is missing or too old. The rules hold without it."""
        if why := await asyncio.to_thread(git.obstacle):
            self.services.notices.announce(f"Nothing can be rewound: {why}.", is_problem=True)

    async def run_until(
        self, stop: asyncio.Event, is_done: Callable[[], bool] = lambda: False
    ) -> None:
        """Keep watch until `stop` or `is_done`. Raise `Problem` if the bell or the log is gone."""
        is_told_of_upgrade = False
        while not stop.is_set() and not is_done():
            bell = self.server.bell
            if not (bell.exists() and os.path.samestat(bell.stat(), self.bell)):
                raise Problem(f"{bell} was removed, so this gate has closed")
            if not await self.services.log.database.is_in_place():
                raise Problem(f"{self.services.folders.log} was removed, so this gate has closed")
            await self.pending.catch_up()
            if not is_told_of_upgrade and is_upgraded():
                is_told_of_upgrade = True
                self.services.notices.announce(_UPGRADED, is_problem=True)
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), CHECK_SECONDS)


@asynccontextmanager
async def open_gate(folders: Folders, *, has_console: bool) -> AsyncIterator[RunningGate]:
    """Open the log and start to answer calls. The caller must hold the pipe's lock.

    Leaving raises `RecordsUnlogged` if the log has not taken every record.
    """
    sys.setswitchinterval(_THREAD_TURN)
    notices = Notices(Changes())
    report = partial(notices.announce, is_problem=True)
    async with (
        open_log(folders.log, on_damage=report) as log,
        upkeep(log, lambda: _log_limits(services.configs.user()), report),
    ):
        services = build_services(folders, log, notices, has_console=has_console)
        dispatch = Dispatch(services)
        server = Server(folders.pipe, dispatch.handle)
        await dispatch.pending.load()  # first: it may hold the answers to those that still wait
        await log.abandon_waiting(keep=server.spooled())
        services.sessions.heard_at |= await log.last_heard(ignoring_session=canary.SESSION)
        for kept in (services.sessions, services.missed, services.presence):
            await kept.load()
        server.open()
        warming = asyncio.create_task(_warm_up())
        if has_console:
            services.phone.start()
        try:
            yield RunningGate(services, server, dispatch.pending, server.bell.stat())
        finally:
            warming.cancel()
            services.asks.close()
            await server.close()
            unlogged = await dispatch.pending.close()
            await services.phone.close()
            await services.judge.close()
            await services.undo.close()
            services.ruler.close()
            WORKERS.abandon_jobs()
            if has_console:
                with suppress(Problem):  # only the next account of an absence starts too early
                    await services.presence.save()
            if services.modes.is_any_on and not unlogged:
                await Gate(services).switch_mode(None, Mode.NORMAL, "the gate closed")
        if unlogged:
            raise unlogged


async def _warm_up() -> None:
    """Prepare the workers and the shell readers, after a delay for the first call's answer."""
    await asyncio.sleep(_WARM_UP_DELAY)
    with suppress(OSError):  # the first call that needs a worker will say what is wrong
        WORKERS.start()
    await asyncio.to_thread(ruling.warm_up)


def _log_limits(policy: Policy) -> LogSettings | None:
    """Return the log's limits, or None while the config has a fault.

    A typo must not prune the log down to the default size.
    """
    return None if policy.problems else policy.settings.log


def on_termination(callback: Callable[[], object]) -> None:
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, callback)
