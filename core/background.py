"""The gate that a hook starts when none is listening: no screen, and no mode on.

Run as `python -m bouncer.core.background DATA_FOLDER CONFIG_FOLDER`.
"""

import gc
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from bouncer.core.errors import Problem, describe
from bouncer.core.pipe import spool
from bouncer.core.pipe.lock import PipeTaken, Role, claim
from bouncer.core.util import search_path
from bouncer.core.util.folders import Folders
from bouncer.core.util.upgrades import is_upgraded

IDLE_SECONDS = 30 * 60


def main(folders: Folders) -> None:
    # The lock comes before the slow imports, since many hooks may each start a gate at once.
    with suppress(PipeTaken), claim(folders.pipe, Role.BACKGROUND):
        try:
            import asyncio

            from bouncer.core.store.pending import RecordsUnlogged

            os.environ["PATH"] = search_path.for_background_gate(folders)
            with suppress(RecordsUnlogged):  # nobody would hear, so the next gate tells
                asyncio.run(_serve(folders))
        except Exception as error:
            spool.turn_away(folders.pipe, describe(error))


async def _serve(folders: Folders) -> None:
    from bouncer.core.gate.running import on_termination, open_gate

    async with open_gate(folders, has_console=False) as gate:
        stop = gate.server.asked_to_hand_over
        on_termination(stop.set)

        def is_done() -> bool:
            idle = time.monotonic() - gate.server.last_request_at
            return idle > IDLE_SECONDS or is_upgraded()

        with suppress(Problem):  # its bell or its log is gone, and the next call starts another
            await gate.run_until(stop, is_done)


if __name__ == "__main__":
    gc.set_threshold(20_000)  # collecting at the usual pace takes a sixth of the start
    main(Folders(*map(Path, sys.argv[1:3])))
