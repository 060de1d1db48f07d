"""A console from start to end, with the gate that it holds meanwhile."""

import asyncio
import gc

from bouncer.console.app import Console, Ending
from bouncer.core.calls import Mode
from bouncer.core.gate.running import on_termination, open_gate
from bouncer.core.util.folders import Folders


def run_console(folders: Folders, flag: Mode | None, *, with_demo: bool) -> int | None:
    """For the holder of the pipe's lock. Returns the exit status, or None after Ctrl-Z."""
    gc.freeze()  # so that no collection pauses the loop to go through all that was imported
    gc.enable()
    console = asyncio.run(_run(folders, flag, with_demo=with_demo))
    return None if console.return_value is Ending.SUSPEND else console.return_code or 0


async def _run(folders: Folders, flag: Mode | None, *, with_demo: bool) -> Console:
    async with open_gate(folders, has_console=True) as service:
        console = Console(service.services, with_demo=with_demo)
        await console.controls.start(flag)
        on_termination(console.exit)
        closed = asyncio.Event()
        watch = asyncio.create_task(service.run_until(closed))
        watch.add_done_callback(lambda _: None if closed.is_set() else console.exit())
        await console.run_async()
        closed.set()
        await watch
        return console
