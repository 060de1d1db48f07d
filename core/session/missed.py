"""The asks that nobody was there to answer, until the person has dealt with them."""

import time

from bouncer.core import calls
from bouncer.core.calls import Call, Decider, Event, Outcome, Session, Verdict
from bouncer.core.policy import wording
from bouncer.core.session.asks import Ask
from bouncer.core.session.events import Notes, RequestContext
from bouncer.core.store.log import Log
from bouncer.core.store.missed import MissedCall
from bouncer.core.store.prompts import NEW_CONVERSATION

RETRY_SECONDS = 24 * 3600
"""How long a missed call may be retried, once it has been allowed."""

_RETRIES = "retries"
"""By a call's digest, when it was allowed."""
_UNTOLD = "retries.untold"
"""By a call's digest, the id of its record."""
_MAX_WHOLE = 100


class MissedCalls:
    """A call that is missed several times counts once, under its latest record."""

    def __init__(self, log: Log) -> None:
        self._log = log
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

    def ask_of(self, missed: MissedCall) -> Ask | None:
        """Return the whole ask of a missed call, unless it was an earlier gate's."""
        return self._whole.get(missed.record_id)

    async def follow(self, ask: Ask, verdict: Verdict) -> None:
        """Add a call that was missed, or drop one whose retry has now been decided."""
        if not (verdict.is_missed or self._missed):
            return
        session, digest = ask.call.session, ask.call.digest
        earlier = self._missed.get((session, digest))
        if earlier and (verdict.is_missed or _is_decided(verdict)):
            await self.dismiss(earlier)
        if verdict.is_missed:
            missed = MissedCall(ask.id, session, digest, time.time())
            self._missed[session, digest] = missed
            self._whole[ask.id] = ask
            if len(self._whole) > _MAX_WHOLE:
                del self._whole[next(iter(self._whole))]
            await self._log.missed.add(missed)

    async def dismiss(self, missed: MissedCall) -> None:
        if self._missed.get((missed.session, missed.digest)) == missed:
            del self._missed[missed.session, missed.digest]
        self._whole.pop(missed.record_id, None)
        await self._log.missed.remove(missed)

    async def allow_retry(self, missed: MissedCall) -> None:
        """Let exactly that call through once, and tell the agent so at its next event."""
        memory = self._log.memory
        await memory.remember(missed.session, _RETRIES, {missed.digest: time.time()})
        await memory.remember(missed.session, _UNTOLD, {missed.digest: missed.record_id})
        await self.dismiss(missed)

    async def take_retry(self, call: Call) -> Verdict | None:
        """Use up the call's retry and return its verdict, or return None if it has none."""
        memory = self._log.memory
        retries = await memory.recall(call.session, _RETRIES)
        if not retries or (allowed_at := retries.get(digest := call.digest)) is None:
            return None
        await memory.forget(call.session, _RETRIES, [digest])
        await memory.forget(call.session, _UNTOLD, [digest])
        if time.time() - allowed_at > RETRY_SECONDS:
            return None
        return Verdict(Outcome.ALLOWED, Decider.PERSON, details={"retried": True})

    async def on_event(self, event: Event, context: RequestContext) -> Notes | None:
        """Tell the agent what it may retry. A resumed session may; a new conversation may not."""
        match event:
            case calls.SessionStarted(session) if event.cause in NEW_CONVERSATION:
                await self._log.memory.forget(session, _RETRIES)
                await self._log.memory.forget(session, _UNTOLD)
            case calls.CallFinished() | calls.UserPrompt() if not event.subagent:
                return Notes(await self.take_note(event.session))
        return None

    async def take_note(self, session: Session) -> str:
        """Return the words for the retries that the agent has not been told of, or else ""."""
        untold = list((await self._log.memory.recall(session, _UNTOLD)).values())
        if not untold:
            return ""
        await self._log.memory.forget(session, _UNTOLD)
        query = "SELECT tool, command FROM records WHERE id IN (SELECT value FROM json_each(?))"
        return wording.may_retry(await self._log.database.run(f"{query} ORDER BY seq", untold))


def _is_decided(verdict: Verdict) -> bool:
    """Return whether a call is done with. One that is left to the agent's checks may still ask."""
    return verdict.decided_by not in (Decider.NONE, Decider.NO_CONSOLE)
