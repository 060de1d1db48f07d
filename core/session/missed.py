"""The asks that nobody was there to answer, until the person has dealt with them."""

import hashlib
import time
from collections.abc import Sequence
from typing import NamedTuple

from bouncer.core import calls
from bouncer.core.calls import Call, Decider, Event, Match, Outcome, Session, Verdict
from bouncer.core.policy import agent_prompts, wording
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.session.asks import Ask
from bouncer.core.session.events import Notes, RequestContext
from bouncer.core.store.log import Log
from bouncer.core.store.missed import MissedCall
from bouncer.core.store.prompts import NEW_CONVERSATION
from bouncer.core.store.records import SELECT, Record, from_row

RETRY_SECONDS = 24 * 3600
"""How long a missed call may be retried, once it has been allowed."""

_RETRIES = "retries"
"""By a call's digest, a `Retry`."""
_UNTOLD = "retries.untold"
"""By a call's digest, the id of its record."""
_MAX_WHOLE = 100
_MAX_LISTED = 200


class Retry(NamedTuple):
    """The person's leave to make a missed call once more."""

    record_id: str
    allowed_at: float
    warnings: list[str]
    """What they were shown against it, as `_warnings` gives that."""

    def covers(self, call: Call, matches: Sequence[Match]) -> bool:
        """Return whether nothing new speaks against the call, as when its script has changed."""
        return _warnings(call, matches) <= set(self.warnings)

    @property
    def verdict(self) -> Verdict:
        return Verdict(Outcome.ALLOWED, Decider.PERSON, details={"retry_of": self.record_id})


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

    async def records(self) -> dict[MissedCall, Record]:
        """Return the records of the oldest missed calls. One that has been pruned is dropped."""
        listed = self.all[:_MAX_LISTED]
        query = f"{SELECT} WHERE id IN (SELECT value FROM json_each(?))"
        rows = await self._log.database.run(query, [missed.record_id for missed in listed])
        found = {record.id: record for record in map(from_row, rows)}
        for missed in listed:
            if missed.record_id not in found:
                await self.dismiss(missed)
        return {each: found[each.record_id] for each in self.all if each.record_id in found}

    def ask_of(self, missed: MissedCall) -> Ask | None:
        """Return the whole ask of a missed call, unless it was an earlier gate's."""
        return self._whole.get(missed.record_id)

    async def follow(self, ask: Ask, verdict: Verdict) -> None:
        """Add a call that was missed, or drop one whose retry has now been decided."""
        if not (verdict.is_missed or self._missed):
            return
        session, digest = ask.call.session, ask.call.exact_digest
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

    async def allow_retry(self, missed: MissedCall, shown: Ask) -> None:
        """Let exactly that call through once, and tell the agent so at its next event."""
        memory = self._log.memory
        retry = Retry(missed.record_id, time.time(), sorted(_warnings(shown.call, shown.matches)))
        await memory.remember(missed.session, _RETRIES, {missed.digest: retry})
        await memory.remember(missed.session, _UNTOLD, {missed.digest: missed.record_id})
        await self.dismiss(missed)

    async def take_retry(self, call: Call) -> Retry | None:
        """Use up the call's retry and return it, or return None if it has none."""
        memory = self._log.memory
        retries = await memory.recall(call.session, _RETRIES)
        if not retries or (stored := retries.get(digest := call.exact_digest)) is None:
            return None
        await memory.forget(call.session, _RETRIES, [digest])
        await memory.forget(call.session, _UNTOLD, [digest])
        retry = Retry(*stored)
        return retry if time.time() - retry.allowed_at <= RETRY_SECONDS else None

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


def _warnings(call: Call, matches: Sequence[Match]) -> set[str]:
    """Return a stand-in for each thing that the person would be told against a call."""
    warnings = {agent_prompts.SANDBOX} if call.leaves_sandbox else set()
    for match in matches:
        source = SECRETS_ONLY.redact(match.source).encode(errors="replace")
        warnings.add(f"{match.rule} {hashlib.sha256(source).hexdigest()[:12]}")
    return warnings


def _is_decided(verdict: Verdict) -> bool:
    """Return whether a call is done with. One that is left to the agent's checks may still ask."""
    return verdict.decided_by not in (Decider.NONE, Decider.NO_CONSOLE)
