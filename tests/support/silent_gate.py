"""A gate that queues asks which nobody ever answers, in a process of its own and with no screen."""

import asyncio
import re
import sys
from pathlib import Path

from bouncer.core.gate.running import open_gate
from bouncer.core.pipe.lock import Role, claim
from bouncer.core.util.folders import Folders
from tests.support.waiting import until


def open_silent_gate(world, *limits):
    """`limits` are options of the shell's `ulimit`."""
    script = "".join(f"ulimit {limit}; " for limit in limits) + 'exec "$@"'
    argv = ["sh", "-c", script, "sh", sys.executable, "-m", __name__]
    gate = world.spawn(argv, {"PYTHONPATH": str(Path(__file__).parents[2])})
    until(lambda: world.gate_pid() == gate.pid, 60)
    return gate


def peak_megabytes(process):
    return (
        int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024
    )


async def _serve(folders):
    async with open_gate(folders, has_console=True) as service:
        await service.run_until(asyncio.Event())


if __name__ == "__main__":
    with claim(Folders.from_environment().pipe, Role.CONSOLE):
        asyncio.run(_serve(Folders.from_environment()))
