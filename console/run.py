"""A console from start to end, with the gate that it holds meanwhile."""

import asyncio
import gc

from bouncer.console.app import Console, Ending
from bouncer.console.terminal.relay import exit_even_if_stalled
from bouncer.console.terminal.splash import Splash
from bouncer.core.calls import Mode
from bouncer.core.gate.controls import Controls
from bouncer.core.gate.running import on_termination, open_gate
from bouncer.core.gate.state import GateState
from bouncer.core.util.folders import Folders


def run_console(
    folders: Folders, flag: Mode | None, splash: Splash, *, with_demo: bool
) -> int | None:
    """Run a console, and return its exit status, or None after Ctrl-Z.

    The caller must hold the pipe's lock.
    """
    gc.freeze()  # so that no collection pauses the loop to go through all that was imported
    gc.enable()
    console = asyncio.run(_run(folders, flag, splash, with_demo=with_demo))
    if console.return_value is Ending.SUSPEND:
        return None
    if console.return_value is Ending.TERMINATED:
        exit_even_if_stalled()
    return console.return_code or 0


async def _run(folders: Folders, flag: Mode | None, splash: Splash, *, with_demo: bool) -> Console:
    async with open_gate(folders, has_console=True) as gate:
        console = Console(
            GateState(gate.services), Controls(gate.services), splash=splash, with_demo=with_demo
        )
        await console.controls.start(flag)
        on_termination(lambda: console.exit(Ending.TERMINATED))
        await gate.warn_of_git()
        closed = asyncio.Event()
        watch = asyncio.create_task(gate.run_until(closed))

        def exit_if_gate_failed(_: object) -> None:
            if not closed.is_set():
                console.exit()

        watch.add_done_callback(exit_if_gate_failed)
        await console.run_async()
        closed.set()
        await watch
        return console
