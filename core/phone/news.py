"""What the phone should be showing, and from when."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from bouncer.core.calls import Call, Event, Session, TurnEnded, UserPrompt
from bouncer.core.session.asks import Ask, AskQueue
from bouncer.core.session.live import Sessions
from bouncer.core.session.missed import MissedCalls
from bouncer.core.session.presence import Presence
from bouncer.core.session.status import MAX_SESSIONS
from bouncer.core.settings.phone import PhoneSettings
from bouncer.core.store.board import Need
from bouncer.core.store.missed import MissedCall

_MISSED_PAUSE = 15 * 60
"""The fewest seconds between two messages of one session's missed calls. A server counts them."""


@dataclass(frozen=True)
class Waiting:
    """An agent waits for the person in its own window."""

    session: Session
    need: Need
    since: float


@dataclass(frozen=True)
class Finished:
    session: Session
    since: float


Item = Ask | Waiting | MissedCall | Finished


class News:
    """Reads the items off the gate's state. What came before it began is no news, but for asks."""

    def __init__(
        self, asks: AskQueue, missed: MissedCalls, sessions: Sessions, presence: Presence
    ) -> None:
        self._asks, self._missed, self._sessions, self._presence = asks, missed, sessions, presence
        self._began_at = self._looked_until = time.time()
        self._told: dict[MissedCall, float] = {}
        self._finished: dict[Session, Finished] = {}

    def hear(self, event: Event) -> None:
        """Note that a turn has ended, or that the next has begun."""
        if event.subagent or not isinstance(event, TurnEnded | UserPrompt | Call):
            return
        self._finished.pop(event.session, None)
        if isinstance(event, TurnEnded):
            self._finished[event.session] = Finished(event.session, time.time())
        if len(self._finished) > MAX_SESSIONS:
            del self._finished[next(iter(self._finished))]

    def items(self, settings: PhoneSettings) -> dict[Item, float]:
        """Return each item with the seconds until it is due, the most urgent kinds first."""
        is_gone = self._presence.away is not None or self._presence.has_let_one_lapse
        delay, now = 0 if is_gone else settings.after, time.time()
        items: dict[Item, float] = {}
        for ask in self._asks.for_person:  # a short time-out must leave time to answer
            items[ask] = min(delay, ask.clock.timeout / 2) - ask.clock.waited
        for waiting in self._waiting():
            items[waiting] = waiting.since + delay - now
        items |= dict.fromkeys(self._worth_telling(), 0)
        if settings.finished:
            items |= {each: each.since + delay - now for each in self._finished.values()}
        return items

    def ask_of(self, missed: MissedCall) -> Ask | None:
        return self._missed.ask_of(missed)

    def _worth_telling(self) -> list[MissedCall]:
        """Return the missed calls, but for those that came soon after another of their session."""
        listed = {each: each.time for each in self._missed.all}
        self._told = {item: at for item, at in self._told.items() if item in listed}
        for item, at in listed.items():
            if at > self._looked_until and item not in self._told:
                earlier = [
                    when for told, when in self._told.items() if told.session == item.session
                ]
                if at - max(earlier, default=0) > _MISSED_PAUSE:
                    self._told[item] = at
        self._looked_until = max([self._looked_until, *listed.values()])
        return list(self._told)

    def _waiting(self) -> Iterator[Waiting]:
        for facts in self._sessions.all:
            if (wait := facts.wait) and wait.since >= self._began_at:
                yield Waiting(facts.session, wait.need, wait.since)
