"""The queue of calls that wait for a person: all that the gate and a console share."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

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

_MAX_NOTICES = 20


@dataclass(frozen=True, eq=False)
class Ask:
    id: str
    call: Call
    matches: tuple[Match, ...]
    timeout: float
    is_mirror: bool = False
    """It is the agent's own permission prompt, which only a person answers."""
    steps: Sequence[Step] = field(default=(), repr=False)
    since: float = field(default_factory=time.monotonic)

    @property
    def waited(self) -> float:
        return time.monotonic() - self.since

    @property
    def seconds_left(self) -> float:
        return max(self.timeout - self.waited, 0)

    def allowed(self, note: str = "", rewritten: Call | None = None) -> Verdict:
        return Verdict(Outcome.ALLOWED, Decider.PERSON, rewritten=rewritten, note=note)

    def denied(self, reason: str = "", *, stop: bool = False) -> Verdict:
        told = wording.denied_by_person(self.call, self.matches, reason, stop=stop)
        return Verdict(Outcome.STOPPED if stop else Outcome.BLOCKED, Decider.PERSON, told)

    def timed_out(self) -> Verdict:
        told = wording.unanswered(self.call, self.matches, self.timeout)
        return self._unless_mirror(Verdict(Outcome.BLOCKED, Decider.TIMEOUT, told))

    def left_behind(self) -> Verdict:
        told = wording.nobody_to_ask(self.call, self.matches)
        return self._unless_mirror(Verdict(Outcome.BLOCKED, Decider.NO_CONSOLE, told))

    def abandoned(self) -> Verdict:
        return self._unless_mirror(ABANDONED)

    def _unless_mirror(self, verdict: Verdict) -> Verdict:
        return LEFT_TO_DIALOG if self.is_mirror else verdict


class Notice(NamedTuple):
    text: str
    is_problem: bool


class Desk:
    def __init__(self, *, is_attended: bool) -> None:
        self.is_attended = is_attended
        self.on_change: Callable[[], object] = lambda: None
        self._waiting: dict[str, tuple[Ask, asyncio.Future[Verdict]]] = {}
        self._held: set[str] = set()
        self._notices: deque[Notice] = deque(maxlen=_MAX_NOTICES)

    def announce(self, text: str, *, is_problem: bool = False) -> None:
        """Tell the person something, once."""
        if (notice := Notice(text, is_problem)) not in self._notices:
            self._notices.append(notice)
            self.on_change()

    def take_notices(self) -> list[Notice]:
        notices = list(self._notices)
        self._notices.clear()
        return notices

    @property
    def asks(self) -> list[Ask]:
        """Oldest first."""
        return [ask for ask, answer in self._waiting.values() if not answer.done()]

    def is_held(self, ask: Ask) -> bool:
        """The judge has it. The person may answer first, but is not called for."""
        return ask.id in self._held

    def release(self, ask: Ask) -> None:
        self._held.discard(ask.id)
        self.on_change()

    async def wait(self, ask: Ask, caller: Caller, *, is_held: bool = False) -> Verdict:
        if is_held:
            self._held.add(ask.id)
        elif not self.is_attended:  # the console closed while the ask was being written down
            return ask.left_behind()
        answer: asyncio.Future[Verdict] = asyncio.get_running_loop().create_future()
        self._waiting[ask.id] = ask, answer
        caller.signal("wait")
        self.on_change()
        try:
            endings: list[asyncio.Future[Any]] = [answer, caller.gone]
            await asyncio.wait(endings, timeout=ask.timeout, return_when=asyncio.FIRST_COMPLETED)
        finally:
            del self._waiting[ask.id]
            self.release(ask)
        if not caller.is_present():
            return ask.abandoned()
        return answer.result() if answer.done() else ask.timed_out()

    def answer(self, ask: Ask, verdict: Verdict) -> bool:
        """False if that call no longer waits."""
        _, answer = self._waiting.get(ask.id, (None, None))
        if answer is None or answer.done():
            return False
        answer.set_result(verdict)
        self.on_change()
        return True

    def clear_mirrors(self, session: Session, call: Call | None = None) -> None:
        """The agent has moved on, so its dialog was answered there: for one call, or for all."""
        mirrors = [ask for ask in self.asks if ask.is_mirror and ask.call.session == session]
        if call:
            mirrors = [
                ask
                for ask in mirrors
                if (ask.call.tool, ask.call.command) == (call.tool, call.command)
            ][:1]
        for ask in mirrors:
            self.answer(ask, LEFT_TO_DIALOG)

    def close(self) -> None:
        self.is_attended = False
        for ask in self.asks:
            self.answer(ask, ask.left_behind())
