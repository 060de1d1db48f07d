"""Notice edits to the config between calls, so that the console can announce them."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterable
from contextlib import aclosing

from watchfiles import awatch

from bouncer.core.config.loader import Configs
from bouncer.core.config.sources import MAX_BYTES
from bouncer.core.util.files import read_regular

_RECHECK_MS = 1000


async def changes(configs: Configs) -> AsyncIterator[set[str]]:
    """Yield the paths whose content has changed, without end.

    A project's file is watched from when that project first comes into use.
    """
    seen = _contents(configs.files)
    while True:
        folders = _folders(configs.files)
        # Folders, since an editor may save by renaming. The time-out also covers a file system
        # that sends no events, and the files that come into use meanwhile.
        events = awatch(
            *folders,
            watch_filter=lambda change, path: path.endswith((".toml", "trust.json")),
            recursive=False,
            debounce=200,
            rust_timeout=_RECHECK_MS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        try:
            async with aclosing(events):
                async for _ in events:
                    before, seen = seen, _contents(configs.files)
                    if changed := {path for path in before if before[path] != seen[path]}:
                        yield changed
                    if _folders(seen) != folders:
                        break
        except* (FileNotFoundError, RuntimeError):
            # A folder has just gone, or watchfiles has met a file whose name is not UTF-8.
            await asyncio.sleep(_RECHECK_MS / 1000)


def _folders(paths: Iterable[str]) -> set[str]:
    """Return the nearest folder that exists, of each path and of what it links to."""
    folders = set()
    for path in paths:
        for folder in {os.path.dirname(path), os.path.dirname(os.path.realpath(path))}:
            while not os.path.isdir(folder):
                folder = os.path.dirname(folder)
            folders.add(folder)
    return folders


def _contents(paths: Iterable[str]) -> dict[str, bytes | int | None]:
    """Return each file's content, None if it is missing, or the number of the error."""
    contents: dict[str, bytes | int | None] = {}
    for path in paths:
        try:
            contents[path] = read_regular(path, MAX_BYTES)
        except OSError as error:
            contents[path] = error.errno
    return contents
