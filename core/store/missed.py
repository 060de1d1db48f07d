"""The `missed` table: the asks that nobody answered, and that the person has not dealt with."""

from dataclasses import dataclass, field

from bouncer.core.calls import Session
from bouncer.core.store.database import Database


@dataclass(frozen=True)
class MissedCall:
    """Two tries of one call in one session are equal."""

    record_id: str = field(compare=False)
    session: Session
    digest: str = field(repr=False)
    """Of the whole call. Its record may lack a secret, or the text that it writes."""
    checkout: str = field(compare=False)
    """A digest of the branch that it was missed on, whose name may hold a confidential term."""
    time: float = field(compare=False)


class MissedTable:
    def __init__(self, database: Database) -> None:
        self._run = database.run

    async def add(self, missed: MissedCall) -> None:
        """Store a missed call, in place of an earlier try of the same."""
        statement = "INSERT OR REPLACE INTO missed VALUES (?, ?, ?, ?, ?)"
        values = (missed.digest, missed.record_id, missed.checkout)
        await self._run(statement, *missed.session, *values)

    async def remove(self, missed: MissedCall) -> None:
        await self._run("DELETE FROM missed WHERE record_id = ?", missed.record_id)

    async def all(self) -> list[MissedCall]:
        """Return the missed calls whose records are still in the log, oldest first."""
        rows = await self._run(
            "SELECT record_id, missed.agent, missed.session, digest, checkout, time"
            " FROM missed CROSS JOIN records ON id = record_id ORDER BY seq"
        )
        return [
            MissedCall(record_id, Session(agent, session), digest, checkout, at)
            for record_id, agent, session, digest, checkout, at in rows
        ]
