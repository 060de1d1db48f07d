"""What was refused or passed since some time, with nobody asked."""

import sqlite3
from collections import defaultdict
from typing import NamedTuple

from bouncer.core.agent_profiles import DEMO_AGENT
from bouncer.core.calls import Decider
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


def decisions_since(
    database: sqlite3.Connection, since: float
) -> tuple[list[Decisions], list[Decisions]]:
    """Return the calls that were refused, and those that were passed, by decider."""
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
