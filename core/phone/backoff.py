"""How long to wait before the server is tried again."""

import asyncio

from bouncer.core.phone.ntfy import Fault

FIRST_SECONDS = 1.0

_LONGEST = 30
_RATE_LIMITED = 5
"""By default, the server grants one more request every five seconds."""


class Backoff:
    """Doubles the pause after each failure in a row, up to a limit."""

    def __init__(self) -> None:
        self._factor = 1

    def reset(self) -> None:
        self._factor = 1

    async def wait(self, fault: Fault) -> None:
        if fault is Fault.RATE_LIMITED:
            self._factor = max(self._factor, _RATE_LIMITED)
        await asyncio.sleep(FIRST_SECONDS * self._factor)
        self._factor = min(self._factor * 2, _LONGEST)
