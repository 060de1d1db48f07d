"""A short account of what happened while the person was away."""

import sqlite3
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from bouncer.core.agent_profiles import DEMO_AGENT
from bouncer.core.calls import Decider
from bouncer.core.session.live import CHANGED_FILES, SAVE_SECONDS, TURNS
from bouncer.core.session.status import MAX_SESSIONS
from bouncer.core.store.database import query_in_thread
from bouncer.core.store.log import Log
from bouncer.core.store.records import SELECT, Record, from_row
from bouncer.core.store.search import first_since

_EXAMPLES = 3
# Routine approvals of what matches no rule are left out: they would bury the rest.
_DECIDED_UNASKED = """
    SELECT outcome = 'allowed', decided_by, seq FROM records
    WHERE seq >= ? AND time >= ? AND type = 'call' AND agent != ? AND (
        (outcome = 'blocked' AND decided_by IN ('rule', 'judge'))
        OR (outcome = 'allowed' AND decided_by = 'judge')
        OR (outcome = 'allowed' AND decided_by IN ('yolo', 'autopilot') AND matches != '[]')
    ) ORDER BY seq DESC
"""


class Decisions(NamedTuple):
    """The calls that one decider refused, or passed."""

    by: Decider
    calls: int
    latest: list[Record]
    """A few of them, newest first."""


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
    refused, passed = await query_in_thread(log.database.path, lambda db: _decisions(db, since))
    return Absence(since, turns, len(files), refused, passed)


def _decisions(
    database: sqlite3.Connection, since: float
) -> tuple[list[Decisions], list[Decisions]]:
    groups: dict[tuple[bool, str], list[int]] = defaultdict(list)
    values = [first_since(database, since), since, DEMO_AGENT]
    for is_passed, decider, seq in database.execute(_DECIDED_UNASKED, values):
        groups[is_passed, decider].append(seq)
    refused: list[Decisions] = []
    passed: list[Decisions] = []
    for (is_passed, decider), seqs in sorted(groups.items()):
        latest = [_record(database, seq) for seq in seqs[:_EXAMPLES]]
        side = passed if is_passed else refused
        side.append(Decisions(Decider(decider), len(seqs), latest))
    return refused, passed


def _record(database: sqlite3.Connection, seq: int) -> Record:
    return from_row(database.execute(f"{SELECT} WHERE seq = ?", [seq]).fetchone())
