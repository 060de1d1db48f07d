"""Waiting for a condition. A test waits for state that it can see, never for time to pass."""

import asyncio
import inspect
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


def until_equal(read, expected, seconds=SECONDS):
    """Poll until `read()` returns what is expected. A failure shows what it returned instead."""
    give_up_at = time.monotonic() + seconds
    while (found := read()) != expected:
        assert time.monotonic() < give_up_at, f"waited for {expected!r}, and last read {found!r}"
        time.sleep(0.02)


async def eventually(condition, seconds=SECONDS):
    """Poll as `until` does, while the event loop goes on running. `condition` may be async."""
    async with asyncio.timeout(seconds):
        while True:
            result = condition()
            if inspect.iscoroutine(result):
                result = await result
            if result:
                return result
            await asyncio.sleep(0.005)
