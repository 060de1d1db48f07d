"""Whether the person is at the console, as far as their keys tell."""

import time
from enum import StrEnum

from bouncer.core.store.database import Database

_ABSENCE_SECONDS = 300
"""A pause between two keys that counts as having been away."""


class Away(StrEnum):
    """What the person has chosen for the asks that come while they are away."""

    HOLD = "hold"
    REFUSE = "refuse"


class Presence:
    def __init__(self, database: Database) -> None:
        self._run = database.run
        self.away: Away | None = None
        self.has_let_one_lapse = False
        """An ask has timed out, and no key has been pressed since."""
        self.has_phone = False
        """A phone is paired, so an ask can reach the person wherever they are."""
        self._last_key_at = 0.0
        self._left_at = 0.0

    @property
    def left_at(self) -> float:
        """When the present or the latest absence began, as a Unix time. 0 if none is known."""
        if time.time() - self._last_key_at > _ABSENCE_SECONDS:
            return self._last_key_at
        return self._left_at

    def leave(self, away: Away) -> None:
        self.away = away
        self._left_at = self._last_key_at = time.time()

    def note_key(self) -> bool:
        """Note that the person is here, and return whether they had been taken to be gone."""
        was_gone = self.away is not None or self.has_let_one_lapse
        self._left_at = self.left_at
        self._last_key_at = time.time()
        self.away, self.has_let_one_lapse = None, False
        return was_gone

    async def load(self) -> None:
        """Take over the last key and the last absence that an earlier console saw."""
        rows = await self._run("SELECT last_key_at, left_at FROM presence")
        self._last_key_at, self._left_at = rows[0]

    async def save(self) -> None:
        statement = "UPDATE presence SET last_key_at = ?, left_at = ?"
        await self._run(statement, self._last_key_at, self._left_at)
