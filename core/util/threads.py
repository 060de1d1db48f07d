"""Keep long work off the event loop, and short work on it."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

SMALL_INPUT = 2 * 1024
"""Up to this many characters, the trip to a thread would cost more than the work."""


async def run_off_loop_if_large(size: int, work: Callable[[], T]) -> T:
    """Run `work`, in a thread if its input is so large that it would hold up other calls."""
    if size <= SMALL_INPUT:
        return work()
    return await asyncio.to_thread(work)
