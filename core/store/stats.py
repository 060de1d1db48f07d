"""Statistics of the whole log. They come from the tallies, so its size hardly matters."""

import sqlite3
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from pathlib import Path

from bouncer.core.agent_profiles import DEMO_AGENT
from bouncer.core.calls import BY_HAND, UNANSWERED, Decider, Outcome
from bouncer.core.store.database import query_in_thread
from bouncer.core.store.index import SLOT_SECONDS, rule_tallies_of, tallies_of

HOURS = 48
DAYS = 30
VAGUE_TOKENS = 3_000
"""A guess at one round of looking about and asking back."""
METHOD = (
    "An estimate of what each block kept from being sent once, at 4 bytes a token: the paste, the"
    " repository (up to the model's window) or the old context, and a flat"
    f" {VAGUE_TOKENS:,} for a vague prompt. A prompt that was sent anyway counts for nothing."
)

_ANSWERED_AT: dict[str, str] = {Decider.PERSON: "console", Decider.PHONE: "phone"}
_DEMO = f"(SELECT seq FROM records WHERE agent = '{DEMO_AGENT}')"
_TALLIES = f"""(
    SELECT * FROM tallies UNION ALL {tallies_of("backlog")} UNION ALL {tallies_of(_DEMO, -1)}
)"""
_RULE_TALLIES = f"""
    SELECT * FROM rule_tallies
    UNION ALL {rule_tallies_of("backlog")} UNION ALL {rule_tallies_of(_DEMO, -1)}
"""
# When the person answers in the agent's own window, bouncer is not told at what time.
# An ask that was refused at once, the person being away, would make the waits look short.
_WAITS = f"""
    SELECT asked, iif(
        coalesce(json_extract(details, '$.amended_from.outcome'), outcome) = 'deferred'
        OR decided_by = 'away' AND answered - time < 1,
        NULL, max(answered - time, 0)
    )
    FROM records INDEXED BY records_by_wait
    WHERE answered IS NOT NULL AND asked AND agent != '{DEMO_AGENT}'
"""
_OBJECTIONS = f"""
    SELECT json_extract(details, '$.category'), outcome IS 'blocked', count(*),
        total(json_extract(details, '$.saved_tokens')), count(json_extract(details, '$.overridden'))
    FROM records INDEXED BY records_of_objections
    WHERE type = 'prompt' AND json_extract(details, '$.category') IS NOT NULL
    AND agent != '{DEMO_AGENT}' GROUP BY 1, 2 ORDER BY 3 DESC, 1
"""


@dataclass
class RuleStats:
    rule: str
    matched: int = 0
    asked: int = 0
    """How many times its calls needed a person, whether or not one answered."""
    approved: int = 0
    denied: int = 0
    approval_rate: float | None = None
    """The share of a person's answers that approved."""
    missed: int = 0
    """How many of its asks were refused because nobody answered."""


@dataclass(frozen=True)
class Waits:
    """How long agents waited for the person."""

    count: int = 0
    """The asks that waited in the console. Those answered in the agent's window are not timed."""
    total_seconds: float = 0
    median_seconds: float = 0
    p95_seconds: float = 0
    longest_seconds: float = 0


@dataclass
class PromptStats:
    blocks: dict[str, int] = field(default_factory=dict)
    """How many prompts were blocked, by category."""
    sent_anyway: int = 0
    estimated_tokens_saved: int = 0
    method: str = METHOD
    routine_on_top_model: int = 0
    """Routine prompts that went to the top model, mostly since switching would have cost more."""


@dataclass(frozen=True)
class Stats:
    """The log's statistics. The fields are the keys of `bouncer stats --json`."""

    calls: int = 0
    asked: int = 0
    """How many times a person was needed, the agents' own prompts included."""
    interruptions: dict[str, int] = field(default_factory=dict)
    """Those times, by how they ended: `console`, `phone`, `agent`, `missed`, `waiting`, `other`."""
    outcomes: dict[str, int] = field(default_factory=dict)
    decided_by: dict[str, int] = field(default_factory=dict)
    calls_by_hour: dict[str, int] = field(default_factory=dict)
    calls_by_day: dict[str, int] = field(default_factory=dict)
    rules: list[RuleStats] = field(default_factory=list)
    """The noisiest first."""
    waits: Waits = Waits()
    prompts: PromptStats = field(default_factory=PromptStats)


async def gather(path: Path) -> Stats:
    return await query_in_thread(path, _stats)


