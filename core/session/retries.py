"""The missed calls that the person has allowed since, each for one retry."""

import hashlib
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bouncer.core import calls
from bouncer.core.calls import Call, Decider, Event, Kind, Outcome, Session, Verdict
from bouncer.core.policy import wording
from bouncer.core.redaction.finding import secrets_of
from bouncer.core.redaction.redactor import SECRETS_ONLY, Redactor
from bouncer.core.session.asks import Ask
from bouncer.core.session.events import Notes, RequestContext
from bouncer.core.session.stakes import Stakes
from bouncer.core.store.log import Log
from bouncer.core.store.missed import MissedCall
from bouncer.core.util import git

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
    """What they were shown against it. This and the rest hold digests."""
    reach: list[str]
    only_copies: str | None
    """None if they were shown no preview."""
    checkout: str
    """What was checked out when the call was missed."""

    @classmethod
    def of(cls, shown: Ask, stakes: Stakes, checkout: str) -> "Retry":
        """Return the leave for a missed call, as it and its preview were shown."""
        only_copies = None if stakes.only_copies is None else _digest(repr(stakes.only_copies))
        redactor = SECRETS_ONLY.with_secrets(secrets_of(shown.call, shown.steps))
        warnings = _masked_digests(_warnings(shown), redactor)
        reach = _masked_digests(stakes.reach, redactor)
        return cls(shown.id, time.time(), warnings, reach, only_copies, checkout)

    def covers(self, ask: Ask, stakes: Stakes) -> bool:
        """Return whether the call would hit what was shown, and nothing new speaks against it."""
        needed = Retry.of(ask, stakes, checkout_of(ask.call))
        if needed.checkout != self.checkout:
            return False
        if stakes.only_copies and self.only_copies not in (None, needed.only_copies):
            return False
        return needed.reach == self.reach and set(needed.warnings) <= set(self.warnings)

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


def checkout_of(call: Call) -> str:
    """Return a digest of the branch or detached commit that a command would run on, or else ""."""
    if call.kind is not Kind.SHELL or call.is_remote:
        return ""
    repository = git.find(call.cwd)
    return _digest(repository.head()) if repository else ""


def _warnings(ask: Ask) -> Iterator[str]:
    """Yield each thing that the person would be told against a call."""
    yield from (f"{match.rule} {match.source}" for match in ask.matches)
    if ask.call.leaves_sandbox:
        yield "sandbox"


def _masked_digests(texts: Iterable[str], redactor: Redactor) -> list[str]:
    """Return a digest of each text, masked as in the record that a later gate shows it from."""
    return sorted({_digest(redactor.redact(text)) for text in texts})


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
