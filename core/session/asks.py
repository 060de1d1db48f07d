"""The calls that wait for an answer."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from bouncer.core.calls import (
    ABANDONED,
    LEFT_TO_DIALOG,
    WAITS_IN_DIALOG,
    Call,
    Decider,
    Match,
    Outcome,
    Session,
    Verdict,
)
from bouncer.core.effects import Step
from bouncer.core.pipe.caller import Caller
from bouncer.core.policy import wording
from bouncer.core.policy.rules import SNAPSHOT_FAILED
from bouncer.core.redaction.values import NO_SECRETS, SecretValues
from bouncer.core.session.changes import Changes
from bouncer.core.session.countdown import Countdown
from bouncer.core.session.presence import Away, Presence

_BRIEF_SHARE = 1 / 20
_BRIEF_SECONDS = 15
"""The longest wait for a person who seems to be gone. It lets one who hears the bell say no."""


@dataclass(frozen=True, eq=False)
class Ask:
    """One waiting call, with the verdict for each way in which its wait can end."""

    id: str
    call: Call
    matches: tuple[Match, ...]
    clock: Countdown = field(default_factory=lambda: Countdown(0, 0), repr=False)
    is_mirror: bool = False
    """It is the agent's own permission prompt."""
    may_be_answered: bool = False
    """The person may have said yes in the agent's own dialog already, unknown to us."""
    call_record: str | None = None
    """For the agent's own prompt, the id of its call's record."""
    steps: Sequence[Step] = field(default=(), repr=False)
    secrets: SecretValues = field(default=NO_SECRETS, repr=False)
    """The values to hide when it is stored or sent, with those of its session's earlier calls."""

    @property
    def why_not_remembered(self) -> str | None:
        """Why an answer to it cannot be kept for the session or the project, if it cannot."""
        if self.is_mirror and not self.call.asks_a_person:
            return "In this mode of the agent's, bouncer answers none of its prompts by itself."
        if any(match.is_unseen for match in self.matches):
            return "bouncer cannot see all that this call does, so it must be answered each time."
        return None

    @property
    def is_saved_first(self) -> bool:
        """Whether a snapshot follows an allow. The agent's own prompt and a second try get none."""
        return not (self.is_mirror or any(match.rule == SNAPSHOT_FAILED for match in self.matches))

    def allowed(self, note: str = "", rewritten: Call | None = None) -> Verdict:
        return Verdict(Outcome.ALLOWED, Decider.PERSON, rewritten=rewritten, note=note)

    def denied(self, reason: str = "", *, stop: bool = False) -> Verdict:
        told = wording.denied_by_person(self.call, self.matches, reason, stop=stop)
        return Verdict(Outcome.STOPPED if stop else Outcome.BLOCKED, Decider.PERSON, told)

    def timed_out(self) -> Verdict:
        seconds = round(self.clock.waited) if self.clock.is_stopped else self.clock.length
        told = wording.unanswered(self.call, self.matches, seconds)
        return self._unless_mirror(Verdict(Outcome.BLOCKED, Decider.TIMEOUT, told))

    def while_away(self) -> Verdict:
        told = wording.while_away(self.call, self.matches)
        return Verdict(Outcome.BLOCKED, Decider.AWAY, told, asked=1)

    def no_console(self) -> Verdict:
        told = wording.nobody_to_ask(self.call, self.matches)
        verdict = self._unless_mirror(Verdict(Outcome.BLOCKED, Decider.NO_CONSOLE, told))
        return replace(verdict, asked=1)

    def abandoned(self) -> Verdict:
        return LEFT_TO_DIALOG if self.is_mirror else ABANDONED

    def _unless_mirror(self, verdict: Verdict) -> Verdict:
        return replace(WAITS_IN_DIALOG, asked=0) if self.is_mirror else verdict


class _Waiting(NamedTuple):
    ask: Ask
    answer: asyncio.Future[Verdict]
    timer: asyncio.Timeout