def _stats(database: sqlite3.Connection) -> Stats:
    database.execute("BEGIN")
    outcomes, deciders = Counter[str](), Counter[str]()
    for outcome, decider, calls in database.execute(
        f"SELECT outcome, decided_by, sum(records) FROM {_TALLIES}"
        " WHERE type = 'call' GROUP BY 1, 2 HAVING sum(records)"
    ):
        outcomes[outcome] += calls
        deciders[decider] += calls
    by_hour, by_day = _over_time(database, time.time())
    endings = Counter[str]()
    for outcome, decider, asked in database.execute(
        f"SELECT outcome, decided_by, sum(asked) FROM {_TALLIES} GROUP BY 1, 2 HAVING sum(asked)"
    ):
        endings[_ending(outcome, decider)] += asked
    return Stats(
        calls=outcomes.total(),
        asked=endings.total(),
        interruptions=dict(endings.most_common()),
        outcomes=dict(outcomes.most_common()),
        decided_by=dict(deciders.most_common()),
        calls_by_hour=by_hour,
        calls_by_day=by_day,
        rules=_rules(database),
        waits=_waits(database),
        prompts=_prompts(database),
    )


def _ending(outcome: str, decider: str) -> str:
    """Return how an ask ended, as a key of `Stats.interruptions`."""
    if outcome == Outcome.WAITING:
        return "waiting"
    if outcome == Outcome.DEFERRED:
        return "agent"
    if outcome == Outcome.BLOCKED and decider in UNANSWERED:
        return "missed"
    return _ANSWERED_AT.get(decider, "other")


def _over_time(database: sqlite3.Connection, now: float) -> tuple[dict[str, int], dict[str, int]]:
    """Count the calls in each recent local hour and day, oldest first, empty ones included."""
    hours, days = Counter[str](), Counter[str]()
    for slot, calls in database.execute(
        f"SELECT slot, sum(records) FROM {_TALLIES} WHERE type = 'call' AND slot > ? GROUP BY 1",
        [(now - (DAYS + 1) * 86400) // SLOT_SECONDS],
    ):
        hour = _hour_of(slot * SLOT_SECONDS)
        hours[hour] += calls
        days[hour[:10]] += calls
    latest_hours = (_hour_of(now - 3600 * ago) for ago in reversed(range(HOURS)))
    latest_days = (str(date.fromtimestamp(now) - timedelta(ago)) for ago in reversed(range(DAYS)))
    return {hour: hours[hour] for hour in latest_hours}, {day: days[day] for day in latest_days}


def _hour_of(moment: float) -> str:
    return datetime.fromtimestamp(moment).astimezone().replace(minute=0).isoformat("T", "minutes")


def _rules(database: sqlite3.Connection) -> list[RuleStats]:
    by_name: dict[str, RuleStats] = {}
    for name, outcome, decider, calls, asked in database.execute(_RULE_TALLIES):
        rule = by_name.setdefault(name, RuleStats(name))
        rule.matched += calls
        rule.asked += asked
        answers = min(calls, asked)  # an answer to a call also settles the prompt that follows it
        if decider in BY_HAND and outcome == Outcome.ALLOWED:
            rule.approved += answers
        elif decider in BY_HAND and outcome in (Outcome.BLOCKED, Outcome.STOPPED):
            rule.denied += answers
        elif _ending(outcome, decider) == "missed":
            rule.missed += answers
    rules = [rule for rule in by_name.values() if rule.matched]
    for rule in rules:
        if answers := rule.approved + rule.denied:
            rule.approval_rate = round(rule.approved / answers, 3)
    return sorted(rules, key=lambda rule: (-rule.asked, -rule.matched, rule.rule))


def _prompts(database: sqlite3.Connection) -> PromptStats:
    stats = PromptStats()
    for category, is_blocked, count, saved, overridden in database.execute(_OBJECTIONS):
        if is_blocked:
            stats.blocks[category] = count
            stats.estimated_tokens_saved += int(saved)
            stats.sent_anyway += overridden
        elif category == "top-model":
            stats.routine_on_top_model = count
    return stats


def _waits(database: sqlite3.Connection) -> Waits:
    rows = database.execute(_WAITS).fetchall()
    asks = sum(asked for asked, _ in rows)
    waits = sorted(seconds for _, seconds in rows if seconds is not None)
    if not (count := len(waits)):
        return Waits(asks)
    return Waits(
        count=asks,
        total_seconds=round(sum(waits), 3),
        median_seconds=round((waits[(count - 1) // 2] + waits[count // 2]) / 2, 3),
        p95_seconds=round(waits[count * 95 // 100], 3),
        longest_seconds=round(waits[-1], 3),
    )
