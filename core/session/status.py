"""A session as the board and `bouncer sessions` show it, at one moment."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bouncer.core.calls import Session
from bouncer.core.store.board import Need, SessionFacts, State, Subagent

MAX_SESSIONS = 200
FADES_AFTER = 30 * 60
"""Seconds of silence. An agent that is killed or interrupted never says so."""
SILENT_SESSION_STAYS = 24 * 3600
ENDED_SESSION_STAYS = 4 * 3600

_SUBAGENT_RESTS_AFTER = 120
"""Seconds of silence. No installed hook tells that a subagent has finished."""


class OpenAsk(NamedTuple):
    """An ask that needs the person now."""

    session: Session
    subagent: str | None
    since: float


class SubagentStatus(NamedTuple):
    id: str
    name: str
    state: State
    since: float


@dataclass(frozen=True)
class SessionStatus:
    facts: SessionFacts
    state: State
    since: float
    """When it came into that state."""
    need: Need | None
    """What it waits for, if it waits."""
    missed: int
    is_faded: bool
    """It has ended or fallen silent, and will leave the board."""
    subagents: tuple[SubagentStatus, ...]

    @property
    def session(self) -> Session:
        return self.facts.session

    @property
    def has_stalled(self) -> bool:
        """Whether it counts as idle only because it fell silent in the middle of a turn."""
        return self.state is State.IDLE and self.facts.state is State.WORKING


def statuses(
    sessions: Iterable[SessionFacts], asks: Sequence[OpenAsk], missed: Iterable[Session], now: float
) -> list[SessionStatus]:
    """Return the status of each session that is still on the board, in the order they began.

    `missed` names a session once for each of its missed calls, which keep it there.
    """
    counts, board = Counter(missed), []
    for facts in sorted(sessions, key=lambda facts: facts.started_at):
        own_asks = [ask for ask in asks if ask.session == facts.session]
        stays = ENDED_SESSION_STAYS if facts.state is State.ENDED else SILENT_SESSION_STAYS
        if own_asks or counts[facts.session] or now - facts.heard_at < stays:
            board.append(_status(facts, own_asks, counts[facts.session], now))
    return board


def project_name(facts: SessionFacts) -> str:
    return posixpath.basename(facts.project.rstrip("/")) or facts.project


def name_of(facts: SessionFacts) -> str:
    """Return a session's name: its project and its task, or for want of a task, its agent."""
    task = facts.task.partition("\n")[0]
    return f"{project_name(facts)} · {task or facts.session.agent}".removeprefix(" · ")


def _status(facts: SessionFacts, asks: list[OpenAsk], missed: int, now: float) -> SessionStatus:
    subagents = tuple(
        _subagent_status(name, subagent, facts, asks, now)
        for name, subagent in facts.subagents.items()
    )
    is_silent = not asks and now - facts.heard_at > FADES_AFTER
    at_work = [each.since for each in subagents if each.state is State.WORKING]
    state, since, need = facts.state, facts.state_since, None
    if asks:
        state, since, need = State.WAITING, min(ask.since for ask in asks), Need.ASK
    elif wait := facts.wait:
        state, since, need = State.WAITING, wait.since, wait.need
    elif state is State.WORKING and is_silent:
        state, since = State.IDLE, facts.heard_at
    elif state is State.IDLE and at_work:
        state, since = State.WORKING, min(at_work)
    is_faded = is_silent or state is State.ENDED
    return SessionStatus(facts, state, since, need, missed, is_faded, subagents)


def _subagent_status(
    key: str, subagent: Subagent, parent: SessionFacts, asks: list[OpenAsk], now: float
) -> SubagentStatus:
    waits = [ask.since for ask in asks if ask.subagent == key]
    waits += [wait.since for wait in parent.waits if wait.subagent == key]
    if waits:
        return SubagentStatus(key, subagent.name, State.WAITING, min(waits))
    was_outlived = parent.state is not State.WORKING and subagent.heard_at <= parent.state_since
    if was_outlived or now - subagent.heard_at > _SUBAGENT_RESTS_AFTER:
        return SubagentStatus(key, subagent.name, State.IDLE, subagent.heard_at)
    return SubagentStatus(key, subagent.name, State.WORKING, subagent.started_at)
