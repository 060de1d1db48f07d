"""The gate that a hook starts when none is listening: no screen, and no mode on.

Run as `python -m bouncer.core.background DATA_FOLDER CONFIG_FOLDER`.
"""

import sys
import time
from contextlib import suppress
from pathlib import Path

from bouncer.core.errors import describe
from bouncer.core.files import write_atomically
from bouncer.core.folders import CORE, Folders
from bouncer.core.pipe.lock import PipeTaken, Role, claim

IDLE_SECONDS = 30 * 60


def main(folders: Folders, idle_seconds: float = IDLE_SECONDS) -> None:
    # The lock comes before the slow imports, since many hooks may each start a gate at once.
    with suppress(PipeTaken), claim(folders.pipe, Role.BACKGROUND):
        try:
            import asyncio

            asyncio.run(_serve(folders, idle_seconds))
        except Exception as error:
            if folders.pipe.is_dir():  # where the client looks when it hears nothing
                write_atomically(folders.pipe / "fault", describe(error).encode(errors="replace"))


async def _serve(folders: Folders, idle_seconds: float) -> None:
    code = _code_stamp()
    from bouncer.core.service import on_termination, open_service

    async with open_service(folders, is_attended=False) as service:
        stop = service.server.asked_to_hand_over
        on_termination(stop.set)

        def is_done() -> bool:
            idle = time.monotonic() - service.server.last_request_at
            return idle > idle_seconds or _code_stamp() != code

        await service.run_until(stop, is_done)


def _code_stamp() -> object:
    """Changes when the package is upgraded or removed: installers write every file anew."""
    try:
        status = (CORE / "__init__.py").stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_ctime_ns


if __name__ == "__main__":
    main(Folders(*map(Path, sys.argv[1:3])))
