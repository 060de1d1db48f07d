"""How the judge has fared: its denies, the pauses that they cause, and its last failures."""

import json
import time
from typing import NamedTuple

from bouncer.core.calls import Session
from bouncer.core.judge.trace import JudgeTrace
from bouncer.core.store.memory import Memory

MAX_IN_A_ROW = 3
MAX_IN_SESSION = 20

_ALL = Session("", "")
"""Holds what `bouncer judge status` must find without knowing the sessions."""
_DENIES, _PAUSES, _FAILURES = "judge.denies", "judge.pauses", "judge.failures"


class Failure(NamedTuple):
    time: float
    cause: str


class DenyBreaker:
    """Pauses auto mode for a session after too many denies, as a circuit breaker does."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    async def pauses(self) -> dict[Session, str]:
        """Return each paused session, with the reason."""
        stored = await self._memory.recall(_ALL, _PAUSES)
        return {Session(*json.loads(key)): why for key, why in stored.items()}

    async def count_deny(self, session: Session) -> str | None:
        """Count a deny. If it pauses the session, return the reason."""
        counts = await self._memory.recall(session, _DENIES)
        in_a_row, total = counts.get("in_a_row", 0) + 1, counts.get("total", 0) + 1
        await self._memory.remember(session, _DENIES, {"in_a_row": in_a_row, "total": total})
        if total >= MAX_IN_SESSION:
            why = f"{total} denies in this session"
            await self._memory.forget(session, _DENIES)
        elif in_a_row >= MAX_IN_A_ROW:
            why = f"{in_a_row} denies in a row"
        else:
            return None
        await self._memory.remember(_ALL, _PAUSES, {json.dumps(session): why})
        return why

    async def end_streak(self, session: Session) -> None:
        await self._memory.forget(session, _DENIES, ["in_a_row"])

    async def resume(self, session: Session) -> None:
        await self._memory.forget(_ALL, _PAUSES, [json.dumps(session)])
        await self.end_streak(session)

    async def forget(self, session: Session) -> None:
        await self.resume(session)
        await self._memory.forget(session, _DENIES)

    async def failures(self) -> dict[str, Failure]:
        """Return the last failure of each model."""
        stored = await self._memory.recall(_ALL, _FAILURES)
        return {entry: Failure(*failure) for entry, failure in stored.items()}

    async def note_failures(self, trace: JudgeTrace) -> None:
        failed = {each.model: (time.time(), each.failure) for each in trace.tried if each.failure}
        await self._memory.remember(_ALL, _FAILURES, failed)
