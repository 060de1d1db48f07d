"""Serves the machine's own pipe folder, and that of each container."""

import asyncio
import os
import resource
from contextlib import suppress
from pathlib import Path

from bouncer.core.pipe.containers import containers_beside
from bouncer.core.pipe.inbox import Handler, Inbox

_CONTAINER_CHECK = 1.0
_OPEN_FILES = 8192


class Server:
    """Serves every pipe folder. Only the holder of the lock may open one."""

    def __init__(self, folder: Path, handler: Handler) -> None:
        self._own = Inbox(folder, handler)
        self._containers_folder = containers_beside(folder)
        self._handler = handler
        self._containers: dict[str, Inbox] = {}
        self.bell = self._own.bell
        self.asked_to_hand_over = self._own.asked_to_hand_over  # which no container can ask for

    @property
    def last_request_at(self) -> float:
        return max(inbox.last_request_at for inbox in (self._own, *self._containers.values()))

    def spooled(self) -> list[str]:
        """Return the ids of the calls that no gate has finished with."""
        return [name for inbox in (self._own, *self._find_containers()) for name in inbox.spooled()]

    def open(self) -> None:
        _allow_many_files()
        self._own.open()
        (self.bell.parent / "fault").unlink(missing_ok=True)
        self._listen_to_containers()

    async def close(self) -> None:
        self._next_check.cancel()
        await asyncio.gather(*(inbox.close() for inbox in (self._own, *self._containers.values())))

    def _find_containers(self) -> list[Inbox]:
        with suppress(OSError):
            for name in set(os.listdir(self._containers_folder)) - set(self._containers):
                self._containers[name] = Inbox(self._containers_folder / name, self._handler, name)
        return list(self._containers.values())

    def _listen_to_containers(self) -> None:
        """Listen on each container's folder, and schedule the next check.

        One can be added at any time, and whatever it does to its folder harms only itself.
        """
        for inbox in self._find_containers():
            with suppress(OSError):
                if not inbox.is_listening:
                    inbox.open()
        loop = asyncio.get_running_loop()
        self._next_check = loop.call_later(_CONTAINER_CHECK, self._listen_to_containers)


def _allow_many_files() -> None:
    """Raise the limit on open files.

    Each waiting call holds one open, and the usual limit is 1,024, or 256 on macOS.
    """
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
