"""Indexing and pruning, in the background of a running gate."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from bouncer.core.errors import describe
from bouncer.core.settings.log import LogSettings
from bouncer.core.store import index
from bouncer.core.store.database import Damaged
from bouncer.core.store.log import Log
from bouncer.core.store.pruning import prune, step

_REST_SECONDS = 1.0
_LONGEST_SLEEP = 3600


@asynccontextmanager
async def upkeep(
    log: Log, limits: Callable[[], LogSettings | None], on_problem: Callable[[str], object]
) -> AsyncIterator[None]:
    """Index and prune the log in the background. While `limits` gives None, nothing is pruned."""
    task = asyncio.create_task(_keep_up(log, limits, on_problem))
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


async def tidy(log: Log, limits: LogSettings | None) -> None:
    """Index the whole backlog, then prune."""
    while await step(log, index.take_in):
        pass
    if limits:
        await prune(log, limits)


async def _keep_up(
    log: Log, limits: Callable[[], LogSettings | None], on_problem: Callable[[str], object]
) -> None:
    told = None
    while True:
        await asyncio.sleep(_REST_SECONDS)
        log.has_news.clear()
        try:
            try:
                await tidy(log, limits())
            except Damaged as damage:
                await log.database.recover(damage)
        except Exception as error:  # the gate goes on, and so does the next round
            if (cause := describe(error)) != told:
                on_problem(f"The log was not indexed or pruned: {cause}")
            told = cause
        with suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_SLEEP):
                await log.has_news.wait()
