"""The calls that wait for an answer."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from bouncer.core.calls import (
    ABANDONED,
    LEFT_TO_DIALOG,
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
from bouncer.core.session.changes import Changes


@dataclass(frozen=True, eq=False)
class Ask:
    """One waiting call, with the verdict for each way in which its wait can end."""

    id: str
    call: Call
    matches: tuple[Match, ...]
    timeout: float
    is_mirror: bool = False
    """It is the agent's own permission prompt."""
    may_be_answered: bool = False
    """The person may have said yes in the agent's own dialog already, unknown to us."""
    call_record: str | None = None
    """For the agent's own prompt, the id of its call's record."""
    steps: Sequence[Step] = field(default=(), repr=False)
    since: float = field(default_factory=time.monotonic)

    @property
    def waited(self) -> float:
        return time.monotonic() - self.since

    @property
    def seconds_left(self) -> float:
        return max(self.timeout - self.waited, 0)

    @property
    def why_not_remembered(self) -> str | None:
        """Why an answer to it cannot be kept for the session or the project, if it cannot."""
        if self.is_mirror and not self.call.asks_a_person:
            return "In this mode of the agent's, bouncer answers none of its prompts by itself."
        return None

    def allowed(self, note: str = "", rewritten: Call | None = None) -> Verdict:
        return Verdict(Outcome.ALLOWED, Decider.PERSON, rewritten=rewritten, note=note)

    def denied(self, reason: str = "", *, stop: bool = False) -> Verdict:
        told = wording.denied_by_person(self.call, self.matches, reason, stop=stop)
        return Verdict(Outcome.STOPPED if stop else Outcome.BLOCKED, Decider.PERSON, told)

    def timed_out(self) -> Verdict:
        told = wording.unanswered(self.call, self.matches, self.timeout)
        return self._unless_mirror(Verdict(Outcome.BLOCKED, Decider.TIMEOUT, told))

    def no_console(self) -> Verdict:
        told = wording.nobody_to_ask(self.call, self.matches)
        verdict = self._unless_mirror(Verdict(Outcome.BLOCKED, Decider.NO_CONSOLE, told))
        return replace(verdict, asked=1)

    def abandoned(self) -> Verdict:
        return self._unless_mirror(ABANDONED)

    def _unless_mirror(self, verdict: Verdict) -> Verdict:
        return LEFT_TO_DIALOG if self.is_mirror else verdict


class AskQueue:
    """The asks that wait now. The gate waits on each, and a person or the judge answers it."""

    def __init__(self, changes: Changes, *, has_console: bool) -> None:
        self.has_console = has_console
        self._changes = changes
        self._waiting: dict[str, tuple[Ask, asyncio.Future[Verdict]]] = {}
        self._held: set[str] = set()

    @property
    def waiting(self) -> list[Ask]:
        """The unanswered asks, oldest first."""
        return [ask for ask, answer in self._waiting.values() if not answer.done()]

    def is_held(self, ask: Ask) -> bool:
        """Return whether the judge has the ask. The person may answer first, but hears no bell."""
        return ask.id in self._held

    def release(self, ask: Ask) -> None:
        """Pass an ask from the judge to the person."""
        self._held.discard(ask.id)
        self._changes.signal()

    async def wait(self, ask: Ask, caller: Caller, *, is_held: bool = False) -> Verdict:
        """Queue the ask, and wait until it is answered, times out or loses its caller."""
        if is_held:
            self._held.add(ask.id)
        elif not self.has_console:  # the console closed while the ask was being written down
            return ask.no_console()
        answer: asyncio.Future[Verdict] = asyncio.get_running_loop().create_future()
        self._waiting[ask.id] = ask, answer
        caller.signal("wait")
        self._changes.signal()
        try:
            endings: list[asyncio.Future[Any]] = [answer, caller.gone]
            await asyncio.wait(endings, timeout=ask.timeout, return_when=asyncio.FIRST_COMPLETED)
            needed_a_person = not self.is_held(ask)
        finally:
            del self._waiting[ask.id]
            self.release(ask)
        if not caller.is_present():
            verdict = ask.abandoned()
        elif answer.done():
            verdict = answer.result()
        else:
            verdict = ask.timed_out()
        return replace(verdict, asked=1) if needed_a_person else verdict

    def answer(self, ask: Ask, verdict: Verdict) -> bool:
        """End the ask's wait with this verdict. Return False if it no longer waits."""
        _, answer = self._waiting.get(ask.id, (None, None))
        if answer is None or answer.done():
            return False
        answer.set_result(verdict)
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