class AskQueue:
    """The asks that wait now. The gate waits on each, and a person or the judge answers it."""

    def __init__(self, changes: Changes, presence: Presence, *, has_console: bool) -> None:
        self.has_console = has_console
        self._changes = changes
        self._presence = presence
        self._waiting: dict[str, _Waiting] = {}
        self._with_judge: set[str] = set()
        self._held: set[str] = set()

    @property
    def waiting(self) -> list[Ask]:
        """The unanswered asks, oldest first."""
        return [each.ask for each in self._waiting.values() if not each.answer.done()]

    @property
    def for_person(self) -> list[Ask]:
        """Those of them that need the person."""
        return [ask for ask in self.waiting if not self.is_with_judge(ask)]

    def is_with_judge(self, ask: Ask) -> bool:
        """Return whether the judge has the ask. The person may answer first, but hears no bell."""
        return ask.id in self._with_judge

    def release(self, ask: Ask) -> None:
        """Pass an ask from the judge to the person."""
        self._with_judge.discard(ask.id)
        self._set_clock(ask)
        self._changes.signal()

    def toggle_hold(self, ask: Ask) -> None:
        """Stop the ask's clock, or start it afresh."""
        self._held ^= {ask.id}
        self._set_clock(ask)
        self._changes.signal()

    def follow_presence(self) -> None:
        """Set every clock anew, since the person has left or come back."""
        for ask in self.waiting:
            self._set_clock(ask)
        self._changes.signal()

    async def wait(self, ask: Ask, caller: Caller, *, is_with_judge: bool = False) -> Verdict:
        """Queue the ask, and wait until it is answered, times out or loses its caller."""
        if is_with_judge:
            self._with_judge.add(ask.id)
        elif not self.has_console:  # the console closed while the ask was being written down
            return ask.no_console()
        answer: asyncio.Future[Verdict] = asyncio.get_running_loop().create_future()
        endings: list[asyncio.Future[Any]] = [answer, caller.gone]
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout_at(ask.clock.ends_at) as timer:
                    self._waiting[ask.id] = _Waiting(ask, answer, timer)
                    self._set_clock(ask)
                    caller.signal("wait")
                    self._changes.signal()
                    await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
            needed_a_person = not self.is_with_judge(ask)
        finally:
            del self._waiting[ask.id]
            self._held.discard(ask.id)
            self.release(ask)
        if not caller.is_present():
            verdict = ask.abandoned()
        elif answer.done():
            verdict = answer.result()
        else:
            verdict = ask.timed_out()
            self._presence.has_let_one_lapse |= needed_a_person and verdict.is_missed
        return replace(verdict, asked=1) if needed_a_person else verdict

    def _set_clock(self, ask: Ask) -> None:
        """Give an ask the time that fits where the person is, or refuse it if they said so."""
        waiting, presence = self._waiting.get(ask.id), self._presence
        if not waiting or waiting.timer.expired():
            return
        is_for_person = not self.is_with_judge(ask)
        if is_for_person and presence.away is Away.REFUSE:
            self.answer(ask, ask.while_away())
        elif ask.id in self._held or presence.away is Away.HOLD:
            ask.clock.stop()
        elif ask.is_mirror:  # the agent would only go on waiting, in its own dialog
            ask.clock.run_for(ask.clock.timeout)
        elif is_for_person and presence.has_let_one_lapse and not presence.has_phone:
            ask.clock.run_for(min(ask.clock.timeout * _BRIEF_SHARE, _BRIEF_SECONDS))
        else:
            ask.clock.run_for(ask.clock.timeout)
        waiting.timer.reschedule(ask.clock.ends_at)

    def answer(self, ask: Ask, verdict: Verdict) -> bool:
        """End the ask's wait with this verdict. Return False if it no longer waits."""
        waiting = self._waiting.get(ask.id)
        if waiting is None or waiting.answer.done():
            return False
        waiting.answer.set_result(verdict)
        self._changes.signal()
        return True

    def clear_mirrors(self, session: Session, call: Call | None = None) -> None:
        """Drop the mirrored dialog of one call, or else all of the session's.

        The agent has moved on, so the person answered in the agent's own window.
        """
        mirrors = [ask for ask in self.waiting if ask.is_mirror and ask.call.session == session]
        if call:
            mirrors = [
                ask
                for ask in mirrors
                if (ask.call.tool, ask.call.command) == (call.tool, call.command)
            ][:1]
        for ask in mirrors:
            self.answer(ask, LEFT_TO_DIALOG)

    def close(self) -> None:
        """Answer every waiting ask as if there had been no console."""
        self.has_console = False
        for ask in self.waiting:
            self.answer(ask, ask.no_console())
