"""Waiting for a condition. A test waits for state that it can see, never for time to pass."""

import asyncio
import time

SECONDS = 60
"""Only a failing test waits this long, so it is set for the slowest machine."""


def until(condition, seconds=SECONDS):
    """Poll until `condition()` is true, and return its value."""
    give_up_at = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up_at, "timed out"
        time.sleep(0.02)
    return result


async def eventually(condition, seconds=SECONDS):
    """Poll as `until` does, while the event loop goes on running."""
    async with asyncio.timeout(seconds):
        while not (result := condition()):
            await asyncio.sleep(0.005)
    return result
