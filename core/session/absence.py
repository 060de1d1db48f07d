"""A short account of what happened while the person was away."""

from dataclasses import dataclass

from bouncer.core.agent_profiles import DEMO_AGENT
from bouncer.core.session.live import CHANGED_FILES, SAVE_SECONDS, TURNS
from bouncer.core.session.status import MAX_SESSIONS
from bouncer.core.store.database import query_in_thread
from bouncer.core.store.decisions import Decisions, decisions_since
from bouncer.core.store.log import Log


@dataclass(frozen=True)
class Absence:
    since: float
    """When it began, as a Unix time. 0 if that is not known."""
    turns: int
    files: int
    refused: list[Decisions]
    """By a rule or the judge. Missed calls are not among them."""
    passed: list[Decisions]
    """By the judge, YOLO or autopilot, where a person would have been asked."""


async def account_of(log: Log, since: float) -> Absence:
    """Return what has happened since a time, also in sessions that have left the board."""
    turns, files = 0, set()
    for facts in await log.board.recent(since - SAVE_SECONDS, MAX_SESSIONS):
        session = facts.session
        if session.agent != DEMO_AGENT:
            turns += sum(at >= since for at in (await log.memory.recall(session, TURNS)).values())
            changed = await log.memory.recall(session, CHANGED_FILES)
            files |= {path for path, at in changed.items() if at >= since}
    refused, passed = await query_in_thread(
        log.database.path, lambda db: decisions_since(db, since)
    )
    return Absence(since, turns, len(files), refused, passed)
