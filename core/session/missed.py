"""The asks that nobody was there to answer, until the person has dealt with them."""

import time
from contextlib import suppress

from bouncer.core.calls import Call, CallFinished, Decider, Event, Session, Verdict
from bouncer.core.errors import Problem
from bouncer.core.session.asks import Ask
from bouncer.core.session.events import RequestContext
from bouncer.core.session.retries import Retries, checkout_of
from bouncer.core.store.log import Log
from bouncer.core.store.missed import MissedCall
from bouncer.core.store.records import Record

_MAX_WHOLE = 100
_MAX_LISTED = 200


class MissedCalls:
    """A call that is missed several times counts once, under its latest record."""

    def __init__(self, log: Log, retries: Retries) -> None:
        self._log = log
        self._retries = retries
        self._missed: dict[tuple[Session, str], MissedCall] = {}
        self._whole: dict[str, Ask] = {}
        """By record, the asks that this gate saw itself."""

    async def load(self) -> None:
        """Take over what earlier gates missed."""
        for missed in await self._log.missed.all():
            self._missed[missed.session, missed.digest] = missed

    @property
    def all(self) -> list[MissedCall]:
        """The missed calls, oldest first."""
        return list(self._missed.values())

    async def records(self) -> dict[MissedCall, Record]:
        """Return the records of the oldest missed calls. One that has been pruned is dropped."""
        listed = self.all[:_MAX_LISTED]
        records = await self._log.get_those_left([missed.record_id for missed in listed])
        found = {record.id: record for record in records}
        for missed in listed:
            if missed.record_id not in found:
                await self.dismiss(missed)
        return {each: found[each.record_id] for each in self.all if each.record_id in found}

    def latest(self, missed: MissedCall) -> MissedCall | None:
        """Return the latest try of a missed call, or None if it has been dealt with."""
        return self._missed.get((missed.session, missed.digest))

    def ask_of(self, missed: MissedCall) -> Ask | None:
        """Return the whole ask of a missed call, unless it was an earlier gate's."""
        return self._whole.get((self.latest(missed) or missed).record_id)

    async def follow(self, ask: Ask, verdict: Verdict) -> None:
        """Add a call that was missed, or drop one whose retry has now been decided.

        One that is left to the agent's own checks is not decided yet.
        """
        with suppress(Problem):  # the verdict is on record, and must stand
            if verdict.is_missed:
                await self._add(ask)
            elif verdict.decided_by not in (Decider.NONE, Decider.NO_CONSOLE):
                await self._settle(ask.call)

    async def on_event(self, event: Event, context: RequestContext) -> None:
        """Drop a call that has run after all, as when it was allowed in the agent's own window."""
        if isinstance(event, CallFinished) and not event.failed:
            await self._settle(event.call)

    async def _add(self, ask: Ask) -> None:
        call = ask.call
        missed = MissedCall(ask.id, call.session, call.exact_digest, checkout_of(call), time.time())
        if earlier := self._missed.pop((missed.session, missed.digest), None):
            self._whole.pop(earlier.record_id, None)
        self._missed[missed.session, missed.digest] = missed
        self._whole[ask.id] = ask
        if len(self._whole) > _MAX_WHOLE:
            del self._whole[next(iter(self._whole))]
        await self._log.missed.add(missed)

    async def _settle(self, call: Call) -> None:
        """Forget that a call was missed, and any retry of it that is left."""
        await self._retries.take(call)
        if all(session != call.session for session, _ in self._missed):  # which spares the digest
            return
        if missed := self._missed.get((call.session, call.exact_digest)):
            await self.dismiss(missed)

    async def dismiss(self, missed: MissedCall) -> None:
        """Drop a missed call, under whichever record it has by now."""
        if latest := self._missed.pop((missed.session, missed.digest), None):
            self._whole.pop(latest.record_id, None)
            await self._log.missed.remove(latest)
