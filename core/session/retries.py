"""The missed calls that the person has allowed since, each for one retry."""

import hashlib
import time
from collections.abc import Sequence
from typing import NamedTuple

from bouncer.core import calls
from bouncer.core.calls import Call, Decider, Event, Outcome, Session, Verdict
from bouncer.core.policy import wording
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.session.asks import Ask
from bouncer.core.session.events import Notes, RequestContext
from bouncer.core.store.log import Log
from bouncer.core.store.missed import MissedCall

RETRY_SECONDS = 24 * 3600

_RETRIES = "retries"
"""By a call's digest, a `Retry`."""
_UNTOLD = "retries.untold"
"""By a call's digest, the id of its record."""


class Retry(NamedTuple):
    """The person's leave to make a missed call once more."""

    record_id: str
    allowed_at: float
    warnings: list[str]
    """What they were shown against it, as `_warnings` gives that."""

    @classmethod
    def of(cls, shown: Ask, reach: Sequence[str]) -> "Retry":
        """Return the leave for a missed call. `reach` is what its preview said that it hits."""
        return cls(shown.id, time.time(), sorted(_warnings(shown, reach)))

    def covers(self, ask: Ask, reach: Sequence[str]) -> bool:
        """Return whether nothing new speaks against the call, such as another cluster."""
        return _warnings(ask, reach) <= set(self.warnings)

    @property
    def verdict(self) -> Verdict:
        return Verdict(Outcome.ALLOWED, Decider.PERSON, details={"retry_of": self.record_id})


class Retries:
    def __init__(self, log: Log) -> None:
        self._log = log

    async def grant(self, missed: MissedCall, retry: Retry) -> None:
        """Keep the retry, and tell the agent of it at its next event."""
        memory = self._log.memory
        await memory.remember(missed.session, _RETRIES, {missed.digest: retry})
        await memory.remember(missed.session, _UNTOLD, {missed.digest: missed.record_id})

    async def take(self, call: Call) -> Retry | None:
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
        """Tell the agent what it may retry. A resumed session may; a cleared one may not."""
        match event:
            case calls.SessionStarted(session) if event.is_cleared:
                await self._log.memory.forget(session, _RETRIES)
                await self._log.memory.forget(session, _UNTOLD)
            case calls.CallFinished(call) if not call.subagent_id:
                return Notes(await self.take_note(event.session))
            case calls.UserPrompt():
                return Notes(await self.take_note(event.session))
        return None

    async def take_note(self, session: Session) -> str:
        """Return the words for the retries that the agent has not been told of, or else ""."""
        untold = list((await self._log.memory.recall(session, _UNTOLD)).values())
        if not untold:
            return ""
        await self._log.memory.forget(session, _UNTOLD)
        records = await self._log.get_those_left(untold)
        return wording.may_retry([(each.tool or "", each.command or "") for each in records])


def _warnings(ask: Ask, reach: Sequence[str]) -> set[str]:
    """Return a digest of each thing that the person would be told against a call."""
    warnings = [*reach, *(f"{match.rule} {match.source}" for match in ask.matches)]
    if ask.call.leaves_sandbox:
        warnings.append("sandbox")
    # Masked, since a call that an earlier gate missed is shown from its record.
    texts = (SECRETS_ONLY.redact(warning).encode(errors="replace") for warning in warnings)
    return {hashlib.sha256(text).hexdigest()[:16] for text in texts}
