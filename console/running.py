"""A console from start to end, with the gate that it holds meanwhile."""

import asyncio
import gc

from bouncer.console.app import Console, Ending
from bouncer.console.terminal import stop_until_foreground
from bouncer.core import ruling
from bouncer.core.calls import Mode
from bouncer.core.folders import Folders
from bouncer.core.pipe.lock import Role, claim
from bouncer.core.service import on_termination, open_service


def run_console(folders: Folders, flag: Mode | None, *, with_demo: bool) -> int:
    """Returns the exit status. A stopped process answers nobody, so Ctrl-Z lets go of the pipe."""
    ruling.warm_up()  # while the gate before this one still answers
    gc.freeze()  # so that no collection pauses the loop to go through all that was imported
    gc.enable()
    while True:
        with claim(folders.pipe, Role.CONSOLE):
            console = asyncio.run(_run(folders, flag, with_demo=with_demo))
        if console.return_value is not Ending.SUSPEND:
            return console.return_code or 0
        stop_until_foreground()
        flag, with_demo = None, False


async def _run(folders: Folders, flag: Mode | None, *, with_demo: bool) -> Console:
    async with open_service(folders, is_attended=True) as service:
        console = Console(service.gate, with_demo=with_demo)
        await console.controls.start(flag)
        on_termination(console.exit)
        closed = asyncio.Event()
        watch = asyncio.create_task(service.run_until(closed))
        watch.add_done_callback(lambda _: None if closed.is_set() else console.exit())
        await console.run_async()
        closed.set()
        await watch
        return console
